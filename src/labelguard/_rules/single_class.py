from collections.abc import Iterator

from labelguard._base.wording import listed
from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._survey import Survey
from labelguard._survey.remapping import find_double_remap

_DIVIDED = "`ToTensor` does that to a mask: it divides by 255, so `.long()` makes every class 0 and void 1"


def applies(survey: Survey) -> bool:
    """True if the masks hold too few classes, and neither bad values nor a double remap explain that."""
    if not survey.masks or not survey.dataset.whole:
        return False
    at_most_one_class = len(survey.totals.counts) < 2 <= len(survey.config.trained_classes())
    if not at_most_one_class and not _looks_divided(survey):
        return False
    return not survey.faulty_labels and not find_double_remap(survey)


def _looks_divided(survey: Survey) -> bool:
    """True if probed targets seem divided by 255, which leaves 0 for every class and 1 for void."""
    return (
        survey.dataset.probed
        and len(survey.config.trained_classes()) > 2
        and survey.totals.counts.keys() == {0, 1}
    )


def check(survey: Survey) -> Iterator[Flaw]:
    if not applies(survey):
        return
    config = survey.config
    if survey.dataset.probed and survey.totals.counts.keys() <= {0, 1} and 0 in survey.totals.counts:
        held = " and ".join(map(str, sorted(survey.totals.counts)))
        yield Flaw(None, f"the targets hold only {held}, of {config.n_classes:,} classes. {_DIVIDED}")
        return
    if survey.totals.counts:
        class_id = next(iter(survey.totals.counts))
        subject = f"only class {config.class_label(class_id)}"
    else:
        subject = "no class"
    yield Flaw(None, f"{subject} has pixels, of {config.n_classes:,} declared{_explanation(survey)}")


def _explanation(survey: Survey) -> str:
    """Return the end of the message, which names the step that loses the classes."""
    config = survey.config
    stored = {value for group in survey.groups for value in group.stored}
    decoded = {value for group in survey.groups for value in group.decoded}
    if len(decoded) < 2 <= len(stored):
        return f": `read_as: {config.read_as}` turns all {len(stored):,} stored values into one"
    if len(decoded) < 2:
        return ": every pixel of every mask has the same value"
    values = listed(sorted(decoded, key=float))
    if config.threshold is not None:
        return f": the masks hold {values}, and `threshold: {config.threshold:g}` does not part them"
    if config.remap:
        return f": the masks hold {values}, which `remap` merges or ignores"
    if config.reduce_zero_label:
        return f": the masks hold {values}, which `reduce_zero_label` merges or ignores"
    return f": the masks hold {values}, and the ignore index is {listed(config.ignore_index)}"


RULE = Rule(
    name="single-class",
    severity="error",
    check=check,
    headline="the masks hold at most one class",
    summary="Two or more mask classes are declared, but at most one has pixels in the whole dataset. In "
    "`probe`, also when more than two are declared and only 0 and 1 occur.",
    why=(
        "Training runs without an error, the loss falls to zero, and the model predicts one class everywhere."
    ),
    example="Masks hold 0 and 255, and 255 is the ignore index.",
    remedy=(
        "Check that the masks are not empty, and that `read_as`, `threshold`, `remap` and `ignore_index` "
        "keep their classes."
    ),
)
