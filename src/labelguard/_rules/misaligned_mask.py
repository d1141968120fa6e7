from collections.abc import Iterator

from labelguard._deep.remedy_words import as_fits, describe_remedy
from labelguard._model.alignment import Misfit, Pair
from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._survey import Survey

_NAMED_REMEDIES = 3


def check(survey: Survey) -> Iterator[Flaw]:
    for pair, misfit in survey.alignment.misfits:
        fits = as_fits(misfit.remedy, pair) if misfit.remedy else None
        known_by = pair.image_name or "its image"
        yield Flaw(pair.sample.label, _message(pair, misfit), offenders=(known_by,), fits=fits)


def _message(pair: Pair, misfit: Misfit) -> str:
    opening = f"does not fit {pair.image}, and fits"
    if pair.image_name:
        opening = f"has outlines that do not fit {pair.image}, and fit"
    remedies = " or ".join(map(describe_remedy, misfit.remedies[:_NAMED_REMEDIES]))
    if misfit.by_exif:
        remedies += ", as the image's EXIF orientation explains"
    if misfit.with_set:
        return f"{opening} {remedies}, like the rest of its set"
    if misfit.in_run:
        return f"{opening} {remedies}, like the labels next to it"
    if misfit.with_most:
        return f"{opening} better {remedies}, like most of its set"
    return (
        f"{opening} {remedies} (score {misfit.remedies[0].score:.0f} against {max(0, pair.score or 0):.0f})"
    )


RULE = Rule(
    name="misaligned-mask",
    severity="warning",
    check=check,
    needs=("sketches",),
    headline="# <label does|labels do> not fit <its image|their images>",
    summary=(
        "With `--deep`, and in `probe`: a mask or outline that fits its image much better after a flip, a "
        "rotation or a shift, or that fits another image."
    ),
    why="Every value is legal, so nothing crashes, and the model learns from labels in the wrong places.",
    example="A script flipped the images and not the masks.",
    remedy="Look at the label over its image (`--deep --report report.html`), and export it again.",
)
