"""Finds the commit that a user means, or says why there is none."""

import os
import re
from typing import NamedTuple

from labelguard._base.errors import ScanError
from labelguard._base.paths import relative_path
from labelguard._storage.git.repository import Repository

_PARENT = re.compile(r"(.+?)(?:\^1?|~1?)")
_SHORT_ID = 10


class Revision(NamedTuple):
    """The state to compare with."""

    commit: str | None
    """None before the first commit."""
    title: str


def repository_for(root: str, base: str) -> Repository:
    """Return the repository whose revisions are meant, for a dataset and a working directory."""
    repository = Repository.around(root)
    if repository is None:
        raise ScanError(
            f"{root} is in no git repository, so it has no revisions. "
            "To compare two folders, run `labelguard diff OLD NEW`."
        )
    # Seen from outside a submodule, a revision is one of the project around it.
    while not os.path.join(os.path.realpath(base), "").startswith(os.path.join(repository.top, "")):
        outer = repository.line("rev-parse", "--show-superproject-working-tree")
        if not outer:
            break
        repository = Repository(os.path.realpath(outer))
    return repository


def find_revision(repository: Repository, spelled: str) -> Revision:
    """Return the revision, or raise ScanError with the way to get it."""
    if commit := repository.commit(spelled):
        if commit.startswith(spelled):
            return Revision(commit, commit[:_SHORT_ID])
        return Revision(commit, f"{spelled} ({commit[:_SHORT_ID]})")
    is_shallow = repository.line("rev-parse", "--is-shallow-repository") == "true"
    if is_shallow:
        raise ScanError(
            f"the revision `{spelled}` is not in this clone, which is shallow: it lacks older commits. In "
            "GitHub Actions, give the checkout `fetch-depth: 0`. Elsewhere, fetch them:\n"
            f"  git fetch --unshallow {repository.remote} '+refs/heads/*:refs/remotes/{repository.remote}/*'"
        )
    if spelled in ("HEAD", "@") and repository.answer("symbolic-ref", "HEAD"):
        return Revision(None, "nothing, because there is no commit yet")
    if (parent := _PARENT.fullmatch(spelled)) and repository.commit(parent[1]):
        return Revision(None, f"nothing, because {parent[1]} is the first commit")
    advice = "`git log --oneline` lists the commits, and `git fetch` brings those of others."
    if ".." in spelled:
        advice = "Name one commit, not a range: it is compared with the working tree."
    elif repository.commit(f"{repository.remote}/{spelled}"):
        advice = f"Did you mean `{repository.remote}/{spelled}`?"
    top = relative_path(repository.top)
    which = "this repository" if top == "." else f"the repository at {top}"
    raise ScanError(f"{which} has no revision `{spelled}`. {advice}")
