"""Where a dataset's bytes live. Everything above this package sees only paths and open files."""

from labelguard._storage.base import FileProblem, Listing, PastLimit, RemoteFile, Store, join, read_limited
from labelguard._storage.local import LocalStore
from labelguard._storage.router import Storage

__all__ = [
    "FileProblem",
    "Listing",
    "LocalStore",
    "PastLimit",
    "RemoteFile",
    "Storage",
    "Store",
    "join",
    "read_limited",
]
