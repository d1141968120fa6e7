from collections.abc import Collection, Iterator

from labelguard._model.facts import EdgeFacts
from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._survey import Survey

_MIN_RAMPS = 50
_MIN_SHARE = 0.3
# A loader may shrink a mask until thin objects are one pixel wide, which looks like a ramp too.
_MIN_SHARE_IN_A_LOADER = 0.5
_NEARLY_ALWAYS = 0.8


def check(survey: Survey) -> Iterator[Flaw]:
    least = _MIN_SHARE
    if survey.dataset.probed:
        least = _MIN_SHARE_IN_A_LOADER
    measured = {path: one for path, one in survey.deep.get("edges", {}).items() if type(one) is EdgeFacts}
    if _has_nested_classes(measured.values()):
        return
    for path, edges in measured.items():
        if edges.ramps >= _MIN_RAMPS:
            share = edges.ramps / (edges.ramps + edges.steps)
            if share > least:
                yield Flaw(path, f"passes through the ids in between on {share:.0%} of its class borders")


def _has_nested_classes(measured: Collection[EdgeFacts]) -> bool:
    """True if the id between two others nearly always parts them as a band, whose thin parts are ramps."""
    bands = sum(edges.bands for edges in measured)
    return bands > _NEARLY_ALWAYS * sum(edges.bands + edges.ramps + edges.steps for edges in measured)


RULE = Rule(
    name="blended-edges",
    severity="warning",
    check=check,
    needs=("edges",),
    headline="# <mask has|masks have> wrong ids along class borders, probably from resizing",
    summary=(
        "With `--deep`, and in `probe`: valid but wrong ids along class borders, left by interpolation. In "
        "instance masks it is an error, and needs no `--deep`. It is not reported where the class in "
        "between nearly always lies there as a wide band, as a cell does around its nucleus."
    ),
    why=(
        "Every id stays in range, so nothing crashes, and the model learns a thin line of the wrong class "
        "around each object."
    ),
    example="Bilinear resizing puts class 1 between classes 0 and 2.",
    remedy="Resize masks with nearest-neighbor, starting again from the originals.",
)
