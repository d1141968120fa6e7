"""The stamps of local files: their size, inode, mtime and ctime, as git compares them.

The ctime is included because tools can set a file's mtime back, but not its ctime.
"""

import os
import threading
from collections.abc import Sequence

_AT_ONCE = 2048
_THREADS = 4


def stamps_of(paths: Sequence[str], settled_before: int) -> list[bytes | None]:
    """Return each file's stamp, or None if it is not there or has changed since that time."""
    try:
        from labelguard._storage._stamps import stamps
    except ImportError:
        return [_stamp(path, settled_before) for path in paths]
    starts = range(0, len(paths), _AT_ONCE)
    lines = [b""] * len(starts)

    def take(first: int) -> None:
        for number in range(first, len(starts), _THREADS):
            joined = "\0".join(paths[starts[number] : starts[number] + _AT_ONCE])
            lines[number] = stamps(os.fsencode(joined + "\0"), settled_before)

    threads = [
        threading.Thread(target=take, args=(first,), daemon=True)
        for first in range(1, min(_THREADS, len(starts)))
    ]
    for thread in threads:
        thread.start()
    take(0)
    for thread in threads:
        thread.join()
    found = [line or None for line in b"".join(lines).splitlines()]
    # A path with a zero byte in it, as a list may name, would shift all the stamps after it.
    return found if len(found) == len(paths) else [_stamp(path, settled_before) for path in paths]


def _stamp(path: str, settled_before: int) -> bytes | None:
    try:
        info = os.stat(path)
    except (OSError, ValueError):
        return None
    if info.st_mtime_ns >= settled_before or info.st_ctime_ns >= settled_before:
        return None
    return b"%x %x %x %x" % (info.st_size, info.st_ino, info.st_mtime_ns, info.st_ctime_ns)
