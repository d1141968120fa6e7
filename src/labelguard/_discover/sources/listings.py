"""Reads a trainer's list of samples as strictly as the trainer does."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator

from labelguard._base.wording import counted
from labelguard._discover.list_files import read_list
from labelguard._discover.listed_pairs import ListedPair, paired_as_listed
from labelguard._discover.names import core, stem_of
from labelguard._discover.sources.folders import bare_names, matching_files
from labelguard._discover.sources.search import SourceSearch, TrainerPair
from labelguard._model.dataset import Dataset, Sample
from labelguard._model.flaws import Flaw, missing_file
from labelguard._model.trainer import ListFault
from labelguard._model.trainer_sources import Endings, PairLines, SampleSource, Stated
from labelguard._storage import FileProblem, join

_SEPARATOR_NAMES = {None: "white space", " ": "each single space", "\t": "each tab"}

_Line = tuple[int, str]
_Named = tuple[int, str, str]
"""A line's number, with the image and the label that it names below their folders."""


def pair_listed(search: SourceSearch, source: SampleSource, listing: Stated) -> list[TrainerPair]:
    """Return the pairs that the list names, and record each line at which the trainer would stop."""
    file = search.require(listing, "file")
    image_folder = search.require(source.images, "folder")
    label_folder = search.require(source.labels, "folder")
    if not file or not image_folder or not label_folder:
        return []
    lines = _entries(search, file, listing)
    if source.pairs:
        named = list(_split_lines(search, file, lines, source.pairs))
        image_folder = label_folder = _base_of_pairs(search, label_folder, named, source.pairs)
    else:
        named = _complete_names(search, source, lines, image_folder, label_folder)
    pairs = []
    rows = []
    for number, image_name, label_name in named:
        image, has_image = search.find(image_folder, image_name)
        label, has_label = search.find(label_folder, label_name)
        if has_label:
            pairs.append(TrainerPair(image if has_image else "", label, source.split, listing.key))
        if search.is_excluded(image, label):
            continue
        if has_image and has_label:
            rows.append(ListedPair(image, label, file, number))
            continue
        absent, key = (label, source.labels.key) if has_image else (image, source.images.key)
        message = f"names {absent}, which is not there. The folder comes from {key}"
        search.flaws.append(missing_file(file, label_name if has_image else image_name, message, number))
    _record_unlisted(search, source, pairs)
    if source.pairs and not search.config.is_unlabeled(source.split):
        search.flaws += _doubtful_rows(rows, search)
    return pairs


def _doubtful_rows(rows: list[ListedPair], search: SourceSearch) -> list[Flaw]:
    """Return the flaws of the rows that the trainer can follow, but that pair the wrong files."""
    listed_labels = {row.label for row in rows}
    flaws = [
        Flaw(file, f"has the label {image} in the column of the images", line, "malformed", (image,))
        for image, _, file, line in rows
        if image in listed_labels
    ]
    rows = [row for row in rows if row.image not in listed_labels]
    if rows:
        flaws += paired_as_listed(_paired_by_name(rows, search), rows).flaws
    return flaws


def _paired_by_name(rows: list[ListedPair], search: SourceSearch) -> Dataset:
    """Pair the images of the rows by name: with their labels, and with those beside them that end alike."""
    images = list(dict.fromkeys(row.image for row in rows))
    images_named: dict[str, list[str]] = defaultdict(list)
    for image, name in zip(images, bare_names(images)):
        images_named[core(name)].append(image)
    labels = list(dict.fromkeys(row.label for row in rows))
    names = dict(zip(labels, bare_names(labels)))
    ending = stem_of(labels[0]).removeprefix(names[labels[0]])
    folders = set(map(posixpath.dirname, labels))
    for label in sorted(search.unlisted.difference(labels)):
        name = stem_of(label).removesuffix(ending)
        is_alike = posixpath.dirname(label) in folders and stem_of(label).endswith(ending)
        if is_alike and core(name) in images_named:
            names[label] = name
    same_name = {name: tuple(its_images) for name, its_images in images_named.items()}
    return Dataset(
        [Sample(label, search.root, same_name.get(core(name), ())) for label, name in names.items()]
    )


def _entries(search: SourceSearch, file: str, listing: Stated) -> list[_Line]:
    """Return the lines that the trainer takes for samples, and record the faults that it stops at."""
    stops_at = search.config.habits.fatal_list_faults
    if search.is_for_windows:
        stops_at -= {ListFault.BACKSLASH}
    try:
        lines, faults = read_list(search.store, file, stops_at)
    except FileProblem as problem:
        search.flaws.append(Flaw(file, str(problem), rule="unreadable"))
        return []
    search.flaws += faults
    if not lines:
        search.complain(listing.key, f"points with `{listing.key.name}` to {file}, which lists no sample")
    return lines


def _split_lines(search: SourceSearch, file: str, lines: list[_Line], form: PairLines) -> Iterator[_Named]:
    for number, line in lines:
        fields = line.split(form.separator)
        if len(fields) != form.fields:
            separator = _SEPARATOR_NAMES.get(form.separator, f"each `{form.separator}`")
            message = f"has {counted(len(fields), 'field')} when split at {separator}"
            message += f", and the trainer needs {form.fields}"
            search.flaws.append(Flaw(file, message, number, "malformed", (line,)))
            # The label can still be checked if only the spacing is wrong.
            fields = line.split()
        if len(fields) == form.fields:
            yield number, fields[0], fields[1]


def _base_of_pairs(search: SourceSearch, root: str, named: list[_Named], form: PairLines) -> str:
    """Return the root, or the subfolder that some versions insert if the labels lie only there."""
    if not form.subfolder or any(search.find(root, label)[1] for _, _, label in named):
        return root
    inner = join(root, form.subfolder)
    if not any(search.find(inner, label)[1] for _, _, label in named):
        return root
    search.notes.append(f"the listed files are in {inner}, where only some versions of the trainer look")
    return inner


def _complete_names(
    search: SourceSearch, source: SampleSource, lines: list[_Line], image_folder: str, label_folder: str
) -> list[_Named]:
    """Return the files that a list of bare names stands for."""
    names = [name for _, name in lines]
    images = _with_ending(search, source, names, image_folder, source.image_endings)
    labels = _with_ending(search, source, names, label_folder, source.label_endings)
    return [(number, image, label) for (number, _), image, label in zip(lines, images, labels)]


def _with_ending(
    search: SourceSearch, source: SampleSource, names: list[str], folder: str, endings: Endings | None
) -> list[str]:
    """Return the file for each name, or none after recording that no file in the folder has the ending."""
    if endings is None:
        by_stem = {stem: path for path, stem in matching_files(search, source, folder, None).items()}
        return [by_stem.get(name, f"{name}.*") for name in names]
    files = [name + endings.choices[0] for name in names]
    if any(search.find(folder, file)[1] for file in files) or matching_files(search, source, folder, endings):
        return files
    return []


def _record_unlisted(search: SourceSearch, source: SampleSource, pairs: list[TrainerPair]) -> None:
    """Record the files that lie beside the listed labels and are named like them."""
    endings = tuple({posixpath.splitext(pair.label)[1] for pair in pairs})
    if source.label_endings:
        endings = source.label_endings.choices
    image_folders = {posixpath.dirname(pair.image) for pair in pairs}
    for folder in {posixpath.dirname(pair.label) for pair in pairs} - image_folders:
        shown, names = search.folder(folder)
        search.unlisted.update(join(shown, name) for name in names if name.endswith(endings))
