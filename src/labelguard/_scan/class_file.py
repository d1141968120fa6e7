"""Takes the class map of masks from a class file beside them, where no config gives one."""

from dataclasses import replace

from labelguard._discover.tree import walk
from labelguard._formats.class_files import (
    find_class_file,
    lacks_background,
    split_off_voids,
    with_background,
)
from labelguard._model.config import Config
from labelguard._model.value_map import color_table
from labelguard._scan.source import Source
from labelguard._survey import Survey
from labelguard._survey.groups import colors_in
from labelguard._survey.palettes import shown_colors


def with_class_file(source: Source, config: Config) -> tuple[Config, list[str]]:
    """Return the config with the classes of the class file under the one PATH, and notes on that file."""
    root = source.paths[0]
    if len(source.paths) > 1 or source.store.kind(root) != "folder":
        return config, []
    found = find_class_file(walk(source.store, root, config))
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
    config = replace(
        config,
        n_classes=len(classes),
        classes=dict(enumerate(classes.values())),
        classes_file=found.path,
        ignore_index=config.ignore_index or tuple(voids),
    )
    return config, [f"the classes are those in {found.path}"]


def with_owners_colors(source: Source, survey: Survey) -> Survey:
    """Return the survey with the colors of its class file, if the masks are drawn in those."""
    in_palettes = {color for group in survey.groups for color in shown_colors(group) or ()}
    in_color = colors_in(survey.groups)
    if not in_color and not in_palettes:
        return survey
    config, notes = with_class_file(source, survey.config)
    is_complete = config.n_classes == survey.config.n_classes == len(config.colors())
    if not is_complete or not (in_color or color_table(config).keys() >= in_palettes):
        return survey
    return replace(survey, config=config, dataset=survey.dataset.with_notes(notes))
