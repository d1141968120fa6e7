"""What the GitHub Action runs: one command, with the further arguments that the variable ARGS holds."""

import os
import shlex
import sys

import click

from labelguard._cli import main
from labelguard._cli.diff import diff
from labelguard._cli.scan import scan

# The scan's reports must not be written over, and the input `diff` says how strict the comparison is.
_FOR_THE_SCAN_ALONE = ("reports", "output_format", "strict")


def split_arguments(line: str, *, on_windows: bool = os.name == "nt") -> list[str]:
    """Split a line as a shell would, without expanding anything. On Windows, a backslash parts folders."""
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    if on_windows:
        lexer.escape = ""
    return list(lexer)


def shared_with_diff(arguments: list[str]) -> list[str]:
    """Return those arguments of `scan` that say what the dataset is and how to read it."""
    given = scan.make_context("scan", arguments, resilient_parsing=True).params
    words = []
    for option in diff.params:
        value = given.get(option.name or "")
        if not value or not isinstance(option, click.Option) or option.name in _FOR_THE_SCAN_ALONE:
            continue
        if option.is_flag:
            words.append(option.opts[-1])
        else:
            words += [f"{option.opts[-1]}={one}" for one in (value if option.multiple else [value])]
    return [*words, "--", *(given["paths"] or ())]


if __name__ == "__main__":
    further = split_arguments(os.environ.get("ARGS", ""))
    sys.argv += shared_with_diff(further) if sys.argv[1] == "diff" else further
    main()
