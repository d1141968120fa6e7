"""Sorts pictures and arrays into masks and images, and pairs them."""

from dataclasses import dataclass, field, replace
from posixpath import dirname

from labelguard._discover.folders import read_segment
from labelguard._discover.layouts import Choice, Layout
from labelguard._discover.names import PICTURE_EXTENSIONS, SAMPLE_EXTENSIONS, split_extension
from labelguard._discover.pairing import Member, Pairing, pair
from labelguard._discover.selection import Selection, select, shared_captures
from labelguard._discover.siblings import choose_kind, kind_of
from labelguard._discover.tree import Files, Tree, count, subtract
from labelguard._model.config import Config

_SHARE_OF_STRAYS = 0.02
_SAME_FOLDER = (
    "`labels` and `images` name the same folder. Tell the files apart with patterns, "
    'such as labels: "{id}_mask.png" and images: "{id}.jpg".'
)


@dataclass(frozen=True)
class Sorting:
    """The rasters under a PATH, and which of them are masks and images."""

    rasters: Files
    layout: Layout
    labels: Files
    images: Files
    pairing: Pairing
    error: str | None = None
    """Why they could not be sorted."""
    remark: str | None = None
    """Why there are no masks."""
    is_settled: bool = True
    """False where the names leave a doubt that the files' contents may resolve."""
    declared_labels: Files = field(default_factory=dict)
    declared_images: Files = field(default_factory=dict)
    """The files that the config's `labels` and `images` match."""
    names_files: bool = False
    """`labels` names the very files, not their folder."""


def sort_and_pair(tree: Tree, config: Config) -> Sorting:
    """Take the masks and images that the config names, and detect those that it does not."""
    rasters = _rasters(tree)
    layout = Layout(rasters, config)
    labels = select("labels", config, tree, rasters)
    images = select("images", config, tree, rasters)
    # A preset's images are of use only together with its labels.
    if "images" in config.preferences and not (labels and "labels" in config.preferences):
        images = None
    if error := _error_in(labels, images):
        return Sorting(rasters, layout, {}, {}, pair([], []), error)
    labels, images = _narrowed(labels, images, layout, config)
    chosen_labels = Choice(labels.files) if labels else layout.labels(images.files if images else None)
    chosen_images = Choice(images.files) if images else layout.images(chosen_labels.files)
    question = chosen_labels.question or chosen_images.question
    if config.lists and rasters:
        from labelguard._formats.masks.listed_sides import sides_as_listed

        found = ({}, {}) if question else (chosen_labels.files, chosen_images.files)
        if sides := sides_as_listed(tree, config, rasters, *found):
            return Sorting(rasters, layout, *sides, pair(*map(layout.members, sides)))
    if question:
        sorting = Sorting(rasters, layout, chosen_labels.files, {}, pair([], []), question)
    else:
        pairing = _pair_as_named(labels, images, config) or pair(
            _members(layout, chosen_labels.files, labels), _members(layout, chosen_images.files, images)
        )
        sorting = Sorting(rasters, layout, chosen_labels.files, chosen_images.files, pairing)
    return _with_doubts(sorting, labels, images, config)


def _with_doubts(
    sorting: Sorting, labels: Selection | None, images: Selection | None, config: Config
) -> Sorting:
    """Return the sorting with what the config has declared, unsettled unless the names explain it all."""
    if config.trainer or (labels and images and set(shared_captures(labels, images)) - {"split"}):
        return sorting
    if _pairs_one_to_one(sorting.pairing, config) and (labels or _names_explain(sorting)):
        return sorting
    return replace(
        sorting,
        is_settled=False,
        declared_labels=labels.files if labels else {},
        declared_images=images.files if images else {},
        names_files=labels is not None and labels.folder is None and not labels.of_folders,
    )


def _pairs_one_to_one(pairing: Pairing, config: Config) -> bool:
    """True if all but a few strays on either side have exactly one partner."""
    strays = len(pairing.labels) * _SHARE_OF_STRAYS
    paired = set().union(*pairing.partners)
    lone = sum(image.path not in paired and not config.is_unlabeled(image.split) for image in pairing.images)
    singles = len(
        {partners for partners in pairing.partners if len(partners) == 1 or pairing.by_channel} - {()}
    )
    return bool(paired) and lone <= strays and len(pairing.labels) - singles <= strays


