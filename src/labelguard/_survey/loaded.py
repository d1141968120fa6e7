"""The labels as their trainer counts them."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from labelguard._model.config import Config
from labelguard._model.facts import LabelFacts, ObjectFacts, as_table
from labelguard._survey.groups import Group
from labelguard._survey.pairs import Pairs


def as_loaded(groups: Sequence[Group], config: Config) -> Iterator[Group]:
    """Yield the groups without the labels and the rows that the trainer leaves out."""
    if not config.trainer or not config.trainer.splits:
        yield from groups
        return
    for group in groups:
        members = group.members.where(not sample.is_unused for sample in group.members.samples)
        if config.habits.drops_repeated_rows:
            members = Pairs(members.samples, list(map(_without_repeats, members.facts)))
        if members:
            yield replace(group, members=members)


def _without_repeats(facts: LabelFacts) -> LabelFacts:
    if not isinstance(facts, ObjectFacts) or not facts.flaws:
        return facts
    repeats = {flaw.line for flaw in facts.flaws if flaw.rule == "duplicate-row"}
    counts = list(facts.counts)
    marks = set()
    for column, line, mark in facts.objects():
        # A row with another fault is reported for that alone, so its checksum tells that it is a copy.
        counts[column] -= line in repeats or mark in marks
        marks.add(mark)
    return replace(facts, table=as_table(counts))
