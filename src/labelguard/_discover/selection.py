"""The files that a `labels` or `images` setting names."""

import posixpath
from collections import Counter

from msgspec import Struct

from labelguard._base.errors import ScanError
from labelguard._base.wording import did_you_mean, listed
from labelguard._discover.names import split_extension
from labelguard._discover.patterns import compile_pattern, is_pattern
from labelguard._discover.tree import Files, Tree, is_under, paths_of
from labelguard._model.config import Config
from labelguard._storage import join
from labelguard._storage.urls import require_plain


class Selection(Struct):
    """The files that one setting matches."""

    files: Files
    folder: str | None = None
    """Set when the setting is a plain folder."""
    captures: dict[str, dict[str, str]] = {}
    """By file, when the setting is a pattern of files."""
    of_folders: bool = False
    """The setting is a pattern of folders."""
    error: str | None = None
    """Set when nothing matches. It ends the scan only if no other label format has a match either."""

    def require(self) -> "Selection":
        """Return the selection, or raise its error."""
        if self.error:
            raise ScanError(self.error)
        return self

    @property
    def names_files(self) -> bool:
        """True if the setting names the very files, and not their folders."""
        return self.folder is None and not self.of_folders

    def capture_names(self) -> set[str]:
        return set(next(iter(self.captures.values()), ()))


def select(key: str, config: Config, tree: Tree, candidates: Files) -> Selection | None:
    """Return what the setting `key` names. None if it is unset, or a preset's and unmatched."""
    spelled: str | None = getattr(config, key)
    if spelled is None:
        return None
    if "://" in spelled:
        require_plain(spelled)
        if not is_under(spelled, tree.root):
            raise ScanError(
                f"`{key}` must be inside PATH, and {spelled} is not. Give the dataset's URL as PATH."
            )
    forms = [posixpath.normpath(spelled)]
    # On a command line, people give the path from the working directory.
    from_here = tree.store.resolve(spelled)
    if is_under(from_here, "" if tree.root == "." else tree.root):
        forms.append(from_here.removeprefix(tree.root + "/") if from_here != tree.root else ".")
    for form in forms:
        selection = matching("" if form == "." else form, candidates)
        if selection.files:
            return selection
    if key in config.preset_keys:
        return None
    folders = [folder or "." for folder in candidates]
    hint = _other_extensions(forms, candidates) or did_you_mean(spelled, folders)
    if folders and not hint:
        hint = f" There are files in: {listed(folders)}."
    return Selection({}, error=f"`{key}: {spelled}` matches no {key} under {tree.root}.{hint}")


def select_own(key: str, config: Config, tree: Tree, candidates: Files) -> Selection | None:
    """Return what the setting `key` names, unless a preset has set it, which only states a preference."""
    return select(key, config, tree, candidates) if config.is_given(key) else None


def _other_extensions(forms: list[str], candidates: Files) -> str:
    """Return a sentence on the files that match in all but their extension, or "" if there are none."""
    for form in forms:
        stem, extension = split_extension(form)
        if not extension or "/" in extension:
            continue
        pattern = compile_pattern(stem)
        counts: Counter[str] = Counter()
        for path in paths_of(candidates):
            its_stem, _ = split_extension(path)
            if pattern.fullmatch(its_stem):
                counts[path.removeprefix(its_stem)] += 1
        if counts:
            endings = [ending for ending, _ in counts.most_common()]
            return f" The files there end in {listed(endings)}. Did you mean `{stem}{endings[0]}`?"
    return ""


def matching(form: str, candidates: Files) -> Selection:
    """Try the setting as a folder, as one file, as a pattern of files, and as a pattern of folders."""
    if files := {folder: names for folder, names in candidates.items() if is_under(folder, form)}:
        return Selection(files, folder=form)
    if not is_pattern(form):
        folder, _, name = form.rpartition("/")
        return Selection({folder: [name]} if name in candidates.get(folder, ()) else {})

    pattern, selection = compile_pattern(form), Selection({})
    for folder, names in candidates.items():
        for name in names:
            if match := pattern.fullmatch(path := join(folder, name)):
                selection.files.setdefault(folder, []).append(name)
                selection.captures[path] = match.groupdict()
    if selection.files:
        return selection
    of_folders = compile_pattern(form + "/**")
    files = {folder: names for folder, names in candidates.items() if of_folders.fullmatch(folder)}
    return Selection(files, of_folders=True)
