"""Works out what a dataset class adds to the config, from its source if that is at hand. Nothing is run."""

import ast
import re
from dataclasses import dataclass, field, replace
from typing import Any

from labelguard._base.errors import ScanError
from labelguard._config.textfiles import read_text
from labelguard._config.trainers.entries import Entry, Opaque
from labelguard._config.trainers.mmseg.built_in import BASE_CLASSES, BUILT_IN, KEYWORDS, BuiltIn
from labelguard._config.trainers.mmseg.class_search import ClassSearch
from labelguard._config.trainers.python import parse_python
from labelguard._config.trainers.python.evaluator import dotted_name
from labelguard._config.trainers.python.interpreter import Interpreter, stored_names
from labelguard._config.trainers.python.values import Budget
from labelguard._config.trainers.settings import VOID, TrainerSettings
from labelguard._model.trainer_sources import Key

OPTIONS = ("img_suffix", "seg_map_suffix", "reduce_zero_label", "ignore_index")
_MOST_ANCESTORS = 8
_FINDING_HOOKS = {0: ("load_annotations",), 1: ("load_data_list", "full_init")}
"""For each version, the methods through which a class can find its files."""
_READING_HOOKS = {
    0: ("__getitem__", "prepare_train_img"),
    1: ("__getitem__", "prepare_data", "get_data_info", "get_label_map"),
}
"""Those through which it can change labels."""


@dataclass
class DatasetClass:
    """What a dataset class decides beyond its config."""

    name: str
    defaults: dict[str, Any]
    """For each of OPTIONS."""
    names: Entry
    """Its own class names, if it has any."""
    palette: Entry
    fixed: dict[str, Entry] = field(default_factory=dict)
    """The options that its code sets, whatever the config says."""
    refused: frozenset[str] = frozenset()
    """Those of them that its parent would get twice, if the config gave them."""
    is_nameless: bool = False
    """It is known to have no class names of its own."""
    finds_files: Opaque | None = None
    """Set if its own code finds the files."""
    changes_labels: Opaque | None = None
    """Set if its own code may change the labels."""
    keywords: frozenset[str] | None = None
    """All that it takes in 1.x, if that is known."""
    needs_list: bool = False


class DatasetClasses:
    """Looks up the dataset classes that one config names."""

    def __init__(self, settings: TrainerSettings, modules: list[str], *, is_version_0: bool) -> None:
        self._version = 0 if is_version_0 else 1
        self._settings = settings
        self._search = ClassSearch(settings.store, settings.file, modules)
        self._budget = Budget()
        self._known: dict[str, DatasetClass] = {}

    def named(self, name: str, key: Key, depth: int = 0) -> DatasetClass:
        """Return the class that the key names."""
        if name not in self._known:
            self._known[name] = self._look_up(name, key, depth)
        return self._known[name]

    def _look_up(self, name: str, key: Key, depth: int) -> DatasetClass:
        file = None
        if name not in BASE_CLASSES and depth < _MOST_ANCESTORS:
            file = self._search.file_of(name, is_built_in=name in BUILT_IN)
        if file and (found := self._from_source(name, file, key, depth)):
            return found
        if name in BUILT_IN:
            return _built_in(name, BUILT_IN[name], key)
        hidden = Opaque(f"is decided by the class {name}, whose source was not found", (key.file, key.line))
        self._settings.notes.append(f"the source of {name} was not found, so what it does is not checked")
        return DatasetClass(name, dict.fromkeys(OPTIONS, hidden), Entry(None, key), Entry(None, key))

    def _from_source(self, name: str, file: str, key: Key, depth: int) -> DatasetClass | None:
        try:
            module = parse_python(read_text(self._settings.store, file), file)
        except ScanError:
            return None
        interpreter = Interpreter(file, self._budget)
        for node in module.body:
            if isinstance(node, ast.ClassDef) and node.name == name:
                parents = [dotted_name(interpreter.value(base)) for base in node.bases]
                if len(parents) != 1 or parents[0] in ("", name):
                    return None
                parent = self.named(parents[0], key, depth + 1)
                self._settings.notes.append(f"{name} is read from {file}, line {node.lineno}")
                derived = replace(parent, name=name, defaults=dict(parent.defaults), fixed=dict(parent.fixed))
                _read_body(derived, node, interpreter, self._version)
                return derived
            interpreter.follow(node)
        return None


def type_name(entry: Entry) -> str:
    """Return the last part of the `type` of a step, a head or anything else that the trainer builds."""
    return dotted_name(entry["type"].value)


def _built_in(name: str, built_in: BuiltIn, key: Key) -> DatasetClass:
    values = (built_in.img_suffix, built_in.seg_map_suffix, built_in.reduce_zero_label, VOID)
    names: object = built_in.class_names() or None
    if built_in.has_unlisted_names:
        names = Opaque(f"names {name}, whose own class names labelguard does not know", (key.file, key.line))
    defaults = dict(zip(OPTIONS, values))
    return DatasetClass(
        name,
        defaults,
        Entry(names, key),
        Entry(None, key),
        is_nameless=name in BASE_CLASSES,
        keywords=KEYWORDS,
        needs_list=built_in.needs_list,
    )


