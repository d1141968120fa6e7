"""Recognizes placeholders, such as Git LFS pointers, that are found in place of the real file."""

_LFS = b"version https://git-lfs"
_ANNEX = (b"/annex/objects/", b".git/annex/")


def _start(head: bytes) -> bytes:
    return head.removeprefix(b"\xef\xbb\xbf").lstrip().lower()


def is_pointer(head: bytes) -> bool:
    """True if the real file exists, and has only not been fetched."""
    return _start(head).startswith((_LFS, *_ANNEX))


def stand_in(head: bytes) -> str | None:
    """Return a message if a file's first bytes show a placeholder, or else None.

    The message says what the file is and, where there is a way, how to get the real one.
    """
    start = _start(head)
    if start.startswith(_LFS):
        return "is a Git LFS pointer, not the file itself: run `git lfs pull`"
    if start.startswith(_ANNEX):
        return "is a git-annex pointer, not the file itself: run `git annex get`"
    if start.startswith((b"<!doctype html", b"<html", b"<head", b"<body")):
        return "is an HTML page, probably the error page of a failed download"
    if head and not head.strip(b"\0"):
        return "starts with nothing but zero bytes, as after an interrupted copy"
    return None
