"""The entries that stand for a finding in a baseline, and which entries a scan can speak for."""

import os
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from labelguard._base.paths import relative_path
from labelguard._base.secrets import masked
from labelguard._base.wording import encodable, spelled, without_folders
from labelguard._discover.names import SAMPLE_EXTENSIONS, split_extension
from labelguard._model.facts import Facts, Failure, ObjectFacts
from labelguard._model.label_formats import LABEL_EXTENSIONS
from labelguard._model.results import Finding
from labelguard._rules import RULES, enabled_rules
from labelguard._survey import Survey

VERSION = 2

# A file can break each of these in one way only, so its path says it all.
_ONE_WAY_RULES = frozenset(
    [
        "all-ignored",
        "blended-edges",
        "byte-order-mark",
        "foreground-ignored",
        "lossy-format",
        "missing-label",
        "orphan-label",
    ]
)
_RULES_OF_PAIRS = frozenset(["ambiguous-pair", "grid-mismatch", "orphan-label", "size-mismatch"])
# Version 1 has the files of these findings under `what`, and no path.
_RULES_OF_MANY_FILES = frozenset(["double-remap", "junk-file", "unlabeled-image"])
_SAMPLE_EXTENSIONS = SAMPLE_EXTENSIONS | LABEL_EXTENSIONS


class BaselineKey(NamedTuple):
    """One thing that offends."""

    path: str
    """A file or, with a slash at its end, the folder of a dataset. Version 1 leaves a dataset's empty."""
    rule: str
    what: str
    version: int = VERSION


class Paths:
    """Spells paths as a baseline does: relative to its own folder."""

    def __init__(self, file: str) -> None:
        self._folder = os.path.dirname(os.path.abspath(file))
        self._folders: dict[str, str] = {}

    def relative(self, path: str) -> str:
        if "://" in path:
            return encodable(path)
        folder, name = os.path.split(path)
        if folder not in self._folders:
            relative = relative_path(folder or ".", self._folder)
            if relative == ".":
                self._folders[folder] = ""
            else:
                self._folders[folder] = relative.removesuffix("/") + "/"
        return encodable(self._folders[folder] + name)

    def folder(self, path: str) -> str:
        return self.relative(path.removesuffix("/") + "/") or "./"

    def absolute(self, path: str) -> str:
        """Return a path of the baseline in a form that opens from any working directory."""
        if "://" in path:
            return path.removesuffix("/")
        return os.path.normpath(os.path.join(self._folder, path)).replace(os.sep, "/")

    def holds(self, folder: str, path: str) -> bool:
        """True if the path is the folder or lies under it. Both are spelled as in the baseline."""
        return f"{self.absolute(path)}/".startswith(self.absolute(folder).removesuffix("/") + "/")


def entries(finding: Finding, relative: Callable[[str], str], roots: list[str]) -> Counter[BaselineKey]:
    """Return the entries, with their counts, that a baseline needs to hide this finding.

    `relative` spells a path as entries hold it.
    """
    offenders = Counter(map(encodable, finding._identity or finding._offenders))
    # A row's content stands for its values too.
    if finding.line is None or not offenders:
        offenders.update({spelled(entry.value): entry.count for entry in finding.values})
    files = list(map(relative, finding._files))
    if not offenders and not files:
        offenders[_unnamed_offender(finding)] = 1
    needed: Counter[BaselineKey] = Counter()
    if finding.path:
        offenders.update(map(masked, files))
        places = [relative(finding.path)]
    else:
        needed.update(BaselineKey(file, finding.rule, "") for file in files)
        places = roots
    for place in places:
        needed.update({BaselineKey(place, finding.rule, what): count for what, count in offenders.items()})
    return needed


def _unnamed_offender(finding: Finding) -> str:
    """Return what to know a finding by that names no offender.

    Its message is the last resort: a known fault that shows again costs less than a new one that is hidden.
    """
    if finding.rule in _ONE_WAY_RULES:
        return ""
    # The folders in a message follow the working directory.
    return encodable(without_folders(finding.message))


def version_1_entries(finding: Finding, paths: Paths) -> Counter[BaselineKey]:
    """Return the entries that the first release wrote for this finding, masked. This must never change."""
    files = (masked(paths.relative(file)) for file in finding._files)
    offenders = Counter([*map(encodable, finding._offenders), *files])
    if finding.line is None or not offenders:
        offenders.update({spelled(entry.value): entry.count for entry in finding.values})
    if not offenders:
        offenders[""] = 1
    path = ""
    if finding.path:
        path = paths.relative(finding.path)
    return Counter({BaselineKey(path, finding.rule, what, 1): count for what, count in offenders.items()})


def was_read(facts: Facts) -> bool:
    """False for a label that could not be opened, or is so malformed that nothing came of it."""
    if isinstance(facts, ObjectFacts):
        return bool(facts.stored) or not any(flaw.rule == "malformed" for flaw in facts.flaws)
    return not isinstance(facts, Failure)


class Coverage:
    """Says of an entry whether a scan would have found its fault, were the fault still there."""

    def __init__(self, survey: Survey, paths: Paths, known: list[BaselineKey]) -> None:
        dataset = survey.dataset
        self._paths = paths
        self._roots = list(map(paths.folder, dataset.roots))
        complete = {
            rule.name for rule in enabled_rules(survey.config) if survey.deep.keys() >= set(rule.needs)
        }
        self._not_run = RULES.keys() - complete
        if not survey.images:
            self._not_run |= _RULES_OF_PAIRS
        if not dataset.whole:
            self._not_run |= {"missing-file", "class-map-mismatch", "category-order"}
        opened = [*dataset.class_lists, *dataset.image_paths(), *(sample.label for sample in dataset.labeled)]
        if survey.config.trainer:
            opened.append(survey.config.trainer.file)
        self._opened = set(map(paths.relative, opened))
        self._whole = dataset.whole
        # Version 1 does not say which dataset it was written for, but its paths hint at that.
        old_paths = {key.path for key in known if key.version == 1 and key.path} - self._opened
        self._covers_version_1 = dataset.whole and all(map(self._is_under_a_root, old_paths))

    def covers(self, key: BaselineKey) -> bool:
        if key.rule in self._not_run:
            return False
        path = key.path
        if not path and key.rule in _RULES_OF_MANY_FILES:
            path = key.what
        if not path:
            return self._covers_version_1
        if path.endswith("/"):
            return self._whole and path in self._roots
        if path in self._opened:
            return True
        return self._is_under_a_root(path) and not self._was_left_out(path, key.rule)

    def _is_under_a_root(self, path: str) -> bool:
        return any(self._paths.holds(root, path) for root in self._roots)

    def _was_left_out(self, path: str, rule: str) -> bool:
        """True for a label or an image that is still there, but which `exclude` or the like passed over."""
        extension = split_extension(path)[1]
        is_list = rule == "missing-file" and extension == "txt"
        return extension in _SAMPLE_EXTENSIONS and not is_list and os.path.isfile(self._paths.absolute(path))
