"""Finds the samples that a trainer's file leads to, in the way that the trainer does. Nothing is guessed."""

from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from labelguard._base.errors import NoLabels
from labelguard._base.wording import counted
from labelguard._discover.describe import describe_paths
from labelguard._discover.sources.folders import pair_folders
from labelguard._discover.sources.listings import pair_listed
from labelguard._discover.sources.search import SourceSearch, TrainerPair
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset, Description, Sample
from labelguard._model.flaws import Flaw
from labelguard._model.trainer_sources import Key, SampleSources
from labelguard._storage import Store

_MOST_REASONS = 4


def find_as_the_trainer_does(store: Store, root: str, sources: SampleSources, config: Config) -> Dataset:
    """Return the dataset, with `root` in place of the trainer's own. Raise ScanError if it has no labels."""
    search = SourceSearch(store, root, sources, config)
    pairs: list[TrainerPair] = []
    for source in dict.fromkeys(sources.entries):
        if source.listing and not (
            source.listing_may_be_folder and store.kind(search.locate(source.listing)) == "folder"
        ):
            pairs += pair_listed(search, source, source.listing)
        else:
            pairs += pair_folders(search, source)
    kept = [pair for pair in pairs if not search.is_excluded(pair.image, pair.label)]
    if not kept:
        raise NoLabels(_no_labels(search, sources, len(pairs)))
    if len(kept) < len(pairs):
        search.notes.append(f"{counted(len(pairs) - len(kept), 'sample')} excluded by the config")
    samples = _samples(kept, root)
    used = {pair.label for pair in pairs}
    unused = sorted(search.unlisted - used)
    description = Description(
        labels=describe_paths(sample.label for sample in samples),
        images=describe_paths(dict.fromkeys(pair.image for pair in kept if pair.image)),
        left_out=[f"{place}, which no list names" for place in describe_paths(unused)],
        notes=list(dict.fromkeys(search.notes)),
    )
    orphans = _once_each(flaw for flaw in search.orphans if flaw.path not in used)
    return Dataset(samples, [*search.flaws, *orphans, *_leaks(kept)], description=description, roots=[root])


def _once_each(orphans: Iterable[Flaw]) -> list[Flaw]:
    """Return one flaw for each label. In a folder that splits share, it belongs to none of them."""
    by_label: dict[str | None, Flaw] = {}
    for flaw in orphans:
        first = by_label.setdefault(flaw.path, flaw)
        if first.split != flaw.split:
            by_label[flaw.path] = replace(first, split=None)
    return list(by_label.values())


def _samples(pairs: Sequence[TrainerPair], root: str) -> list[Sample]:
    """Return one sample for each label, in the first split that has it."""
    splits: dict[str, str] = {}
    images: dict[str, dict[str, None]] = {}
    for pair in pairs:
        splits.setdefault(pair.label, pair.split)
        its_images = images.setdefault(pair.label, {})
        if pair.image:
            its_images[pair.image] = None
    return [Sample(label, root, tuple(images[label]), splits[label]) for label in sorted(splits)]


def _leaks(pairs: Sequence[TrainerPair]) -> list[Flaw]:
    """Return a flaw for each key that leads to images which an earlier split has already."""
    first_splits: dict[str, str] = {}
    repeats: Counter[tuple[Key, str, str]] = Counter()
    for pair in pairs:
        if pair.image and first_splits.setdefault(pair.image, pair.split) != pair.split:
            repeats[pair.key, first_splits[pair.image], pair.split] += 1
    flaws = []
    for (key, first, second), count in repeats.items():
        message = f"has {counted(count, 'image')} of {first} in {second} too, through `{key.name}`"
        flaws.append(Flaw(key.file, message, key.line, "split-leak", (key.name,)))
    return flaws


def _no_labels(search: SourceSearch, sources: SampleSources, n_excluded: int) -> str:
    lines = [f"no labels found under {search.root}, where the trainer would look."]
    of_config = search.config.trainer.flaws if search.config.trainer else ()
    for flaw in [*search.flaws[:_MOST_REASONS], *of_config[:_MOST_REASONS]]:
        place = f"{flaw.path}, line {flaw.line}," if flaw.line else flaw.path
        lines.append(f"{place} {flaw.message}.")
    if n_excluded:
        lines.append(f"`exclude` dropped {counted(n_excluded, 'sample')}.")
    if sources.root:
        lines.append(f"PATH stands for {sources.root.key}. With --labels, the trainer's paths are not used.")
    return "\n".join(lines)
