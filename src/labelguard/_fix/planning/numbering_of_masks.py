"""The classes and the names of the masks that `fix --to masks` draws."""

import os
import posixpath
from collections.abc import Iterator, Sequence

from labelguard._base.errors import ScanError
from labelguard._base.wording import closest, listed
from labelguard._discover.folders import split_of
from labelguard._discover.list_paths import unused_lists
from labelguard._discover.tree import walk
from labelguard._fix.map_pairs import pairs_in
from labelguard._fix.plan import Doubt, Plan
from labelguard._model.choices import Choice
from labelguard._model.config import ClassInfo, Config
from labelguard._model.label_formats import MASKS
from labelguard._model.results import Finding
from labelguard._storage import join
from labelguard._survey.naming import loosely

_BACKGROUND = ClassInfo("_background_")
_NAMES_OF_BACKGROUNDS = (
    *("background", "bg", "fondo", "fond", "fundo", "sfondo", "hintergrund", "achtergrond", "tło"),
    *("фон", "背景", "배경"),
)


def mask_config(plan: Plan) -> tuple[Config, int]:
    """Return the masks' config, and the class of the pixels that no shape covers."""
    config = plan.config
    # An ignored class among the others keeps its place, and so do those after it.
    voids = [i for i in config.ignore_index if i not in range(config.n_classes or 0)]
    classes = [config.classes[i] for i in sorted(config.classes) if i not in voids]
    if config.names_found and not plan.survey.dataset.class_lists:
        names = sorted(_names_after_repairs(plan))
        if (first := _background_among(names, plan)) is not None:
            names.insert(0, names.pop(first))
        classes = list(map(ClassInfo, names))
    background = _background_among([info.name or "" for info in classes], plan)
    if background is None:
        classes, background = [_BACKGROUND, *classes], 0
    if len(classes) < 2:
        raise ScanError("these files hold no shape with a class, so every mask would be blank.")
    masks = Config(
        label_format=MASKS.name,
        n_classes=len(classes),
        classes=dict(enumerate(classes)),
        ignore_index=_ignored_among(classes, config),
        unlabeled_splits=config.unlabeled_splits,
        max_pixels=config.max_pixels,
        rules=config.rules,
    )
    return masks, background


def _ignored_among(classes: Sequence[ClassInfo], config: Config) -> tuple[int, ...]:
    """Return the masks' ignore indices: the new ids of the ignored classes, and the config's free values."""
    own = [i for i in config.ignore_index if i in range(config.n_classes or 0)]
    ignored = [i for i, info in enumerate(classes) if info.name in list(map(config.class_name, own))]
    ignored += [value for value in config.ignore_index if value not in own and len(classes) <= value <= 65535]
    return tuple(ignored) or (255 if len(classes) <= 255 else 65535,)


def _background_among(names: Sequence[str], plan: Plan) -> int | None:
    """Return the position of the class that `--map _background_=NAME` names, or that is called background."""
    asked = [pair.new for pair in pairs_in(plan.task.maps) if pair.old == _BACKGROUND.name]
    wanted = [loosely(name) for name in asked] or _NAMES_OF_BACKGROUNDS
    return next((i for i, name in enumerate(names) if loosely(name) in wanted), None)


def _names_after_repairs(plan: Plan) -> set[str]:
    names = {str(name) for output in plan.outputs for name in output.written_values()}
    return names - {plan.config.traits.void_name}


def name_masks(plan: Plan) -> None:
    """Give each label its path below the folder that holds them all, under its split's."""
    shared = len(os.path.commonprefix([output.name.split("/")[:-1] for output in plan.outputs]))
    for output in plan.outputs:
        stem = posixpath.splitext("/".join(output.name.split("/")[shared:]))[0]
        split = output.sample.split
        if split and split_of(posixpath.dirname(stem), plan.config.unlabeled_splits) != split:
            stem = f"{split}/{stem}"
        output.name = f"masks/{stem}.png"


def doubts_on_numbering(plan: Plan) -> Iterator[Doubt]:
    """Yield what the masks' ids would take for granted. Once drawn, no mask shows a class's name."""
    config = plan.config
    drawn = _names_after_repairs(plan)
    masks, background = mask_config(plan)
    names = [masks.class_name(class_id) for class_id in masks.classes]
    if 0 in config.ignore_index and (own := config.class_name(0)) != names[0]:
        choices = [Choice(f"If `{names[0]}` is ignored", settings={"classes": names})]
        if own in names:
            settings = {"classes": names, "ignore_index": list(masks.ignore_index)}
            choices.append(Choice(f"If `{own}` is", settings=settings))
        yield Doubt(f"Class 0 is ignored. That is `{own}` now, and `{names[0]}` in the masks.", choices)
    elif config.names_found and not plan.survey.dataset.class_lists:
        yield from _of_spellings(plan.findings, drawn, names)
        yield from _of_other_splits(plan, names)
    elif names[background] not in config.names().values() and names[1] not in drawn:
        choices = [
            Choice("If it is the background", {names[background]: names[1]}),
            Choice("If it is a class like the others", settings={"classes": names}),
        ]
        yield Doubt(f"No class is called background, and the first, `{names[1]}`, has no shape.", choices)


def _of_spellings(findings: Sequence[Finding], drawn: set[str], names: Sequence[str]) -> Iterator[Doubt]:
    slips = {finding._offenders[0] for finding in findings if finding.rule == "similar-names"} & drawn
    usual = {slip: name for slip in sorted(slips) if (name := closest(slip, drawn - slips))}
    if usual:
        pairs = listed([f"`{slip}` and `{name}`" for slip, name in usual.items()], len(usual))
        choices = [
            Choice("If each pair is one class", usual),
            Choice("If they differ", settings={"classes": names}),
        ]
        yield Doubt(f"Some class names are nearly the same: {pairs}.", choices)


def _of_other_splits(plan: Plan, names: Sequence[str]) -> Iterator[Doubt]:
    """Yield a doubt if PATH is one split, and another lies beside it that a run of its own would number."""
    source = plan.origin.source
    for root in source.paths:
        place = source.store.identity(root)
        if "://" in root or not split_of(posixpath.basename(place)):
            continue
        parent = source.store.resolve(join(root, ".."))
        listing = plan.store.walk(parent, lambda folder: "/" not in folder and bool(split_of(folder)))
        extensions = tuple(f".{extension}" for extension in plan.config.traits.extensions)
        splits = [
            join(parent, name)
            for name, files in listing.folders.items()
            if name and (not files or any(file.endswith(extensions) for file in files))
        ]
        if others := sorted(set(splits) - set(source.paths)):
            message = f"The ids would follow the names in {root} alone, and could mean other classes in"
            choices = [
                Choice("To number the splits together", paths=[*source.paths, *others]),
                Choice("If these are all the classes", settings={"classes": names}),
            ]
            yield Doubt(f"{message} {listed(others)}.", choices)
            return


def doubts_on_splits(plan: Plan) -> Iterator[Doubt]:
    """Yield a doubt if only lists give the splits. They name the old files, so they cannot come along."""
    config, source = plan.config, plan.origin.source
    if any(output.sample.split for output in plan.outputs):
        return
    trees = (walk(plan.store, root, config) for root in source.paths)
    lists = sorted({path for tree in trees for path in unused_lists(tree, config)})
    if lists:
        choices = [
            Choice("To write a folder for each split", settings={"lists": lists}),
            Choice("To do without them", settings={"exclude": [*config.exclude, *lists]}),
        ]
        yield Doubt(f"The masks would lose the splits in {listed(lists)}.", choices)
