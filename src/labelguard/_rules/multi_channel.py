from collections.abc import Iterator

from labelguard._base.wording import counted, dimensions
from labelguard._model.facts import LabelFacts
from labelguard._model.flaws import Flaw, checksum
from labelguard._model.shapes import WITH_BANDS
from labelguard._rules.base import Rule
from labelguard._survey import Survey

_CHANNEL_NAMES = {2: " (gray and alpha)", 3: " (RGB)", 4: " (RGBA)"}


def check(survey: Survey) -> Iterator[Flaw]:
    for group in survey.groups:
        if group.has_ids:
            continue
        for sample, facts in group.members:
            if facts.form.doubtful:
                yield Flaw(sample.label, _doubtful_axis_message(facts), identity=_identity(facts))
            else:
                yield Flaw(sample.label, _channels_message(facts), identity=_identity(facts))


def _identity(facts: LabelFacts) -> tuple[str, ...]:
    """Return the mask's channels and colors, so that a baseline does not hide a new color."""
    colors = sorted(map(str, facts.stored)) if facts.complete else []
    if len(colors) > 16:
        colors = [checksum((colors, facts.omitted))]
    return (f"{facts.channels} channels", *(f"color {color}" for color in colors))


def _channels_message(facts: LabelFacts) -> str:
    colors = ""
    if facts.form.one_hot:
        colors = " (one-hot)"
    elif facts.stored and facts.complete and facts.file_type not in WITH_BANDS:
        colors = f"{_CHANNEL_NAMES[facts.channels]} and {counted(len(facts.stored), 'color')}"
    return f"has {facts.channels} channels{colors}, not one class id for each pixel"


def _doubtful_axis_message(facts: LabelFacts) -> str:
    axis = facts.form.channel_axis or 0
    shape = dimensions((*facts.shape[:axis], facts.channels, *facts.shape[axis:]))
    end = "last" if axis else "first"
    return (
        f"is {shape}, where {facts.channels} may be channels or a volume's depth, and no image shows which: "
        f"set `channel_axis` to none for a volume, or else to {end}"
    )


RULE = Rule(
    name="multi-channel",
    severity="error",
    check=check,
    headline="# <mask has|masks have> more than one channel",
    summary="A mask with more than one channel under `read_as: raw`, or an array that may be one.",
    why=(
        "The loss takes one class id for each pixel. With a channel axis it fails with `only batches of "
        "spatial targets supported`, or takes the values for probabilities."
    ),
    example="A mask was saved as RGB, with one color for each class.",
    remedy=(
        "Save the masks with one channel. If your loader converts them, say so with `read_as`: `color`, "
        "`pillow-gray`, `opencv-gray` or `ultralytics`."
    ),
)
