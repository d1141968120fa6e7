"""Sorts labels by how they fit a whole other numbering, given as a table from its values to the ids."""

from collections.abc import Mapping
from typing import NamedTuple

from labelguard._meaning.interpretation import Interpretation
from labelguard._meaning.numbering.readings import usual_values
from labelguard._meaning.parts import Part
from labelguard._model.value_map import Value


class Partition(NamedTuple):
    suspects: list[Part]
    """Faulty, and they follow the numbering."""
    ambiguous: list[Part]
    """Legal, but the table would change them."""
    converted: list[Part]
    """Legal, and they cannot follow it."""


def partition_by(reading: Interpretation, table: Mapping[Value, Value]) -> Partition:
    partition = Partition([], [], [])
    usual, sound = usual_values(reading), set(reading.sound)
    for part in reading.parts:
        outside = part.unexplained.keys() - table.keys()
        if part.illegal:
            # One rare illegal value outside the table is a separate mistake, and does not clear a label.
            if not outside or (len(outside) == 1 and outside.isdisjoint(usual) and part.illegal & usual):
                partition.suspects.append(part)
        elif part.true_ids or outside:
            partition.converted.extend([part] if part in sound else [])
        elif any(table[value] != value for value in part.unexplained):
            partition.ambiguous.append(part)
    return partition
