"""Recognizes placeholders, such as Git LFS pointers, that are found in place of the real file."""


def stand_in(head: bytes) -> str | None:
    """Return a message if a file's first bytes show a placeholder, or else None.

    The message says what the file is and, where there is a way, how to get the real one.
    """
    start = head.removeprefix(b"\xef\xbb\xbf").lstrip().lower()
    if start.startswith(b"version https://git-lfs"):
        return "is a Git LFS pointer, not the file itself: run `git lfs pull`"
    if start.startswith((b"/annex/objects/", b".git/annex/")):
        return "is a git-annex pointer, not the file itself: run `git annex get`"
    if start.startswith((b"<!doctype html", b"<html", b"<head", b"<body")):
        return "is an HTML page, probably the error page of a failed download"
    if head and not head.strip(b"\0"):
        return "starts with nothing but zero bytes, as after an interrupted copy"
    return None
