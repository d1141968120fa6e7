"""Works out what Python text means, without running it."""

import ast
import warnings

from labelguard._base.errors import ScanError

MAX_CHARACTERS = 1 << 20


def parse_python(text: str, file: str) -> ast.Module:
    """Return the syntax tree, or raise ScanError."""
    if len(text) > MAX_CHARACTERS:
        raise ScanError(f"{file} is larger than the limit of 1 MiB for a Python file.")
    try:
        # Python warns about escapes such as those in a Windows path.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(text)
    except SyntaxError as error:
        raise ScanError(f"{file}, line {error.lineno or 1}: this is not valid Python: {error.msg}.") from None
    except (RecursionError, MemoryError, ValueError):
        raise ScanError(f"{file} is nested too deeply, or is not Python text.") from None
