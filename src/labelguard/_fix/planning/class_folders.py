"""What must hold where single pictures leave their class folder."""

import itertools
import posixpath
from collections.abc import Collection, Container, Sequence
from dataclasses import replace

from labelguard._fix.decisions.matching import Decision
from labelguard._fix.decisions.table import KEEP
from labelguard._fix.plan import Output


def with_free_names(outputs: list[Output], moved: Collection[str]) -> list[Output]:
    """Rename each picture that is moved to another class folder, if a picture there has its name."""
    taken = {output.name.casefold() for output in outputs if output.sample.label not in moved}
    named = []
    for output in outputs:
        if output.sample.label in moved:
            named.append(replace(output, name=_unused_name(output.name, taken)))
            taken.add(named[-1].name.casefold())
        else:
            named.append(output)
    return named


def _unused_name(name: str, taken: Container[str]) -> str:
    """Return the first of `a.jpg`, `a-2.jpg` and so on that is not among the case-folded `taken` names."""
    stem, extension = posixpath.splitext(name)
    names = itertools.chain([name], (f"{stem}-{number}{extension}" for number in itertools.count(2)))
    return next(one for one in names if one.casefold() not in taken)


def refuse_to_empty_a_folder(outputs: Sequence[Output], decisions: Sequence[Decision]) -> None:
    """Raise ScanError if a decision takes the last picture of a class. The folders' order gives the ids."""
    filled = set()
    for output in outputs:
        sample, table = output.sample, output.change.table if output.change else {}
        filled.add((sample.root, sample.split, table.get(sample.class_name, sample.class_name)))
    for row, (sample, _, _) in decisions:
        if (
            row.verdict != KEEP
            and sample.label
            and (sample.root, sample.split, sample.class_name) not in filled
        ):
            raise row.refusal(
                f"no picture would be left in the folder of {sample.label}, and the classes after "
                f"`{sample.class_name}` would get other ids. To do without the class, use `exclude`."
            )
