"""Finds a dataset's files and measures them, which gives a survey."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import islice

from msgspec.structs import replace as replace_fields

from labelguard._base.errors import Ambiguity, NoClassMap, ScanError
from labelguard._base.memory import release_freed_memory
from labelguard._base.wording import counted
from labelguard._config.command_lines import CommandLines, shell_line
from labelguard._config.layers import require_colors
from labelguard._discover.tree import count, walk_and_keep
from labelguard._formats import Measured, optional
from labelguard._measure.meter import Meter, Options
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset, concatenate
from labelguard._model.facts import MANY_FILES, Facts
from labelguard._model.request import Request
from labelguard._model.shapes import holds_planes
from labelguard._scan.class_file import (
    given_by,
    own_class_file,
    rival_class_files,
    with_class_file,
    with_owners_colors,
)
from labelguard._scan.copies import find_masks_as_images, measure_class_copies, measure_same_name_copies
from labelguard._scan.discovery import PathDataset, discover
from labelguard._scan.mixups import find_photos_as_masks, find_resaved_masks
from labelguard._scan.nearby_config import with_nearby_config
from labelguard._scan.source import Source
from labelguard._survey import Survey
from labelguard._survey.naming import settle_classes
from labelguard._survey.sizes import mismatches
from labelguard._survey.trainers_colors import with_trainers_colors


def collect(
    source: Source,
    options: Options,
    *,
    deep: bool = False,
    to_rewrite: bool = False,
    needs_classes: bool = True,
) -> Survey:
    """Discover and measure the dataset. With `deep`, also measure what the enabled rules need.

    With `to_rewrite`, labels that cannot be rewritten raise ScanError before they are read.
    """
    if (
        _lacks_classes(source.config)
        and len(source.paths) == 1
        and source.store.kind(source.paths[0]) == "folder"
    ):
        walk_and_keep(source.store, source.paths[0], source.config)
    with options.lanes:
        if not source.store.is_remote:
            options.expect_files(sum(count(tree.files) for tree in source.store.kept_walks.values()))
        parts = find_parts(source, options)
        if to_rewrite:
            _refuse_to_rewrite(source, parts[0])
        config, dataset = _with_class_map(source, parts, is_needed=needs_classes)
        parts[0] = replace(parts[0], dataset=dataset)
        survey = measure(source, parts, config, options)
    if config.habits.takes_class_planes:
        _refuse_class_planes(survey)
    if config.unit == "pixel" and not config.classes and survey.dataset.description.class_files:
        survey = with_owners_colors(source, survey)
    if len(source.paths) > 1 and survey.dataset.whole:
        from labelguard._scan.own_class_maps import clashes_of_parts

        survey.dataset = survey.dataset.with_flaws(clashes_of_parts(source, survey.config))
    if config.cases:
        from labelguard._rules.nan_in_image import find_nan

        survey.dataset = survey.dataset.with_flaws(find_nan(survey))
    survey.dataset = survey.dataset.with_flaws(find_masks_as_images(source.store, survey))
    survey.dataset = survey.dataset.with_flaws(find_photos_as_masks(survey))
    if config.unit == "image" and not deep and not config.is_off("conflicting-class"):
        survey.class_copies = measure_class_copies(source.store, survey)
    if notes := [*survey.config.notes, *source.notes]:
        survey.dataset = survey.dataset.with_notes(notes)
    if deep:
        with options.lanes:
            options.expect_files(len(survey.headers), deep=True)
            from labelguard._scan.deep import measure_deep

            measure_deep(source.store, survey, options)
        survey.dataset = survey.dataset.with_flaws(find_resaved_masks(survey))
    elif not config.is_off("split-leak"):
        survey.same_name_copies = measure_same_name_copies(source.store, survey)
    return survey


def _refuse_to_rewrite(source: Source, part: PathDataset) -> None:
    """Raise ScanError for labels that `fix` does not write."""
    if part.settings.get("from_shards"):
        raise ScanError(
            "`fix` does not write Parquet shards. Correct the masks with `Dataset.map` in `datasets`, or run "
            "`fix` on the files that the shards were made from. This names each row and what to change:\n"
            f"  {source.commands.check()}"
        )
    # Images in class folders are repaired by their names alone.
    if not optional(part.dataset.label_format, "rewrite") and not part.dataset.class_folders:
        raise ScanError(
            f"`fix` does not repair labels of the format {part.dataset.label_format.name}. "
            f"This names each file and what to change:\n  {source.commands.check()}"
        )


def _lacks_classes(config: Config) -> bool:
    return config.n_classes is None or (config.read_as == "color" and not config.classes)


def _with_class_map(
    source: Source, parts: Sequence[PathDataset], *, is_needed: bool
) -> tuple[Config, Dataset]:
    """Return the config with the format and class file found, and the first part with what they add to it."""
    dataset = parts[0].dataset
    config = replace(source.config, label_format=dataset.label_format.name, variant=dataset.label_format)
    if _lacks_classes(config) and config.unit == "pixel":
        config, notes = with_class_file(source, config, own_class_file(source, dataset))
        require_colors(config, "; ".join([config.origin, *notes]))
        dataset = dataset.with_notes(notes)
        if config.classes_file != source.config.classes_file:
            dataset = dataset.with_flaws(rival_class_files(source, config, dataset))
    lists = [file for part in parts for file in part.dataset.class_lists]
    if lists and not config.classes:
        config = given_by(lists[0], source, config)
    refuse_one_class(config)
    # Other labels name their own classes.
    if config.n_classes or lists or config.traits.classes_by != "id":
        # A large tree takes much memory, and no class file is looked for any more.
        source.store.kept_walks.clear()
    elif is_needed:
        raise _no_class_map(source, dataset)
    return config, dataset


def _refuse_class_planes(survey: Survey) -> None:
    """Raise ScanError if every mask is a row or a column of binary planes, each of its image's size."""
    planes = [
        one
        for one in mismatches(survey)
        if set(one.facts.stored) <= {0, 1, 255} and holds_planes(one.shape, one.header.shape)
    ]
    if planes and len(planes) == len(survey.masks):
        raise ScanError(
            f"{planes[0].sample.label} and the other masks hold several binary planes of their image's size. "
            "That is the form for multi-label training, which labelguard does not check."
        )


