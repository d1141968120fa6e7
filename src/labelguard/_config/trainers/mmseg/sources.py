"""Where the datasets' images and labels are."""

from collections.abc import Sequence

from labelguard._config.trainers.entries import Entry, NotKnown
from labelguard._config.trainers.mmseg.datasets import ConfiguredDataset
from labelguard._config.trainers.paths import under
from labelguard._config.trainers.settings import TrainerSettings
from labelguard._model.trainer_sources import Endings, SampleSource, Stated


def state_sources(settings: TrainerSettings, datasets: Sequence[ConfiguredDataset]) -> None:
    for dataset in datasets:
        root = settings.root(dataset.entry["data_root"], "")
        with settings.needing("labels"):
            if doubt := dataset.kind.finds_files:
                doubt.reject(dataset.entry["type"].key)
            settings.sources += [_source(settings, dataset, root, place) for place in _locations(dataset)]


def _locations(dataset: ConfiguredDataset) -> list[tuple[Entry, ...]]:
    """Return each folder of images with its folder of labels and its list. In 0.x, each may be several."""
    entry = dataset.entry
    if not dataset.is_version_0:
        return [(entry["data_prefix"]["img_path"], entry["data_prefix"]["seg_map_path"], entry["ann_file"])]
    columns = [entry["img_dir"], entry["ann_dir"], entry["split"]]
    count = max((column.length() for column in columns if column.is_list), default=1)
    rows = []
    for column in columns:
        if not column.is_list:
            rows.append([column] * count)
        elif column.length() == count:
            rows.append(list(column.each()))
        else:
            raise NotKnown(column.key, f"must have {count} entries, like the list beside it")
    return list(zip(*rows))


def _source(
    settings: TrainerSettings, dataset: ConfiguredDataset, root: Stated, place: Sequence[Entry]
) -> SampleSource:
    images, labels, listing = place

    def located(entry: Entry) -> Stated:
        return Stated(under(root.path, settings.path(entry)) or ".", entry.key)

    return SampleSource(
        split=dataset.split,
        images=located(images),
        labels=located(labels),
        image_endings=_endings(dataset, "img_suffix"),
        label_endings=_endings(dataset, "seg_map_suffix"),
        listing=located(listing) if listing.text("") else None,
        listing_may_be_folder=not dataset.is_version_0 and not dataset.kind.needs_list,
        replaces_ending_anywhere=dataset.is_version_0,
    )


def _endings(dataset: ConfiguredDataset, option: str) -> Endings | None:
    """Return the suffix, or None if it is left to a class whose source was not found."""
    entry = dataset.option(option)
    if entry.is_opaque and not dataset.entry[option].is_given:
        return None
    return Endings((entry.text(),), entry.key)
