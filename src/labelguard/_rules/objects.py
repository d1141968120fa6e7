"""Problems of single rows, objects and annotations, for the rules on detection labels."""

from collections.abc import Callable, Iterator

from labelguard._model.dataset import Sample
from labelguard._model.facts import MALFORMED, ROW_FLAG_BITS, ObjectFacts
from labelguard._model.results import ValueCount
from labelguard._model.value_map import Status, Value
from labelguard._rules.base import Problem
from labelguard._survey import Survey


def flaws_of(rule: str) -> Callable[[Survey], Iterator[Problem]]:
    """A check for a fault that needs no class map, and that the readers have noted already."""

    def check(survey: Survey) -> Iterator[Problem]:
        for sample, facts, flaw in survey.flaws.get(rule, ()):
            problem = Problem(
                sample.label, flaw.message, flaw.line, offenders=(flaw.row,) if flaw.row else ()
            )
            yield _placed(problem, facts, flaw.place)

    return check


def _placed(problem: Problem, facts: ObjectFacts, place: Value | None) -> Problem:
    if place is None:
        return problem
    return (
        problem._replace(annotation_id=place)
        if facts.file_type == "COCO"
        else problem._replace(line=int(place))
    )


def object_problem(sample: Sample, facts: ObjectFacts, place: Value, mark: int, message: str) -> Problem:
    if facts.file_type != "COCO":
        return _placed(
            Problem(sample.label, message, offenders=(f"row {mark >> ROW_FLAG_BITS:08x}",)), facts, place
        )
    number = mark >> ROW_FLAG_BITS
    subject = f"has annotation {place}" + (f" on {facts.images[number - 1][0]}" if number else "")
    return _placed(
        Problem(sample.label, f"{subject}, which {message}", offenders=(f"annotation {place}",)), facts, place
    )


def class_problems(
    survey: Survey, status: Status, complain: Callable[[Value, Value], str]
) -> Iterator[Problem]:
    """One for each object whose class has this status. `complain` takes its stored and its final id."""
    for group in survey.groups_with(status):
        messages = {
            i: complain(group.stored[i], group.values[i])
            for i, its in enumerate(group.statuses)
            if its is status
        }
        for sample, facts in group.members:
            if not isinstance(facts, ObjectFacts):
                continue
            for column, place, mark in facts.objects():
                if column in messages and not mark & MALFORMED:
                    stored = group.stored[column]
                    value = stored if status is Status.UNKNOWN_CLASS else group.values[column]
                    values = (ValueCount(value, 1, None, None if stored == value else stored),)
                    yield object_problem(sample, facts, place, mark, messages[column])._replace(
                        values=values, distinct_values=1
                    )


def trainer_faults(survey: Survey, rule: str) -> Iterator[Problem]:
    trainer = survey.config.trainer
    for its_rule, line, message in trainer.faults if trainer else ():
        if trainer and its_rule == rule:
            yield Problem(trainer.file, message, line, offenders=(message,))
