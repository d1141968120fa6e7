"""Keeps facts between scans, in SQLite. A cache that fails in any way costs time and nothing else."""

import os
import sqlite3
import sys
import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

MAX_BYTES = 512 << 20
"""Past this size, the least recently used entries are deleted."""

# A file of another version is deleted. One of version 1 may hold the secrets of URLs.
_SCHEMA_VERSION = 2
_SCHEMA = f"""
    PRAGMA auto_vacuum = FULL;
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS uses (key BLOB PRIMARY KEY, used REAL, size INTEGER) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, checksum INTEGER, body BLOB);
    PRAGMA user_version = {_SCHEMA_VERSION};
    COMMIT;
"""
_LOCK_SECONDS = 1.0
# SQLite's words for failures that leave the file intact. Python 3.10 does not expose its error codes.
_HARMLESS_FAILURES = ("locked", "readonly", "full")


def cache_folder() -> Path:
    """Return the folder that the environment names, or else the platform's usual one."""
    if chosen := os.environ.get("LABELGUARD_CACHE_DIR"):
        return Path(os.path.expanduser(chosen))
    by_platform = {"win32": os.environ.get("LOCALAPPDATA"), "darwin": "~/Library/Caches"}
    parent = os.environ.get("XDG_CACHE_HOME") or by_platform.get(sys.platform) or "~/.cache"
    return Path(os.path.expanduser(parent), "labelguard")


class Cache:
    """Stores byte strings by key. A checksum covers key and body, as SQLite does not notice flipped bits."""

    def __init__(self, name: str = "facts", max_bytes: int | None = None) -> None:
        self._file = cache_folder() / f"{name}.sqlite3"
        self._max_bytes = max_bytes or MAX_BYTES
        self._database: sqlite3.Connection | None = None
        self._used: list[bytes] = []
        # Without a home folder, `~` stays as it is, and would become a folder in the working directory.
        if str(self._file).startswith("~"):
            return
        # If the first attempt finds a broken file and deletes it, the second makes a new one.
        for _ in range(2):
            with self._guarded():
                self._open()
                break

    def _open(self) -> None:
        self._file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        self._database = database = sqlite3.connect(self._file, timeout=_LOCK_SECONDS)
        database.execute("PRAGMA synchronous = OFF")
        version = database.execute("PRAGMA user_version").fetchone()[0]
        if version == 0:
            database.executescript(_SCHEMA)
        elif version != _SCHEMA_VERSION:
            raise sqlite3.DatabaseError("made by another version")

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        """Swallow a failure and close the cache. Delete its file too, if that may be broken."""
        try:
            yield
        except (sqlite3.Error, OSError, OverflowError, TypeError, UnicodeError) as error:
            self.close()
            intact = isinstance(error, OSError) or any(word in str(error) for word in _HARMLESS_FAILURES)
            if not intact:
                with suppress(OSError):
                    self._file.unlink()

    def close(self) -> None:
        if self._database is not None:
            with suppress(sqlite3.Error):
                self._database.close()
        self._database = None

    def get(self, key: bytes) -> bytes | None:
        """Return the body stored under a key, or None if it is missing or damaged."""
        if self._database is None:
            return None
        with self._guarded():
            query = "SELECT checksum, body FROM entries WHERE key = ?"
            for checksum, body in self._database.execute(query, (key,)).fetchall():
                if checksum == zlib.crc32(body, zlib.crc32(key)):
                    self._used.append(key)
                    return bytes(body)
        return None

    def put(self, bodies: Mapping[bytes, bytes]) -> None:
        """Store the bodies, and mark as used the entries that `get` has served since the last call."""
        if self._database is None:
            return
        now = time.time()
        used = self._used
        self._used = []
        rows = [
            (key, zlib.crc32(body, zlib.crc32(key)), body)
            for key, body in bodies.items()
            if len(body) < self._max_bytes
        ]
        with self._guarded(), self._database as database:
            database.executemany("UPDATE uses SET used = ? WHERE key = ?", [(now, key) for key in used])
            database.executemany("REPLACE INTO entries VALUES (?, ?, ?)", rows)
            sizes = [(key, now, 3 * len(key) + len(body)) for key, _, body in rows]
            database.executemany("REPLACE INTO uses VALUES (?, ?, ?)", sizes)
            if rows:
                _evict(database, self._max_bytes)


def _evict(database: sqlite3.Connection, max_bytes: int) -> None:
    """Delete the least recently used entries until the cache fits."""
    excess = database.execute("SELECT total(size) FROM uses").fetchone()[0] - max_bytes
    if excess <= 0:
        return
    for key, size in database.execute("SELECT key, size FROM uses ORDER BY used").fetchall():
        database.execute("DELETE FROM uses WHERE key = ?", (key,))
        database.execute("DELETE FROM entries WHERE key = ?", (key,))
        excess -= size
        if excess <= 0:
            break
