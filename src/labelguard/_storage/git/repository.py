"""Asks the `git` program about one repository."""

import os
import subprocess
from functools import cached_property

from labelguard._base.errors import ScanError
from labelguard._base.paths import relative_path

# A hook inherits these, and they would make git take any folder for the top of the hook's repository.
_LOCATING_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR")
_ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_LFS_SKIP_SMUDGE": "1",
    "LC_ALL": "C",
}
_SETTINGS = (
    # A partial clone would download what it lacks.
    "protocol.allow=never",
    "core.fsmonitor=false",
    # Git LFS would store a copy of each file that git compares, and download each that it checks out.
    "filter.lfs.process=",
    "filter.lfs.clean=",
    "filter.lfs.smudge=",
    "filter.lfs.required=false",
)


class Repository:
    """`top` is the real path of the working tree or, for a removed submodule, of git's own folder."""

    def __init__(self, top: str) -> None:
        self.top = top
        self._environment = {
            name: value for name, value in os.environ.items() if name not in _LOCATING_VARIABLES
        } | _ENVIRONMENT
        if not os.path.exists(os.path.join(top, ".git")):
            # A removed submodule's own config names a working tree that is gone.
            self._environment |= {"GIT_DIR": top, "GIT_WORK_TREE": top}

    @classmethod
    def around(cls, path: str) -> "Repository | None":
        """Return the innermost repository whose working tree holds the path, which need not exist."""
        folder = os.path.realpath(path)
        while not os.path.exists(os.path.join(folder, ".git")):
            if os.path.dirname(folder) == folder:
                return None
            folder = os.path.dirname(folder)
        return cls(folder)

    def use_index_of_hook(self) -> None:
        """Read the index that a running `git commit -a` has prepared, if it is this repository's."""
        index = os.environ.get("GIT_INDEX_FILE")
        if index:
            index = os.path.realpath(os.path.join(self.top, index))
            if os.path.dirname(index) == os.path.realpath(self.line("rev-parse", "--absolute-git-dir")):
                self._environment["GIT_INDEX_FILE"] = index

    def start(
        self, *arguments: str, takes_input: bool = False, **variables: str
    ) -> "subprocess.Popen[bytes]":
        settings = [word for setting in _SETTINGS for word in ("-c", setting)]
        try:
            return subprocess.Popen(
                ["git", "-C", self.top, *settings, *arguments],
                stdin=subprocess.PIPE if takes_input else subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                # Nobody reads the complaints of a process that keeps running, and a full pipe would stop it.
                stderr=subprocess.DEVNULL if takes_input else subprocess.PIPE,
                env=self._environment | variables,
            )
        except OSError as error:
            raise ScanError(
                f"git cannot be started: {error.strerror}. Install it, or add it to PATH."
            ) from None

    def finish(self, process: "subprocess.Popen[bytes]") -> str:
        """Return what a command has printed, or raise ScanError with git's own complaint."""
        output, complaint = process.communicate()
        if process.returncode:
            raise ScanError(f"git cannot read {relative_path(self.top)}: {os.fsdecode(complaint).strip()}")
        return os.fsdecode(output)

    def line(self, *arguments: str) -> str:
        return self.finish(self.start(*arguments)).removesuffix("\n")

    def fields(self, *arguments: str) -> list[str]:
        """Return what a command prints under `-z`."""
        return self.finish(self.start(*arguments)).split("\0")[:-1]

    def answer(self, *arguments: str) -> str | None:
        """Return the one line that a command prints, or None if it fails."""
        process = self.start(*arguments)
        output, _ = process.communicate()
        if process.returncode:
            return None
        return os.fsdecode(output).removesuffix("\n")

    def commit(self, revision: str) -> str | None:
        """Return the id of the commit that a revision names, if it is here."""
        if revision.startswith("-"):
            return None
        found = self.answer("rev-parse", "--verify", "--quiet", revision)
        # `:/text` takes all that follows for a part of the text, so the commit is asked for in a second step.
        return found and self.answer("rev-parse", "--verify", "--quiet", f"{found}^{{commit}}")

    def submodule_names(self, commit: str | None) -> dict[str, str]:
        """Return the names in the .gitmodules of a commit or, for None, of the index, by their real paths."""
        listing = ("config", "-z", "--blob", f"{commit or ''}:.gitmodules", "--get-regexp")
        settings = (self.answer(*listing, r"^submodule\..*\.path$") or "").split("\0")[:-1]
        return {
            self.prefix + path.removesuffix("/"): key.removeprefix("submodule.").removesuffix(".path")
            for key, _, path in (setting.partition("\n") for setting in settings)
        }

    def removed_submodule(self, name: str) -> "Repository | None":
        """Return what git still stores of a submodule that has no folder any more."""
        modules = os.path.normpath(os.path.join(self.top, self.line("rev-parse", "--git-path", "modules")))
        stored = os.path.normpath(os.path.join(modules, name))
        return Repository(stored) if stored.startswith(modules + os.sep) and os.path.isdir(stored) else None

    @cached_property
    def prefix(self) -> str:
        """What turns a name that git prints into a real path."""
        return os.path.join(self.top, "").replace(os.sep, "/")

    @cached_property
    def empty_tree(self) -> str:
        """What stands for the commit before the first."""
        return self.line("hash-object", "-t", "tree", "--stdin")

    @cached_property
    def remote(self) -> str:
        """The name of the remote to suggest."""
        names = self.line("remote").split()
        if names and "origin" not in names:
            return names[0]
        return "origin"

    @cached_property
    def lfs_folder(self) -> str:
        """Where Git LFS keeps its objects."""
        common = os.path.join(self.top, self.line("rev-parse", "--git-common-dir"))
        return os.path.join(common, self.answer("config", "--path", "lfs.storage") or "lfs", "objects")
