"""What the loaders of PASCAL VOC need of a list. They paste each line into a path, and add the extension."""

import re
from collections.abc import Sequence

from labelguard._discover.list_index import SampleIndex, sample_stem
from labelguard._discover.list_rows import ListRow
from labelguard._discover.names import split_extension, stem_of
from labelguard._model.flaws import Flaw
from labelguard._model.trainer import ListFault

VOC_FAULTS = frozenset([ListFault.ENCODING, ListFault.BYTE_ORDER_MARK, ListFault.INVISIBLE])
"""Those that all of them stop at. Detectron2 skips empty lines and remarks."""

# The list of one class says after each name whether the image shows it.
_CLASS_FLAG = re.compile(r"\s+(-1|0|1)$")


def misspelled_entries(path: str, rows: Sequence[ListRow], index: SampleIndex) -> list[Flaw]:
    """Return one flaw for the entries that name a sample, and hold more than the loaders can paste."""
    wrong = []
    for row in rows:
        samples = [] if row.cells else index.find(row.line, None)[1]
        entry = _CLASS_FLAG.sub("", row.line)
        files = ([*one.images[:1], one.path] for one in samples)
        if samples and not any(all(entry in split_extension(file)[0] for file in its) for its in files):
            wrong.append((row, stem_of((*samples[0].images, samples[0].path)[0])))
    if not wrong:
        return []
    row, stem = wrong[0]
    message = f"names {row.line[:200]}, and VOC loaders add the folder and the extension: write {stem}"
    if len(wrong) > 1:
        message += f" (the first of {len(wrong):,} such lines)"
    offender = "extensions" if sample_stem(row.line) != row.line else "names"
    return [Flaw(path, message, row.number, "stale-path", (offender,), is_fatal=True)]