def find_parts(source: Source, options: Options) -> list[PathDataset]:
    """Discover the dataset. Where the user must choose, raise ScanError with a command for each choice."""
    # Discovery looks at a few files, which is not worth a helper process.
    with closing(Meter(source.store, replace_fields(options, jobs=1, scheduler=None))) as meter:
        try:
            return discover(source.store, source.paths, source.config, meter.measure)
        except Ambiguity as ambiguity:
            raise ScanError(_question(ambiguity, source.commands)) from None


def _question(ambiguity: Ambiguity, commands: CommandLines) -> str:
    if len(commands.paths) > 1:
        commands = replace(commands, paths=[ambiguity.root])
    lines = [f"{ambiguity.root} holds several sets of masks for the same images. Which one do you train on?"]
    for pattern, files in ambiguity.choices.items():
        lines += [f"  # {counted(files, 'mask')}", f"  {commands.check(labels=pattern)}"]
    lines.append("In a config or in Python, the setting for --labels is `labels`.")
    return "\n".join(lines)


def _no_class_map(source: Source, dataset: Dataset) -> NoClassMap:
    """Return the error of a command that can do nothing without a class map."""
    config, opening = source.config, "there is no class map to check against. Pass --n-classes N, or"
    if nearby := with_nearby_config(source, dataset):
        return NoClassMap(f"{opening} {shell_line(['--config', nearby.config or ''])}.")
    notes = [*config.notes, *dataset.description.notes]
    if config.file:
        notes.insert(0, f"{config.file} gives no classes")
    draft = replace(source.commands, paths=source.paths[:1], check_with="init").check()
    return NoClassMap(
        f"{opening} --config with a file or a preset (`labelguard presets` lists them), or draft a config "
        f"from the data:\n  {draft}" + "".join(f"\nnote: {note}" for note in notes)
    )


def refuse_one_class(config: Config) -> None:
    """Raise ScanError if the config gives masks a single class."""
    if config.n_classes == 1 and config.unit == "pixel" and not config.habits.classifies_regions:
        raise ScanError(
            "`n_classes` is 1, but masks have at least two classes: a model with one sigmoid output "
            "tells background (0) from foreground (1). Set `n_classes` to 2"
            f"{config.trainers_key('n_classes')}."
        )


def measure(source: Source, parts: Sequence[PathDataset], config: Config, options: Options) -> Survey:
    """Read the labels, link them with their images, read the images' headers, and refine the facts."""
    config = replace(config, variant=parts[0].dataset.label_format, **parts[0].settings)
    request = Request.for_labels(config, decoder=options.decoder)
    dataset = concatenate([part.dataset for part in parts])
    from_paths = optional(dataset.label_format, "facts_from_paths")
    labels = [] if from_paths else [sample.label for sample in dataset.labeled]
    images = dataset.image_paths()
    if len(labels) > MANY_FILES:
        release_freed_memory()
    with (
        closing(Meter(source.store, options)) as meter,
        options.progress("checking", len(labels) + len(images)) as advance,
    ):
        facts = from_paths(dataset.labeled) if from_paths else meter.measure(labels, request, advance)
        if any(part.to_link for part in parts):
            remaining = iter(facts)
            dataset = concatenate(
                [part.linked(list(islice(remaining, len(part.dataset.labeled)))) for part in parts]
            )
            images = dataset.image_paths()
        headers = dict(zip(images, meter.measure(images, Request("image"), advance)))
        if refine := optional(dataset.label_format, "refine"):
            refine(Measured(dataset.labeled, facts, headers, config, request, meter.measure))
        cached = len(labels) - meter.count_labels_read()
    if len(labels) > MANY_FILES:
        release_freed_memory()
    if settle := optional(dataset.label_format, "settle"):
        config = settle(config, facts)
    config = with_trainers_colors(settle_classes(config, dataset, facts), facts)
    return Survey(
        config, dataset, facts, headers, cached, measure_again=partial(_measure_again, source, options)
    )


def _measure_again(source: Source, options: Options, labels: Sequence[str], request: Request) -> list[Facts]:
    with (
        closing(Meter(source.store, options)) as meter,
        options.progress("looking closer", len(labels)) as advance,
    ):
        return meter.measure(labels, request, advance)
