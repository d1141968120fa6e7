"""Masks the credentials and the signed queries of URLs, in any text that users may see or store.

The patterns are left for `re` to compile on first use, which most scans never come to.
"""

import re

MASK = "***"

# A path that has been normalized keeps only one of the two slashes.
_CREDENTIALS = (
    r"(?i)((?<=\w\w)://?)(?![a-z]:/|\[)(?:"
    r"[^/\s:]*:(?!\d+\?)[^/\s]*@"  # user:password@
    r"|[^/\s.:@]*:(?!\d+[/?])\S{0,256}@"  # the same with a slash in the password, but not host:port/
    r")|(https?://?)[^/\s?]*@"  # token@, over HTTP only: in abfs://container@account it is no secret
)
# A comma or the like ends a query, as it does a column of a list, unless a further parameter follows.
_PATH_AND_QUERY = r"""(?<![^\s,;|'"?])([^\s,;|'"?]*)\?([^\s,;|'"`]+(?:[,;|'][^\s/?="`]*=[^\s,;|'"`]*)*)"""
_SECRET_KEY = (
    r"(?i)(?:sig|signature|token|key|credentials?|password|passwd|pwd|secret|auth|authorization)"
    r"(?:[_-]\w{0,32})?(?:=|%3D)"
)
_PASSWORD_PARAMETER = r"(?i)(?:pass|pwd)[^&]*"
_FILE_EXTENSION = r"(?i)\.(?:jpe?g|png|bmp|tiff?|webp|gif|avif|txt|csv|xml|json|ya?ml|zip|parquet)$"
_LABEL_STUDIO_FILE = r"d=[^&?]*"
_END_OF_SENTENCE = ".:)]}>"
_DIGEST_LENGTH = 12


def may_hold_secret(text: str) -> bool:
    """False for nearly every name and message, at next to no cost."""
    return "?" in text or "@" in text


def masked(text: str) -> str:
    """Return the text with `***` for the credentials and the query of each URL. Masked text stays as it is.

    A name without a scheme may be a real file's, so its query goes only if one of its keys looks secret.
    """
    if "@" in text and ":/" in text:
        text = re.sub(_CREDENTIALS, rf"\1\2{MASK}@", text)
    if "?" in text:
        text = re.sub(_PATH_AND_QUERY, _with_masked_query, text)
    return text


def masked_if_url(path: str) -> str:
    """Return a path or a list's line that is about to be looked up. Without a URL, it stays as it is.

    A URL must be masked before it is cut, split or normalized, which would hide it from `masked`.
    """
    return masked(path) if "://" in path else path


def _with_masked_query(match: re.Match[str]) -> str:
    path, query = match[1], match[2].rstrip(_END_OF_SENTENCE)
    if not _is_secret(path, query):
        return match[0]
    return f"{path}?{MASK}{_digest(path, query)}{match[2][len(query) :]}"


def _is_secret(path: str, query: str) -> bool:
    if not query or query.startswith(MASK):
        return False
    if "=" in query and _has_secret_key(query):
        return True
    if "://" not in path.removeprefix("file://") or re.fullmatch(_LABEL_STUDIO_FILE, query):
        return False
    if "=" in query or re.search(_FILE_EXTENSION, path):
        return True
    # In a bucket or a zip file, a bare `?` belongs to a pattern of files.
    return bool(re.search("(?i)https?://", path)) and ".zip/" not in path


def _has_secret_key(query: str) -> bool:
    return bool(re.search(_SECRET_KEY, query))


def _digest(path: str, query: str) -> str:
    """Return what keeps `get?id=1` and `get?id=2` two names, or "" if the query only signs a named file."""
    if re.search(_FILE_EXTENSION, path) and ("=" not in query or _has_secret_key(query)):
        return ""
    import hashlib

    # A password is short enough to be guessed from its digest.
    content = re.sub(_PASSWORD_PARAMETER, "", query).encode(errors="backslashreplace")
    return hashlib.sha256(content).hexdigest()[:_DIGEST_LENGTH]