def _names_explain(sorting: Sorting) -> bool:
    """True if the masks lie in folders for masks, and all other files are images or known renderings."""
    if not all(sorting.layout.folders[folder].role == "label" for folder in sorting.labels):
        return False
    if subtract(sorting.rasters, sorting.labels, sorting.images, renderings(sorting)):
        return False
    return not _may_have_figures(sorting.pairing)


def _may_have_figures(pairing: Pairing) -> bool:
    """True if some folder of images lies in no split, and has no image with a mask."""
    paired = set().union(*pairing.partners)
    folders = {
        dirname(image.path) for image in pairing.images if not image.split and image.path not in paired
    }
    return bool(folders and folders.difference(map(dirname, paired)))


def renderings(sorting: Sorting) -> Files:
    """Return the files, such as gtFine_color, that well-known datasets keep beside these masks."""
    spare = subtract(sorting.rasters, sorting.labels, sorting.images)
    found = {
        folder: list(filter(kind_of, names)) for folder, names in spare.items() if folder in sorting.labels
    }
    return {folder: names for folder, names in found.items() if names}


def _rasters(tree: Tree) -> Files:
    """Return the pictures and arrays, less the decoded copies that Ultralytics leaves beside photos."""
    rasters = tree.having(SAMPLE_EXTENSIONS)
    for folder, arrays in tree.having(["npy"]).items():
        if read_segment(folder.rpartition("/")[2]).role == "image" or "/images/" in f"/{folder}/":
            stems = {
                stem for stem, kind in map(split_extension, rasters[folder]) if kind in PICTURE_EXTENSIONS
            }
            copies = {name for name in arrays if split_extension(name)[0] in stems}
            rasters[folder] = [name for name in rasters[folder] if name not in copies]
    return rasters


def _error_in(labels: Selection | None, images: Selection | None) -> str | None:
    for selection in (labels, images):
        if selection and selection.error:
            return selection.error
    if labels and images and labels.folder is not None and labels.folder == images.folder:
        return _SAME_FOLDER
    return None


def _narrowed(
    labels: Selection | None, images: Selection | None, layout: Layout, config: Config
) -> tuple[Selection | None, Selection | None]:
    """Keep the two selections apart, and drop a preset's where it would hide files."""
    if labels is None:
        return None, images
    preset_labels = "labels" in config.preferences
    preset_images = "images" in config.preferences
    if labels.folder is not None or preset_labels:
        labels.files = choose_kind(_without_nested(labels, images), config)
    if preset_labels and _sees_more(layout.labels(), labels):
        return None, None if preset_images else images
    if images:
        images.files = subtract(images.files, labels.files)
        if preset_images and _sees_more(layout.images(labels.files), images):
            return labels, None
    return labels, images


def _without_nested(labels: Selection, images: Selection | None) -> Files:
    """Return the label folder's files, less the images if those are named more narrowly."""
    if images is None or labels.folder is None:
        return labels.files
    if images.folder is not None and len(images.folder) < len(labels.folder):
        return labels.files
    return subtract(labels.files, images.files)


def _sees_more(detected: Choice, preset: Selection) -> bool:
    """True if detection finds all that a preset's pattern does and more, such as a split in another type."""
    if detected.question:
        return False
    return count(detected.files) > count(preset.files) and not subtract(preset.files, detected.files)


def _pair_as_named(labels: Selection | None, images: Selection | None, config: Config) -> Pairing | None:
    """Pair by the settings' captures or folders, if both have some."""
    if not labels or not images:
        return None
    shared = shared_captures(labels, images)
    by_capture = bool(set(shared) - {"split"})
    if by_capture or (labels.folder is not None and images.folder is not None):
        return pair(labels.members(config, shared), images.members(config, shared), exact=by_capture)
    return None


def _members(layout: Layout, files: Files, selection: Selection | None) -> list[Member]:
    members = layout.members(files)
    if selection and selection.captures:
        for member in members:
            member.split = selection.captures[member.path].get("split", member.split)
    return members
