"""Colors that are those of the classes with red and blue exchanged."""

from collections.abc import Iterator

from labelguard._base.wording import spelled
from labelguard._meaning.advice import by_setting, subject
from labelguard._meaning.causes.color_mask import rgb_values
from labelguard._meaning.evidence import (
    VALUE_RULES,
    Case,
    Evidence,
    make_cause,
)
from labelguard._meaning.palettes import palette_colors, swap_red_and_blue
from labelguard._model.results import Cause
from labelguard._model.value_map import color_table, unpack

_MAX_PRINTED_CLASSES = 12


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    colors = _colors_by_case(evidence)
    # In a set such as VOC's, a swapped color is another class's, and only the palette masks tell.
    in_palettes = _swapped_beside_palettes(evidence, colors)
    declared = in_palettes or set(color_table(evidence.config))
    if not declared:
        return
    exchanged = {swap_red_and_blue(color) for color in declared}
    fitting = [case for case, held in colors.items() if held and held <= exchanged]
    cases = [case for case in fitting if not colors[case] <= declared]
    if not cases:
        return
    example = min(color for case in cases for color in colors[case] - declared)
    message = (
        f"{subject(evidence, cases)} the colors of the classes with red and blue swapped, such as "
        f"{spelled(unpack(example))} for {spelled(unpack(swap_red_and_blue(example)))}: OpenCV orders them "
        "BGR."
    )
    others_are_right = bool(in_palettes) or any(
        held <= declared and not held <= exchanged for held in colors.values()
    )
    yield make_cause(
        "swapped-channels",
        cases,
        message,
        _advice(evidence, others_are_right),
        ("multi-channel", *VALUE_RULES),
    )
    # A mask that fits both orders may be swapped too, so no lookup is safe for it.
    evidence.set_aside(
        case for case in fitting if any(color != swap_red_and_blue(color) for color in colors[case])
    )


def _colors_by_case(evidence: Evidence) -> dict[Case, set[int]]:
    """Return the packed colors of each mask that is in color, or is read as such."""
    if evidence.config.read_as == "color":
        return {case: {int(value) for value in case.unexplained} for case in evidence.cases}
    return {case: set(rgb_values(case)) for case in evidence.multi_channel if case.group.channels > 2}


def _swapped_beside_palettes(evidence: Evidence, colors: dict[Case, set[int]]) -> set[int]:
    """Return the colors of the palette masks if the color masks have those only when swapped."""
    in_palettes = set(palette_colors(evidence))
    held = set().union(*colors.values())
    if not held <= in_palettes and set(map(swap_red_and_blue, held)) <= in_palettes:
        return in_palettes
    return set()


def _advice(evidence: Evidence, others_are_right: bool) -> list[str]:
    config = evidence.config
    if others_are_right:
        return [
            "Other masks have the declared order. Save these again with red and blue the right way round."
        ]
    if len(config.classes) > _MAX_PRINTED_CLASSES or config.ignore_colors:
        return ["Write each color in `classes` in the order red, green, blue, as a viewer shows it."]
    classes: dict[int, dict[str, object]] = {}
    for class_id, info in config.classes.items():
        classes[class_id] = {"name": info.name} if info.name else {}
        if info.color:
            classes[class_id]["color"] = info.color[::-1]
    return by_setting(evidence, "`classes` takes red, green, blue. With its colors reversed", classes=classes)
