"""Takes the class map of masks from a class file beside them, and finds the files that contradict it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from labelguard._config.loading import overridden
from labelguard._discover.tree import Tree, by_folder, walk
from labelguard._formats.class_files import (
    ClassFile,
    find_class_file,
    has_background,
    lacks_background,
    read_class_files,
    split_off_voids,
    with_background,
)
from labelguard._formats.class_scopes import scopes_of
from labelguard._model.change import MANIFEST
from labelguard._model.config import NO_FILE, ClassInfo, Config
from labelguard._model.dataset import Dataset
from labelguard._model.flaws import Flaw
from labelguard._model.value_map import color_table
from labelguard._scan.source import Source
from labelguard._survey import Survey
from labelguard._survey.groups import colors_in
from labelguard._survey.naming import loosely
from labelguard._survey.palettes import shown_colors


class Naming(NamedTuple):
    """One file's word on which id is which class."""

    file: str
    classes: Mapping[int, ClassInfo]
    voids: tuple[int, ...] = ()
    condition: str = "is right"
    """Ends the words `If FILE`, for a user who has to choose."""

    def name(self, class_id: int) -> str:
        return self.classes.get(class_id, ClassInfo()).name or ""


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


def rival_class_files(source: Source, config: Config, dataset: Dataset) -> Iterator[Flaw]:
    """Yield a flaw for each class file that contradicts the one which gave the config its classes."""
    tree = walk(source.store, source.paths[0], source.config)
    first = Naming(config.classes_file, config.classes)
    files = {one.path: one for one in read_class_files(tree)}
    for other in map(files.__getitem__, scopes_of(tree, files, dataset)):
        # The rows of a table of colors may stand in any order.
        if other.path == first.file or other.problem or other.has_colors:
            continue
        if names := contradictions(ways_to_count(other, config)[0], first, config.unit):
            i = min(names)
            message = f"makes class {i} `{names[i]}`, and {first.file} makes it `{first.name(i)}`"
            yield Flaw(other.path, message, rule="class-map-mismatch", offenders=(f"{i}: {names[i]}",))


def loose_names(classes: Mapping[int, ClassInfo]) -> dict[int, str]:
    return {class_id: loosely(info.name or "") for class_id, info in classes.items()}


def ways_to_count(found: ClassFile, target: Config) -> list[Naming]:
    """Return the readings of a class file. A list may leave the background out, and then counts from 1."""
    classes, voids = split_off_voids(found.classes)
    as_listed = Naming(found.path, classes, tuple(voids))
    background = {0: ClassInfo(_background_of(target))}
    if not classes or has_background(classes) or found.path.endswith(MANIFEST):
        return [as_listed]
    if 0 not in classes:
        return [as_listed._replace(classes=background | classes)]
    if len(classes) > 1 and (found.has_colors or not _starts_with_background(target)):
        return [as_listed]
    shifted = with_background(classes) | background
    from_one = as_listed._replace(classes=shifted, condition="leaves the background out, and counts from 1")
    if len(classes) == 1:
        return [from_one]
    return [from_one, as_listed._replace(condition="counts from 0")]


def _starts_with_background(config: Config) -> bool:
    return has_background({0: config.classes.get(0, ClassInfo())})


def _background_of(config: Config) -> str:
    return config.class_name(0) if _starts_with_background(config) else "background"


def contradictions(naming: Naming, first: Naming, unit: str) -> dict[int, str]:
    """Return the names that it gives otherwise. Beside masks, a list of quite other names is no rival."""
    ours = loose_names(first.classes)
    differing = {i: name for i, name in loose_names(naming.classes).items() if ours.get(i, name) != name}
    is_rival = unit == "object" or not set(differing.values()).isdisjoint(ours.values())
    return {class_id: naming.name(class_id) for class_id in differing} if is_rival else {}
