"""Finds the file that defines a dataset class, by its text alone."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from labelguard._base.paths import absolute_path, spelled_like
from labelguard._config.trainers.mmseg.files import package_folders
from labelguard._config.trainers.python import MAX_CHARACTERS
from labelguard._storage import FileProblem, Store, join, read_limited
from labelguard._storage.base import list_one_level

_MOST_FILES = 500
_CODE_FOLDERS = ("datasets", "dataset")
_DEFINITION = re.compile(rb"^class +(\w+)", re.MULTILINE)


class ClassSearch:
    """Looks for classes on behalf of one config. Each file is read once."""

    def __init__(self, store: Store, file: str, modules: Sequence[str]) -> None:
        self._store = store
        self._file = file
        self._modules = modules
        self._defined: dict[str, list[str]] = {}

    def file_of(self, name: str, *, is_built_in: bool) -> str | None:
        """Return the file that defines the class, or None if none does or several may be meant."""
        for candidates in self._places(is_built_in):
            files = [file for file in dict.fromkeys(candidates) if name in self._classes_in(file)]
            if len(files) == 1:
                return files[0]
            if files:
                break
        return None

    def _places(self, is_built_in: bool) -> Iterator[list[str]]:
        """Yield sets of files, the likeliest first: the config's imports, mmseg itself, the project."""
        for module in self._modules:
            yield self._files_of_module(module)
        # People edit the built-in classes in their checkout.
        for home in package_folders(self._store, self._file, "mmseg")[:1]:
            yield self._python_files(join(home, "datasets"), depth=2)
        if not is_built_in and "://" not in self._file:
            yield [file for folder in self._project_folders() for file in self._project_files(folder)]

    def _files_of_module(self, module: str) -> list[str]:
        package, *inner = module.split(".")
        if not all(map(str.isidentifier, [package, *inner])):
            return []
        stems = [join(home, "/".join(inner)) for home in package_folders(self._store, self._file, package)]
        stems += [join(folder, module.replace(".", "/")) for folder in self._project_folders()]
        for stem in stems:
            if self._store.kind(f"{stem}.py") == "file":
                return [f"{stem}.py"]
            if files := self._python_files(stem, depth=2):
                return files
        return []

    def _project_folders(self) -> list[str]:
        """Return the working directory, the config's folder, and the folder that holds its `configs`."""
        home = posixpath.dirname(absolute_path(self._file))
        project = home.rpartition("/configs")[0] or home
        folders = [".", spelled_like(home, self._file), spelled_like(project, self._file)]
        return list(dict.fromkeys(map(self._store.resolve, folders)))

    def _project_files(self, folder: str) -> list[str]:
        """Return the Python files in the folder, and in the folders named like `datasets` near its top."""
        files = self._python_files(folder, depth=0)
        subfolders = list_one_level(self._store, folder)[1] if self._store.kind(folder) == "folder" else []
        for parent in [folder, *sorted(subfolders)][:_MOST_FILES]:
            for name in _CODE_FOLDERS:
                files += self._python_files(join(parent, name), depth=0)
        return files

    def _python_files(self, folder: str, depth: int) -> list[str]:
        if self._store.kind(folder) != "folder":
            return []
        listing = self._store.walk(folder, lambda inner: inner.count("/") < depth)
        files = [join(inner, name) for inner, names in listing.folders.items() for name in names]
        return [join(folder, file) for file in sorted(files) if file.endswith(".py")][:_MOST_FILES]

    def _classes_in(self, file: str) -> list[str]:
        if file not in self._defined:
            self._defined[file] = []
            with suppress(FileProblem):
                names = _DEFINITION.findall(read_limited(self._store, file, MAX_CHARACTERS))
                self._defined[file] = [name.decode() for name in names]
        return self._defined[file]
