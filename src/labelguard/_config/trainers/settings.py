"""Collects what a training config says, checks it against itself, and turns it into a layer."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from msgspec.structs import replace

from labelguard._base.wording import counted
from labelguard._config.layers import Layer
from labelguard._config.schema import MAX_CLASSES
from labelguard._config.trainers.entries import Entry, NotKnown
from labelguard._config.trainers.paths import (
    is_absolute,
    lies_under,
    opened_from,
    shared_folder,
    working_folders,
)
from labelguard._model.config import ClassInfo, Color
from labelguard._model.flaws import Flaw
from labelguard._model.trainer import ConditionalFlaw, Habits, SplitMasks, Trainer
from labelguard._model.trainer_sources import Key, SampleSource, SampleSources, Stated
from labelguard._storage import Store

Condition = Callable[[SplitMasks], bool]

VOID = 255
_ESCAPED = {"\a": r"\a", "\b": r"\b", "\f": r"\f", "\n": r"\n", "\r": r"\r", "\t": r"\t", "\v": r"\v"}


def class_count(entry: Entry, default: int | None = None) -> int:
    return entry.integer(default, 1, MAX_CLASSES)


def holds_ignored(contents: SplitMasks) -> bool:
    return contents.most_ignored > 0


def flaw_at(key: Key, complaint: str, rule: str) -> Flaw:
    """Return a flaw at the key's place. `complaint` continues a sentence whose subject is the file."""
    return Flaw(key.file, complaint, key.line, rule, (key.name,))


