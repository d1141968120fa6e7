"""Plans the moves that give labels to the images that they fit.

Moves form cycles and chains, each of which is made whole or not at all.
"""

import posixpath
from collections import Counter
from collections.abc import Collection, Iterator, Mapping

from msgspec.structs import replace

from labelguard._deep.realign.naming import (
    data_file_for,
    label_stem_for,
    with_extension_of,
    without_extension,
)
from labelguard._deep.realign.obstacles import Obstacles
from labelguard._deep.realign.offsets import ends_of_runs, follow_offsets
from labelguard._deep.realignment import Realignment, Undo
from labelguard._model.dataset import MissingLabel, Sample
from labelguard._survey import Survey

_SEVERAL_LABELS = "An image has several labels, so their names do not pair one to one."
_OVERWRITE = "The moves would overwrite {}, for which no other image is settled."
_RIVALS = "Several labels fit the same image."
_NO_NAME = "The image that fits has no label, and the other names do not show what to call one."
_HIDDEN_OFFSET = (
    "Other labels are off by as many places, so the whole numbering may be off among images that look alike."
)
_FEWEST_WITH_ONE_OFFSET = 2
_NAME_TAKEN = "Another file has the name that the label needs."


def plan_moves(
    survey: Survey,
    obstacles: Obstacles,
    declined: Collection[str],
    staying: Mapping[str, str],
    settled: Collection[str],
) -> Realignment:
    """Return the moves of the labels that are not `declined` or `staying`. Those not `settled` may be sound.

    `staying` has for each label why no other can take its place, as a template for its path.
    """
    free = obstacles.facts.keys() - declined - staying.keys()
    images = _images_that_fit(survey, free)
    if not images:
        return Realignment()
    following = follow_offsets(survey, free)
    images |= {label: image for label, image in following.items() if image}
    beyond = {label for label, image in following.items() if not image}
    owners = {image: sample for sample in survey.dataset.samples for image in sample.images}
    targets = {label: owners[image] for label, image in images.items()}
    faint = (targets.keys() | beyond) - _displaced(targets, settled)
    targets = {label: target for label, target in targets.items() if label not in faint}
    beyond -= faint
    beyond |= ends_of_runs(survey, targets) - staying.keys()
    undone = {
        label: undo
        for label, target in targets.items()
        if (undo := _move(label, images[label], target, survey, obstacles))
    }
    reasons = dict.fromkeys(_with_taken_names(survey, obstacles, undone), _NAME_TAKEN)
    reasons.update(_conflicts(survey, obstacles, targets, undone, beyond, staying))
    stopped = _extended_to_chains(reasons, targets)
    suspects = _with_offset_of_stopped_moves(survey, stopped.keys() & targets.keys())
    stopped = _extended_to_chains(dict.fromkeys(suspects & targets.keys(), _HIDDEN_OFFSET), targets) | stopped
    return Realignment(
        {label: undo for label, undo in undone.items() if label not in stopped},
        {label: reason for label, reason in stopped.items() if label in targets or label in beyond},
        frozenset(beyond - stopped.keys()),
        frozenset(faint),
    )


def _images_that_fit(survey: Survey, free: Collection[str]) -> dict[str, str]:
    return {
        pair.sample.label: misfit.remedy.image
        for pair, misfit in survey.alignment.misfits
        if misfit.remedy and misfit.remedy.image and pair.sample.label in free
    }


def _displaced(targets: Mapping[str, Sample], settled: Collection[str]) -> set[str]:
    """Return the settled labels, and those that cannot stay because another takes their image."""
    displaced = set(settled)
    for label in settled:
        while label in targets and (label := targets[label].label) not in displaced:
            displaced.add(label)
    return displaced


