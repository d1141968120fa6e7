"""An output folder that appears whole or not at all."""

import errno
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from labelguard._base.errors import ScanError
from labelguard._model.change import INCOMPLETE, MANIFEST
from labelguard._storage import Storage
from labelguard._storage.moved import MovedStore


def destination(out: str, dataset_folders: Iterable[str]) -> Path:
    """Return the folder that `--out` really means, or raise ScanError unless it is free to write to.

    Every check is made on this path, and so is the writing: `new/../keep` is `keep`.
    """
    if "://" in out:
        raise ScanError("--out must be a folder on this machine. Upload the result yourself.")
    if not out.strip():
        raise ScanError("--out is empty, as with a shell variable that is not set. Name a new folder.")
    target = Path(os.path.realpath(os.path.expanduser(out)))
    for folder in dataset_folders:
        if target.is_relative_to(os.path.realpath(folder)):
            raise ScanError(
                f"--out {out} lies in the dataset ({folder}), which is never written to. Name a new folder."
            )
    try:
        taken = os.path.lexists(target) and (not target.is_dir() or any(target.iterdir()))
    except OSError as error:
        raise ScanError(f"--out {out} cannot be used: {error.strerror}.") from None
    if taken:
        raise ScanError(f"--out {out} holds something already. Name a new or empty folder.")
    return target


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Yield a folder to fill, and move its content to `target` once the block has ended without an error."""
    # A folder that exists may be a mount point, which nothing can be renamed over.
    existed = target.exists()
    parent = target if existed else target.parent
    parent.mkdir(parents=True, exist_ok=True)
    # Not mkdtemp: on Windows, what is made in its folder stays private to the owner after it has moved out.
    scratch = parent / f"{INCOMPLETE}{os.urandom(6).hex()}"
    scratch.mkdir()
    try:
        # Until the copies have their originals' rights, nobody else may see them. Windows ignores this.
        scratch.chmod(scratch.stat().st_mode & ~0o077)
        folder = scratch / "labels"
        folder.mkdir()
        yield folder
        if not existed:
            folder.rename(target)
        elif any(entry != scratch for entry in target.iterdir()):
            raise FileExistsError(errno.EEXIST, "something else was put there meanwhile")
        else:
            # The manifest comes last.
            for entry in sorted(folder.iterdir(), key=lambda entry: entry.name == MANIFEST):
                entry.rename(target / entry.name)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def shown_as(store: Storage, folder: Path, out: str) -> Iterator[None]:
    """Let the store find at `out` what is in the folder, so that it is checked as if it were in place."""
    plain = store.local
    store.local = MovedStore(plain, out, str(folder))
    try:
        yield
    finally:
        store.local = plain