class TrainerSettings:
    """What a reader has learned so far from one training config."""

    def __init__(self, store: Store, file: str, title: str) -> None:
        self.store = store
        self.file = file
        self.title = title
        self.values: dict[str, Any] = {"label_format": "masks"}
        self.keys: dict[str, Key] = {}
        self.instead: dict[str, str] = {}
        self.habits = Habits()
        self.colors: tuple[Color, ...] = ()
        self.notes: list[str] = []
        self.sources: list[SampleSource] = []
        self._flaws: list[Flaw] = []
        self._conditional_flaws: list[ConditionalFlaw] = []
        self._followers: dict[str, list[Key]] = {}
        self._unknowns: dict[str, str] = {}
        self._roots: list[Stated] = []

    @property
    def n_classes(self) -> int | None:
        return self.values.get("n_classes")

    @property
    def ignored(self) -> int | None:
        """The one value that the loss ignores, if there is any and it is known."""
        return next(iter(self.values.get("ignore_index", ())), None)

    def state(self, setting: str, value: object, key: Key) -> None:
        """Record a setting, with the trainer's key that changes it."""
        self.values[setting] = value
        self.keys[setting] = key

    def state_count(self, entry: Entry, default: int | None = None) -> None:
        with self.needing("n_classes"):
            self.state("n_classes", class_count(entry, default), entry.key)

    def state_ignored(self, entry: Entry, default: int = VOID) -> None:
        with self.needing("ignore_index"):
            self.state("ignore_index", (entry.integer(default),), entry.key)

    def add_habits(self, **habits: Any) -> None:
        self.habits = replace(self.habits, **habits)

    @contextmanager
    def needing(self, *settings: str) -> Iterator[None]:
        """Leave the block at a value that is not known, and record that the user must give the settings."""
        try:
            yield
        except NotKnown as problem:
            for setting in settings:
                self._unknowns.setdefault(setting, str(problem))

    def unknown(self, setting: str, key: Key, reason: str) -> None:
        self._unknowns.setdefault(setting, str(NotKnown(key, reason)))

    def own_loader(self, kind: Entry) -> None:
        """Record that the dataset is of a kind whose loader is not known, such as one that the user wrote."""
        reason = f"names {kind.value}, and labelguard does not know how that reads labels"
        self.unknown("read_as", kind.key, reason)

    def conflict(self, key: Key, complaint: str, when: Condition | None = None, split: str = "train") -> None:
        """Record a contradiction. With `when`, it counts only if the split's masks meet that condition."""
        self._record(flaw_at(key, complaint, "config-conflict"), when, split)

    def risk(self, key: Key, complaint: str, when: Condition | None = None, split: str = "train") -> None:
        """Record a doubtful setting, as `conflict` does."""
        self._record(flaw_at(key, complaint, "config-risk"), when, split)

    def _record(self, flaw: Flaw, when: Condition | None, split: str) -> None:
        if when:
            self._conditional_flaws.append(ConditionalFlaw(flaw, split, when))
        elif flaw not in self._flaws:
            self._flaws.append(flaw)

    def path(self, entry: Entry, default: str | None = None) -> str:
        """Return the path that the entry holds, after checking that no backslash was read as an escape."""
        path = entry.text(default)
        if escaped := next((character for character in path if character in _ESCAPED), None):
            spelled = _ESCAPED[escaped]
            complaint = f"has {spelled} in `{entry.key.name}`, which is read as a control character"
            self.conflict(entry.key, f"{complaint}: write the path with forward slashes")
        return path.translate(str.maketrans(_ESCAPED))

    def root(self, entry: Entry, default: str | None = None) -> Stated:
        """Record and return the folder that PATH replaces. If it is not known, PATH must be given."""
        root = Stated(".", entry.key)
        with self.needing("root"):
            root = Stated(self.path(entry, default), entry.key)
        if root.path:
            self._roots.append(root)
        return root

    def name_classes(self, names: Sequence[str]) -> None:
        """Give the classes these names, if there is one for each."""
        if len(names) == self.n_classes:
            self.values["classes"] = {i: ClassInfo(name.strip() or None) for i, name in enumerate(names)}

    def follows(self, setting: str, key: Key) -> None:
        """Record that a key must be changed together with the setting's own."""
        followers = self._followers.setdefault(setting, [])
        if key not in (self.keys.get(setting), *followers):
            followers.append(key)

    def check_agreement(self, entry: Entry, setting: str, default: int | None = None) -> None:
        """Record a conflict if the entry holds another number than `n_classes` or `ignore_index` does."""
        expected = self.n_classes if setting == "n_classes" else self.ignored
        if expected is None:
            return
        with suppress(NotKnown):
            value = entry.integer(default)
            self.follows(setting, entry.key)
            if value != expected:
                self.conflict(entry.key, f"{has(entry, value)}, but {self.keys[setting]} is {expected}")

    def check_length(self, key: Key, length: int, noun: str, needed: int) -> None:
        """Record a conflict unless a list with an item for each class has the needed length."""
        self.follows("n_classes", key)
        if length != needed:
            complaint = f"has {counted(length, noun)} in `{key.name}`"
            self.conflict(key, f"{complaint}, but {self.keys['n_classes']} needs {needed}")

    def check_padding(self, entry: Entry, is_padded: Condition | None = None) -> None:
        """Record a flaw unless the loss ignores the value that labels are padded with, if any is padded."""
        if not self.n_classes or self.ignored is None or entry.is_opaque:
            return
        value = entry.value if entry.is_given else VOID
        self.follows("ignore_index", entry.key)
        if not isinstance(value, int) or value == self.ignored:
            return
        opening = f"{has(entry, value)}, and the loss ignores {self.ignored}"
        if 0 <= value < self.n_classes:
            self.risk(entry.key, f"{opening}, so padding is learned as class {value}", is_padded)
        else:
            self.conflict(entry.key, f"{opening}, so the first padded label stops training", is_padded)

    def layer(self, *, is_python: bool = False) -> Layer:
        sources = self._located_sources()
        values = dict(self.values)
        if sources.root and "root" not in self._unknowns:
            values["root"] = opened_from(self.store, sources.working_folder, sources.root.path)
        values["trainer"] = Trainer(
            self.file,
            flaws=tuple(self._flaws),
            habits=self.habits,
            notes=tuple(dict.fromkeys(self.notes)),
            sources=sources,
            keys=self.keys,
            followers=self._followers,
            instead=self.instead,
            unknowns=self._unknowns,
            conditional_flaws=tuple(self._conditional_flaws),
            colors=self.colors,
            is_python=is_python,
            title=self.title,
        )
        places = dict.fromkeys(values, self.file) | {name: key.place for name, key in self.keys.items()}
        return Layer(values, places)

    def _located_sources(self) -> SampleSources:
        """Return the sources, with the folder that PATH replaces and the one where the trainer is started."""
        if "labels" in self._unknowns or not self.sources:
            return SampleSources(root=next(iter(self._roots), None))
        first = self.sources[0]
        landmark = (first.listing or first.labels).path
        folders = () if "://" in landmark else working_folders(self.store, self.file)
        folder = next(
            (one for one in folders if self.store.kind(opened_from(self.store, one, landmark))), "."
        )
        if folder != ".":
            self.notes.append(f"the paths in {self.file} lead to data only if you train in {folder}")
        return SampleSources(tuple(self.sources), _root_of(self._roots, self.sources), folder)


def has(entry: Entry, value: object) -> str:
    """Return the start of a complaint about the value that a key has, or has by default."""
    if entry.is_given:
        return f"sets `{entry.key.name}` to {value}"
    return f"leaves `{entry.key.name}` at {value}"


def _root_of(roots: Sequence[Stated], sources: Sequence[SampleSource]) -> Stated:
    """Return the folder that holds the stated roots or, if the labels lie elsewhere, the files' folders."""
    used = [root for root in roots if any(lies_under(source.labels.path, root.path) for source in sources)]
    if used:
        return Stated(shared_folder([root.path for root in used]) or used[0].path, used[0].key)
    folders = [folder.path for source in sources for folder in (source.images, source.labels)]
    labels = sources[0].labels
    if shared := shared_folder(folders):
        return Stated(shared, labels.key)
    if is_absolute(labels.path):
        return labels
    return Stated(".", labels.key)
