"""One bucket or host, through fsspec. A provider that needs more than this has a module here."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import Any

from labelguard._base.errors import ScanError
from labelguard._storage.base import Entry
from labelguard._storage.retry import Absent, with_retries

# By scheme.
PROVIDERS = {"s3": "s3", "s3a": "s3", "http": "http", "https": "http"}
_EXTRAS = {
    **dict.fromkeys(["s3", "s3a"], ("s3", "s3fs")),
    **dict.fromkeys(["gs", "gcs"], ("gcs", "gcsfs")),
    **dict.fromkeys(["az", "abfs", "abfss"], ("azure", "adlfs")),
}
_ANSWER_SECONDS = 30
_VERSION_KEYS = ("generation", "ETag", "etag", "version_id")


def changed(url: str) -> ScanError:
    return ScanError(f"{url} changed during the scan. Scan again when the upload is complete.")


class Provider:
    def __init__(self, origin: str) -> None:
        import fsspec

        self.fs: Any = fsspec.core.url_to_fs(origin, **self.options())[0]
        self._limit = {"timeout": _ANSWER_SECONDS} if self.fs.async_impl else {}

    def options(self) -> dict[str, Any]:
        return {"skip_instance_cache": True}

    def _inner(self, url: str) -> str:
        return str(self.fs._strip_protocol(url)).rstrip("/")

    def _info(self, url: str) -> Any:
        return self.fs.info(self._inner(url), **self._limit)

    def describe(self, url: str) -> Entry | None:
        """None for a folder."""
        details = with_retries(url, lambda: self._info(url))
        return None if details["type"] == "directory" else _entry(url, details)

    def list(self, url: str, *, deep: bool) -> Iterator[tuple[str, Entry | None]]:
        """Names relative to the URL. Unless the listing is deep, it has the folders too, as None."""
        inner = self._inner(url)

        def request() -> list[dict[str, Any]]:
            with suppress(FileNotFoundError):
                if deep:
                    # For a single file, adlfs gives a list of its name.
                    found = self.fs.find(inner, detail=True)
                    return [{**found[name], "name": name} for name in found if name != inner]
                return [*self.fs.ls(inner, detail=True)]
            return []

        # A listing may rightly take long, so a request that can time out goes first.
        with suppress(Absent):
            self.describe(url)
        for details in with_retries(url, request):
            if details["name"].startswith(inner + "/"):
                is_folder = details["type"] == "directory"
                name = details["name"][len(inner) + 1 :]
                yield (name.rstrip("/"), None) if is_folder else (name, _entry(url, details))

    def fetch(self, url: str, entry: Entry, start: int, end: int) -> bytes:
        # One byte more shows a file that has grown.
        stop = end + (end == entry.size)
        request = partial(self.fs.cat_file, self._inner(url), start=start, end=stop, **self._limit)
        content: bytes = with_retries(url, request)
        if len(content) == entry.size > end - start:
            raise ScanError(f"the server of {url} does not send parts of a file. Download it first.")
        if len(content) != end - start:
            raise changed(url)
        return content


def _entry(url: str, details: dict[str, Any]) -> Entry:
    if details.get("size") is None:
        raise ScanError(f"{url} does not tell its size, so it cannot be read in parts. Download it first.")
    return Entry(int(details["size"]), next((str(details[k]) for k in _VERSION_KEYS if details.get(k)), None))


def connect(origin: str) -> Provider:
    scheme = origin.partition("://")[0]
    try:
        import fsspec

        fsspec.get_filesystem_class(scheme)
    except ImportError as error:
        extra, package = _EXTRAS.get(scheme, ("remote", "fsspec"))
        if scheme not in _EXTRAS and error.name != "fsspec":
            raise ScanError(f"{scheme}:// needs another package: {error}.") from None
        raise ScanError(f"{scheme}:// needs labelguard[{extra}]: run `pip install {package}`.") from None
    except ValueError:
        raise ScanError(f"{origin}: fsspec knows no `{scheme}://`.") from None
    kind = import_module(f"{__name__}.{PROVIDERS[scheme]}").PROVIDER if scheme in PROVIDERS else Provider
    provider: Provider = with_retries(origin, lambda: kind(origin))
    return provider


def is_portable(origin: str) -> bool:
    """Not so for a file system that lives in this process, or that a script has set up."""
    from fsspec import config

    from_outside: dict[str, Any] = {}
    config.set_conf_files(config.conf_dir, from_outside)
    config.set_conf_env(from_outside)
    return origin.partition("://")[0] in _EXTRAS and config.conf == from_outside
