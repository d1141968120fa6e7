"""Reports the entries of a COCO file that cannot be decoded."""

from contextlib import suppress

import msgspec

from labelguard._formats.coco.document import Id, plain_id
from labelguard._formats.objects import Collector
from labelguard._model.flaws import checksum
from labelguard._model.value_map import Value


def report_malformed(
    found: Collector, noun: str, position: int, raw: msgspec.Raw, error: Exception
) -> Value | None:
    """Record the flaw of an entry, and return its id if that much can be read."""
    its_id = _salvage_id(raw)
    which = f"the {noun} at position {position}" if its_id is None else f"{noun} {its_id}"
    content = b"".join(bytes(raw).split())
    found.flaw(
        "bad-polygon" if "$.segmentation" in str(error) else "malformed",
        f"has {which}, which {_explain(error)}",
        which,
        annotation_id=its_id if noun == "annotation" else None,
        identity=f"{noun} {checksum(content)}",
    )
    return its_id


def _salvage_id(raw: msgspec.Raw) -> Value | None:
    """Return the id of a malformed entry, if that much can be read."""
    with suppress(msgspec.DecodeError, UnicodeError, KeyError):
        return plain_id(
            msgspec.json.decode(msgspec.json.decode(raw, type=dict[str, msgspec.Raw])["id"], type=Id)
        )
    return None


def _explain(error: Exception) -> str:
    """Return msgspec's complaint about an entry, as the end of a sentence."""
    if isinstance(error, UnicodeError):
        return "has text that is not UTF-8"
    said, _, place = str(error).partition(" - at `$.")
    where = f" in `{place}" if place else ""
    if "missing required field" in said:
        return f"has no {said.rpartition(' ')[2]}{where}"
    quoted = ", perhaps a number in quotes" if said.endswith("`str`") else ""
    return f"has a wrong type{where}: {said[0].lower()}{said[1:]}{quoted}"
