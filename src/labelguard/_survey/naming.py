"""Turns the class names and category ids that labels store into the class ids that the loss sees."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from msgspec.structs import replace as replace_fields

from labelguard._config.schema import MAX_CLASSES
from labelguard._model.config import ClassInfo, Config
from labelguard._model.dataset import Dataset, Sample
from labelguard._model.facts import Facts, ObjectFacts
from labelguard._model.splits import is_training
from labelguard._model.value_map import UNDECLARED, Value

# Class lists give these an id, although no object has them.
_IMPLIED_NAMES = ("background", "ignore")
_LONGEST_COMPARED = 64


def loosely(name: str) -> str:
    """Return a name without letter case, spaces and what stands for spaces."""
    return re.sub(r"[\s_-]+", "", name).casefold()


def spelling_key(name: str) -> str:
    """Return the loose form of a name, with each accent encoded in one way."""
    return loosely(unicodedata.normalize("NFC", name))


class NearNames:
    """Finds the names that are one slip of the keyboard from a given one, without going through them all."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self._by_variant: dict[str, str] = {}
        for name in names:
            self.add(name)

    def add(self, name: str) -> None:
        for variant in _variants(name):
            self._by_variant.setdefault(variant, name)

    def near(self, name: str) -> list[str]:
        found = (self._by_variant.get(variant) for variant in _variants(name))
        return list(dict.fromkeys(filter(None, found)))


def _variants(name: str) -> list[str]:
    """Return the name, and each way to leave a letter out. Names one slip apart share one of these."""
    if len(name) > _LONGEST_COMPARED:
        return [name]
    return [name, *(name[:i] + name[i + 1 :] for i in range(len(name)))]


def class_ids(facts: ObjectFacts, config: Config) -> dict[Value, int]:
    """Return the class id for each category id of a label."""
    ids = [category.id for category in facts.categories]
    if config.category_ids != "listed":
        ids.sort()
    if config.category_ids == "raw":
        return {category: category for category in ids}
    return {category: rank for rank, category in enumerate(ids)}


def class_names(facts: ObjectFacts, config: Config) -> dict[int, str]:
    """Return the name that a label's categories give each class id."""
    ids = class_ids(facts, config)
    return {ids[category.id]: category.name for category in facts.categories}


def reference(labels: Iterable[tuple[Sample, ObjectFacts]]) -> tuple[Sample, ObjectFacts] | None:
    """Return the label whose categories the others must agree with: that of the training split."""

    def rank(member: tuple[Sample, ObjectFacts]) -> tuple[bool, int]:
        sample, facts = member
        return is_training(sample.split), len(facts.categories)

    return max((member for member in labels if member[1].categories), key=rank, default=None)


def settle_classes(config: Config, dataset: Dataset, facts: list[Facts]) -> Config:
    """Fill in the facts' `decoded`, and return the config with what the labels add to its class map."""
    if dataset.class_lists or dataset.class_folders:
        config = _with_names(config, dict(enumerate(dataset.stated_names)))
    if config.traits.classes_by in ("id", "number"):
        return config
    records = {i: record for i, record in enumerate(facts) if type(record) is ObjectFacts}
    tables: Mapping[int, Mapping[Value, int]]
    if config.traits.classes_by == "category":
        tables = {i: class_ids(record, config) for i, record in records.items()}
        config = _from_categories(config, [(dataset.labeled[i], record) for i, record in records.items()])
    else:
        config, table = _from_names(config, records.values())
        if dataset.class_folders:
            # A folder has its id even if the model has too few outputs.
            ids = enumerate(dataset.stated_names)
            table = {name: i for i, name in ids if i >= (config.n_classes or 0)} | table
        tables = dict.fromkeys(records, table)
    # Labels that share a record go on sharing one.
    settled: dict[int, ObjectFacts] = {}
    for i, record in records.items():
        if id(record) not in settled:
            decoded = tuple(tables[i].get(value, UNDECLARED) for value in record.stored)
            settled[id(record)] = replace_fields(record, decoded=decoded)
        facts[i] = settled[id(record)]
    return config


def _from_categories(config: Config, labels: Sequence[tuple[Sample, ObjectFacts]]) -> Config:
    chief = reference(labels)
    if chief is None:
        return _with_names(config, {})
    facts = chief[1]
    names = class_names(facts, config)
    config = _with_names(config, names)
    ids = class_ids(facts, config)
    parents = {ids[category.id] for category in facts.categories if category.is_parent}
    gaps = set(range(min(max(names), config.n_classes or 0))) - names.keys()
    return replace(config, placeholders=frozenset(parents | gaps))


def _from_names(config: Config, records: Iterable[ObjectFacts]) -> tuple[Config, dict[Value, int]]:
    """Return the config, with the names that occur if it declares none, and the class id of each name."""
    beyond: dict[Value, int] = {}
    if not config.classes:
        counts: dict[Value, int] = defaultdict(int)
        for record in records:
            for stored, count in zip(record.stored, record.counts):
                counts[stored] += count
        # With too many names for `n_classes`, the rarest are the likely slips.
        by_count = [str(name) for name, _ in Counter(counts).most_common()]
        room = config.n_classes or len(by_count)
        config = _with_names(config, dict(enumerate(sorted(by_count[:room]))))
        beyond = {name: room + i for i, name in enumerate(by_count[room:])}
    implied = frozenset(i for i in config.classes if loosely(config.class_name(i)) in _IMPLIED_NAMES)
    return replace(config, placeholders=implied), {config.class_name(i): i for i in config.classes} | beyond


def _with_names(config: Config, names: Mapping[int, str]) -> Config:
    """Return the config with these class names, unless it has its own."""
    if config.classes:
        return config
    count = config.n_classes or min(max(names, default=0) + 1, MAX_CLASSES)
    classes = {i: ClassInfo(name) for i, name in sorted(names.items()) if 0 <= i < count}
    return replace(config, n_classes=count, classes=classes, names_found=True)