def _read_body(kind: DatasetClass, definition: ast.ClassDef, interpreter: Interpreter, version: int) -> None:
    """Enter what a class's definition changes into a copy of its parent."""
    methods = {node.name: node for node in definition.body if isinstance(node, ast.FunctionDef)}
    assigned = set()
    for statement in definition.body:
        if not isinstance(statement, ast.FunctionDef):
            interpreter.follow(statement)
            assigned |= stored_names(statement)
    variables = Entry(interpreter.names, Key("", interpreter.file))
    if "METAINFO" in assigned:
        kind.names, kind.palette = variables["METAINFO"]["classes"], variables["METAINFO"]["palette"]
    elif "CLASSES" in assigned:
        kind.names, kind.palette = variables["CLASSES"], variables["PALETTE"]
    # A method may name the classes too.
    if kind.names.is_given or any(map(_mentions_names, methods.values())):
        kind.is_nameless = False
    for name, method in methods.items():
        doubt = Opaque(f"names {kind.name}, which has its own `{name}`", interpreter.place(method))
        if name in _FINDING_HOOKS[version]:
            kind.finds_files = doubt
        if name in _READING_HOOKS[version] or any(map(_sets_label_map, ast.walk(method))):
            kind.changes_labels = doubt
    if "__init__" in methods:
        _read_constructor(kind, methods["__init__"], interpreter)


def _mentions_names(method: ast.FunctionDef) -> bool:
    return bool(re.search("metainfo|classes", ast.dump(method), re.IGNORECASE))


def _sets_label_map(node: ast.AST) -> bool:
    target = node.value if isinstance(node, ast.Subscript) else node
    return isinstance(getattr(node, "ctx", None), ast.Store) and getattr(target, "attr", "") == "label_map"


def _read_constructor(kind: DatasetClass, constructor: ast.FunctionDef, interpreter: Interpreter) -> None:
    """Enter the defaults and the fixed values that a class's `__init__` hands to its parent's."""
    parameters = _parameters(constructor.args)
    handed = _handed_to_parent(constructor)
    place = interpreter.place(constructor)
    kind.refused = kind.refused.difference(parameters)
    for option in OPTIONS:
        argument = (handed or {}).get(option)
        if handed is None or _is_changed(option, constructor):
            doubt = Opaque(f"is decided by the code of {kind.name}", place)
            kind.fixed[option] = Entry(doubt, Key(option, *place))
        elif option in parameters and getattr(argument, "id", None) == option:
            if default := parameters[option]:
                kind.defaults[option] = interpreter.value(default)
        elif argument is not None:
            kind.fixed[option] = Entry(interpreter.value(argument), Key(option, *interpreter.place(argument)))
            # The key None stands for `**kwargs`.
            if option not in parameters and None in handed:
                kind.refused |= {option}
        elif option in parameters:
            # It is taken and never handed on.
            kind.fixed.setdefault(option, Entry(kind.defaults[option], Key(option, *place)))
    if kind.keywords:
        kind.keywords = kind.keywords.union(parameters) if _only_hands_on_the_rest(constructor) else None
    kind.needs_list = any(name in parameters and parameters[name] is None for name in ("ann_file", "split"))


def _only_hands_on_the_rest(constructor: ast.FunctionDef) -> bool:
    """True if the constructor's `**kwargs`, if it has any, are used just once: for its parent's."""
    rest = constructor.args.kwarg
    return not rest or sum(getattr(node, "id", None) == rest.arg for node in ast.walk(constructor)) == 1


def _parameters(arguments: ast.arguments) -> dict[str, ast.expr | None]:
    """Return each named parameter with its default."""
    parameters: dict[str, ast.expr | None] = {argument.arg: None for argument in arguments.args}
    for argument, default in zip(reversed(arguments.args), reversed(arguments.defaults)):
        parameters[argument.arg] = default
    parameters.update(zip((argument.arg for argument in arguments.kwonlyargs), arguments.kw_defaults))
    return parameters


def _handed_to_parent(constructor: ast.FunctionDef) -> dict[str | None, ast.expr] | None:
    """Return the keywords of the one call of the parent's `__init__`, or None if they do not tell all."""
    calls = [
        node
        for node in ast.walk(constructor)
        if isinstance(node, ast.Call) and getattr(node.func, "attr", None) == "__init__"
    ]
    if len(calls) != 1:
        return None
    for argument in calls[0].args:
        if not isinstance(argument, ast.Starred) and getattr(argument, "id", None) != "self":
            return None
    return {keyword.arg: keyword.value for keyword in calls[0].keywords}


def _is_changed(option: str, constructor: ast.FunctionDef) -> bool:
    """True if the constructor sets the option in another way, as in `kwargs["img_suffix"] = ...`."""
    for node in ast.walk(constructor):
        match node:
            case ast.Constant(value=text) | ast.Name(id=text, ctx=ast.Store()) if text == option:
                return True
            # Keeping a copy of the parameter changes nothing.
            case ast.Assign([ast.Attribute(attr=name)], value) if name == option != getattr(value, "id", ""):
                return True
            case ast.Call(ast.Attribute(attr="update"), _, words) if option in [one.arg for one in words]:
                return True
    return False
