"""Takes the class map of masks from a class file beside them, where no config gives one."""

from dataclasses import replace

from labelguard._config.loading import overridden
from labelguard._discover.tree import Tree, by_folder, walk
from labelguard._formats.class_files import (
    ClassFile,
    find_class_file,
    lacks_background,
    split_off_voids,
    with_background,
)
from labelguard._model.config import NO_FILE, Config
from labelguard._model.dataset import Dataset
from labelguard._model.value_map import color_table
from labelguard._scan.source import Source
from labelguard._survey import Survey
from labelguard._survey.groups import colors_in
from labelguard._survey.palettes import shown_colors


def own_class_file(source: Source, dataset: Dataset) -> ClassFile | None:
    """Return the class file under the one PATH."""
    root = source.paths[0]
    if len(source.paths) > 1 or source.store.kind(root) != "folder":
        return None
    return find_class_file(walk(source.store, root, source.config), dataset)


def given_by(file: str, source: Source, config: Config) -> Config:
    """Return the config with an origin that names the file which gives its classes."""
    if config.origin == NO_FILE:
        return replace(config, origin=file + overridden(source.commands.overrides))
    return replace(config, origin=f"{config.origin}, and {file}")


def with_class_file(source: Source, config: Config, found: ClassFile | None) -> tuple[Config, list[str]]:
    """Return the config with the classes of the class file, or a note on why that is of no use."""
    if found is None:
        return config, []
    if found.problem:
        return config, [f"{found.path} was not used: {found.problem}"]
    classes, voids = split_off_voids(found.classes)
    # No mask has fewer than two classes.
    if lacks_background(classes, n_ids=2):
        classes = with_background(classes)
    if len(classes) < 2:
        return config, [f"{found.path} was not used: it names too few classes"]
    # Its first row may name the 0 that is dropped, as in ADE20K, or the first class, as in LoveDA.
    if config.read_as != "color" and (config.remap or (config.reduce_zero_label and not config.n_classes)):
        step = "remap" if config.remap else "reduce_zero_label"
        reason = f"it may name the stored values, or what `{step}` makes of them"
        return config, [f"{found.path} was not used: {reason}"]
    if config.n_classes not in (None, len(classes)):
        return config, [f"{found.path} was not used: it names {len(classes):,} classes"]
    config = replace(
        config,
        n_classes=len(classes),
        classes=dict(enumerate(classes.values())),
        classes_file=found.path,
        ignore_index=config.ignore_index or tuple(voids),
    )
    return given_by(found.path, source, config), []


def with_owners_colors(source: Source, survey: Survey) -> Survey:
    """Return the survey with the colors of its class file, if the masks are drawn in those."""
    in_palettes = {color for group in survey.groups for color in shown_colors(group) or ()}
    in_color = colors_in(survey.groups)
    if not in_color and not in_palettes:
        return survey
    if len(source.paths) > 1:
        return survey
    files = Tree(source.store, source.paths[0], {})
    files.files = by_folder(map(files.relative, survey.dataset.description.class_files))
    config, _ = with_class_file(source, survey.config, find_class_file(files, survey.dataset))
    if len(config.colors()) != config.n_classes or not (
        in_color or color_table(config).keys() >= in_palettes
    ):
        return survey
    return replace(survey, config=config)
