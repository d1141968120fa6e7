"""S3. Its listings are taken a page at a time, and a read gets the listed version or nothing."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import fsspec
from fsspec.asyn import sync

from labelguard._base.errors import ScanError
from labelguard._storage.base import RemoteFile
from labelguard._storage.providers import Provider, changed_error
from labelguard._storage.retry import with_retries

_CONNECTIONS = 64


class S3(Provider):
    """An S3 bucket, which is listed and read with S3's own calls through s3fs."""

    def __init__(self, origin: str) -> None:
        super().__init__(origin)
        # Retries are counted in one place. Three layers of them would take minutes to give up.
        self.fs.retries = 1
        # Connect now, or each of the first parallel requests would set up its own client.
        self.fs.connect()

    def options(self) -> dict[str, Any]:
        from_user = fsspec.config.conf.get("s3", {}).get("config_kwargs", {})
        defaults = {"max_pool_connections": _CONNECTIONS, "retries": {"total_max_attempts": 1}}
        return {**super().options(), "config_kwargs": defaults | from_user}

    def _bucket_and_key(self, url: str) -> tuple[str, str]:
        bucket, _, key = url.partition("://")[2].partition("/")
        return bucket, key

    def list(self, url: str, *, deep: bool) -> Iterator[tuple[str, RemoteFile | None]]:
        bucket, prefix = self._bucket_and_key(url + "/")
        query = {"Bucket": bucket, "Prefix": prefix, **self.fs.req_kw}
        if not deep:
            query["Delimiter"] = "/"
        while True:
            page = with_retries(url, partial(self.fs.call_s3, "list_objects_v2", **query))
            if "IsTruncated" not in page:
                raise ScanError(f"{url} cannot be listed: the endpoint does not answer as S3 does.")
            for item in page.get("Contents", ()):
                yield item["Key"][len(prefix) :], RemoteFile(item["Size"], item.get("ETag"))
            for folder in page.get("CommonPrefixes", ()):
                yield folder["Prefix"][len(prefix) : -1], None
            if not page.get("IsTruncated"):
                return
            query["ContinuationToken"] = page["NextContinuationToken"]

    def fetch(self, url: str, entry: RemoteFile, start: int, end: int) -> bytes:
        bucket, key = self._bucket_and_key(url)
        query = {"Bucket": bucket, "Key": key, "Range": f"bytes={start}-{end - 1}", **self.fs.req_kw}

        async def get() -> bytes:
            response = await self.fs._call_s3("get_object", **query)
            async with response["Body"] as body:
                if entry.version:
                    current_version = response.get("ETag", entry.version)
                    if current_version.strip('"') != entry.version.strip('"'):
                        raise changed_error(url)
                content: bytes = await body.read()
            if len(content) != end - start:
                raise ConnectionError(f"{len(content):,} of {end - start:,} bytes arrived")
            return content

        fetched: bytes = with_retries(url, lambda: sync(self.fs.loop, get))
        return fetched


PROVIDER = S3
