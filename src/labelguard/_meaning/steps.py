"""Words the repairs that unwrap or restore masks, once it is known which masks they make legal."""

from collections.abc import Sequence
from dataclasses import replace

from labelguard._base.wording import listed, spelled
from labelguard._meaning.color_tables import palette_colors
from labelguard._meaning.interpretation import CRASH, Interpretation
from labelguard._meaning.levels import invented_by
from labelguard._meaning.numbering.black_and_white import SILENT_RULES
from labelguard._meaning.parts import Part
from labelguard._model.choices import Choice
from labelguard._model.levels import WHITE, WHITE_16, scale_of
from labelguard._model.value_map import Status, unpack

_ON_CHANNELS = "The loss crashes on the channel axis"
_SEQUEL = "Fix the next cause first."
# For each step: a verb, the rest of its message, and what `fix` does.
_WORDS = {
    "one-hot": (
        "<is|are>",
        "one-hot, with a channel for each class. A loss that takes class ids crashes on the channel axis.",
        "Turn the channels into ids",
    ),
    "alpha-mask": (
        "<keeps its|keep their>",
        f"labels in the alpha channel. {_ON_CHANNELS}, "
        "and a loader that converts to gray sees an empty mask.",
        "Extract the alpha channel",
    ),
    "gray-as-rgb": (
        "<is|are>",
        f"gray, but saved as color with equal channels. {_ON_CHANNELS}.",
        "Keep one channel",
    ),
    "color-mask": (
        "<holds|hold>",
        f"colors where class ids belong. {_ON_CHANNELS}, and converting to gray gives brightness, not ids.",
        "Look the colors up in `classes`",
    ),
    "palette-shades": (
        "<spreads|spread>",
        "a few colors over many palette indices, as when a picture with soft edges is saved with a palette. "
        "A loader reads the indices, not the colors.",
        "Give each pixel the class of its color",
    ),
    "palette-order": (
        "<shows|show>",
        "the right colors with the wrong palette indices, as when an editor or a converter builds a palette "
        "for each file. A loader reads the indices, so it mixes the classes up.",
        "Renumber them by their colors",
    ),
}


def report_steps(reading: Interpretation) -> None:
    """Put the diagnoses of these steps before all others, as the steps come first."""
    for part in reading.parts:
        # Only the pixels of a blended mask say which class each is, so it is repaired whole or not at all.
        if part.is_soft and not _is_legal(reading, part):
            part.is_left = True
    later, reading.diagnoses = reading.diagnoses, []
    asked = {label for diagnosis in later if diagnosis.is_doubt for label in diagnosis.labels}
    by_step: dict[str, list[Part]] = {step: [] for step in (*_WORDS, "blended", "binary-255")}
    for part in reading.parts:
        if part.group.members.samples[0].label not in asked:
            for step in _faults_of(part):
                by_step.get(step, []).append(part)
    for step, parts in by_step.items():
        if parts:
            message, action = _words(reading, step, parts)
            is_repaired = any(not part.is_left and _is_legal(reading, part) for part in parts)
            choices = [Choice(action), *_of_the_loader(reading, step, parts)] if is_repaired else []
            choices += _if_white_is_the_background(reading, parts) if is_repaired else []
            reading.report(step, parts, message, choices, "" if is_repaired else _SEQUEL, rules=SILENT_RULES)
            reading.diagnoses[-1] = replace(reading.diagnoses[-1], has_sequel=not is_repaired)
    reading.diagnoses += later


def _is_legal(reading: Interpretation, part: Part) -> bool:
    return not part.in_color and all(
        reading.outcome_of(part, key)[1] <= Status.IGNORED for key in part.values
    )


def _faults_of(part: Part) -> Sequence[str]:
    """Return the steps to report. Black and white is one fault, however it was saved."""
    if "binary-255" not in part.steps:
        return part.steps
    first = next(step for step in ("blended", "gray-as-rgb", "binary-255") if step in part.steps)
    return [step for step in part.steps if step == first or step not in ("gray-as-rgb", "binary-255")]


def _white(parts: Sequence[Part]) -> int | None:
    """Return the white that is the foreground of these masks, if it is."""
    if not any("binary-255" in part.steps for part in parts):
        return None
    return WHITE_16 if any(part.view == "value" and WHITE_16 in part.values for part in parts) else WHITE


def _words(reading: Interpretation, step: str, parts: Sequence[Part]) -> tuple[str, str]:
    white = _white(parts)
    if step == "blended":
        levels = [spelled(unpack(int(key)) if parts[0].view == "color" else key) for key in parts[0].values]
        message = f"{reading.subject(parts)} {invented_by(parts)}, around {listed(levels, 6)}. {CRASH}"
        if white:
            return message, f"Make values above {white // 2} class 1, and the rest class 0"
        return message, "Give each pixel the class that fits it and its neighbors"
    if step == "binary-255":
        effect = (
            f"Cross entropy crashes on {white}, and BCEWithLogitsLoss takes it and silently learns nonsense."
        )
        if white in reading.config.ignore_index:
            effect = f"{white} is ignored, so the model silently learns no foreground from them."
        opening = reading.subject(parts, "<marks its|mark their>")
        return f"{opening} foreground with {white}, not 1. {effect}", f"Change {white} to 1"
    verb, rest, action = _WORDS[step]
    if step == "gray-as-rgb" and white:
        rest = f"black and white, but saved as color. {_ON_CHANNELS}, and then on {white}."
        action = f"Keep one channel, and change {white} to 1"
    elif step == "color-mask" and not reading.config.colors():
        source = (
            "index that it has in the palette masks" if palette_colors(reading) else "id that it usually has"
        )
        action = f"Give each color the {source}"
    return f"{reading.subject(parts, verb)} {rest}", action


def _of_the_loader(reading: Interpretation, step: str, parts: Sequence[Part]) -> list[Choice]:
    """Return the check for a loader that makes this repair itself."""
    settings: dict[str, object] = {}
    if step in ("gray-as-rgb", "blended", "binary-255"):
        if any("gray-as-rgb" in part.steps for part in reading.parts):
            settings["read_as"] = "pillow-gray"
        levels = list(parts[0].values)
        if white := _white(reading.parts):
            has_ones = any(
                1 in part.values.values() and "binary-255" not in part.steps
                for part in reading.parts
                if not part.is_soft
            )
            settings["threshold"] = 0 if has_ones else white // 2
        elif step == "blended" and levels == [0, 1] and scale_of(levels, parts[0].view) > 1:
            settings["threshold"] = 0.5
        elif any(part.is_soft for part in parts):
            return []
    elif step == "color-mask" and reading.config.colors() and not any(part.is_soft for part in parts):
        settings["read_as"] = "color"
    return [Choice("or, if your loader does that", settings=settings, checks_only=True)] if settings else []


def _if_white_is_the_background(reading: Interpretation, parts: Sequence[Part]) -> list[Choice]:
    """Return the other way round, where white covers most and all masks are alike, as `--map` needs."""
    white = _white(parts)
    if white is None or not all(part.values.keys() <= {0, white} for part in reading.parts):
        return []
    is_most = sum(part.pixels.get(white, 0) - part.pixels.get(0, 0) for part in parts) > 0
    return [Choice(f"or, if {white} is the background", {white: 0, 0: 1})] if is_most else []
