def stamps(paths: bytes, settled_before: int, /) -> bytes:
    """A line for each path, all of which end in a zero byte: its size, inode, mtime and ctime in hexadecimal.

    The line is empty for a file that cannot be reached, or that has changed since `settled_before`.
    """
