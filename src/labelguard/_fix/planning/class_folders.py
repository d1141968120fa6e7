"""What must hold where single pictures leave their class folder."""

import itertools
import posixpath
from collections.abc import Sequence

from labelguard._fix.decisions.table import KEEP
from labelguard._fix.output import Output
from labelguard._fix.plan import Plan


def give_free_names(outputs: Sequence[Output]) -> None:
    """Rename each picture that is moved to another class folder, if a picture there has its name."""
    taken = {output.name.casefold() for output in outputs if not output.relabelings}
    for output in outputs:
        if output.relabelings:
            stem, extension = posixpath.splitext(output.name)
            numbers = itertools.count(2)
            while output.name.casefold() in taken:
                output.name = f"{stem}-{next(numbers)}{extension}"
            taken.add(output.name.casefold())


def refuse_to_empty_a_folder(plan: Plan) -> None:
    """Raise ScanError if a decision takes the last picture of a class. The folders' order gives the ids."""
    filled = set()
    for output in plan.outputs:
        sample, table = output.sample, output.change.table if output.change else {}
        filled.add((sample.root, sample.split, table.get(sample.class_name, sample.class_name)))
    for row, (sample, _, _) in plan.decisions:
        is_filled = (sample.root, sample.split, sample.class_name) in filled
        if row.verdict != KEEP and sample.label and not is_filled:
            raise row.refusal(
                f"no picture would be left in the folder of {sample.label}, and the classes after "
                f"`{sample.class_name}` would get other ids. To do without the class, use `exclude`."
            )
