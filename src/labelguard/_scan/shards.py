"""Decides whether Parquet files are the dataset under a PATH, or only lie beside one."""

from dataclasses import replace

from labelguard._base.errors import NoLabels, ScanError
from labelguard._base.wording import listed
from labelguard._discover.describe import describe_left_out
from labelguard._discover.names import PICTURE_EXTENSIONS
from labelguard._discover.pairing.side_folders import FEWEST_SAMPLES
from labelguard._discover.tree import Tree, count, paths_of
from labelguard._formats.choosing import EXAMPLE_RATIO, Winner
from labelguard._formats.claims import Claim, Strength
from labelguard._formats.masks.shards import Shards
from labelguard._formats.masks.shards.columns import named_column, role_of
from labelguard._formats.masks.shards.names import series_of
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset, Scope
from labelguard._storage.parquet import NeedsPyarrow, fields_of_bytes

Found = tuple[Dataset, dict[str, object]]
"""The rows as samples, and the fields of the config that their decoding replaces."""


def in_folder(tree: Tree, winner: Winner, config: Config) -> Found | None:
    """Return the dataset in the tree's shards, or None if there is none or the winner's labels come first."""
    claim = winner.claim
    is_weak = claim.strength <= Strength.LAST_RESORT or claim.strength is Strength.PLAUSIBLE
    is_named = named_column("labels", config) and claim.files and not claim.error
    if config.unit != "pixel" or is_named or not (is_weak or claim.error or _with_pictures(tree)):
        return None
    size = count(claim.samples)
    try:
        shards = Shards(tree, config)
    except NeedsPyarrow:
        may_be_an_example = is_weak or size < FEWEST_SAMPLES
        if (claim.files or claim.error) and not (may_be_an_example and _with_pictures(tree)):
            return None
        raise
    if is_weak or claim.error:
        come_first = _shards_are_the_dataset(shards, claim, tree)
    else:
        come_first = shards.has_pairs and shards.rows_with_masks >= EXAMPLE_RATIO * size
    if not come_first:
        return None
    dataset, settings = _found(shards, f"under {tree.root}")
    loose = describe_left_out(tree.having(PICTURE_EXTENSIONS), tree)
    dataset = dataset.described(left_out=[*dataset.description.left_out, *loose])
    return dataset.with_flaws(shards.gaps()), settings


def _shards_are_the_dataset(shards: Shards, claim: Claim, tree: Tree) -> bool:
    """True if the shards are more likely the dataset than the files beside them, whose claim is weak."""
    # Damaged shards, as in a clone without Git LFS, must not give way to a README's figures.
    if claim.strength <= Strength.LAST_RESORT and any(series_of(flaw.path or "") for flaw in shards.damaged):
        return True
    if claim.files:
        return shards.has_pairs
    if claim.error and tree.has_any(PICTURE_EXTENSIONS):
        return shards.has_masks
    return shards.has_masks or shards.has_pictures or bool(shards.damaged)


def in_files(tree: Tree, config: Config) -> Found:
    """Return the dataset in shards that the user named. A part of a series says nothing about the whole."""
    if config.unit != "pixel":
        raise ScanError(
            f"only masks are read from Parquet shards, and the config is for {config.traits.name}."
        )
    shards = Shards(tree, config)
    dataset, settings = _found(shards, f"in {listed(shards.paths, 2)}")
    if shards.gaps():
        dataset = replace(dataset, scope=Scope.FILES)
    return dataset, settings


def _found(shards: Shards, where: str) -> Found:
    """Return the shards' dataset, or raise ScanError if it has neither labels nor damage to report."""
    dataset, settings = shards.dataset()
    if dataset.labeled:
        return dataset, settings
    if shards.damaged and not shards.has_pictures:
        # Without a single label, nothing can be said about the classes.
        return replace(dataset, scope=Scope.FILES), settings
    lines = [f"no labels found {where}."]
    if shards.has_masks:
        lines.append("No row has a mask, other than those that `exclude` drops.")
    else:
        lines += shards.why_no_masks()
    lines += [f"{flaw.path} {flaw.message}." for flaw in shards.damaged[:3]]
    raise NoLabels("\n".join(lines))


def notes_on_shards(tree: Tree) -> list[str]:
    """Return a note on the shards with pictures that lie beside the labels which are checked."""
    if paths := _with_pictures(tree):
        return [f"not opened: {listed(paths, 2)}; Parquet shards of masks are scanned when they are PATH"]
    return []


def _with_pictures(tree: Tree) -> list[str]:
    """Return the shards that may hold pictures, going by the first of each folder's series."""
    verdicts: dict[object, bool] = {}
    found = []
    for path in map(tree.shown, paths_of(tree.having(["parquet"]))):
        kin = series_of(path) or path
        if kin not in verdicts:
            verdicts[kin] = _may_hold_pictures(tree, path)
        if verdicts[kin]:
            found.append(path)
    return found


def _may_hold_pictures(tree: Tree, path: str) -> bool:
    names = fields_of_bytes(tree.store, path)
    if names is None:
        return series_of(path) is not None
    # `datasets` keeps a picture in the field `bytes` of a record. Others use a bare column.
    return "bytes" in names or any(role_of(name) == "label" for name in names)
