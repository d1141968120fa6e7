"""Works out what a dataset class adds to the config, from its source if that is at hand. Nothing is run."""

import ast
import re
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from labelguard._base.errors import ScanError
from labelguard._config.textfiles import read_text
from labelguard._config.trainers.entries import Entry, Opaque, Place
from labelguard._config.trainers.mmseg.built_in import BASE_CLASSES, BUILT_IN, KEYWORDS, BuiltIn
from labelguard._config.trainers.mmseg.class_search import ClassSearch
from labelguard._config.trainers.mmseg.interpreter import Interpreter
from labelguard._config.trainers.mmseg.values import Budget
from labelguard._config.trainers.python_text import parse_python
from labelguard._config.trainers.settings import VOID, TrainerSettings
from labelguard._model.trainer_sources import Key

OPTIONS = ("img_suffix", "seg_map_suffix", "reduce_zero_label", "ignore_index")
_MOST_ANCESTORS = 8


class _Hooks(NamedTuple):
    """The methods that one version calls, through which a class can find files or change labels."""

    finding: tuple[str, ...]
    reading: tuple[str, ...]


_HOOKS_1 = _Hooks(
    ("load_data_list", "full_init"), ("__getitem__", "prepare_data", "get_data_info", "get_label_map")
)
_HOOKS_0 = _Hooks(("load_annotations",), ("__getitem__", "prepare_train_img"))


@dataclass(frozen=True)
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
        self._hooks = _HOOKS_0 if is_version_0 else _HOOKS_1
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
                return _derived(replace(parent, name=name), node, interpreter, self._hooks)
            interpreter.follow(node)
        return None


def dotted_name(value: object) -> str:
    """Return the last part of a `type`, which is text or an imported class, or "" if it is neither."""
    if isinstance(value, Opaque):
        value = value.name
    if isinstance(value, str):
        return value.rpartition(".")[2]
    return ""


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


def _derived(
    parent: DatasetClass, definition: ast.ClassDef, interpreter: Interpreter, hooks: _Hooks
) -> DatasetClass:
    """Return the parent with what the definition changes."""
    derived = parent
    methods = {}
    for node in definition.body:
        if isinstance(node, ast.FunctionDef):
            methods[node.name] = node
        else:
            interpreter.follow(node)
    variables = Entry(interpreter.names, Key("", interpreter.file))
    assigned = {
        target.id
        for node in definition.body
        if not isinstance(node, ast.FunctionDef)
        for target in ast.walk(node)
        if isinstance(target, ast.Name) and isinstance(target.ctx, ast.Store)
    }
    if "METAINFO" in assigned:
        derived = replace(
            derived, names=variables["METAINFO"]["classes"], palette=variables["METAINFO"]["palette"]
        )
    elif "CLASSES" in assigned:
        derived = replace(derived, names=variables["CLASSES"], palette=variables["PALETTE"])
    # A method may name the classes too.
    if derived.names.is_given or any(map(_mentions_names, methods.values())):
        derived = replace(derived, is_nameless=False)
    for name, method in methods.items():
        doubt = Opaque(f"names {parent.name}, which has its own `{name}`", interpreter.place(method))
        if name in hooks.finding:
            derived = replace(derived, finds_files=doubt)
        if name in hooks.reading or _sets_label_map(method):
            derived = replace(derived, changes_labels=doubt)
    if "__init__" in methods:
        derived = _with_constructor(derived, methods["__init__"], interpreter)
    return derived


def _mentions_names(method: ast.FunctionDef) -> bool:
    return bool(re.search("metainfo|classes", ast.dump(method), re.IGNORECASE))


def _sets_label_map(method: ast.FunctionDef) -> bool:
    for node in ast.walk(method):
        if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
            if getattr(node.value, "attr", None) == "label_map":
                return True
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store) and node.attr == "label_map":
            return True
    return False


def _with_constructor(
    parent: DatasetClass, constructor: ast.FunctionDef, interpreter: Interpreter
) -> DatasetClass:
    """Return the class with the defaults and the fixed values that its `__init__` hands to its parent's."""
    parameters = _parameters(constructor.args)
    handed = _handed_to_parent(constructor)
    defaults, fixed = dict(parent.defaults), dict(parent.fixed)
    refused = parent.refused - parameters.keys()
    for option in OPTIONS:
        place: Place = interpreter.place(constructor)
        argument = (handed or {}).get(option)
        is_passed_on = option in parameters and getattr(argument, "id", None) == option
        if handed is None or _is_changed(option, constructor):
            fixed[option] = Entry(
                Opaque(f"is decided by the code of {parent.name}", place), Key(option, *place)
            )
        elif is_passed_on:
            default = parameters[option]
            if default is not None:
                defaults[option] = interpreter.value(default)
        elif argument is not None:
            fixed[option] = Entry(interpreter.value(argument), Key(option, *interpreter.place(argument)))
            # The key None stands for `**kwargs`.
            if option not in parameters and None in handed:
                refused |= {option}
        elif option in parameters:
            # It is taken and never handed on.
            fixed.setdefault(option, Entry(defaults[option], Key(option, *place)))
    keywords = None
    if parent.keywords and _only_hands_on_the_rest(constructor):
        keywords = parent.keywords | parameters.keys()
    needs_list = any(name in parameters and parameters[name] is None for name in ("ann_file", "split"))
    return replace(
        parent, defaults=defaults, fixed=fixed, refused=refused, keywords=keywords, needs_list=needs_list
    )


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
            case ast.Assign(targets=[ast.Attribute(attr=name)]) if (
                name == option != getattr(node.value, "id", None)
            ):
                return True
            case ast.Call(func=ast.Attribute(attr="update")) if option in [
                word.arg for word in node.keywords
            ]:
                return True
    return False
