"""A known dataset's raw ids stand where its train ids belong."""

from collections.abc import Iterator
from dataclasses import dataclass

from labelguard._base.wording import counted, inflected
from labelguard._config.loading import load_preset
from labelguard._meaning.advice import by_fix
from labelguard._meaning.evidence import (
    Case,
    Evidence,
    count_files,
    illegal_values,
    label_paths,
    make_cause,
    pixels_by_value,
)
from labelguard._meaning.numbering import Partition, partition_by
from labelguard._model.config import Config
from labelguard._model.results import Cause
from labelguard._model.value_map import Value


@dataclass(frozen=True)
class _KnownDataset:
    """A public dataset whose raw ids differ from its train ids."""

    title: str
    preset: str
    """The preset whose `remap` is the dataset's table."""
    n_classes: int
    most_common: int
    """The raw id with the most pixels in the real dataset."""
    raw_255_is_void: bool
    """The raw masks mark void with 255, so the table must cover it."""
    renaming: tuple[str, str]
    """For repaired files: a pattern in their names, and its replacement."""


_KNOWN_DATASETS = (
    _KnownDataset(
        title="Cityscapes",
        preset="cityscapes-labelids",
        n_classes=19,
        most_common=7,
        raw_255_is_void=False,
        renaming=(r"_labelIds(?=\.\w+$)", "_labelTrainIds"),
    ),
    _KnownDataset(
        title="COCO-Stuff",
        preset="coco-stuff-raw",
        n_classes=171,
        most_common=0,
        raw_255_is_void=True,
        renaming=(r"(?<!_labelTrainIds)(?=\.\w+$)", "_labelTrainIds"),
    ),
)
_VOID = 255
_SURPRISING_IDS = 3.5
"""A legal mask is taken as converted if, were it raw, so many of its ids should be illegal."""


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    if not evidence.masks or not evidence.loader_keeps_values:
        return
    for known in _KNOWN_DATASETS:
        # One class more may stand for void.
        if evidence.faulty and evidence.n_classes in (known.n_classes, known.n_classes + 1):
            yield from _try_dataset(evidence, known)


def renaming_for(config: Config) -> tuple[str, str] | None:
    """Return how a known dataset's files are named once they are converted, if the config does that."""
    for known in _KNOWN_DATASETS:
        if config.remap and config.remap == load_preset(known.preset).remap:
            return known.renaming
    return None


def _try_dataset(evidence: Evidence, known: _KnownDataset) -> Iterator[Cause]:
    """Yield the cause if the faulty masks hold this dataset's raw ids, and repair them where that is safe."""
    preset = load_preset(known.preset)
    if _names_classes(evidence.config) and not _has_same_names(evidence.config, preset, known.n_classes):
        return
    table = _raw_to_train(evidence, known, preset)
    partition = partition_by(evidence, table)
    suspects = partition.suspects
    if not _are_raw(evidence, known, suspects, table):
        return

    highest = max(raw for raw in preset.remap if raw != _VOID)
    message = f"These are raw {known.title} label ids (0-{highest}), not train ids (0-{known.n_classes - 1})."
    if converted := partition.converted + _probably_converted(evidence, partition):
        others = inflected("# other <mask looks|masks look>", count_files(converted))
        message += f" {others} converted already, such as {min(label_paths(converted))}."
        advice = [
            "Convert again from the dataset's own files. `fix` cannot tell the two kinds apart for certain."
        ]
        evidence.set_aside(suspects)
    else:
        message += (
            f" The loss crashes on those from {evidence.n_classes} up, and the others mean the wrong class."
        )
        advice = _advise_repair(evidence, known, partition.ambiguous)
        evidence.repair(suspects + partition.ambiguous, table, "raw-label-ids")
        _, train_suffix = known.renaming
        if _have_raw_file_names(suspects) or train_suffix in (evidence.config.labels or ""):
            evidence.renaming = known.renaming
    yield make_cause("raw-label-ids", suspects, message, advice)


def _names_classes(config: Config) -> bool:
    return any(info.name for info in config.classes.values())


def _has_same_names(config: Config, preset: Config, n_classes: int) -> bool:
    """True if at least half of the classes have the preset's names."""
    same = [i for i in range(n_classes) if config.class_name(i).lower() == preset.class_name(i).lower()]
    return len(same) >= n_classes / 2


def _have_raw_file_names(cases: list[Case]) -> bool:
    return all("_labelIds." in path for path in label_paths(cases))


def _raw_to_train(evidence: Evidence, known: _KnownDataset, preset: Config) -> dict[Value, int]:
    """Return the dataset's table, with void going to the value that this config has for it."""
    void = evidence.void_value()
    if void is None:
        has_void_class = evidence.n_classes > known.n_classes
        void = known.n_classes if has_void_class else _VOID
    table: dict[Value, int] = {}
    for raw, train in preset.remap.items():
        if train == _VOID:
            table[raw] = void
        else:
            table[raw] = train
    if known.raw_255_is_void:
        table[_VOID] = void
    return table


def _are_raw(evidence: Evidence, known: _KnownDataset, suspects: list[Case], table: dict[Value, int]) -> bool:
    """True if there is enough evidence that the suspects hold raw ids.

    File names suffice, the dataset's class names need some support, and values alone need the most.
    """
    illegal = (illegal_values(suspects) & table.keys()) - {_VOID}
    if not illegal:
        return False
    if _have_raw_file_names(suspects):
        return True
    widespread = count_files(suspects) > evidence.few_files and not evidence.is_speck(suspects, illegal)
    if _names_classes(evidence.config):
        return len(illegal) >= 3 or (widespread and len(illegal) == 2)
    pixels = pixels_by_value(suspects)
    has_typical_shares = 2 * pixels[known.most_common] >= max(pixels.values())
    return len(illegal) >= 3 and widespread and has_typical_shares


def _probably_converted(evidence: Evidence, partition: Partition) -> list[Case]:
    """Return the ambiguous masks that probably hold train ids.

    These are all of them if only a few masks are raw. Otherwise they are those with so many ids that, were
    they raw, several would be illegal.
    """
    sound = set(evidence.sound)
    legal = [case for case in partition.ambiguous if case in sound]
    if count_files(partition.suspects) <= evidence.few_files:
        return legal
    illegal_ids = sum(len(case.illegal) * case.n_files for case in partition.suspects)
    all_ids = sum(len(case.unexplained) * case.n_files for case in partition.suspects)
    illegal_share = illegal_ids / all_ids
    return [case for case in legal if illegal_share * len(case.unexplained) >= _SURPRISING_IDS]


def _advise_repair(evidence: Evidence, known: _KnownDataset, ambiguous: list[Case]) -> list[str]:
    action = "Apply the dataset's table to every mask"
    if ambiguous:
        action += f", {counted(count_files(ambiguous), 'legal one')} included"
    # A trainer's file has said already what its loader does.
    if evidence.config.trainer and evidence.config.trainer.keys:
        return by_fix(evidence, action)
    return [
        *by_fix(evidence, action),
        "or, if your loader remaps them:",
        f"  {evidence.commands.check(known.preset)}",
    ]
