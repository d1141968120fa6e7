"""The JSON files in which nnU-Net keeps the spacing of a TIFF volume."""

import math
from collections.abc import Iterator

import msgspec

from labelguard._discover.names import split_extension
from labelguard._model.dataset import Dataset
from labelguard._model.flaws import Flaw
from labelguard._storage import FileProblem, Store, read_limited

_MAX_BYTES = 1 << 20
_CHANNEL_SUFFIX = len("_0000")


class _SpacingFile(msgspec.Struct):
    spacing: tuple[float, float, float]


def unequal_spacings(store: Store, dataset: Dataset) -> Iterator[Flaw]:
    """Yield a flaw for each label whose spacing is not its image's. Without a file, the spacing is 1."""
    for sample in dataset.labeled:
        if not sample.images:
            continue
        stems = split_extension(sample.label)[0], split_extension(sample.images[0])[0][:-_CHANNEL_SUFFIX]
        files = [f"{stem}.json" for stem in stems]
        try:
            ours, theirs = (_spacing(store, file) for file in files)
        except (FileProblem, msgspec.MsgspecError) as problem:
            message = f"has a spacing that nnU-Net cannot read, in {' or '.join(files)}: {problem}"
            yield Flaw(sample.label, message, rule="malformed", offenders=("spacing",))
            continue
        if not all(math.isclose(our, their, rel_tol=1e-5) for our, their in zip(ours, theirs)):
            message = f"has the spacing {ours} by {files[0]}, and nnU-Net needs that of {files[1]}: {theirs}"
            yield Flaw(sample.label, message, rule="grid-mismatch", offenders=(f"spacing {ours}",))


def _spacing(store: Store, file: str) -> tuple[float, ...]:
    if store.kind(file) != "file":
        return (1, 1, 1)
    return msgspec.json.decode(read_limited(store, file, _MAX_BYTES), type=_SpacingFile).spacing
