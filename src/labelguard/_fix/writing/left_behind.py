"""Decides which side files would mislead in the output of `fix`, or do not belong in it."""

import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from labelguard._base.errors import ScanError
from labelguard._config.trainers import trainer_layer
from labelguard._discover.list_files import MAX_BYTES
from labelguard._discover.names import split_extension
from labelguard._discover.tree import Tree, paths_of, subtract
from labelguard._fix.plan import Plan
from labelguard._formats import module_of
from labelguard._formats.class_files import ClassFile, read_class_files
from labelguard._formats.masks.name_files import NAME_FILE
from labelguard._formats.unsupported import kind_of_file
from labelguard._model.config import ClassInfo
from labelguard._model.label_formats import LABEL_FORMATS
from labelguard._storage import FileProblem, Storage, read_limited
from labelguard._survey.naming import loosely

LISTS = frozenset(["txt", "csv", "tsv", "lst", "list"])
_OF_TRAINERS = frozenset(["yaml", "yml", "data", "json"])
_TEXTS = (
    LISTS | _OF_TRAINERS | {"jsonl", "odgt", "names", "labels", "xml", "md", "rst", "cff", "bib", "pdf", ""}
)
_LARGEST_COPIED = 4 << 20

# Each ends the words "Not copied, because".
OUT_OF_DATE = "they describe the originals only"
OTHER_LABELS = "they are other labels, which were not repaired"
EXCLUDED = "`exclude` names them"
UNRELATED = "they belong to no sample, and are no lists, tables or notes"


def read_side_file(store: Storage, path: str) -> bytes:
    try:
        return read_limited(store, path, MAX_BYTES)
    except FileProblem as problem:
        raise ScanError(f"{path} {problem}, so nothing was written. `exclude` leaves it out.") from None


class SideFileFilter:
    """Tells the side files of one origin apart."""

    def __init__(self, plan: Plan, trees: Sequence[Tree], fates: Mapping[str, str | None]) -> None:
        self._plan = plan
        self._trees = trees
        self._fates = fates

    def reason(self, tree: Tree, path: str) -> str | None:
        """Return why a file is left behind, or None if it is to be copied."""
        name = posixpath.basename(path)
        extension = split_extension(name)[1]
        is_large = extension not in LISTS and (self._plan.store.size(path) or 0) > _LARGEST_COPIED
        if extension not in _TEXTS or name.startswith(".") or tree.relative(path) in tree.dead_files:
            return UNRELATED
        if path not in self.class_files and (path in self._claimed or self._is_other_export(tree, path)):
            return OTHER_LABELS
        if is_large:
            return UNRELATED
        is_of_a_changed_file = path.removesuffix(".aux.xml") in self._changed_files
        if is_of_a_changed_file or self._is_a_trainers(path) or self._is_a_table_of_old_ids(path):
            return OUT_OF_DATE
        return None

    def _is_a_table_of_old_ids(self, path: str) -> bool:
        """True for a file that programs read, and that names classes whose ids have changed."""
        stem, extension = split_extension(posixpath.basename(path).lower())
        is_for_people = extension not in LISTS | _OF_TRAINERS or stem.startswith(("readme", "licen"))
        if is_for_people or not self._plan.translation or not self._plan.outdated_names:
            return False
        text = loosely(read_side_file(self._plan.store, path).decode(errors="replace"))
        names = self._plan.outdated_names
        return sum(loosely(name) in text for name in names) >= min(2, len(names))

    def _is_other_export(self, tree: Tree, path: str) -> bool:
        is_structured = split_extension(path)[1] in ("json", "xml")
        return is_structured and kind_of_file(tree, tree.relative(path)) is not None

    def _is_a_trainers(self, path: str) -> bool:
        if split_extension(path)[1] not in _OF_TRAINERS:
            return False
        try:
            text = read_side_file(self._plan.store, path).decode(errors="replace")
            return trainer_layer(self._plan.store, path, text, named=False) is not None
        except ScanError:
            return False

    @cached_property
    def class_files(self) -> dict[str, ClassFile]:
        files = {}
        for tree in self._trees:
            for path in map(tree.shown, paths_of(tree.having(["txt"]))):
                if path.endswith(NAME_FILE):
                    files[path] = ClassFile(path, {}, "it is read with the masks")
            files |= {file.path: file for file in read_class_files(tree)}
        for path, names in self._plan.survey.dataset.class_lists.items():
            files[path] = ClassFile(path, dict(enumerate(map(ClassInfo, names))))
        return files

    @cached_property
    def _claimed(self) -> set[str]:
        """The files that a format of objects takes for its labels."""
        config = replace(self._plan.config, label_format=None, labels=None, trainer=None)
        claimed: set[str] = set()
        for tree in self._trees:
            for label_format in LABEL_FORMATS.values():
                if tree.has_any(label_format.extensions):
                    claim = module_of(label_format).claim(tree, config)
                    claimed.update(map(tree.shown, paths_of(subtract(claim.files, claim.doubtful))))
        return claimed

    @cached_property
    def _changed_files(self) -> set[str]:
        changed = {output.label for output in self._plan.outputs if output.change or output.undo}
        return changed | {path for path, name in self._fates.items() if name is None}
