"""URLs as reports show them, and messages that are free of credentials."""

import os
import posixpath
import re

from labelguard._base.errors import ScanError
from labelguard._base.secrets import MASK, masked

_SECRET_VARIABLE = "KEY|SECRET|TOKEN|PASSWORD|CREDENTIAL|CONNECTION_STRING|_SAS"
_SHORTEST_SECRET = 6


def origin_of(url: str) -> str:
    """Return the scheme and the bucket or host, as in `s3://bucket`."""
    scheme, _, rest = url.partition("://")
    return f"{scheme}://{rest.partition('/')[0]}"


def normalized(url: str) -> str:
    """Return the URL with a lowercase scheme, and a path without `.`, `..` or extra slashes."""
    scheme, _, rest = url.partition("://")
    host, _, path = rest.partition("/")
    path = posixpath.normpath("/" + path.lstrip("/")).rstrip("/")
    return f"{scheme.lower()}://{host}{path}"


def require_plain(url: str) -> None:
    """Raise ScanError if the URL holds a password or a query, names no host, or is chained.

    Credentials are refused because paths go into reports, baselines and the cache.
    """
    # A config's URLs have been masked already.
    if masked(url) != url or f"{MASK}@" in url or f"?{MASK}" in url:
        raise ScanError(
            f"{scrubbed(url)} holds a password or a query, which reports would show. "
            "Give the plain URL, and keep credentials where your provider's tools find them."
        )
    if origin_of(url).endswith("://"):
        raise ScanError(f"{url} names no bucket or host.")
    if "::" in url.replace("[::", ""):
        raise ScanError(f"{url} is a chained URL. Name an archive directly, as in s3://bucket/export.zip.")


def scrubbed(text: str) -> str:
    """Return the text with `***` for passwords, queries and the values of secret environment variables."""
    for name, value in os.environ.items():
        if len(value) >= _SHORTEST_SECRET and re.search(_SECRET_VARIABLE, name):
            text = text.replace(value, MASK)
    return masked(text)
