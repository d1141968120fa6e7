"""Turns text back into bytes. What was read under a guessed encoding gets the bytes that it had."""

from labelguard._base.errors import ScanError
from labelguard._base.text import decode_text, guessed_encoding
from labelguard._config.nodes import MAX_BYTES
from labelguard._storage import FileProblem, Store, read_limited


def encoding_in_doubt(store: Store, file: str) -> str | None:
    """Return the guessed encoding of a file that is not Unicode. A preset or a flag is no file."""
    if not file or store.kind(file) != "file":
        return None
    try:
        return guessed_encoding(read_limited(store, file, MAX_BYTES))
    except FileProblem as problem:
        raise ScanError(f"{file} {problem}, so nothing was written.") from None


def encoded_like(store: Store, file: str, text: str) -> bytes:
    """Return text that holds words of the file: in UTF-8, or in the file's encoding if that is a guess."""
    encoding = None if text.isascii() else encoding_in_doubt(store, file)
    if encoding is None:
        return text.encode(errors="surrogateescape")
    content = text.encode(encoding, "replace")
    if decode_text(content) != text:
        raise encoding_refusal(file)
    return content


def encoding_refusal(file: str) -> ScanError:
    return ScanError(
        f"{file} is not UTF-8, and its words could come out garbled, so nothing was written. "
        "Save it as UTF-8."
    )
