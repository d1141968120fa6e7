"""Reads a Python config with all that it inherits, as mmengine does, but without running it."""

import ast
import os
import posixpath
import re
from importlib.machinery import PathFinder

from labelguard._base.errors import ScanError
from labelguard._base.paths import absolute_path
from labelguard._config.textfiles import beside, check_base, read_text
from labelguard._config.trainers.entries import Opaque, Place, Table
from labelguard._config.trainers.paths import with_slashes, working_folders
from labelguard._config.trainers.python import parse_python
from labelguard._config.trainers.python.interpreter import Interpreter
from labelguard._config.trainers.python.values import UNFOLLOWED, Budget, NotFollowed, deep_copy, merged
from labelguard._storage import Store, join

_BASE = "_base_"
_FILE_VARIABLE = re.compile(r"\{\{\s*(file(?:Dirname|Basename|BasenameNoExtension|Extname))\s*\}\}")
_ENVIRONMENT_VARIABLE = re.compile(r"""\{\{['"]?\s*\$(\w+)\s*:\s*([^\s{}]{0,4096}?)\s*['"]?\}\}""")


def package_folders(store: Store, file: str, package: str) -> list[str]:
    """Return the folders of a package that is checked out near the config, or installed."""
    if not package.isidentifier():
        return []
    homes = [join(folder, package) for folder in working_folders(store, file)]
    if spec := PathFinder.find_spec(package):
        homes += map(store.resolve, spec.submodule_search_locations or ())
    return [home for home in dict.fromkeys(homes) if store.kind(home) == "folder"]


class ConfigFiles:
    """Loads one config. The limits hold for it and its bases together."""

    def __init__(self, store: Store, *, own: bool) -> None:
        self._store = store
        self._own = own
        self._budget = Budget()
        self._chain: list[str] = []
        self._n_files = 0

    def load(self, file: str, text: str) -> Table:
        """Return the file's variables over those of its bases."""
        self._chain.append(file)
        tree = parse_python(self._substituted(file, text), file)
        interpreter = Interpreter(file, self._budget, sees_environment=self._own)
        declaration = next(filter(_declares_bases, tree.body), None)
        inherited = Table()
        if isinstance(declaration, ast.Assign):
            self._budget.renew()
            inherited = self._bases(interpreter.value(declaration.value), interpreter.place(declaration))
        interpreter.names.put(_BASE, inherited, (file, None))
        for statement in tree.body:
            if isinstance(statement, ast.With) and _reads_bases(statement):
                for line in statement.body:
                    self._import_base(line, interpreter)
            elif not _declares_bases(statement):
                interpreter.follow(statement)
        self._chain.pop()
        return self._over(interpreter.names, inherited)

    def _over(self, own: Table, inherited: Table) -> Table:
        config = inherited.clone()
        config.doubt = own.doubt or inherited.doubt
        for name, value in own.items():
            if name == _BASE:
                continue
            self._budget.renew()
            try:
                value = merged(value, inherited.get(name, inherited.doubt), self._budget)
                value = deep_copy(value, self._budget, inherited=True)
            except (NotFollowed, RecursionError):
                value = Opaque(UNFOLLOWED, own.places[name])
            config.put(name, value, own.places[name])
        return config

    def _substituted(self, file: str, text: str) -> str:
        """Return the text with {{fileDirname}} and its kin, and {{$VARIABLE:default}}, filled in."""
        folder, name = posixpath.split(file if "://" in file else absolute_path(file))
        stem, extension = posixpath.splitext(name)
        parts = {"Dirname": folder, "Basename": name, "BasenameNoExtension": stem, "Extname": extension}

        def from_environment(match: re.Match[str]) -> str:
            variable, default = match.groups()
            # Reports show paths, so a file that came with the data could put a secret into a CI log.
            if variable in os.environ and not self._own:
                raise ScanError(
                    f"{file} reads ${variable}, which is allowed only if you name it with --config."
                )
            return os.environ.get(variable, default)

        text = _FILE_VARIABLE.sub(lambda match: parts[match[1].removeprefix("file")], text)
        return _ENVIRONMENT_VARIABLE.sub(from_environment, text)

    def _bases(self, declared: object, place: Place) -> Table:
        """Return the variables of all the files that `_base_` names."""
        where = f"{place[0]}, line {place[1]}"
        inherited = Table()
        inherited.is_inherited = True
        for spelled in declared if isinstance(declared, list | tuple) else [declared]:
            if not isinstance(spelled, str) or "\0" in spelled:
                raise ScanError(f"{where}: `{_BASE}` must be a path, or a list of paths.")
            package, separator, inner = spelled.partition("::")
            if separator:
                base = self._from_package(package, [f".mim/configs/{inner}", f"../configs/{inner}"], place)
            else:
                base = self._load_base(beside(self._store, place[0], with_slashes(spelled)), place)
            if shared := sorted(inherited.keys() & base.keys()):
                raise ScanError(f"{where}: two bases both set `{shared[0]}`, and the trainer refuses that.")
            inherited.take_over(base)
        return inherited

    def _load_base(self, file: str, place: Place) -> Table:
        check_base(self._store, file, self._chain, self._n_files, f"{place[0]}, line {place[1]}")
        if not file.endswith(".py"):
            return Table(Opaque(f"may come from {file}, which is not Python", place))
        self._n_files += 1
        return self.load(file, read_text(self._store, file))

    def _from_package(self, package: str, inner_paths: list[str], place: Place) -> Table:
        """Load a base from the first of these paths that the package has."""
        for home in package_folders(self._store, self._chain[0], package):
            for inner in inner_paths:
                file = self._store.resolve(join(home, inner))
                if self._store.kind(file) == "file":
                    return self._load_base(file, place)
        reason = f"may come from a base in the package {package}, which is not installed here"
        return Table(Opaque(reason, place))

    def _import_base(self, node: ast.stmt, interpreter: Interpreter) -> None:
        """Follow one line under `with read_base():`."""
        place = interpreter.place(node)
        if not isinstance(node, ast.ImportFrom) or not node.module:
            raise ScanError(f"{place[0]}, line {place[1]}: `read_base` takes only `from MODULE import ...`.")
        path = node.module.replace(".", "/") + ".py"
        if node.level:
            base = self._load_base(beside(self._store, place[0], "../" * (node.level - 1) + path), place)
        else:
            package, _, inner = path.partition("/")
            base = self._from_package(package, [inner], place)
        names = interpreter.names
        for alias in node.names:
            if alias.name == "*":
                names.take_over(base)
            else:
                value = base.get(alias.name, base.doubt or interpreter.opaque(node))
                names.put(alias.asname or alias.name, value, base.places.get(alias.name, place))


def _declares_bases(node: ast.stmt) -> bool:
    return isinstance(node, ast.Assign) and getattr(node.targets[0], "id", None) == _BASE


def _reads_bases(node: ast.With) -> bool:
    call = node.items[0].context_expr
    return isinstance(call, ast.Call) and getattr(call.func, "id", None) == "read_base"
