"""One bucket or host, through fsspec. A provider that needs more than this has a module here."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import Any, Literal

from labelguard._base.errors import ScanError
from labelguard._storage.base import RemoteFile
from labelguard._storage.retry import Absent, with_retries

# For each scheme that has a module in this package, the name of that module.
PROVIDERS = {"s3": "s3", "s3a": "s3", "http": "http", "https": "http"}
# For each scheme of a cloud store, the labelguard extra and the package that it needs.
_EXTRAS = {
    **dict.fromkeys(["s3", "s3a"], ("s3", "s3fs")),
    **dict.fromkeys(["gs", "gcs"], ("gcs", "gcsfs")),
    **dict.fromkeys(["az", "abfs", "abfss"], ("azure", "adlfs")),
}
_ANSWER_SECONDS = 30
_VERSION_KEYS = ("generation", "ETag", "etag", "version_id")


def changed_error(url: str) -> ScanError:
    """Return the error for a file that no longer matches its listing."""
    return ScanError(f"{url} changed during the scan. Scan again when the upload is complete.")


class Provider:
    """Describes, lists and reads the files of any fsspec file system, with retries."""

    def __init__(self, origin: str) -> None:
        import fsspec

        self.fs: Any = fsspec.core.url_to_fs(origin, **self.options())[0]
        # Only asynchronous file systems take a timeout.
        self._timeout: dict[str, int] = {}
        if self.fs.async_impl:
            self._timeout = {"timeout": _ANSWER_SECONDS}

    def options(self) -> dict[str, Any]:
        """Return the keyword arguments for fsspec's file system."""
        return {"skip_instance_cache": True}

    def _fs_path(self, url: str) -> str:
        """Return the URL as fsspec's file system spells it, without a final slash."""
        return str(self.fs._strip_protocol(url)).rstrip("/")

    def _info(self, url: str) -> Any:
        """Return fsspec's details for the URL, in a single try."""
        return self.fs.info(self._fs_path(url), **self._timeout)

    def describe(self, url: str) -> RemoteFile | Literal["folder"]:
        """Return a file's size and version. Raise Absent if there is neither a file nor a folder."""
        details = with_retries(url, lambda: self._info(url))
        return "folder" if details["type"] == "directory" else _entry(url, details)

    def list(self, url: str, *, deep: bool) -> Iterator[tuple[str, RemoteFile | None]]:
        """Yield the name, relative to the URL, and the entry of each file in a folder.

        A deep listing has the files at every depth. Any other has one level, with None for its folders.
        """
        folder = self._fs_path(url)
        prefix = folder + "/"

        def request() -> list[dict[str, Any]]:
            with suppress(FileNotFoundError):
                if deep:
                    # For a single file, adlfs gives a list of its name.
                    found = self.fs.find(folder, detail=True)
                    return [{**found[name], "name": name} for name in found if name != folder]
                return [*self.fs.ls(folder, detail=True)]
            return []

        # A large listing takes long and so has no timeout. A request that can time out goes first.
        with suppress(Absent):
            self.describe(url)
        for details in with_retries(url, request):
            if not details["name"].startswith(prefix):
                continue
            name = details["name"].removeprefix(prefix)
            if details["type"] == "directory":
                yield name.rstrip("/"), None
            else:
                yield name, _entry(url, details)

    def fetch(self, url: str, entry: RemoteFile, start: int, end: int) -> bytes:
        """Return the bytes from `start` to `end`. Raise ScanError if the file differs from its entry."""
        stop = end
        if end == entry.size:
            # Asking for one byte more shows whether the file has grown.
            stop += 1
        request = partial(self.fs.cat_file, self._fs_path(url), start=start, end=stop, **self._timeout)
        content: bytes = with_retries(url, request)
        wanted = end - start
        if len(content) == entry.size and wanted < entry.size:
            raise ScanError(f"the server of {url} does not send parts of a file. Download it first.")
        if len(content) != wanted:
            raise changed_error(url)
        return content


def _entry(url: str, details: dict[str, Any]) -> RemoteFile:
    """Return the size and version in fsspec's details of a file."""
    if details.get("size") is None:
        raise ScanError(f"{url} does not tell its size, so it cannot be read in parts. Download it first.")
    versions = (str(details[key]) for key in _VERSION_KEYS if details.get(key))
    return RemoteFile(int(details["size"]), next(versions, None))


def connect(origin: str) -> Provider:
    """Return the provider for a bucket or host. Raise ScanError if its scheme is unknown or not installed."""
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
    provider_class: type[Provider] = Provider
    if scheme in PROVIDERS:
        provider_class = import_module(f"{__name__}.{PROVIDERS[scheme]}").PROVIDER
    return with_retries(origin, lambda: provider_class(origin))


def is_portable(origin: str) -> bool:
    """True if a fresh process would reach the same files at this origin.

    It would not if the file system lives in this process, or if a script has changed fsspec's settings.
    """
    from fsspec import config

    from_outside: dict[str, Any] = {}
    config.set_conf_files(config.conf_dir, from_outside)
    config.set_conf_env(from_outside)
    return origin.partition("://")[0] in _EXTRAS and config.conf == from_outside
