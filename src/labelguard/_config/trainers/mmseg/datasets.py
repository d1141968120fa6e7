"""Finds the datasets in a config, inside their wrappers, under the keys of either version."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from labelguard._base.wording import listed
from labelguard._config.trainers.entries import Entry
from labelguard._config.trainers.mmseg.built_in import WRAPPER_KEYWORDS
from labelguard._config.trainers.mmseg.dataset_classes import DatasetClass, DatasetClasses, type_name
from labelguard._config.trainers.settings import TrainerSettings


@dataclass(frozen=True)
class ConfiguredDataset:
    """One dataset that reads files, as the config and its class describe it together."""

    split: str
    entry: Entry
    kind: DatasetClass
    steps: tuple[Entry, ...]
    """Its pipeline, followed by those of its wrappers."""
    is_version_0: bool

    def option(self, name: str) -> Entry:
        """Return the value in force of an option that the class may fix or have a default for."""
        if name in self.kind.fixed:
            return self.kind.fixed[name]
        entry = self.entry[name]
        if entry.is_given:
            return entry
        return Entry(self.kind.defaults[name], entry.key)

    @property
    def given_names(self) -> Entry:
        """The class names in the config: a list, or the path of a file."""
        if self.is_version_0:
            return self.entry["classes"]
        return self.entry["metainfo"]["classes"]

    @property
    def palette(self) -> Entry:
        """The colors in force: the config's, or else the class's own."""
        given = self.entry["palette"] if self.is_version_0 else self.entry["metainfo"]["palette"]
        if given.is_given:
            return given
        return self.kind.palette


def find_datasets(settings: TrainerSettings, config: Entry) -> list[ConfiguredDataset]:
    """Return the datasets for training, and then those for validation."""
    splits = {split: config[f"{split}_dataloader"]["dataset"] for split in ("train", "val")}
    old = {split: config["data"][split] for split in splits}
    is_old = any(one.is_known for one in old.values()) and not any(one.is_known for one in splits.values())
    if is_old:
        splits = old
    leaves = [(split, *leaf) for split, top in splits.items() for leaf in _unwrapped(top, ())]
    for top in () if is_old else splits.values():
        _check_wrapper(settings, top)
    modules = _imported_modules(config, [entry for _, entry, _ in leaves])
    classes = DatasetClasses(settings, modules, is_version_0=is_old)
    datasets = []
    for split, entry, steps in leaves:
        with settings.needing("labels", *(["reduce_zero_label"] if split == "train" else [])):
            kind = classes.named(type_name(entry) or entry["type"].text(), entry["type"].key)
            datasets.append(ConfiguredDataset(split, entry, kind, steps, is_old))
    if not leaves:
        settings.unknown("root", splits["train"].key, "is not given")
        settings.unknown("reduce_zero_label", splits["train"].key, "is not given")
    return datasets


def check_options(settings: TrainerSettings, datasets: Sequence[ConfiguredDataset]) -> None:
    """Record the options that the config gives, and that the dataset's class refuses or overrules."""
    for dataset in datasets:
        if not dataset.is_version_0:
            _check_keywords(settings, dataset.entry, dataset.kind.keywords)
        listing = dataset.entry["split" if dataset.is_version_0 else "ann_file"]
        if dataset.kind.needs_list and not listing.value:
            settings.conflict(listing.key, f"lacks `{listing.key.name}`, which {dataset.kind.name} needs")
        for name, fixed in dataset.kind.fixed.items():
            given = dataset.entry[name]
            if not given.is_known or fixed.is_opaque:
                continue
            opening = f"sets `{given.key.name}`, but {dataset.kind.name} ({fixed.key.place})"
            if name in dataset.kind.refused:
                outcome = "also passes its own value to its parent class, which raises a TypeError"
                settings.conflict(given.key, f"{opening} {outcome}")
            elif given.value != fixed.value:
                settings.risk(given.key, f"{opening} does not pass it on, so {fixed.value!r} applies")


def _check_wrapper(settings: TrainerSettings, entry: Entry) -> None:
    if keywords := WRAPPER_KEYWORDS.get(type_name(entry)):
        _check_keywords(settings, entry, keywords, ": if a base config sets it, add `_delete_=True`")
        for inner in (*entry["dataset"].each(), *entry["datasets"].each()):
            _check_wrapper(settings, inner)


def _check_keywords(
    settings: TrainerSettings, entry: Entry, taken: frozenset[str] | None, advice: str = ""
) -> None:
    if taken and (spare := [name for name in entry.table() if name not in (*taken, "type", "_scope_")]):
        complaint = f"gives `{entry.key.name}` {listed([f'`{name}`' for name in spare], 3)}"
        settings.conflict(entry["type"].key, f"{complaint}, which {type_name(entry)} does not take{advice}")


def _unwrapped(entry: Entry, outer_steps: tuple[Entry, ...]) -> Iterator[tuple[Entry, tuple[Entry, ...]]]:
    """Yield each dataset inside lists and wrappers such as RepeatDataset, with all its steps."""
    for item in entry.each():
        steps = (*item["pipeline"].each(), *outer_steps)
        inner = [item[key] for key in ("dataset", "datasets") if item[key].is_known]
        if inner:
            yield from _unwrapped(inner[0], steps)
        else:
            yield item, steps


def _imported_modules(config: Entry, datasets: list[Entry]) -> list[str]:
    """Return the modules that may define the dataset classes: by an import, or by `custom_imports`."""
    imported = [entry["type"].value.name for entry in datasets if entry["type"].is_opaque]
    modules = [name.rpartition(".")[0] for name in imported]
    modules += [
        item.value for item in config["custom_imports"]["imports"].each() if isinstance(item.value, str)
    ]
    return list(dict.fromkeys(filter(None, modules)))
