"""Words the choice between sets of masks as values of `labels`, each of which names exactly one set."""

from collections.abc import Iterator, Sequence
from os.path import commonprefix

from labelguard._discover.selection import matching
from labelguard._discover.series import Series, files_of
from labelguard._discover.tree import Files, count
from labelguard._formats.masks.evidence.kin import is_kin
from labelguard._formats.masks.evidence.matching import MaskSet
from labelguard._storage import join

_MOST_OFFERS = 8
_PATTERN_SIGNS = frozenset("{},*?")


def offers(sets: Sequence[MaskSet], rasters: Files) -> dict[str, int]:
    """Return a pattern for each kind of mask, with its number of files."""
    kinds: list[list[MaskSet]] = []
    for one in sorted(sets, key=lambda one: one.masks.series.entries[0].path):
        kind = next((kind for kind in kinds if _continues(one, kind)), None)
        if kind is None:
            kinds.append([one])
        else:
            kind.append(one)
    found = {}
    for kind in sorted(kinds, key=lambda kind: -sum(len(one.masks) for one in kind))[:_MOST_OFFERS]:
        series = [one.masks.series for one in kind]
        found.update(_offer(series, rasters) or _each_offer(series, rasters))
    return found


def _continues(one: MaskSet, kind: list[MaskSet]) -> bool:
    """True if the set is of this kind, and for other images."""
    if any(one.mask_of.keys() & other.mask_of.keys() for other in kind):
        return False
    return is_kin(one.masks, kind[0].masks, kind[0].images)


def _each_offer(series: list[Series], rasters: Files) -> dict[str, int]:
    return {pattern: files for one in series for pattern, files in _offer([one], rasters).items()}


def _offer(series: list[Series], rasters: Files) -> dict[str, int]:
    """Return the simplest pattern that matches these files and no others, if there is one."""
    files = files_of(series)
    for folder in _folder_patterns(list(files)):
        for names in _name_patterns(series):
            pattern = join(folder, names).rstrip("/")
            if pattern and matching(pattern, rasters).files == files:
                return {pattern: count(files)}
    return {}


def _folder_patterns(folders: list[str]) -> Iterator[str]:
    columns = [sorted(set(column)) for column in zip(*(folder.split("/") for folder in folders))]
    yield "/".join(map(_wildcard, columns))
    yield "/".join(map(_alternatives, columns))


def _wildcard(names: list[str]) -> str:
    """Return the only name, or a pattern with the start and the end that the names share."""
    if len(names) == 1:
        return names[0]
    start = commonprefix(names)
    end = commonprefix([name.removeprefix(start)[::-1] for name in names])[::-1]
    # Splits such as train and test share a letter by chance.
    if len(start) < 2:
        start = ""
    return f"{start.rstrip('0123456789')}*{end.lstrip('0123456789')}"


def _alternatives(names: list[str]) -> str:
    if len(names) == 1 or any(_PATTERN_SIGNS.intersection(name) for name in names):
        return _wildcard(names)
    return "{" + ",".join(names) + "}"


def _name_patterns(series: list[Series]) -> Iterator[str]:
    """Yield nothing for the whole folder, then ever narrower patterns for the files' names."""
    yield ""
    entries = [entry for one in series for entry in one.entries]
    extension = _alternatives(sorted({entry.name[len(entry.stem) + 1 :] for entry in entries}))
    stems = sorted({entry.stem for entry in entries})
    yield f"*.{extension}"
    usual = _wildcard(stems)
    yield f"{usual}.{extension}"
    # Names such as 7.png and 7_mask.png are told from 7_old_mask.png by their digits.
    start, star, end = usual.partition("*")
    if star:
        yield f"{start}*{{0,1,2,3,4,5,6,7,8,9}}{end}.{extension}"