def _move(label: str, image: str, target: Sample, survey: Survey, obstacles: Obstacles) -> Undo | None:
    """Return the move of a label to a sample, or None if there is no name for it."""
    stem: str | None = without_extension(target.label)
    if not target.label:
        stem = label_stem_for(target, survey.dataset.labeled)
    if not stem:
        return None
    place = replace(target, label=with_extension_of(label, stem), missing_label=MissingLabel.ALLOWED)
    data_file = _data_file(label, obstacles)
    if data_file:
        data_file = data_file_for(data_file, label, place.label)
    return Undo({"image": image}, place=place, replaces=target.label, data_file=data_file)


def _conflicts(
    survey: Survey,
    obstacles: Obstacles,
    targets: Mapping[str, Sample],
    undone: Mapping[str, Undo],
    beyond: Collection[str],
    staying: Mapping[str, str],
) -> Iterator[tuple[str, str]]:
    """Yield each label that cannot move, with the reason."""
    uses = Counter(image for sample in survey.dataset.labeled for image in sample.images)
    shared = {sample.label for sample in survey.dataset.labeled if any(uses[i] > 1 for i in sample.images)}
    wanted = Counter(target.path for target in targets.values())
    for label, target in targets.items():
        if label in shared or target.label in shared:
            yield label, _SEVERAL_LABELS
        elif wanted[target.path] > 1:
            yield label, _RIVALS
        elif target.label and target.label not in targets and target.label not in beyond:
            yield label, staying.get(target.label, _OVERWRITE).format(target.label)
        elif label not in undone:
            yield label, _NO_NAME
        elif reason := obstacles.to_move(label, target):
            yield label, reason


def _extended_to_chains(reasons: Mapping[str, str], targets: Mapping[str, Sample]) -> dict[str, str]:
    """Return the reasons for the whole chain or cycle of each of these labels."""
    links: dict[str, list[str]] = {}
    for label, target in targets.items():
        links.setdefault(label, []).append(target.path)
        links.setdefault(target.path, []).append(label)
    spread = dict(reasons)
    waiting = list(reasons)
    while waiting:
        path = waiting.pop()
        for other in links[path]:
            if other not in spread:
                spread[other] = spread[path]
                waiting.append(other)
    return spread


def _with_offset_of_stopped_moves(survey: Survey, stopped: Collection[str]) -> set[str]:
    """Return the labels that, on their own evidence, are off by as many places as several that cannot move.

    Among similar frames or slices, a numbering that is off shows only at an odd image, and looks like a swap.
    """
    offsets = {
        pair.sample.label: (pair.folder, misfit.remedy.offset)
        for pair, misfit in survey.alignment.misfits
        if misfit.remedy and misfit.remedy.image and not misfit.with_set
    }
    counts = Counter(offset for label, offset in offsets.items() if label in stopped)
    return {label for label, offset in offsets.items() if counts[offset] >= _FEWEST_WITH_ONE_OFFSET}


def _with_taken_names(survey: Survey, obstacles: Obstacles, undone: Mapping[str, Undo]) -> list[str]:
    """Return the labels that need a new name which another label or data file has or needs.

    A name that passes from one label to the next in a chain is not new.
    """
    had = {
        sample.label: _files(sample.label, _data_file(sample.label, obstacles))
        for sample in survey.dataset.labeled
    }
    needed = {label: _files(undo.place.label, undo.data_file) for label, undo in undone.items() if undo.place}
    existing = {path for paths in had.values() for path in paths}
    claims = Counter(path for paths in needed.values() for path in paths)
    return [
        label
        for label, paths in needed.items()
        if any(claims[path] > 1 for path in paths)
        or not existing.isdisjoint(paths - had.get(undone[label].replaces, set()))
    ]


def _data_file(label: str, obstacles: Obstacles) -> str | None:
    facts = obstacles.facts.get(label)
    return facts.form.data_file if facts else None


def _files(label: str, data_file: str | None) -> set[str]:
    """Return the paths that a label takes up. Its own has no extension, which a repair may change."""
    paths = {without_extension(label)}
    if data_file:
        paths.add(posixpath.join(posixpath.dirname(label), data_file))
    return paths
