"""Tells a passing network fault from one that lasts, by trying again."""

import random
import time
from collections.abc import Callable
from typing import TypeVar

from labelguard._base.errors import ScanError
from labelguard._base.wording import counted
from labelguard._storage.urls import scrubbed

ATTEMPTS = 6
FIRST_PAUSE_SECONDS = 0.2
PATIENCE_SECONDS = 30

_Result = TypeVar("_Result")
# The caller's own random numbers may be seeded.
_jitter = random.Random()


class Absent(ScanError):
    """The store has answered that there is no such thing."""


def _hint(url: str, error: Exception) -> str:
    no_access = isinstance(error, PermissionError) or "credential" in type(error).__name__.lower()
    if not no_access:
        return ""
    public = " For a public bucket, set FSSPEC_S3_ANON=true." if url.startswith("s3") else ""
    return f" Check the credentials that your provider's own tools would use here.{public}"


def with_retries(url: str, request: Callable[[], _Result]) -> _Result:
    deadline, attempt = time.monotonic() + PATIENCE_SECONDS, 1
    while True:
        try:
            return request()
        except (ScanError, MemoryError):
            raise
        # Each provider's library has errors of its own.
        except Exception as error:
            name = type(error).__name__
            said = scrubbed(" ".join(str(error).split())).rstrip(".")
            said = said or ("no answer came" if "Timeout" in name else name)
            if isinstance(error, FileNotFoundError):
                raise Absent(f"{url} does not exist{f': {said}' * (said not in url)}.") from None
            if hint := _hint(url, error):
                raise ScanError(f"{url} cannot be read: {said}.{hint}") from None
            if isinstance(error, ValueError | TypeError) and not isinstance(error, OSError):
                raise ScanError(f"{url} cannot be read: {said}.") from None
            if attempt == ATTEMPTS or time.monotonic() > deadline:
                tries = counted(attempt, "try", "tries")
                raise ScanError(
                    f"{url} could not be reached in {tries}, so the labels were not checked: {said}."
                ) from None
        time.sleep(FIRST_PAUSE_SECONDS * 2 ** (attempt - 1) * _jitter.uniform(0.75, 1.25))
        attempt += 1
