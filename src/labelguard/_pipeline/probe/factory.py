"""Gets the user's dataset or loader from MODULE:FACTORY."""

import functools
import importlib
import os
import sys
import traceback
from collections.abc import Iterable

from labelguard._base.errors import ScanError


def describe_failure(error: BaseException) -> str:
    """The exception, and the last line of the user's own code that led to it."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [
        f
        for f in frames
        if not any(part in f.filename for part in ("site-packages", "<frozen", f"labelguard{os.sep}_"))
    ]
    place = f" ({os.path.relpath(own[-1].filename)}:{own[-1].lineno})" if own else ""
    # An error from a loader's worker process quotes its whole traceback.
    said = str(error).strip().rpartition("\n")[2][:300]
    return f"{type(error).__name__}: {said}{place}"


def load(spec: str) -> object:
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
        factory: object = functools.reduce(
            getattr, attribute.split("."), importlib.import_module(module_name)
        )
        is_data = not isinstance(factory, type) and _is_data(factory)
        made = factory() if callable(factory) and not is_data else factory
    except (Exception, SystemExit) as error:
        raise ScanError(f"{spec} could not be loaded: {describe_failure(error)}") from None
    if not _is_data(made) or isinstance(made, str | dict):
        raise ScanError(
            f"{spec} gives a {type(made).__name__}. It must give one dataset, loader or other iterable."
        )
    return made


def _is_data(value: object) -> bool:
    return isinstance(value, Iterable) or hasattr(value, "__getitem__")
