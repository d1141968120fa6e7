"""Finds what a clone of the last commit gets, and a clone of the staged one does not."""

import posixpath
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from labelguard._base.wording import counted
from labelguard._diff.differences import Item, shows_something
from labelguard._diff.incomplete import SampleFile, files_of, match, missing_file
from labelguard._diff.versions import Version
from labelguard._discover.folders import split_of
from labelguard._discover.names import stem_of
from labelguard._measure.meter import Options
from labelguard._model.dataset import MissingLabel
from labelguard._model.flaws import Flaw
from labelguard._rules.incomplete_commit import RULE
from labelguard._scan.clone import Absence, Clone

_Pairs = list[tuple[Item, Item]]
_HAD_IT = "although the last commit has it"


@dataclass(frozen=True)
class LostFiles:
    """Holds the staged dataset against its parent, wherever the files lay then."""

    parent: Version
    was_cloned: Callable[[str], bool]
    staged: Version
    clone: Clone
    options: Options

    def flaws(self, on_disk: Version | None) -> Iterator[Flaw]:
        """Yield all that is lost. `on_disk` is the dataset with its untracked files, if it has any."""
        matching = match(self.parent, self.parent.items, self.staged, self.staged.items, self.options)
        pairs = matching.pairs
        yield from self._parts_of_samples(pairs)
        yield from self._labels_of_kept_images(matching.removed, pairs)
        yield from self._own_files(pairs)
        if on_disk and matching.removed:
            yield from self._half_staged_moves(matching.removed, on_disk)

    def _is_lost(self, path: str) -> bool:
        return not self.clone.gets(path) and (self.was_cloned(path) or not self.staged.store.kind(path))

    def _parts_of_samples(self, pairs: _Pairs) -> Iterator[Flaw]:
        gets = self.clone.gets
        for old, new in pairs:
            roles = ["label", "image"]
            if not new.sample.label:
                # It trains as a background now, which loses nothing if its label was blank.
                roles = ["label"] if shows_something(old) and any(map(gets, new.images)) else []
            for role in roles:
                before, after = files_of(old)[role], files_of(new)[role]
                if len(after) < len(before) or sum(map(gets, after)) < sum(map(self.was_cloned, before)):
                    for path in filter(self._is_lost, before):
                        yield missing_file(SampleFile(new, role, path), self.clone, _HAD_IT)

    def _labels_of_kept_images(self, removed: list[Item], pairs: _Pairs) -> Iterator[Flaw]:
        """Yield the labels of a file or folder that is gone as a whole, so that no scan misses its images.

        Where a part of it is left, samples were taken out of the dataset on purpose.
        """
        if not removed:
            return
        per_image = self.parent.config.traits.per_image

        def holder(item: Item) -> str:
            return posixpath.dirname(item.sample.label) if per_image else item.sample.label

        left = {holder(old) for old, _ in pairs}
        accounted_for = {
            image
            for sample in self.staged.survey.dataset.samples
            if sample.label or sample.missing_label is not MissingLabel.ALLOWED
            for image in sample.images
        }
        kept: dict[str, list[str]] = {}
        for item in removed:
            if holder(item) not in left and shows_something(item) and self._is_lost(item.sample.label):
                for image in item.images:
                    if image not in accounted_for and self.clone.gets(image):
                        kept.setdefault(item.sample.label, []).append(image)
        for label, images in kept.items():
            yield self._lost(
                label, f"which leaves {counted(len(images), 'image')} without a label, such as {images[0]}"
            )

    def _own_files(self, pairs: _Pairs) -> Iterator[Flaw]:
        """Yield the configs and lists that only this machine still has, and lists that nothing replaces."""
        for path in _files_that_describe(self.staged):
            if self.was_cloned(path) and not self.clone.gets(path):
                yield self._lost(path, _HAD_IT)
        still_in_use = {old.sample.split for old, new in pairs if new.sample.split}
        dissolved = {old.sample.split for old, _ in pairs if old.sample.split} - still_in_use
        for path in self.parent.survey.dataset.description.lists:
            split = split_of(stem_of(path))
            if split in dissolved and self._is_lost(path):
                yield self._lost(path, f"so the samples of {split} are in no split")

    def _half_staged_moves(self, removed: list[Item], on_disk: Version) -> Iterator[Flaw]:
        """Yield the removed samples that lie in the dataset under another name, and wait for `git add`."""
        clone = self.clone
        unstaged = [
            item
            for item in on_disk.items
            if not item.sample.is_unused
            and not clone.gets(item.sample.path)
            and clone.absence(item.sample.path) is Absence.UNSTAGED
        ]
        matching = match(self.parent, removed, on_disk, unstaged, self.options)
        for old, new in matching.pairs:
            # A sample that has left every split was put aside.
            if old.sample.path != new.sample.path and (new.sample.split or not old.sample.split):
                message = f"is not staged, and the commit removes it under its old name {old.sample.path}"
                yield Flaw(new.sample.path, message, rule=RULE.name, offenders=("moved",))

    def _lost(self, path: str, consequence: str) -> Flaw:
        message = f"{self.clone.absence(path).value}, {consequence}"
        return Flaw(path, message, rule=RULE.name, offenders=(posixpath.basename(path),))


def _files_that_describe(version: Version) -> list[str]:
    """Return the config, the trainer's file, and the lists of classes and of samples."""
    config, dataset = version.survey.config, version.survey.dataset
    description = dataset.description
    paths = [
        config.file,
        config.classes_file,
        *dataset.class_lists,
        *description.class_files,
        *description.lists,
    ]
    if trainer := config.trainer:
        paths += [trainer.file, trainer.names_file]
        places = [posixpath.join(base, split.source) for base in trainer.bases for split in trainer.splits]
        paths += map(version.store.resolve, places)
    local = (path for path in dict.fromkeys(paths) if path and "://" not in path)
    return [path for path in local if version.store.kind(path) == "file"]
