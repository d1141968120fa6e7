"""Gets the user's dataset or loader from MODULE:FACTORY."""

import importlib
import os
import sys
import traceback
from collections.abc import Iterable

from labelguard._base.errors import ScanError
from labelguard._base.paths import relative_path

_LIBRARY_PATH_PARTS = ("site-packages", "<frozen", f"labelguard{os.sep}_")
_MESSAGE_CHARACTERS = 300


def describe_failure(error: BaseException) -> str:
    """Return the exception as one line, with the last place in the user's own code that led to it."""
    # An error from a loader's worker process quotes its whole traceback, so only the last line is kept.
    last_line = str(error).strip().rpartition("\n")[2]
    description = f"{type(error).__name__}: {last_line[:_MESSAGE_CHARACTERS]}"
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if not any(part in frame.filename for part in _LIBRARY_PATH_PARTS):
            return f"{description} ({relative_path(frame.filename)}:{frame.lineno})"
    return description


def load(spec: str) -> object:
    """Import MODULE:FACTORY and return its dataset, loader or other iterable.

    MODULE is a module's name or a .py file. FACTORY is called, unless it is the data itself.
    """
    module_name, _, attribute = spec.rpartition(":")
    if not module_name or not attribute:
        raise ScanError(f"`{spec}` must be MODULE:FACTORY, such as data.loaders:make_train_set.")
    sys.path.insert(0, os.getcwd())
    if module_name.endswith(".py"):
        folder, file = os.path.split(os.path.abspath(module_name))
        sys.path.insert(0, folder)
        module_name = file.removesuffix(".py")
    # A training script often parses its arguments as it is imported.
    sys.argv[1:] = []
    try:
        data = _import_and_call(module_name, attribute)
    except (Exception, SystemExit) as error:
        raise ScanError(f"{spec} could not be loaded: {describe_failure(error)}") from None
    if not _is_data(data) or isinstance(data, str | dict):
        raise ScanError(
            f"{spec} gives a {type(data).__name__}. It must give one dataset, loader or other iterable."
        )
    return data


def _import_and_call(module_name: str, attribute: str) -> object:
    """Return a module's attribute, which may be dotted. If it is a factory, return what it makes."""
    found: object = importlib.import_module(module_name)
    for name in attribute.split("."):
        found = getattr(found, name)
    # A dataset's class has `__getitem__` too, but it still has to be called.
    is_data = not isinstance(found, type) and _is_data(found)
    if callable(found) and not is_data:
        return found()
    return found


def _is_data(value: object) -> bool:
    """True if the value can be iterated or indexed."""
    return isinstance(value, Iterable) or hasattr(value, "__getitem__")
