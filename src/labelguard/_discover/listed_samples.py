"""What follows for a sample from the lists that name it: its split, and whether it needs a label."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from labelguard._discover.list_notes import UsedList
from labelguard._discover.pairing.side_folders import FEWEST_SAMPLES
from labelguard._discover.tree import is_under
from labelguard._model.dataset import MissingLabel, Sample
from labelguard._model.flaws import Flaw
from labelguard._model.splits import Split, holds, is_training, purpose_of


class ListedSamples:
    """The samples under one folder that lists have named, by their paths."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self.splits: dict[str, str] = {}
        self.needed: set[str] = set()
        """Those that a list of a labeled split names."""

    def applied(
        self, samples: Sequence[Sample], lists: Mapping[str, str | None], found: Sequence[Sample]
    ) -> list[Sample]:
        """Return the samples as the lists have them.

        `lists` has the split of each labeled list, and `found` the samples as their names pair them.
        """
        with_lists = {(purpose_of(split), _dataset_around(path, found)) for path, split in lists.items()}
        settled = []
        for sample in samples:
            if (split := self._split_of(sample, with_lists)) != sample.split:
                sample = replace(sample, split=split)
            if not sample.label and is_under(sample.path, self._folder):
                sample = replace(sample, missing_label=self._meaning_of_no_label(sample))
            settled.append(sample)
        return settled

    def cut_off(self, labeled: Sequence[Sample], lists: Sequence[UsedList]) -> Iterator[Flaw]:
        """Yield a flaw if more labels are in no list than the lists for training name."""
        training = [one for one in lists if is_training(one.split) and one.entries]
        named = self.needed.union(self.splits)
        folders = {posixpath.dirname(path) for path in named}
        unlisted = [
            sample.label
            for sample in labeled
            if sample.label not in named and not sample.split and posixpath.dirname(sample.label) in folders
        ]
        trained = sum(one.entries for one in training)
        if trained and len(unlisted) > trained and len(unlisted) >= FEWEST_SAMPLES:
            message = (
                f"may be cut off: it names {training[0].entries:,}, and {len(unlisted):,} labels are in no "
                f"list, such as {unlisted[0]}"
            )
            yield Flaw(training[0].path, message, rule="unlisted-images")

    def _split_of(self, sample: Sample, with_lists: set[tuple[Split | None, str]]) -> str | None:
        """Return the split that the lists give a sample. Its folder decides only where they say nothing."""
        by_folder, by_list = sample.split, self.splits.get(sample.path)
        if by_folder is None or not is_under(sample.path, self._folder):
            return by_folder or by_list
        purpose = purpose_of(by_folder)
        if by_list is None:
            has_list = any(purpose is its and is_under(sample.path, folder) for its, folder in with_lists)
            is_passed_over = purpose and has_list and sample.path not in self.needed
            return None if is_passed_over else by_folder
        return by_folder if purpose is purpose_of(by_list) or holds(by_list, by_folder) else by_list

    def _meaning_of_no_label(self, sample: Sample) -> MissingLabel:
        if sample.path in self.needed:
            return MissingLabel.ERROR
        if sample.path in self.splits:
            return MissingLabel.UNLABELED_SPLIT
        return MissingLabel.ALLOWED


def _dataset_around(list_path: str, samples: Sequence[Sample]) -> str:
    """Return the nearest folder above a list that holds samples. It says nothing of those elsewhere."""
    folder = list_path.rpartition("/")[0]
    while folder and not any(is_under(sample.path, folder) for sample in samples):
        folder = folder.rpartition("/")[0]
    return folder
