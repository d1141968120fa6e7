from collections.abc import Iterator

from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._survey import Survey

_STRAY_SHARE = 0.001


def check(survey: Survey) -> Iterator[Flaw]:
    config = survey.config
    if not survey.masks or not survey.dataset.whole:
        return
    if config.n_classes != 2 or 255 not in config.ignore_index:
        return
    held = {group: set(group.values) for group in survey.groups if group.has_ids}
    with_foreground = [values for values in held.values() if 1 in values]
    if not with_foreground:
        return
    # A mask with both 1 and 255 shows that 255 really means void, unless the 1 is only a stray.
    is_stray = survey.totals.counts[1] < _STRAY_SHARE * survey.decoded_pixels[255]
    is_rare = 2 * survey.totals.files[1] < len(survey.masks)
    if any(255 in values for values in with_foreground) and not (is_stray and is_rare):
        return
    for group, values in held.items():
        if values == {0, 255} and 255 in group.decoded:
            for sample, _ in group.members:
                yield Flaw(
                    sample.label,
                    "holds only 0 and 255, which is ignored; other masks use 1 for the foreground",
                )


RULE = Rule(
    name="foreground-ignored",
    severity="warning",
    check=check,
    headline="# <mask marks its|masks mark their> foreground with the ignore index",
    summary="With two classes and 255 ignored: masks of only 0 and 255, among masks of 0 and 1.",
    why=(
        "The loss skips every foreground pixel of those masks, so they teach the model nothing but "
        "background."
    ),
    example="Half of the masks came from a tool that saves the foreground as white.",
    remedy="Change 255 to 1 in those masks.",
)
