"""What Ultralytics stops at in a data.yaml that a scan can still read."""

from collections.abc import Iterator, Mapping
from typing import Any

from labelguard._config import scalars
from labelguard._config.nodes import Node, yaml_events
from labelguard._config.trainers.ultralytics.places import MISTAKEN_FOR_VAL, SPLITS
from labelguard._model.flaws import Flaw

HIGHEST_BYTE = 255

_Complaint = tuple[str, int | None, str]
"""A message, its line, and what a baseline knows it by."""


def malformed_keys(
    file: str, text: str, document: dict[str, Node], nodes: dict[str, Node], values: Mapping[str, Any]
) -> list[Flaw]:
    """Return the flaws. `nodes` has the keys of `document` that are not empty, and `values` the settings."""
    complaints = [*_absent_splits(nodes), *_bad_flips(nodes, values.get("kpt_shape")), *_refused_tabs(text)]
    for key in ("nc", "channels"):
        if key in document and key not in nodes:
            message = f"has an empty `{key}`, and Ultralytics stops at it: give it a number, or remove it"
            complaints.append((message, document[key].line, key))
    for old, new in values.get("remap", {}).items():
        # The trainer makes a table of bytes.
        if 0 <= old <= HIGHEST_BYTE and not 0 <= new <= HIGHEST_BYTE:
            message = f"maps {old} to {new}, and Ultralytics takes only 0 to 255 or `ignore_label`"
            complaints.append((message, nodes["label_mapping"].line, f"label_mapping {old}"))
    return [Flaw(file, message, line, "malformed", (offender,)) for message, line, offender in complaints]


def _absent_splits(nodes: dict[str, Node]) -> Iterator[_Complaint]:
    """Complain of each split that the trainer insists on, unless the file is only a class list."""
    if nodes.keys().isdisjoint([*SPLITS, MISTAKEN_FOR_VAL, "path"]):
        return
    given = {name for key, name in SPLITS.items() if key in nodes and nodes[key].value}
    for name in sorted({"train", "val"} - given):
        if name == "val" and MISTAKEN_FOR_VAL in nodes:
            message = f"has `{MISTAKEN_FOR_VAL}`, and Ultralytics stops unless that key is called `val`"
            yield message, nodes[MISTAKEN_FOR_VAL].line, name
        else:
            yield f"has no `{name}`, and Ultralytics stops without it", None, name


def _refused_tabs(text: str) -> Iterator[_Complaint]:
    """Complain if PyYAML, which the trainer uses, stops at a tab that labelguard forgives."""
    import yaml

    try:
        for _ in yaml_events(text) if "\t" in text else ():
            pass
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        yield "has a tab where YAML needs spaces, and Ultralytics stops at it", line, "tab"


def _bad_flips(nodes: dict[str, Node], kpt_shape: tuple[int, int] | None) -> Iterator[_Complaint]:
    """Complain unless `flip_idx`, if it is given, names each keypoint once."""
    node = nodes.get("flip_idx")
    if node is None or not node.value:
        return
    if kpt_shape is None:
        yield (
            "has a `flip_idx` but no `kpt_shape`, and the pose task stops without it",
            node.line,
            "kpt_shape",
        )
        return
    count = kpt_shape[0]
    entries = [scalars.word(item) for item in scalars.items(node)]
    if len(entries) != count:
        message = f"has a `flip_idx` of length {len(entries)}, and `kpt_shape` needs {count}"
        yield message, node.line, "flip_idx"
    elif set(entries) != set(map(str, range(count))):
        message = f"has a `flip_idx` that does not name each keypoint from 0 to {count - 1} once"
        yield message, node.line, "flip_idx"
