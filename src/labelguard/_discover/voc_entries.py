"""What the loaders of PASCAL VOC need of a list. They paste each line into a path, and add the extension."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from labelguard._discover.list_files import ListFile, first_of_lines, read_list
from labelguard._discover.list_index import SampleIndex, sample_stem
from labelguard._discover.list_rows import ListRow
from labelguard._discover.names import split_extension, stem_of
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset, Sample
from labelguard._model.flaws import Flaw
from labelguard._model.trainer import ListFault
from labelguard._storage import Store, join

_FAULTS = frozenset(ListFault) - {ListFault.PADDING, ListFault.BACKSLASH}
_OWN_FOLDERS = ("JPEGImages", "Annotations", "SegmentationClass")
# The list of one class says after each name whether the image shows it.
_CLASS_FLAG = re.compile(r"\s+(-1|0|1)$")


def is_for_voc(path: str, dataset: Dataset, config: Config) -> bool:
    """True for a list where these loaders look, beside labels that they read. A trainer's file overrules."""
    if config.trainer or path.split("/")[-3:-2] != ["ImageSets"] or not path.endswith(".txt"):
        return False
    return not any(split_extension(sample.label)[1] in ("txt", "json") for sample in dataset.labeled)


def read_voc_list(store: Store, path: str) -> ListFile:
    """Return a list's lines, and the faults that torchvision and the loaders of OpenMMLab stop at."""
    lines, faults = read_list(store, path, _FAULTS)
    flaws = []
    for flaw in faults if lines else ():
        # Empty lines at the end are no error, since many loaders strip the text as a whole.
        if flaw.line and flaw.line > lines[-1][0]:
            message = "ends with an empty line, which torchvision takes for a sample: remove it"
            flaw = replace(flaw, rule="stale-path", message=message)
        flaws.append(flaw)
    return ListFile(lines, flaws)


def unopened_entries(lists: Mapping[str, Sequence[ListRow]], index: SampleIndex) -> list[Flaw]:
    """Return the flaws of the entries that name a sample, and do not lead the loaders to its files."""
    flaws = []
    pasted: dict[str, list[tuple[str, ListRow, str, Sample]]] = {}
    for path, rows in lists.items():
        misspelled = []
        for row in rows:
            samples = [] if row.cells else index.find(row.line, None)[1]
            entry = _CLASS_FLAG.sub("", row.line)
            if named := [sample for sample in samples if _holds_entry(sample, entry)]:
                # Of namesakes, the loaders take the one nearest to the list.
                sample = max(named, key=lambda one: len(posixpath.commonprefix([one.path, path])))
                pasted.setdefault(posixpath.dirname(path), []).append((path, row, entry, sample))
            elif samples:
                misspelled.append((row, samples[0]))
        if misspelled:
            flaws.append(_misspelled(path, *misspelled[0], len(misspelled)))
    for entries in pasted.values():
        images = [(path, row, entry, one.images[0]) for path, row, entry, one in entries if one.images]
        # Other layouts have loaders of their own, which may search.
        if any(posixpath.dirname(image).endswith("JPEGImages") for *_, image in images):
            labels = [(path, row, entry, one.label) for path, row, entry, one in entries if one.label]
            flaws += _unlike_the_rest(images) + _unlike_the_rest(labels)
    return flaws


def stale_trainval(lists: Mapping[str, Sequence[ListRow]], index: SampleIndex) -> Iterator[Flaw]:
    """Yield a flaw for each trainval.txt that lacks most of the train.txt beside it."""
    for path, rows in lists.items():
        if posixpath.basename(path) != "trainval.txt":
            continue
        trained = {row.line for row in lists.get(join(posixpath.dirname(path), "train.txt"), ())}
        lacking = sorted(filter(index.has, trained - {row.line for row in rows}))
        if 2 * len(lacking) > len(trained):
            message = (
                f"lacks {len(lacking):,} of the {len(trained):,} entries of train.txt, such as {lacking[0]}, "
                "and many VOC trainers train on it. If yours does not, delete it"
            )
            # The script of YOLO's tutorials puts val and test there, and YOLO never reads the list.
            is_of_other_splits = bool(rows) and trained.isdisjoint(row.line for row in rows)
            yield Flaw(path, message, rule="unlisted-images", is_fatal=not is_of_other_splits)


def _holds_entry(sample: Sample, entry: str) -> bool:
    return all(entry in split_extension(file)[0] for file in (*sample.images[:1], sample.path))


def _misspelled(path: str, row: ListRow, sample: Sample, lines: int) -> Flaw:
    stem = stem_of((*sample.images, sample.path)[0])
    message = f"names {row.line[:200]}, and VOC loaders add the folder and the extension: write {stem}"
    offender = "extensions" if sample_stem(row.line) != row.line else "names"
    return Flaw(path, message + first_of_lines(lines), row.number, "stale-path", (offender,), is_fatal=True)


def _unlike_the_rest(entries: Sequence[tuple[str, ListRow, str, str]]) -> list[Flaw]:
    """Return a flaw for each file whose folder or ending is not the usual one. A loader knows one of each."""
    if not entries:
        return []
    before, after = Counter(_form(entry, file) for _, _, entry, file in entries).most_common(1)[0][0]
    # In VOC's own folders, loaders add nothing to an entry but the extension.
    if posixpath.basename(folder := posixpath.dirname(before)) in _OWN_FOLDERS:
        before, after = folder + "/", after[after.rfind(".") :]
    flaws: dict[str, Flaw] = {}
    for path, row, entry, file in entries:
        sought = before + entry + after
        if file not in flaws and os.path.normcase(file) != os.path.normcase(sought):
            message = f"names {entry}, so VOC loaders look for {sought}, but the file is {file}"
            flaws[file] = Flaw(path, message, row.number, "stale-path", (entry,), is_fatal=True)
    return list(flaws.values())


def _form(entry: str, file: str) -> tuple[str, str]:
    """Return what stands before and after an entry in the path of its file."""
    start = split_extension(file)[0].rfind(entry)
    return file[:start], file[start + len(entry) :]
