"""Pairs a folder of images with a folder of labels, by name or by position."""

import posixpath
from collections import Counter
from collections.abc import Sequence

from labelguard._base.errors import ScanError
from labelguard._base.wording import counted
from labelguard._discover.names import PICTURE_EXTENSIONS, split_extension
from labelguard._discover.sources.search import SourceSearch, TrainerPair
from labelguard._model.flaws import Flaw
from labelguard._model.trainer_sources import Endings, SampleSource
from labelguard._storage import join

_Stems = dict[str, str]
"""Each file's path below its folder, with that path less its ending."""


def pair_folders(search: SourceSearch, source: SampleSource) -> list[TrainerPair]:
    """Return the pairs that the trainer makes, and record what it would miss."""
    image_folder = search.require(source.images, "folder")
    label_folder = search.require(source.labels, "folder")
    if not image_folder or not label_folder:
        return []
    images = matching_files(search, source, image_folder, source.image_endings)
    labels = matching_files(search, source, label_folder, source.label_endings)
    if images and source.takes_every_file:
        images = {name: images.get(name, name) for name in search.files_under(image_folder, source)}
    if not images or not labels:
        return []
    if source.by_position:
        image_paths = [join(image_folder, name) for name in images]
        return _by_position(search, source, image_paths, [join(label_folder, name) for name in labels])
    if not source.image_endings or not source.label_endings:
        _require_plain_names(source, images, labels)
    return _by_name(search, source, image_folder, images, label_folder, labels)


def matching_files(
    search: SourceSearch, source: SampleSource, folder: str, endings: Endings | None
) -> _Stems:
    """Return the files with one of the endings, or all pictures if those are not known."""
    files = search.files_under(folder, source)
    stems = {}
    for path in files:
        if endings is None:
            stem, extension = split_extension(path)
            if extension in PICTURE_EXTENSIONS:
                stems[path] = stem
        elif path.endswith(endings.choices):
            stems[path] = path.removesuffix(next(filter(path.endswith, endings.choices)))
    if stems:
        return stems
    if endings and files:
        usual, _ = Counter(posixpath.splitext(path)[1] for path in files).most_common(1)[0]
        example = next(path for path in files if path.endswith(usual))
        wanted = " or ".join(endings.choices)
        complaint = f"looks for names that end in {wanted}, by `{endings.key.name}`, and {folder} has none"
        search.complain(endings.key, f"{complaint}: its files are named like {example}")
    else:
        key = source.images.key if folder == search.locate(source.images) else source.labels.key
        search.complain(key, f"points with `{key.name}` to {folder}, where the trainer sees no pictures")
    return {}


def _require_plain_names(source: SampleSource, images: _Stems, labels: _Stems) -> None:
    """Raise ScanError unless the names alone pair the files, as they must where the endings are not known."""
    label_stems = set(labels.values())
    is_plain = len(label_stems) == len(labels) and not label_stems.isdisjoint(images.values())
    if not is_plain or source.images.path == source.labels.path:
        key = source.labels.key
        raise ScanError(
            f"{key.place}: labelguard cannot tell how the file names under `{key.name}` end, because the "
            "dataset's code decides that. Give them with --labels PATTERN."
        )


def _by_name(
    search: SourceSearch,
    source: SampleSource,
    image_folder: str,
    images: _Stems,
    label_folder: str,
    labels: _Stems,
) -> list[TrainerPair]:
    by_stem = {stem: name for name, stem in labels.items()}
    wanted = {name: _label_name(source, name, stem, by_stem) for name, stem in images.items()}
    pairs = []
    for name, label_name in wanted.items():
        image, label = join(image_folder, name), join(label_folder, label_name)
        if label_name in labels:
            pairs.append(TrainerPair(image, label, source.split, source.images.key))
        elif not search.is_excluded(image, label) and not search.config.is_unlabeled(source.split):
            message = f"has no mask: {source.labels.key} leads to {label}"
            search.flaws.append(Flaw(image, message, rule="missing-label"))
    unread = {join(label_folder, name): labels[name] for name in sorted(labels.keys() - set(wanted.values()))}
    if unread:
        _record_unread(search, source, image_folder, unread)
    return pairs


def _label_name(source: SampleSource, image: str, stem: str, by_stem: dict[str, str]) -> str:
    """Return the name under which the trainer looks for an image's label."""
    if not source.label_endings:
        return by_stem.get(stem, f"{stem}.*")
    ending = source.label_endings.choices[0]
    if source.replaces_ending_anywhere and source.image_endings:
        return image.replace(source.image_endings.choices[0], ending)
    return by_stem.get(stem, stem + ending)


def _record_unread(search: SourceSearch, source: SampleSource, image_folder: str, labels: _Stems) -> None:
    """Record the labels that no image leads to, and their images where only the extension hides those."""
    endings = source.image_endings
    message = "has no image, so the trainer never reads it"
    passed_over = {}
    if endings:
        ending = endings.choices[0]
        message = f"has no image that ends in {ending}, as {endings.key} asks, so it is never read"
        for name in search.files_under(image_folder, source):
            stem, extension = split_extension(name)
            image = join(image_folder, name)
            if extension in PICTURE_EXTENSIONS and not name.endswith(endings.choices) and image not in labels:
                passed_over[stem.removesuffix(ending.rpartition(".")[0])] = image
    for label, stem in labels.items():
        image = passed_over.get(stem, "")
        if search.is_excluded(image, label):
            continue
        if image and endings:
            skipped = (
                f"is skipped with its mask: {endings.key} asks for names that end in {endings.choices[0]}"
            )
            search.flaws.append(Flaw(image, skipped, rule="skipped-image"))
        else:
            search.orphans.append(Flaw(label, message, rule="orphan-label", split=source.split))


def _by_position(
    search: SourceSearch, source: SampleSource, images: list[str], labels: list[str]
) -> list[TrainerPair]:
    """Pair by position, and record a conflict where the counts or the names show that this goes wrong."""
    key = source.labels.key
    image_names = bare_names(images)
    label_names = bare_names(labels)
    own_labels = dict(zip(label_names, labels))
    names_tell = len(own_labels) == len(labels) and 2 * len(own_labels.keys() & image_names) > len(images)
    problems = []
    if len(images) != len(labels):
        problems.append(f"there are {counted(len(images), 'image')} and {counted(len(labels), 'label')}")
    pairs = list(zip(images, labels))
    if names_tell:
        wrong = [pair for pair, name in zip(pairs, image_names) if own_labels.get(name) != pair[1]]
        if wrong:
            problems.append(f"{wrong[0][0]} gets {wrong[0][1]}")
        # The fault is reported once, and not again as a mismatch of every later pair.
        pairs = [(image, own_labels[name]) for image, name in zip(images, image_names) if name in own_labels]
    if problems:
        complaint = f"has a `{key.name}` that pairs the files of {source.split} by sorted position"
        search.complain(key, f"{complaint}, but {', and '.join(problems)}", "config-conflict")
    paired = {label for _, label in pairs}
    pairs += [("", label) for label in labels if label not in paired]
    return [TrainerPair(image, label, source.split, key) for image, label in pairs]


def bare_names(paths: Sequence[str]) -> list[str]:
    """Return the file names without their extensions, and without the words that all of them end in."""
    words = [split_extension(posixpath.basename(path))[0].split("_") for path in paths]
    shared = len(posixpath.commonprefix([its_words[:0:-1] for its_words in words]))
    return ["_".join(its_words[: len(its_words) - shared]) for its_words in words]
