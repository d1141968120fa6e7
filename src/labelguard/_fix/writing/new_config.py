"""Writes the labelguard.yaml under which the output of `fix` is the dataset that was checked."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from labelguard._base.errors import ScanError
from labelguard._base.paths import relative_path
from labelguard._config.loading import FILE_NAME, load_config
from labelguard._config.schema import KEYS
from labelguard._fix.plan import Plan, WholePlan
from labelguard._fix.writing.contents import Contents
from labelguard._fix.writing.texts import encoded_like
from labelguard._measure.meter import Options
from labelguard._model.config import Config
from labelguard._scan.collect import find_parts
from labelguard._scan.draft import common_folder
from labelguard._scan.draft.document import Draft, render
from labelguard._scan.source import open_source
from labelguard._storage import join

_HEADING = "Written by `labelguard fix` for the dataset in this folder."


def config_of_output(whole: WholePlan) -> Config:
    """Return the config that all the new labels are to be read with."""
    configs = [plan.written_config for plan in whole.plans]
    if not whole.is_merge:
        return configs[0]
    unlabeled = tuple(dict.fromkeys(split for config in configs for split in config.unlabeled_splits))
    return replace(configs[0], trainer=None, unlabeled_splits=unlabeled)


def own_settings(plan: Plan, file: str, paths: Sequence[str]) -> Config:
    """Return what a trainer's file says by itself, without flags or a labelguard.yaml."""
    return load_config(file, {}, plan.store, paths, search=False)


def write_config(
    plan: Plan, folder: Path, config: Config, extends: str | None = None, base: Config | None = None
) -> None:
    """Write the settings in which the config differs from `base`, which is what it `extends`."""
    base = base or Config()
    given = {key for key in KEYS if getattr(config, key) != getattr(base, key)}
    if config.states_category_ids:
        given.add("category_ids")
    if not config.classes:
        given -= {"classes"} if config.n_classes else {"classes", "n_classes"}
    text = render(Draft(".", config, given, [], [], extends=extends, heading=_HEADING))
    (folder / FILE_NAME).write_bytes(encoded_like(plan.store, plan.file_of_names, text))


def write_fitting_config(whole: WholePlan, contents: Contents) -> None:
    """Write the config of a whole dataset."""
    config = replace(config_of_output(whole), exclude=(), lists=tuple(dict.fromkeys(contents.known_lists)))
    candidates = list(_layouts(config, whole, contents.images))
    plan, folder, out = whole.plans[0], contents.folder, contents.out
    if name := contents.trainer_name:
        base = own_settings(plan, join(out, name), [out])
        write_config(plan, folder, candidates[whole.is_merge], name, base)
    elif config.trainer:
        file = config.trainer.file
        base = own_settings(plan, file, [out])
        write_config(plan, folder, candidates[0], file if "://" in file else relative_path(file, out), base)
    else:
        for candidate in [*candidates, candidates[0]]:
            write_config(plan, folder, candidate)
            if is_found_whole(whole, contents):
                return


def _layouts(config: Config, whole: WholePlan, images: Mapping[str, str]) -> Iterator[Config]:
    """Yield the config with each way to say where the labels and images are: the user's own, then none."""
    roots = [root for plan in whole.plans for root in plan.survey.dataset.roots]
    roots = [whole.layout.name(root) for root in roots if whole.layout.holds(root)]
    prefix = "" if roots in ([], ["."]) else f"{roots[0]}/" if len(roots) == 1 else "**/"
    renaming = whole.plans[0].renaming
    labels = config.labels and prefix + (re.sub(*renaming, config.labels) if renaming else config.labels)
    as_given = replace(config, labels=labels, images=config.images and prefix + config.images)
    yield as_given
    yield replace(config, labels=None, images=None)
    label_folder = common_folder([output.name for output in whole.outputs], "")
    yield replace(config, labels=label_folder, images=common_folder(list(images.values()), ""))
    if labels:
        # A repair may have changed the extension.
        yield replace(as_given, labels=re.sub(r"\.\w+$", ".*", labels))


def is_found_whole(whole: WholePlan, contents: Contents) -> bool:
    """True if discovery finds exactly the labels that were written, each with its images."""
    folder, out, images = contents.folder, contents.out, contents.images
    expected = {
        output.name: {images[image] for image in output.place.images if image in images}
        for output in whole.outputs
        if (folder / output.name).exists()
    }
    try:
        (part,) = find_parts(open_source([out], None, {}, store=whole.source.store), Options(cache=False))
    except ScanError:
        return False
    start = len(join(out, "x")) - 1
    found = {one.label[start:]: {image[start:] for image in one.images} for one in part.dataset.labeled}
    # Labels that name their own images are not paired yet.
    return found.keys() == expected.keys() and (part.to_link is not None or found == expected)
