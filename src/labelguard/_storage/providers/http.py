"""Single files on a web server, such as a zip file. A web page is no listing to trust."""

from collections.abc import Iterator
from typing import Any

from labelguard._base.errors import ScanError
from labelguard._storage.base import Entry
from labelguard._storage.providers import Provider


class Http(Provider):
    def list(self, url: str, *, deep: bool) -> Iterator[tuple[str, Entry | None]]:
        return iter(())

    def _info(self, url: str) -> Any:
        try:
            details = super()._info(url)
        except FileNotFoundError as error:
            # fsspec calls every failure a missing file.
            status = getattr(error.__cause__, "status", None)
            if error.__cause__ is None or status == 404:
                raise
            raise (PermissionError if status in (401, 403) else ConnectionError)(error.__cause__) from None
        if details.get("mimetype") == "text/html":
            raise ScanError(f"{url} is a web page. Over HTTP, name a zip file or a single label.")
        return details


PROVIDER = Http
