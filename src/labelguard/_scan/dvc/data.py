"""The data that DVC keeps, as one commit sees it."""

import os
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property

from labelguard._base.errors import ScanError
from labelguard._base.paths import relative_path
from labelguard._base.wording import listed
from labelguard._config.loading import FILE_NAMES
from labelguard._discover.names import SAMPLE_EXTENSIONS, split_extension
from labelguard._measure.meter import Options
from labelguard._model.label_formats import LABEL_EXTENSIONS
from labelguard._scan.dvc.cache import cached_files
from labelguard._scan.dvc.outputs import (
    POINTER_ENDINGS,
    DvcOutput,
    differing,
    files_on_disk,
    outputs_in,
)
from labelguard._storage import Storage
from labelguard._storage.git.places import holder_of, lies_in, overlaps
from labelguard._storage.git.staging import Staging

_DATA_EXTENSIONS = SAMPLE_EXTENSIONS | LABEL_EXTENSIONS | {"csv", "zip", "parquet"}


class NotOnDisk(ScanError):
    """The files on disk are not those that the commit names through DVC."""


@dataclass(frozen=True)
class DvcData:
    staging: Staging
    outputs: list[DvcOutput]
    changed: set[DvcOutput]
    """Those that the commit names anew."""
    replaced: set[DvcOutput]
    """Those that only its parent names."""
    dropped: set[str]
    """The places that DVC kept before the commit, and that neither it nor git keeps now."""

    @classmethod
    def of(cls, staging: Staging) -> "DvcData":
        tracked = staging.differences.tracked
        with closing(Storage(local=staging.without(staging.differences.untracked))) as index:
            outputs = list(filter(_may_be_data, outputs_in(index, tracked)))
        before = []
        if any(place.endswith(POINTER_ENDINGS) for place in staging.changes):
            with closing(Storage(local=staging.parent({}))) as parent:
                before = list(filter(_may_be_data, outputs_in(parent, staging.changes)))
        # An output may be left to git, which then has the say.
        places = {output.place for output in (*outputs, *before)}
        in_git = {holder_of(place, places) for place in tracked} if places else set()
        outputs = [output for output in outputs if output.place not in in_git]
        changed = {output for output in outputs if output.pointer in staging.changes}.difference(before)
        kept = {output.place for output in outputs}
        dropped = {place for place in places - kept - in_git if not overlaps(place, list(kept))}
        return cls(staging, outputs, changed, set(before).difference(outputs), dropped)

    def within(self, roots: Sequence[str]) -> "DvcData":
        """Return the part that concerns a dataset."""
        outputs = [output for output in self.outputs if overlaps(output.place, roots)]
        dropped = {place for place in self.dropped if overlaps(place, roots)}
        replaced = {output for output in self.replaced if overlaps(output.place, roots)}
        return DvcData(self.staging, outputs, self.changed.intersection(outputs), replaced, dropped)

    @cached_property
    def unpulled(self) -> set[DvcOutput]:
        return {output for output in self.outputs if not os.path.exists(output.place)}

    @cached_property
    def _former_files(self) -> dict[DvcOutput, dict[str, str] | None]:
        return {output: cached_files(output) for output in self.replaced}

    @cached_property
    def former(self) -> dict[str, str]:
        """The files of the replaced outputs, each with its place in the cache."""
        listings = filter(None, self._former_files.values())
        return {place: cached for files in listings for place, cached in files.items()}

    @property
    def removed(self) -> dict[str, str]:
        """Those of them that are gone from the disk."""
        return {place: cached for place, cached in self.former.items() if not os.path.lexists(place)}

    @property
    def notes(self) -> list[str]:
        notes = []
        if self.unpulled:
            notes.append(f"not checked, until `dvc pull`: {_listed(self.unpulled)}")
        if self.dropped:
            dropped = listed(sorted(map(relative_path, self.dropped)), 3)
            notes.append(f"counted as missing, because DVC no longer tracks it: {dropped}")
        if unknown := [output for output, files in self._former_files.items() if files is None]:
            notes.append(
                f"not checked for lost images: {_listed(unknown)}, because the old version is not in DVC's "
                "cache"
            )
        return notes

    def changes_config(self, *places: str) -> bool:
        """True if the commit changes a labelguard.yaml, or one of these files."""
        return any(
            place in places or place.rpartition("/")[2] in FILE_NAMES for place in self.staging.changes
        )

    def changes_files_in(self, roots: Sequence[str]) -> bool:
        """True if the commit changes what may be a label, an image or a list in git, or a folder of them."""
        return any(
            lies_in(place, roots)
            and (_has_data_extension(place) or (may_lose and not split_extension(place)[1]))
            for place, may_lose in self.staging.changes.items()
        )

    def verified_files(self, read: Iterable[str], options: Options) -> dict[str, bool]:
        """Return the files that the commit names, each with True if it names it anew, or raise NotOnDisk.

        `read` are the dataset's files. A folder that holds none of them, and is as it was, is not hashed.
        """
        if not self.outputs:
            return {}
        places = {output.place for output in self.outputs}
        holders = {holder_of(place, places) for place in read}
        wanted = [
            output for output in self.outputs if output.place in holders or os.path.isfile(output.place)
        ]
        files = files_on_disk(self.changed.union(wanted))
        if others := differing(files, options):
            raise NotOnDisk(
                f"{_listed(others)} differs from the version in the staged "
                f"{relative_path(min(others).pointer)}, so the commit cannot be checked. To commit the "
                "files on disk, run `dvc commit` and `git add`. To get the staged version, run `dvc pull`."
            )
        return {place: output in self.changed for output in files for place in files[output]}


def _has_data_extension(place: str) -> bool:
    return split_extension(place)[1] in _DATA_EXTENSIONS


def _may_be_data(output: DvcOutput) -> bool:
    """False for a file such as a model's weights."""
    return not output.md5 or output.md5.endswith(".dir") or _has_data_extension(output.place)


def _listed(outputs: Iterable[DvcOutput]) -> str:
    return listed(sorted(relative_path(output.place) for output in outputs), 3)
