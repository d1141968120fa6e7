"""Retries requests that fail on the network, and turns lasting failures into ScanError."""

import random
import time
from collections.abc import Callable
from typing import TypeVar

from labelguard._base.errors import ScanError
from labelguard._base.wording import counted
from labelguard._storage.urls import scrubbed

ATTEMPTS = 6
FIRST_PAUSE_SECONDS = 0.2
GIVE_UP_SECONDS = 30

_Result = TypeVar("_Result")
# A generator of our own, because the caller may have seeded the global one.
_jitter = random.Random()


class Absent(ScanError):
    """The store has answered that there is no such thing."""


def with_retries(url: str, request: Callable[[], _Result]) -> _Result:
    """Return the result of `request`, trying again with growing pauses while its failure may be temporary.

    Raises Absent if the URL does not exist, and ScanError for any other lasting failure.
    """
    deadline = time.monotonic() + GIVE_UP_SECONDS
    attempt = 1
    while True:
        try:
            return request()
        except (ScanError, MemoryError):
            raise
        # Each provider's library has errors of its own.
        except Exception as error:
            reason = _describe(error)
            _raise_if_permanent(url, error, reason)
            if attempt == ATTEMPTS or time.monotonic() > deadline:
                tries = counted(attempt, "try", "tries")
                raise ScanError(
                    f"{url} could not be reached in {tries}, so the labels were not checked: {reason}."
                ) from None
        time.sleep(FIRST_PAUSE_SECONDS * 2 ** (attempt - 1) * _jitter.uniform(0.75, 1.25))
        attempt += 1


def _describe(error: Exception) -> str:
    """Return the error's message on one line, without credentials or a final period."""
    message = scrubbed(" ".join(str(error).split())).rstrip(".")
    if message:
        return message
    name = type(error).__name__
    if "Timeout" in name:
        return "no answer came"
    return name


def _raise_if_permanent(url: str, error: Exception, reason: str) -> None:
    """Raise ScanError for an error that another try cannot cure."""
    if isinstance(error, FileNotFoundError):
        # Many libraries give only the path as the message, which adds nothing.
        if reason in url:
            raise Absent(f"{url} does not exist.") from None
        raise Absent(f"{url} does not exist: {reason}.") from None
    if _is_in_cold_storage(error):
        raise ScanError(
            f"{url} is in an archive tier, such as Glacier, and cannot be read. Restore it, then scan again."
        ) from None
    if isinstance(error, PermissionError) or "credential" in type(error).__name__.lower():
        hint = "Check the credentials that your provider's own tools would use here."
        if url.startswith("s3"):
            hint += " For a public bucket, set FSSPEC_S3_ANON=true."
        raise ScanError(f"{url} cannot be read: {reason}. {hint}") from None
    if isinstance(error, ValueError | TypeError) and not isinstance(error, OSError):
        raise ScanError(f"{url} cannot be read: {reason}.") from None


def _is_in_cold_storage(error: Exception) -> bool:
    """True for S3's answer about an archived object, which s3fs passes on as a PermissionError."""
    response = getattr(error.__cause__ or error, "response", None)
    return isinstance(response, dict) and response.get("Error", {}).get("Code") == "InvalidObjectState"
