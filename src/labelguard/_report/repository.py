"""Paths from the repository's root, as code hosts need them wherever the scan was started."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from labelguard._base.paths import relative_path
from labelguard._model.results import Finding, ReportData

_WORKSPACE_VARIABLES = ("GITHUB_WORKSPACE", "CI_PROJECT_DIR")


def repository_root() -> str | None:
    """Return the root of the checkout around the working directory, or else the CI job's workspace."""
    here = Path.cwd()
    checkouts = [folder for folder in (here, *here.parents) if os.path.exists(folder / ".git")]
    workspace = next(filter(None, map(os.environ.get, _WORKSPACE_VARIABLES)), None)
    if workspace is None:
        return str(checkouts[0]) if checkouts else None
    workspace = os.path.realpath(workspace)
    # A job may check its repository out into a subfolder. Checkouts further in are submodules.
    in_workspace = [folder for folder in checkouts if folder.is_relative_to(workspace)]
    return str(in_workspace[-1]) if in_workspace else workspace


def from_root(path: str, root: str | None) -> str:
    """Return the path relative to the root. A URL stays as it is, and so does an absolute path outside."""
    if root is None or "://" in path:
        return path
    absolute = os.path.abspath(path)
    inside = os.path.join(root, "")
    if absolute == root:
        return "."
    if absolute.startswith(inside):
        return absolute.removeprefix(inside).replace(os.sep, "/")
    # The path may reach the repository through a link. Links further down keep their names.
    for folder in reversed(Path(absolute).parents):
        real = os.path.join(os.path.realpath(folder), os.path.relpath(absolute, folder))
        if real.startswith(inside):
            return real.removeprefix(inside).replace(os.sep, "/")
    return path if os.path.isabs(path) else relative_path(absolute, root)


def placed(report: ReportData) -> Iterator[tuple[Finding, str, str]]:
    """Yield each finding with its path from the root, and a fingerprint that is the same from any folder.

    Line numbers and counts are left out of that, so that an edit elsewhere does not make a finding look new.
    """
    root = repository_root()
    anchor = from_root(report._extras.anchor, root)
    seen: Counter[str] = Counter()
    for finding in report.findings:
        path = finding.path and from_root(finding.path, root)
        identity = ascii((finding.rule, path, finding._offenders if path else ()))
        seen[identity] += 1
        yield finding, path or anchor, hashlib.sha256(f"{identity}{seen[identity]}".encode()).hexdigest()[:32]
