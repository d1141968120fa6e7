"""What `datasets` does to a mask before the training script gets it, as settings and flaws."""

from collections.abc import Mapping
from typing import NamedTuple

from labelguard._base.errors import ScanError
from labelguard._base.wording import listed
from labelguard._formats.masks.shards.cards import Cards
from labelguard._model.config import Config
from labelguard._model.flaws import Flaw
from labelguard._storage.parquet import Shard

_ONE_CHANNEL = ("P", "I", "I;16", "I;16B", "I;16L", "F")
# Pillow also dithers the grays between black and white, which masks do not have.
_ONE_BIT_THRESHOLD = 127


class Decoding(NamedTuple):
    settings: dict[str, object]
    """The fields of the config to replace."""
    notes: list[str]
    flaws: list[Flaw]


def decoding_of(label_columns: Mapping[Shard, str], cards: Cards, config: Config) -> Decoding:
    """Return how the label columns are decoded: turned by EXIF, then converted to their feature's `mode`."""
    decoding = Decoding({"from_shards": True}, [], [])
    by_mode: dict[str | None, tuple[str, str]] = {}
    for shard, name in label_columns.items():
        features = cards.features_of(shard.path)
        if features is None:
            by_mode[shard.columns[name].mode] = shard.path, name
            continue
        by_mode[features.modes.get(name)] = features.path, name
        for column in shard.columns:
            if column not in features.modes:
                message = f"lacks the column {column} in its `features`, so `load_dataset` fails"
                decoding.flaws.append(Flaw(features.path, message, rule="malformed", offenders=(column,)))
    # A `read_as` says what the script makes of the pictures, whatever their mode.
    if config.read_as != "raw" or not any(by_mode):
        return decoding
    if len(by_mode) > 1:
        examples = listed([f"{path} has {mode or 'none'}" for mode, (path, _) in by_mode.items()])
        raise ScanError(f"these shards give their masks different modes: {examples}. Scan each on its own.")
    ((mode, (path, name)),) = by_mode.items()
    conversion = f"`datasets` converts the column {name} to mode {mode}"
    if mode in ("L", "1"):
        decoding.settings["read_as"] = "pillow-gray"
        if mode == "1":
            decoding.settings["threshold"] = _ONE_BIT_THRESHOLD
        decoding.notes.append(f"{conversion}, and so does this check")
    elif mode in _ONE_CHANNEL:
        decoding.notes.append(f"{conversion}; its masks are checked as they are stored")
    else:
        message = (
            f"gives the column {name} the mode {mode}, so `datasets` yields masks of several channels: "
            "cast it to Image(), or pass --read-as if your script converts them"
        )
        decoding.flaws.append(Flaw(path, message, rule="multi-channel", offenders=(f"mode {mode}",)))
    return decoding
