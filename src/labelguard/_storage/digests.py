"""Tells whether two files have the same bytes, also where one is only a Git LFS pointer."""

import hashlib
import re
from typing import BinaryIO

POINTER_BYTES = 1024
"""No pointer is longer."""
_POINTER = re.compile(rb"version https://git-lfs\S+\r?\n(?:.*\n)*?oid sha256:([0-9a-f]{64})\r?\nsize \d+\s*")
_PIECE_BYTES = 1 << 18


def pointed_at(content: bytes) -> bytes | None:
    """Return the digest of the file that a Git LFS pointer stands for, or None for anything else."""
    if len(content) <= POINTER_BYTES and (match := _POINTER.fullmatch(content)):
        return bytes.fromhex(match[1].decode())
    return None


def digest(file: BinaryIO) -> bytes:
    """Return the SHA-256 of a file, which is also what Git LFS knows it by."""
    piece = file.read(_PIECE_BYTES)
    if pointed := pointed_at(piece):
        return pointed
    found = hashlib.sha256()
    while piece:
        found.update(piece)
        piece = file.read(_PIECE_BYTES)
    return found.digest()
