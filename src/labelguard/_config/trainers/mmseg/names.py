"""The class names of the datasets, and the renumbering that a choice among a class's own names brings."""

from collections.abc import Sequence
from contextlib import suppress

from labelguard._base.wording import counted, listed
from labelguard._config.textfiles import read_class_list
from labelguard._config.trainers.entries import Entry, NotKnown
from labelguard._config.trainers.mmseg.datasets import ConfiguredDataset
from labelguard._config.trainers.paths import opened_from, working_folders
from labelguard._config.trainers.settings import VOID, TrainerSettings
from labelguard._model.config import Color


def class_names(settings: TrainerSettings, dataset: ConfiguredDataset) -> Entry:
    """Return the list of names in force: the config's, those in a file, or the class's own."""
    given = dataset.given_names
    if not given.is_given:
        return dataset.kind.names
    if not isinstance(given.value, str):
        return given
    store = settings.store
    for folder in working_folders(store, settings.file):
        file = opened_from(store, folder, given.text())
        if "://" not in file and store.kind(file) == "file":
            return Entry(read_class_list(store, file), given.key)
    raise NotKnown(given.key, f"names the file {given.value}, which is not there")


def label_map(settings: TrainerSettings, dataset: ConfiguredDataset) -> dict[int, int]:
    """Return the ids that change because the config picks or reorders the class's own names."""
    if doubt := dataset.kind.changes_labels:
        doubt.reject(dataset.entry["type"].key)
    if not dataset.given_names.is_given or not dataset.kind.names.is_given:
        return {}
    own = [name.strip() for name in dataset.kind.names.texts()]
    chosen = [name.strip() for name in class_names(settings, dataset).texts()]
    if chosen == own:
        return {}
    if foreign := [name for name in chosen if name not in own]:
        key = dataset.given_names.key
        complaint = (
            f"names {listed(foreign, 3)} in `{key.name}`, and {dataset.kind.name} takes only its own names"
        )
        base = "CustomDataset" if dataset.is_version_0 else "BaseSegDataset"
        settings.conflict(key, f"{complaint}: for other classes, make the `type` {base}")
        return {}
    positions = {name: position for position, name in reversed(list(enumerate(chosen)))}
    return {old: positions.get(name, VOID) for old, name in enumerate(own) if positions.get(name) != old}


def check_names(settings: TrainerSettings, datasets: Sequence[ConfiguredDataset]) -> None:
    """Name the classes, and record the lists of names and of colors that have another length."""
    for dataset in datasets:
        with suppress(NotKnown):
            entry = class_names(settings, dataset)
            names = entry.texts()
            if "classes" not in settings.values:
                settings.name_classes(names)
            _check_count(settings, dataset, entry, len(names))
            _check_palette(settings, dataset, len(names))
    if datasets and not settings.values.get("remap"):
        with suppress(NotKnown):
            settings.colors = _colors(datasets[0], settings.n_classes)


def _colors(dataset: ConfiguredDataset, n_classes: int | None) -> tuple[Color, ...]:
    """Return the config's or the class's palette, if it gives each class a color of its own."""
    palette = dataset.palette
    if palette.length() != n_classes:
        return ()
    colors = tuple(entry.color() for entry in palette.each())
    if len(set(colors)) < len(colors):
        return ()
    return colors


def _check_count(settings: TrainerSettings, dataset: ConfiguredDataset, names: Entry, count: int) -> None:
    if not settings.n_classes:
        return
    if dataset.given_names.is_given:
        settings.check_length(names.key, count, "name", settings.n_classes)
        return
    if count == settings.n_classes:
        return
    # Borrowing a built-in class for other data is common, and it trains.
    key = settings.keys["n_classes"]
    complaint = f"gives {counted(settings.n_classes, 'class')} in `{key.name}`"
    settings.risk(key, f"{complaint}, but {dataset.kind.name} names {count}, and the metrics use the names")


def _check_palette(settings: TrainerSettings, dataset: ConfiguredDataset, n_names: int) -> None:
    palette = dataset.palette
    if dataset.is_version_0 or not palette.is_given:
        return
    # A choice among the class's own names picks from a longer palette.
    may_be_longer = dataset.kind.names.is_given and dataset.given_names.is_given
    n_colors = palette.length()
    if n_colors in (0, n_names) or (n_colors > n_names and may_be_longer):
        return
    complaint = f"has {counted(n_colors, 'color')} in `{palette.key.name}` for {counted(n_names, 'name')}"
    settings.conflict(palette.key, f"{complaint}, which the trainer refuses")
