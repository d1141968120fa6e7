"""Writes the labelguard.yaml under which the output of `fix` is the dataset that was checked."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from labelguard._base.errors import ScanError
from labelguard._base.paths import relative_path
from labelguard._config.loading import FILE_NAME, load_config
from labelguard._config.schema import KEYS
from labelguard._fix.plan import Plan
from labelguard._measure.meter import Options
from labelguard._model.config import Config
from labelguard._model.dataset import Sample
from labelguard._pipeline.collect import find_parts
from labelguard._pipeline.draft import common_folder
from labelguard._pipeline.draft.document import Draft, render
from labelguard._pipeline.source import Source, open_source

_HEADING = "Written by `labelguard fix` for the dataset in this folder."


def config_of_output(plan: Plan, source: Source) -> Config:
    """Return the config that the new labels are to be read with."""
    config = replace(source.config, label_format=plan.survey.dataset.label_format.name)
    if config.unit == "pixel":
        # The class map may have come from a class file.
        config = plan.survey.config
    return config.without_loader_steps() if plan.task.apply_config else config


def write_config(
    folder: Path, config: Config, extends: str | None = None, base: Config | None = None
) -> None:
    """Write the settings in which the config differs from `base`, which is what it `extends`."""
    base = base or Config()
    given = {key for key in KEYS if getattr(config, key) != getattr(base, key)}
    if "classes" in given and not config.classes:
        config = replace(config, classes=base.classes)
    draft = Draft(".", config, given, [], [], extends=extends, heading=_HEADING)
    (folder / FILE_NAME).write_text(render(draft), encoding="utf-8")


def write_fitting_config(
    plan: Plan,
    source: Source,
    folder: Path,
    target: Path,
    names: Mapping[str, str],
    lists: Sequence[str],
    trainer_name: str | None,
) -> None:
    """Write the config of a whole dataset. `names` has each label's and image's name in it."""
    config = replace(config_of_output(plan, source), exclude=(), lists=tuple(dict.fromkeys(lists)))
    if config.trainer:
        file = str(folder / trainer_name) if trainer_name else config.trainer.file
        base = load_config(file, {}, source.store, [str(folder)], search=False)
        extends = trainer_name or _from(target, config.trainer.file)
        write_config(folder, next(_layouts(config, plan, names)), extends, base)
        return
    candidates = list(_layouts(config, plan, names))
    expected = {
        output.name: _images_of(output.place, names)
        for output in plan.outputs
        if (folder / output.name).exists()
    }
    for candidate in [*candidates, candidates[0]]:
        write_config(folder, candidate)
        if _is_found_whole(folder, expected):
            return


def _from(folder: Path, file: str) -> str:
    """Return a file's path from a folder, or from the top if they are on different drives or machines."""
    if "://" in file:
        return file
    return relative_path(file, str(folder))


def _images_of(sample: Sample, names: Mapping[str, str]) -> set[str]:
    return {names[image] for image in sample.images if image in names}


def _layouts(config: Config, plan: Plan, names: Mapping[str, str]) -> Iterator[Config]:
    """Yield the config with each way to say where the labels and images are, the user's own first."""
    dataset = plan.survey.dataset
    roots = [plan.layout.name(root) for root in dataset.roots if plan.layout.holds(root)]
    prefix = "" if roots in ([], ["."]) else f"{roots[0]}/" if len(roots) == 1 else "**/"

    def moved(key: str) -> str | None:
        spelled: str | None = getattr(config, key)
        if spelled is None:
            return None
        if key == "labels" and plan.renaming:
            spelled = re.sub(*plan.renaming, spelled)
        return prefix + spelled

    yield replace(config, labels=moved("labels"), images=moved("images"))
    yield replace(config, labels=None, images=None)
    labels = common_folder([output.name for output in plan.outputs], "")
    images = common_folder([names[image] for image in dataset.image_paths() if image in names], "")
    yield replace(config, labels=labels, images=images)
    if config.labels:
        # A repair may have changed the extension.
        yield replace(config, labels=re.sub(r"\.\w+$", ".*", moved("labels") or ""), images=moved("images"))


def _is_found_whole(folder: Path, expected: Mapping[str, set[str]]) -> bool:
    """True if discovery finds exactly these labels in the folder, each with these images."""
    try:
        source = open_source([str(folder)], None, {})
        (part,) = find_parts(source, Options(cache=False))
    except ScanError:
        return False
    start = len(source.paths[0]) + 1
    found = {one.label[start:]: {image[start:] for image in one.images} for one in part.dataset.labeled}
    # Labels that name their own images are not paired yet.
    return found.keys() == expected.keys() and (part.to_link is not None or found == expected)
