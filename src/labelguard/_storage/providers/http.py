"""Single files on a web server, such as a zip file. Index pages are not trusted as listings."""

from collections.abc import Iterator
from typing import Any

from labelguard._base.errors import ScanError
from labelguard._storage.base import RemoteFile
from labelguard._storage.providers import Provider


class Http(Provider):
    """A web server. It lists nothing, and refuses web pages."""

    def list(self, url: str, *, deep: bool) -> Iterator[tuple[str, RemoteFile | None]]:
        return iter(())

    def _info(self, url: str) -> Any:
        try:
            details = super()._info(url)
        except FileNotFoundError as error:
            # fsspec reports every failure as a missing file. The cause has the real HTTP status.
            status = getattr(error.__cause__, "status", None)
            if error.__cause__ is None or status == 404:
                raise
            if status in (401, 403):
                raise PermissionError(error.__cause__) from None
            raise ConnectionError(error.__cause__) from None
        if details.get("mimetype") == "text/html":
            raise ScanError(f"{url} is a web page. Over HTTP, name a zip file or a single label.")
        return details


PROVIDER = Http
