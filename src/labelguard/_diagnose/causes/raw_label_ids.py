"""A known dataset's raw ids stand where its train ids belong."""

from collections.abc import Iterator
from dataclasses import dataclass

from labelguard._base.wording import counted, inflected
from labelguard._config.loading import load_preset
from labelguard._diagnose.advice import by_fix
from labelguard._diagnose.evidence import Case, Evidence, files, pool, wrong_values
from labelguard._diagnose.numbering import Sorting, sort_by
from labelguard._model.results import Cause
from labelguard._model.value_map import Value


@dataclass(frozen=True)
class _Known:
    title: str
    preset: str
    """The preset whose `remap` is the dataset's table."""
    classes: int
    most_common: int
    """The raw id with the most pixels in the real dataset."""
    renaming: tuple[str, str]


_KNOWN = (
    _Known("Cityscapes", "cityscapes-labelids", 19, 7, (r"_labelIds(?=\.\w+$)", "_labelTrainIds")),
    _Known("COCO-Stuff", "coco-stuff-raw", 171, 0, (r"(?<!_labelTrainIds)(?=\.\w+$)", "_labelTrainIds")),
)
_VOID = 255
_SURPRISING_IDS = 3.5


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    for known in _KNOWN:
        if (
            evidence.masks
            and evidence.plain
            and evidence.faulty
            and evidence.n_classes - known.classes in (0, 1)
        ):
            yield from _try(evidence, known)


def _try(evidence: Evidence, known: _Known) -> Iterator[Cause]:
    config, preset = evidence.config, load_preset(known.preset)
    named = any(info.name for info in config.classes.values())
    alike = sum(config.class_name(i).lower() == preset.class_name(i).lower() for i in range(known.classes))
    if named and 2 * alike < known.classes:
        return
    void = evidence.void()
    void = void if void is not None else known.classes if evidence.n_classes > known.classes else _VOID
    table: dict[Value, int] = {raw: void if train == _VOID else train for raw, train in preset.remap.items()}
    if known.title == "COCO-Stuff":
        table[_VOID] = void
    found = sort_by(evidence, table)
    illegal, pixels = (wrong_values(found.suspects) & table.keys()) - {_VOID}, pool(found.suspects)
    by_name = all("_labelIds." in sample.label for case in found.suspects for sample, _ in case.group.members)
    common = files(found.suspects) > evidence.few and not evidence.is_speck(found.suspects, illegal)
    if not illegal or not (by_name or len(illegal) >= 3 or (named and common and len(illegal) > 1)):
        return
    if not (named or by_name) and (2 * pixels[known.most_common] < max(pixels.values()) or not common):
        return

    highest = max(raw for raw in preset.remap if raw != _VOID)
    message = f"These are raw {known.title} label ids (0-{highest}), not train ids (0-{known.classes - 1})."
    if converted := found.converted + _too_clean(evidence, found):
        example = min(sample.label for case in converted for sample, _ in case.group.members)
        message += (
            f" {inflected('# other mask <looks|look>', files(converted))} converted already, such as "
            f"{example}."
        )
        advice = [
            "Convert again from the dataset's own files. `fix` cannot tell the two kinds apart for certain."
        ]
        evidence.settle(found.suspects)
    else:
        message += (
            f" The loss crashes on those from {evidence.n_classes} up, and the others mean the wrong class."
        )
        also = f", {counted(files(found.either), 'legal one')} included" if found.either else ""
        advice = [
            *by_fix(evidence, f"Apply the dataset's table to every mask{also}"),
            "or, if your loader remaps them:",
            f"  {evidence.commands.check(known.preset)}",
        ]
        evidence.repair(found.suspects + found.either, table, "raw-label-ids")
        if by_name or known.renaming[1] in (config.labels or ""):
            evidence.renaming = known.renaming
    yield evidence.conclude("raw-label-ids", found.suspects, message, advice)


def _too_clean(evidence: Evidence, found: Sorting) -> list[Case]:
    """Legal masks with so many ids that, were they raw, several would be illegal."""
    wrong = sum(len(case.wrong) * case.files for case in found.suspects)
    share = wrong / sum(len(case.open) * case.files for case in found.suspects)
    sound = set(evidence.sound)
    clean = [case for case in found.either if case in sound]
    if files(found.suspects) <= evidence.few:
        return clean
    return [case for case in clean if share * len(case.open) >= _SURPRISING_IDS]
