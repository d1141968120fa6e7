"""The numberings of well-known datasets: their raw ids, and their train ids mapped again."""

from collections.abc import Iterator
from typing import NamedTuple

from labelguard._base.wording import inflected
from labelguard._config.loading import load_preset
from labelguard._meaning.interpretation import Interpretation
from labelguard._meaning.numbering.readings import Numbering, Rank, check
from labelguard._meaning.numbering.tables import Partition, partition_by
from labelguard._meaning.numbering.vetting import LEAST_EXPECTED
from labelguard._meaning.parts import Part, count_files, illegal_values, label_paths, pixels_by_value
from labelguard._model.choices import Assumption, Choice
from labelguard._model.config import Config
from labelguard._model.levels import WHITE
from labelguard._model.value_map import Value
from labelguard._survey.remapping import find_double_remap


class _KnownDataset(NamedTuple):
    """A public dataset whose raw ids differ from its train ids."""

    title: str
    raw_preset: str
    """The preset whose `remap` is the dataset's table."""
    preset: str
    n_classes: int
    most_common: int
    """The raw id with the most pixels in the real dataset."""
    raw_255_is_void: bool
    renaming: tuple[str, str]
    """For repaired files: a pattern in their names, and its replacement."""


_TRAIN_IDS = "_labelTrainIds"
_LABEL_IDS = r"_labelIds(?=\.\w+$)"
_END_OF_STEM = rf"(?<!{_TRAIN_IDS})(?=\.\w+$)"
_KNOWN_DATASETS = (
    _KnownDataset("Cityscapes", "cityscapes-labelids", "cityscapes", 19, 7, False, (_LABEL_IDS, _TRAIN_IDS)),
    _KnownDataset("COCO-Stuff", "coco-stuff-raw", "coco-stuff", 171, 0, True, (_END_OF_STEM, _TRAIN_IDS)),
)


def renaming_for(config: Config) -> tuple[str, str] | None:
    """Return how a known dataset's files are named once they are converted, if the config does that."""
    for known in _KNOWN_DATASETS:
        if config.remap and config.remap == load_preset(known.raw_preset).remap:
            return known.renaming
    return None


def raw_label_ids(reading: Interpretation) -> Iterator[Numbering]:
    if not (reading.of_masks and reading.loader_keeps_values and reading.faulty):
        return
    for known in _KNOWN_DATASETS:
        # One class more may stand for void.
        if reading.n_classes in (known.n_classes, known.n_classes + 1):
            yield from _as_raw_ids(reading, known, load_preset(known.raw_preset))


def _as_raw_ids(reading: Interpretation, known: _KnownDataset, preset: Config) -> Iterator[Numbering]:
    config = reading.config
    same_names = sum(
        config.class_name(i).lower() == preset.class_name(i).lower() for i in range(known.n_classes)
    )
    void = reading.void_value()
    if void is None:
        void = known.n_classes if reading.n_classes > known.n_classes else WHITE
    table: dict[Value, Value] = {
        raw: void if train == WHITE else train for raw, train in preset.remap.items()
    }
    table |= {WHITE: void} if known.raw_255_is_void else {}
    partition = partition_by(reading, table)
    suspects = partition.suspects
    has_raw_names = all("_labelIds." in path for path in label_paths(suspects))
    has_other_names = config.names() and 2 * same_names < known.n_classes
    if has_other_names or not _are_raw(reading, known, suspects, has_raw_names):
        return
    highest = max(raw for raw in preset.remap if raw != WHITE)
    message = (
        f"These are raw {known.title} label ids (0-{highest}), not train ids (0-{known.n_classes - 1}). "
        f"The loss crashes on those from {reading.n_classes} up, and the others mean the wrong class."
    )
    only_these = Assumption.OWN_NUMBERING in reading.assumed
    choices = [Choice("If only the masks with illegal ids are raw", flags=[Assumption.OWN_NUMBERING.flag])]
    action = "Apply the dataset's table to every mask"
    found = Numbering("raw-label-ids", suspects, message, choices, table, action, Rank.DECLARED)
    found.applies_to = {*suspects, *([] if only_these else partition.ambiguous)}
    if converted := [] if only_these else partition.converted + _probably_converted(reading, partition):
        others = inflected("# other <mask looks|masks look>", count_files(converted))
        found.objection = f"{others} converted already, such as {min(label_paths(converted))}"
        found.advice = "Or convert again from the dataset's own files."
    else:
        found.of_the_loader = [
            Choice("or, if your loader remaps them", checks_only=True, preset=known.raw_preset)
        ]
    if has_raw_names or _TRAIN_IDS in (config.labels or ""):
        found.renaming = known.renaming
    yield found


def _are_raw(
    reading: Interpretation, known: _KnownDataset, suspects: list[Part], has_raw_names: bool
) -> bool:
    """File names suffice, the dataset's class names need some support, and values alone need the most."""
    illegal = illegal_values(suspects) - {WHITE}
    if not illegal or has_raw_names:
        return bool(illegal)
    is_widespread = count_files(suspects) > reading.few_files
    if reading.config.names():
        return len(illegal) + is_widespread >= LEAST_EXPECTED
    pixels = pixels_by_value(suspects)
    has_usual_majority = 2 * pixels[known.most_common] >= max(pixels.values())
    return len(illegal) >= LEAST_EXPECTED and is_widespread and has_usual_majority


def _probably_converted(reading: Interpretation, partition: Partition) -> list[Part]:
    """Return the legal masks that probably hold train ids.

    These are all of them if only a few masks are raw. Otherwise they are those with so many ids that, were
    they raw, several would be illegal.
    """
    legal = list(set(reading.sound).intersection(partition.ambiguous))
    if count_files(partition.suspects) <= reading.few_files:
        return legal
    illegal_ids = sum(len(part.illegal) * part.n_files for part in partition.suspects)
    all_ids = sum(len(part.unexplained) * part.n_files for part in partition.suspects)
    return [part for part in legal if len(part.unexplained) * illegal_ids > LEAST_EXPECTED * all_ids]


def already_remapped(reading: Interpretation) -> Iterator[Numbering]:
    double_remap = "double-remap" in reading.reported_rules and find_double_remap(reading.survey)
    if not double_remap:
        return
    groups = set(double_remap.groups)
    parts = [part for part in reading.parts if part.group in groups]
    message = (
        f"{reading.subject(parts)} train ids already, and the loader maps them as if they were raw ids. "
        "Training runs without an error and learns the wrong classes."
    )
    choices, advice = [], "The other masks hold raw ids. Put the raw versions of these back."
    if double_remap.everywhere:
        choice = check("Take the mapping out of your loader", remap=None, remap_default=None)
        presets = [known.preset for known in _KNOWN_DATASETS if known.raw_preset == reading.config.preset]
        choices = [choice._replace(settings={}, preset=presets[0]) if presets else choice]
        advice = "Or give the loader the raw files."
    yield Numbering(
        "already-remapped", parts, message, choices, explains=pixels_by_value(parts), advice=advice
    )
