"""Reads the tables in a checkout's copy of the Cityscapes loader, which people edit for their own data."""

import ast
from typing import NamedTuple

from labelguard._config.textfiles import read_text
from labelguard._config.trainers.entries import NotKnown, Table
from labelguard._config.trainers.paths import working_folders
from labelguard._config.trainers.python import parse_python
from labelguard._config.trainers.python.evaluator import Evaluator, dotted_name
from labelguard._config.trainers.python.values import UNFOLLOWED, Budget
from labelguard._model.trainer_sources import Key
from labelguard._storage import Store, join


class LoaderCode(NamedTuple):
    """What a loader has in its code."""

    mapping: dict[int, int | None]
    """None stands for the ignore label."""
    n_weights: int | None
    key: Key


def find_loader_code(store: Store, config_file: str, name: str) -> LoaderCode | None:
    """Return the tables in lib/datasets/NAME.py, or None if there is no such file near the config."""
    if not name.isidentifier():
        return None
    for folder in working_folders(store, config_file):
        file = join(folder, f"lib/datasets/{name}.py")
        if store.kind(file) == "file":
            return _read(parse_python(read_text(store, file), file), file)
    return None


def _read(module: ast.Module, file: str) -> LoaderCode:
    nodes = list(ast.walk(module))
    attributes = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    assigned = {
        getattr(node.targets[0], "attr", ""): node.value for node in nodes if isinstance(node, ast.Assign)
    }
    if "IMREAD_GRAYSCALE" not in attributes:
        raise NotKnown(Key("__getitem__", file), "reads labels in a way that labelguard does not know")
    table = assigned.get("label_mapping")
    key = Key("label_mapping", file, getattr(table, "lineno", None))
    mapping = {}
    # A copy for other data often has the call taken out, and the table left in.
    if "convert_label" in attributes:
        mapping = _mapping(table, key)
    return LoaderCode(mapping, _count_weights(assigned.get("class_weights")), key)


def _mapping(node: ast.expr | None, key: Key) -> dict[int, int | None]:
    table = Evaluator(key.file, Budget()).value(node) if node else None
    if isinstance(table, Table) and not table.doubt and all(isinstance(old, int) for old in table):
        ignored = [old for old, new in table.items() if dotted_name(new) == "ignore_label"]
        if all(isinstance(new, int) or old in ignored for old, new in table.items()):
            return {**table, **dict.fromkeys(ignored)}
    raise NotKnown(key, UNFOLLOWED)


def _count_weights(node: ast.expr | None) -> int | None:
    """Return the length of the list in `torch.FloatTensor([...]).cuda()`, or None for anything else."""
    while isinstance(node, ast.Call):
        if node.args and isinstance(node.args[0], ast.List):
            return len(node.args[0].elts)
        node = getattr(node.func, "value", None)
    return None
