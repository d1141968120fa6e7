from collections.abc import Iterator

from labelguard._base.wording import inflected
from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._survey import Survey
from labelguard._survey.remapping import find_double_remap


def check(survey: Survey) -> Iterator[Flaw]:
    found = find_double_remap(survey)
    if not found:
        return
    complaint = (
        f"only ids that `remap` produces, and remapping them again leaves {found.classes_out} "
        f"of their {found.classes_in} classes"
    )
    if found.everywhere:
        yield Flaw(None, f"the masks hold {complaint}")
        return
    paths = sorted(sample.label for group in found.groups for sample, _ in group.members)
    opening = inflected("# <mask holds|masks hold>", found.files)
    yield Flaw(None, f"{opening} {complaint} (first: {paths[0]})", files=tuple(paths))


RULE = Rule(
    name="double-remap",
    severity="error",
    check=check,
    headline="`remap` is applied to masks that are already remapped",
    summary="`remap` is applied to values that are already its outputs, and so loses most classes.",
    why=(
        "Every value stays legal, so nothing crashes. Most classes become void and the rest become other "
        "classes."
    ),
    example="A loader that maps raw Cityscapes ids is given `*_labelTrainIds.png`: 13 of 19 classes vanish.",
    remedy=(
        "Give the loader the raw files, or remove the mapping from the loader and `remap` from the config."
    ),
)
