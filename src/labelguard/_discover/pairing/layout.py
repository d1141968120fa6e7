"""The outcome of pairing: each label's images, and the images that have no label."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from operator import attrgetter

from msgspec import Struct

from labelguard._discover.names import (
    VOLUME_EXTENSIONS,
    core,
    normalized,
    without_label_suffix,
    without_number,
)
from labelguard._discover.pairing.candidates import Candidate
from labelguard._discover.pairing.extent import Extent
from labelguard._discover.pairing.matching import SHARE_WITH_BAND, LabelSet
from labelguard._discover.pairing.series import SeriesFile, entries_of, files_of
from labelguard._discover.selection import Selection
from labelguard._discover.tree import Files, grouped

Partners = dict[SeriesFile, tuple[SeriesFile, ...]]
_LinkedFolders = dict[tuple[str, ...], set[tuple[str, ...]]]
"""The templates of the images, by the template of their labels."""


class Layout(Struct, dict=True):
    """Labels and images, and which images belong to each label."""

    labels: Sequence[SeriesFile] = ()
    images: Sequence[SeriesFile] = ()
    partners: Partners = {}
    """The images of each label that has some."""
    with_bands: set[SeriesFile] = set()
    """The labels whose several images make one sample."""
    lacking: dict[SeriesFile, SeriesFile] = {}
    """The labels that lack one of those images, each with such an image of another sample."""
    further_bands: set[SeriesFile] = set()
    """Images without a label, for whose sample another image stands."""
    captures: Mapping[str, Mapping[str, str]] = {}
    """What the user's patterns have captured, by path."""
    is_named: bool = False
    """The names say that the labels are labels."""
    is_in_demo_folder: bool = False
    """All the labels that pair lie in folders for examples or for a program's output."""
    choices: dict[str, int] = {}
    """If several sets could be the labels: a value of `labels` for each, with its number of files."""

    @cached_property
    def label_files(self) -> Files:
        return files_of(self.labels)

    @cached_property
    def image_files(self) -> Files:
        return files_of(self.images)

    def make_one_sample(self, label: SeriesFile) -> bool:
        """True if a label's several images are its bands, or scans such as `a_t1` and `a_flair`."""
        images = self.partners[label]
        volumes = {image.stem for image in images if image.extension in VOLUME_EXTENSIONS}
        return label in self.with_bands or len(volumes) == len(images)


def layout_by_captures(labels: Selection | None, images: Selection | None) -> Layout | None:
    """Return the layout in which files pair by what the user's two patterns capture, if they name samples."""
    if not labels or not images:
        return None
    names = labels.capture_names() & images.capture_names()
    if names <= {"split"}:
        return None
    layout = Layout(entries_of(labels.files), entries_of(images.files), is_named=True)
    layout.captures = captures = labels.captures | images.captures
    index = grouped((tuple(captures[image.path][name] for name in names), image) for image in layout.images)
    for label in layout.labels:
        if found := index.get(tuple(captures[label.path][name] for name in names)):
            layout.partners[label] = found
    return layout


def layout_of(extent: Extent, named: Selection | None, *, allows_affixes: bool = True) -> Layout:
    """Return the layout of a dataset. With `allows_affixes`, a stray may pair by a usual affix."""
    layout = Layout(_in_order(extent.labels), _in_order(extent.images))
    layout.captures = named.captures if named else {}
    layout.is_named = any(one.hint == "label" for one in extent.labels)
    layout.is_in_demo_folder = all(one.labels.is_in_demo_folder(()) for one in extent.chosen)
    for one in extent.chosen:
        layout.partners |= one.pairs
        if one.bands or any(link.is_by_channel for link in one.links):
            _add_bands(layout, one)
            _join_images(layout, one)
    _mark_lost_bands(layout, extent.chosen)
    if layout.images and len(layout.partners) < len(layout.labels):
        _pair_irregular_names(layout, extent, allows_affixes=allows_affixes)
    return layout


def _in_order(side: Sequence[Candidate]) -> list[SeriesFile]:
    if len(side) == 1:
        return side[0].entries
    return sorted((entry for one in side for entry in one.entries), key=attrgetter("folder", "name"))


