"""Drafts a config from the data, for a person to review."""

from contextlib import suppress
from dataclasses import replace
from os.path import commonprefix

from labelguard._base.errors import ScanError
from labelguard._config.schema import KEYS
from labelguard._discover.tree import walk
from labelguard._measure.meter import Options
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset
from labelguard._pipeline.collect import measure
from labelguard._pipeline.discovery import discover
from labelguard._pipeline.draft.class_files import find_class_file
from labelguard._pipeline.draft.class_map import infer_class_map, leave_out_slips
from labelguard._pipeline.draft.document import Draft, render
from labelguard._pipeline.draft.suggest import fitting_preset
from labelguard._pipeline.source import Source


def draft_config(source: Source, options: Options) -> str:
    root, config = source.paths[0], source.config
    # What flags or a named config have set goes into the draft as it is.
    given = {key for key in KEYS if getattr(config, key) != getattr(Config(), key)} | {
        *source.commands.overrides
    }
    given -= config.preferences & {"labels", "images"}
    if source.store.kind(root) == "file":
        raise ScanError(f"{root} is a file. Name the dataset's folder.")
    dataset = discover(source.store, [root], config)
    config = replace(config, label_format=dataset.label_format)
    if "labels" in config.preferences:
        config = replace(config, labels=None, images=config.images if "images" in given else None)
    survey = measure(source, dataset, config, options)
    if config.trainer:
        given = {*source.commands.overrides}
        return render(Draft(root, config, given, [], [], extends=config.trainer.file))
    if dataset.label_format != "masks":
        given.add("label_format")
    if survey.config.names_found:
        named = replace(config, n_classes=survey.config.n_classes, classes=survey.config.classes)
        draft = Draft(root, named, given, dataset.label_places, dataset.image_places)
        leave_out_slips(draft, survey)
        return render(draft)
    draft = Draft(root, config, given, dataset.label_places, dataset.image_places)
    infer_class_map(draft, survey, find_class_file(walk(source.store, root, config)))
    if preset := fitting_preset(survey):
        draft.notes.append(f"The data fits a preset: `extends: {preset}` can replace all but `root`.")
    _pin_layout(draft, source, dataset)
    return render(draft)


def _pin_layout(draft: Draft, source: Source, dataset: Dataset) -> None:
    """Write the folders down, where they alone give the same pairs as detection does."""
    if draft.config.labels or draft.config.images:
        return

    def folder(paths: list[str]) -> str | None:
        shared = commonprefix([path.split("/")[:-1] for path in paths])
        return "/".join(shared).removeprefix(draft.root).strip("/") or None if paths else None

    labels, images = folder([sample.label for sample in dataset.labels]), folder(dataset.image_paths())
    if labels and labels != images:
        pinned: Config = replace(draft.config, labels=labels, images=images)
        with suppress(ScanError):
            again = discover(source.store, [draft.root], pinned)
            if (again.labels, again.lone_images) == (dataset.labels, dataset.lone_images):
                draft.config = pinned
