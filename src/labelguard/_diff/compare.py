"""Works out how two versions of a dataset differ in what the loss receives."""

from dataclasses import replace

from labelguard._base.errors import ScanError
from labelguard._diff.comparison import Comparison
from labelguard._diff.contents import Contents
from labelguard._diff.differences import Difference, Edit, Item
from labelguard._diff.masks import Pairing, edits_of_masks
from labelguard._diff.matching import Matching
from labelguard._diff.placement import mark_misplaced
from labelguard._diff.versions import Version, Versions
from labelguard._measure.meter import Options
from labelguard._model.config import ClassInfo
from labelguard._model.facts import LabelFacts, MaskFacts
from labelguard._model.request import Request
from labelguard._scan.mixups import find_resaved_masks
from labelguard._survey import Survey
from labelguard._survey.naming import settle_classes


def compare(versions: Versions, options: Options) -> Comparison:
    _require_one_format(versions)
    versions = _with_one_numbering(versions)
    contents = Contents(versions, options)
    matching = Matching(versions.old.items, versions.new.items, contents)

    differences = [Difference(None, item) for item in matching.added]
    differences += [Difference(item, None) for item in matching.removed]
    differences += _differences_of_pairs(matching, contents, versions, options)
    newcomers = [one for one in differences if one.old is None or one.image_change in ("added", "replaced")]
    originals = matching.originals([one.item for one in newcomers])
    for difference in newcomers:
        difference.copy_of = originals.get(difference.item)
    # The class of a whole image has no place on it.
    if versions.new.config.unit != "image":
        mark_misplaced(differences, versions, contents)
    if contents.thumbnails:
        survey = versions.new.survey
        replaced = {new: thumbnail for (_, new), (_, thumbnail) in contents.thumbnails.items() if thumbnail}
        survey.dataset = survey.dataset.with_flaws(find_resaved_masks(survey, replaced))
    differences.sort(key=lambda difference: difference.item.place)
    return Comparison(versions.old, versions.new, differences)


def _require_one_format(versions: Versions) -> None:
    old, new = (version.survey.dataset.label_format.name for version in (versions.old, versions.new))
    if old != new:
        raise ScanError(
            f"the old labels are {old} and the new ones are {new}, and only labels of one format can be "
            "compared. If both formats are there, choose one with --label-format. Otherwise, run "
            "`labelguard stats` on each."
        )


def _with_one_numbering(versions: Versions) -> Versions:
    """Give the same ids to labels that only name their classes, where no class list numbers them.

    A scan numbers such names in alphabetical order, in which one new name would shift all the others.
    """
    both = versions.old, versions.new
    if versions.new.config.traits.classes_by != "name":
        return versions
    declared = [version for version in both if not _invents_ids(version.survey)]
    if len(declared) == len(both):
        return versions
    names = dict.fromkeys(
        config.class_name(i)
        for config in (version.config for version in (*declared, *both))
        for i in sorted(config.classes)
    )
    old, new = (_renumbered(one, list(names)) if _invents_ids(one.survey) else one for one in both)
    return replace(versions, old=old, new=new)


def _invents_ids(survey: Survey) -> bool:
    return survey.config.names_found and not survey.dataset.stated_names


def _renumbered(version: Version, names: list[str]) -> Version:
    survey = version.survey
    config = replace(survey.config, n_classes=len(names), classes=dict(enumerate(map(ClassInfo, names))))
    facts = list(survey.facts)
    config = settle_classes(config, survey.dataset, facts)
    return Version(version.source, Survey(config, survey.dataset, facts, survey.images))


def _differences_of_pairs(
    matching: Matching, contents: Contents, versions: Versions, options: Options
) -> list[Difference]:
    pairs = matching.pairs
    other_images = contents.with_other_pixels(
        pair for old, new in pairs[matching.intact :] for pair in zip(old.images, new.images)
    )
    edits = _edits(pairs, contents, versions, options)
    differences = []
    for position, (old, new) in enumerate(pairs):
        image_change = ""
        if len(old.images) != len(new.images):
            image_change = "added" if len(new.images) > len(old.images) else "removed"
        elif other_images and not other_images.isdisjoint(zip(old.images, new.images)):
            image_change = "replaced"
        is_elsewhere = position >= len(matching.in_place) and old.key != new.key
        is_moved = is_elsewhere or old.sample.split != new.sample.split
        if position in edits or image_change or is_moved:
            differences.append(Difference(old, new, edits.get(position) or Edit(), image_change, is_moved))
    return differences


def _edits(
    pairs: list[tuple[Item, Item]], contents: Contents, versions: Versions, options: Options
) -> dict[int, Edit]:
    """Return the edit of each pair whose labels differ, by its position."""
    labels = [(old.sample.label, new.sample.label) for old, new in pairs]
    is_read_alike = _reading(versions.old.survey) == _reading(versions.new.survey)
    other_bytes = {its for its, pair in zip(labels, pairs) if is_read_alike and _have_other_counts(*pair)}
    other_bytes |= contents.with_other_bytes(its for its in labels if all(its) and its not in other_bytes)
    pairings = {}
    for position, (its_labels, (old, new)) in enumerate(zip(labels, pairs)):
        has_same_bytes = (
            its_labels not in other_bytes and all(its_labels) and old.image_name == new.image_name
        )
        if not (has_same_bytes and is_read_alike and _decoded(old) == _decoded(new)):
            pairings[position] = Pairing(old, new, has_same_bytes)
    if versions.new.config.unit == "pixel":
        edits = edits_of_masks(list(pairings.values()), versions, options)
    else:
        from labelguard._diff.objects import edits_of_objects

        edits = edits_of_objects(list(pairings.values()), versions, options)
    return {position: edit for position, edit in zip(pairings, edits) if edit.count != 0}


def _have_other_counts(old: Item, new: Item) -> bool:
    """True if two masks differ by their facts alone, so that their bytes need no comparing."""
    was, now = old.facts, new.facts
    if not isinstance(was, MaskFacts) or not isinstance(now, MaskFacts):
        return False
    return was.form == now.form and was.table != now.table


def _reading(survey: Survey) -> object:
    """Return all the settings that lie between a file's bytes and the loss."""
    return Request.for_labels(survey.config), survey.config.channel_axis, survey.value_map


def _decoded(item: Item) -> object:
    return item.facts.decoded if isinstance(item.facts, LabelFacts) else None