def _add_bands(layout: Layout, one: LabelSet) -> None:
    """Give each label all its images, and record which lack one that nearly all the others have."""
    links = [one.links[0], *one.bands]
    for link in one.bands:
        for label, images in link.pairs.items():
            layout.partners[label] = layout.partners.get(label, ()) + images
    labels = dict.fromkeys(label for link in links for label in link.pairs)
    for link in links:
        if len(link.pairs) >= SHARE_WITH_BAND * len(labels):
            layout.lacking |= {label: link.images.entries[0] for label in labels if label not in link.pairs}


def _mark_lost_bands(layout: Layout, chosen: Sequence[LabelSet]) -> None:
    """Record the labels of a split that lacks a whole folder of images which another split has."""
    folders_by_home: dict[tuple[str, ...], dict[tuple[str, ...], SeriesFile]] = defaultdict(dict)
    for one in (one for one in chosen if one.bands):
        for images in (link.images for link in one.all_links):
            folders_by_home[one.labels.home][images.home] = images.entries[0]
    for one in (one for one in chosen if one.labels.home in folders_by_home):
        expected, own = folders_by_home[one.labels.home], {link.images.home for link in one.all_links}
        if own < expected.keys():
            layout.lacking |= dict.fromkeys(one.pairs, expected[min(expected.keys() - own)])


def _join_images(layout: Layout, one: LabelSet) -> None:
    """Record that the bands and channels of a sample are one, with its label or without."""
    layout.with_bands.update(one.labels.entries)
    seen = set()
    for link in one.all_links:
        for label, images in link.pairs.items():
            if len(images) > (len({image.stem for image in images}) if link.is_by_channel else 1):
                layout.with_bands.discard(label)
        for image, key in zip(link.images.entries, link.image_key.of_all(link.images.entries)):
            if (sample := (image.case, normalized(key))) in seen:
                layout.further_bands.add(image)
            seen.add(sample)


def _pair_irregular_names(layout: Layout, extent: Extent, *, allows_affixes: bool) -> None:
    """Pair the labels that do not follow the pattern of their series, among the images that lie nearest."""
    linked: _LinkedFolders = defaultdict(set)
    for one in extent.chosen:
        linked[one.labels.template].update(link.images.template for link in one.links)
    used = {image for images in layout.partners.values() for image in images}
    for labels in extent.labels:
        strays = [label for label in labels.entries if label not in layout.partners]
        if strays and (allows_affixes or not linked[labels.template]):
            images = [image for one in _nearest(labels, extent.images, linked) for image in one.entries]
            by_case = bool(strays[0].case) and all(image.case for image in images)
            layout.partners |= _by_usual_affixes(strays, images, used, by_case=by_case)


def _nearest(labels: Candidate, images: Sequence[Candidate], linked: _LinkedFolders) -> list[Candidate]:
    """Return the images that its folder pairs with, else its group's, else the free ones of its split."""
    taken = set().union(*linked.values())
    return (
        [one for one in images if one.template in linked[labels.template]]
        or [one for one in images if one.group == labels.group]
        or [one for one in images if one.split == labels.split and one.template not in taken]
    )


def _by_usual_affixes(
    labels: Sequence[SeriesFile], images: Sequence[SeriesFile], used: set[SeriesFile], *, by_case: bool
) -> Partners:
    """Return each label's images: by its stem, else less a suffix such as `_mask_2`, else less any affix."""

    def key(entry: SeriesFile, stem: str) -> Hashable:
        return entry.case if by_case else (), stem

    by_stem = grouped((key(image, image.stem), image) for image in images)
    by_core = grouped((key(image, core(image.stem)), image) for image in images if image not in used)
    partners = {}
    for label in labels:
        stems = [label.stem, without_label_suffix(label.stem)]
        unnumbered = without_number(label.stem)
        if without_label_suffix(unnumbered) != unnumbered:
            stems.append(without_label_suffix(unnumbered))
        exact = next(filter(None, (by_stem.get(key(label, stem)) for stem in stems)), None)
        if found := exact or by_core.get(key(label, core(label.stem))):
            partners[label] = found
    return partners
