"""Turns the class names of VOC and the category ids of COCO into the class ids that the loss sees."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from msgspec.structs import replace as replace_fields

from labelguard._config.schema import MAX_CLASSES
from labelguard._model.config import ClassInfo, Config
from labelguard._model.dataset import Dataset, Sample
from labelguard._model.facts import Facts, ObjectFacts
from labelguard._model.value_map import UNDECLARED, Value


def loosely(name: str) -> str:
    """Without letter case, spaces and what stands for spaces."""
    return re.sub(r"[\s_-]+", "", name).casefold()


def class_ids(facts: ObjectFacts, config: Config) -> dict[Value, int]:
    """For each category of a COCO file."""
    ids = sorted(category for category, _, _ in facts.categories)
    return {category: category if config.category_ids == "raw" else rank for rank, category in enumerate(ids)}


def class_names(facts: ObjectFacts, config: Config) -> dict[int, str]:
    ids = class_ids(facts, config)
    return {ids[category]: name for category, name, _ in facts.categories}


def reference(labels: Sequence[tuple[Sample, ObjectFacts]]) -> tuple[Sample, ObjectFacts] | None:
    """The COCO file that the others must agree with: that of the training split."""
    listing = [member for member in labels if member[1].categories]
    return min(
        listing,
        key=lambda m: (not (m[0].split or "").startswith("train"), -len(m[1].categories)),
        default=None,
    )


def settle_classes(config: Config, dataset: Dataset, facts: list[Facts]) -> Config:
    """Fills in `decoded`, and whatever the labels say of the class map that the config does not."""
    boxes = {i: record for i, record in enumerate(facts) if type(record) is ObjectFacts}
    tables: dict[int, Mapping[Value, int]] = {}
    if dataset.label_format == "coco":
        tables = {i: class_ids(record, config) for i, record in boxes.items()}
        chief = reference([(dataset.labels[i], record) for i, record in boxes.items()])
        names = class_names(chief[1], config) if chief else {}
        config = _with_names(config, names)
        if chief:
            parents = {
                class_ids(chief[1], config)[category]
                for category, _, is_parent in chief[1].categories
                if is_parent
            }
            gaps = set(range(min(max(names), config.n_classes or 0))) - names.keys()
            config = replace(config, placeholders=frozenset(parents | gaps))
    elif dataset.label_format == "voc-xml":
        found: Counter[Value] = Counter()
        for record in boxes.values():
            found.update(dict(zip(record.stored, record.counts)))
        # With too many names for `n_classes`, the rarest are the likely slips.
        order = [name for name, _ in found.most_common()]
        kept = config.n_classes or len(order)
        config = _with_names(
            config, dict(enumerate(map(str, [*sorted(order[:kept], key=str), *order[kept:]])))
        )
        declared: dict[Value, int] = {config.class_name(i): i for i in config.classes}
        if config.names_found:
            declared |= {name: kept + i for i, name in enumerate(order[kept:])}
        tables = dict.fromkeys(boxes, declared)
    elif dataset.class_lists:
        config = _with_names(config, dict(enumerate(next(iter(dataset.class_lists.values())))))
    for i, table in tables.items():
        facts[i] = replace_fields(
            boxes[i], decoded=tuple(table.get(value, UNDECLARED) for value in boxes[i].stored)
        )
    return config


def _with_names(config: Config, names: Mapping[int, str]) -> Config:
    if config.classes:
        return config
    count = config.n_classes or min(max(names, default=0) + 1, MAX_CLASSES)
    classes = {i: ClassInfo(name) for i, name in sorted(names.items()) if 0 <= i < count}
    return replace(config, n_classes=count, classes=classes, names_found=True)
