"""Numbers the values: each candidate offers its readings, one function vets them, and the best must agree."""

from collections.abc import Callable, Iterator, Sequence

from labelguard._meaning.interpretation import Interpretation
from labelguard._meaning.numbering import (
    black_and_white,
    grays,
    instances,
    known,
    leftovers,
    markers,
    order,
    wrapping,
)
from labelguard._meaning.numbering.readings import Numbering, Rank
from labelguard._meaning.numbering.vetting import objection_to
from labelguard._meaning.parts import Part
from labelguard._model.choices import Choice
from labelguard._model.value_map import Value

Candidate = Callable[[Interpretation], Iterator[Numbering]]

_LEGAL_BUT_WRONG = (*black_and_white.SILENT_RULES, "double-remap")

# The readings of one round are rivals. Each round sees only the values that those before have left.
_ROUNDS: Sequence[Sequence[Candidate]] = (
    (known.already_remapped, instances.class_and_object, leftovers.blank, grays.converted_by_the_loader),
    (instances.counted_objects,),
    (markers.nodata,),
    (
        known.raw_label_ids,
        black_and_white.white_foreground,
        grays.of_class_colors,
        markers.void,
        wrapping.wrapped,
    ),
    (order.one_based, order.id_gaps, order.own_maximum),
    (leftovers.foreign_split,),
    (order.partly_renumbered,),
    (leftovers.more_classes,),
    (leftovers.strays,),
    (leftovers.other_classes,),
)


def number(reading: Interpretation) -> None:
    for candidates in _ROUNDS:
        rivals = [found for candidate in candidates for found in candidate(reading)]
        if candidates == (markers.nodata,):
            # Each marker is a value of its own.
            for found in rivals:
                _choose(reading, [found])
        elif rivals:
            _choose(reading, rivals)


def _choose(reading: Interpretation, rivals: list[Numbering]) -> None:
    for rival in rivals:
        if rival.table and rival.rank == Rank.USUAL:
            rival.objection = rival.objection or objection_to(reading, rival)
    best_rank = min(rival.rank for rival in rivals)
    first, *others = (rival for rival in rivals if rival.rank == best_rank)
    do_agree = all(
        _outcome(first, part) == _outcome(other, part) for other in others for part in reading.parts
    )
    if best_rank < Rank.POSSIBLE and do_agree and not first.objection:
        _carry_out(reading, first)
    else:
        _ask(reading, [first, *others], [rival for rival in rivals if rival.rank > best_rank])


def _outcome(rival: Numbering, part: Part) -> list[Value]:
    table = rival.table_for(part)
    return [table.get(value, value) for value in part.unexplained]


def _carry_out(reading: Interpretation, chosen: Numbering) -> None:
    choices = chosen.choices
    if chosen.table is not None:
        choices = [Choice(chosen.action), *chosen.of_the_loader]
        for part in reading.parts:
            reading.repair([] if part.is_left else [part], chosen.table_for(part), chosen.cause)
            part.illegal |= part.unexplained.keys() & chosen.strays
        if chosen.applies_to is None and not chosen.own_tables:
            reading.renumbering = {old: int(new) for old, new in chosen.table.items()}
        reading.is_numbered |= chosen.cause != "nodata"
        reading.renaming = chosen.renaming or reading.renaming
    reading.set_aside(chosen.parts, chosen.explains)
    if chosen.action or chosen.table is None:
        reading.report(
            chosen.cause, chosen.parts, chosen.message, choices, chosen.advice, rules=_LEGAL_BUT_WRONG
        )


def _ask(reading: Interpretation, best: list[Numbering], worse: list[Numbering]) -> None:
    first = best[0]
    message = first.message
    if objection := next(filter(None, (rival.objection for rival in best)), None):
        message += f" `fix` leaves them alone, because {objection}."
    choices = [choice for rival in (*best, *worse) for choice in (*rival.choices, *rival.of_the_loader)]
    advice = first.advice or "Or say what each value means with --map OLD=NEW."
    # Legal labels that a reading would change are in doubt too.
    changed = [
        part for part in reading.parts if any(_outcome(one, part) != [*part.unexplained] for one in best)
    ]
    parts = list(dict.fromkeys([*first.parts, *changed]))
    reading.report(first.cause, parts, message, choices, advice, is_doubt=True, rules=_LEGAL_BUT_WRONG)
