"""Drafts a config from the data, for a person to review."""

from contextlib import suppress
from dataclasses import replace

from msgspec.structs import replace as replace_fields

from labelguard._base.errors import ScanError
from labelguard._base.paths import shared_names
from labelguard._base.wording import listed
from labelguard._config.scalars import can_spell_path
from labelguard._config.schema import KEYS
from labelguard._config.trainers.search import configs_for
from labelguard._discover.tree import Tree
from labelguard._formats.class_files import ClassFile, read_class_files
from labelguard._measure.meter import Options
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset
from labelguard._model.trainer import Trainer
from labelguard._scan.class_file import own_class_file
from labelguard._scan.collect import find_parts, measure
from labelguard._scan.draft.class_map import infer_class_map, leave_out_misspelled_names
from labelguard._scan.draft.document import Draft, render
from labelguard._scan.draft.suggest import fitting_preset
from labelguard._scan.source import Source
from labelguard._storage import join
from labelguard._storage.base import names_in


def draft_config(source: Source, options: Options) -> str:
    """Return the text of a labelguard.yaml for the dataset under the source's one path."""
    root, config = source.paths[0], source.config
    is_file = source.store.kind(root) == "file"
    if is_file and not root.lower().endswith(".parquet"):
        raise ScanError(f"{root} is a file. Name the dataset's folder.")
    given = given_keys(source)
    commands = replace(source.commands, check_with="init")
    parts = find_parts(replace_fields(source, commands=commands), options)
    config = replace(config, label_format=parts[0].dataset.label_format.name)
    if "labels" in config.preset_keys:
        config = replace(config, labels=None, images=config.images if "images" in given else None)
    survey = measure(source, parts, config, options)
    if config.trainer:
        return render(_extension(source, config, config.trainer))
    if config.unit != "pixel":
        given.add("label_format")
    description = survey.dataset.description
    draft = Draft(root, config, given, list(description.labels), list(description.images))
    if survey.config.names_found:
        draft.config = replace(config, n_classes=survey.config.n_classes, classes=survey.config.classes)
        leave_out_misspelled_names(draft, survey)
        return render(draft)
    infer_class_map(draft, survey, class_file_for(source, survey.dataset))
    if preset := fitting_preset(survey, draft.config.classes):
        draft.notes.append(f"The data fits a preset: `extends: {preset}` can replace all but `root`.")
    draft.notes += [f"{note}." for note in config.notes]
    if not is_file and (configs := configs_for(source.store, root)):
        draft.notes.append(_offer(configs))
    if not draft.config.labels and not draft.config.images and not survey.config.from_shards:
        _pin_layout(draft, source, survey.dataset, options)
    return render(draft)


def class_file_for(source: Source, dataset: Dataset) -> ClassFile | None:
    """Return the dataset's class file or else, as `fix` would find it, the one beside its folder."""
    store, root = source.store, source.paths[0]
    found = own_class_file(source, dataset)
    if found or "://" in root or store.is_archived(root) or store.kind(root) != "folder":
        return found
    above = store.resolve(join(root, ".."))
    found = next(read_class_files(Tree(store, above, {"": names_in(store, above)})), None)
    return found if found and found.has_colors else None


def _extension(source: Source, config: Config, trainer: Trainer) -> Draft:
    """Return a draft that leaves all it can to the trainer's file."""
    root = trainer.extent or source.paths[0]
    draft = Draft(root, config, set(source.commands.overrides), [], [], extends=trainer.file)
    draft.inherits_root = trainer.sources is not None and config.root == root
    return draft


def _offer(configs: list[str]) -> str:
    """Return the note that offers training configs in place of the drafted settings."""
    note = (
        f"{configs[0]} is a training config that may be for this data. To check the labels against it, keep "
        f"only `root` here, and add `extends: {configs[0]}`."
    )
    if others := configs[1:]:
        note += f" Others: {listed(others, 3)}."
    return note


def given_keys(source: Source) -> set[str]:
    """Return the keys that flags or a named config have set, which go into the draft as they are."""
    config, defaults = source.config, Config()
    given = {key for key in KEYS if getattr(config, key) != getattr(defaults, key)}
    given.update(source.commands.overrides)
    return given - (config.preset_keys & {"labels", "images"})


def _pin_layout(draft: Draft, source: Source, dataset: Dataset, options: Options) -> None:
    """Write the folders down, where they alone give the same pairs as detection does."""
    labels = common_folder([sample.label for sample in dataset.labeled], draft.root)
    images = common_folder(dataset.image_paths(), draft.root)
    if not labels or labels == images or not all(map(can_spell_path, [labels, images or ""])):
        return
    pinned = replace(draft.config, labels=labels, images=images)
    with suppress(ScanError):
        (again,) = find_parts(replace_fields(source, config=pinned), options)
        if again.dataset.samples == dataset.samples:
            draft.config = pinned


def common_folder(paths: list[str], root: str) -> str | None:
    """Return the folder below the root that holds all the paths, if there is one."""
    shared = shared_names({path.rpartition("/")[0] for path in paths})
    return "/".join(shared).removeprefix(root).strip("/") or None
