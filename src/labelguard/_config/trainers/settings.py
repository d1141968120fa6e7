"""Collects what a training config says, checks it against itself, and turns it into a layer."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from labelguard._base.wording import counted
from labelguard._config.layers import Layer
from labelguard._config.schema import MAX_CLASSES
from labelguard._config.trainers.entries import Entry, NotKnown
from labelguard._config.trainers.paths import (
    is_absolute,
    lies_under,
    shared_folder,
    under,
    with_slashes,
    working_folders,
)
from labelguard._model.config import ClassInfo, Color
from labelguard._model.flaws import Flaw
from labelguard._model.trainer import ConditionalFlaw, Decoder, Habits, SplitMasks, Trainer
from labelguard._model.trainer_sources import Key, SampleSource, SampleSources, Stated, Unknown
from labelguard._storage import Store

Condition = Callable[[SplitMasks], bool]

VOID = 255
_ESCAPED = {"\a": r"\a", "\b": r"\b", "\f": r"\f", "\n": r"\n", "\r": r"\r", "\t": r"\t", "\v": r"\v"}


def class_count(entry: Entry, default: int | None = None) -> int:
    return entry.integer(default, 1, MAX_CLASSES)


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
        self.conditional_flaws: list[ConditionalFlaw] = []
        self._flaws: list[Flaw] = []
        self._followers: dict[str, list[Key]] = {}
        self._unknowns: dict[str, Unknown] = {}
        self._sources: list[SampleSource] = []
        self._roots: list[Stated] = []

    @property
    def n_classes(self) -> int | None:
        return self.values.get("n_classes")

    def state(self, setting: str, value: object, key: Key) -> None:
        """Record a setting, with the trainer's key that changes it."""
        self.values[setting] = value
        self.keys[setting] = key

    @contextmanager
    def needing(self, setting: str) -> Iterator[None]:
        """Leave the block at a value that is not known, and record that the user must give the setting."""
        try:
            yield
        except NotKnown as problem:
            self.unknown(setting, problem.key, problem.reason)

    def unknown(self, setting: str, key: Key, reason: str) -> None:
        self._unknowns.setdefault(setting, Unknown(setting, key, reason))

    def own_loader(self, kind: Entry) -> None:
        """Record that the dataset is of a kind whose loader is not known, such as one that the user wrote."""
        reason = f"names {kind.value}, and labelguard does not know how that reads labels"
        self.unknown("read_as", kind.key, reason)

    def conflict(self, key: Key, complaint: str) -> None:
        self._flaws.append(flaw_at(key, complaint, "config-conflict"))

    def conflict_if(self, condition: Condition, split: str, key: Key, complaint: str) -> None:
        """Record a conflict that exists only if the split's masks meet the condition."""
        self.conditional_flaws.append(
            ConditionalFlaw(flaw_at(key, complaint, "config-conflict"), split, condition)
        )

    def add_decoder(self, decoder: Decoder) -> None:
        self.habits = self.habits._replace(decoders=(*self.habits.decoders, decoder))

    def risk(self, key: Key, complaint: str) -> None:
        self._flaws.append(flaw_at(key, complaint, "config-risk"))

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

    def add_source(self, source: SampleSource) -> None:
        self._sources.append(source)

    def name_classes(self, names: Sequence[str]) -> None:
        """Give the classes these names, if there is one for each."""
        if len(names) == self.n_classes:
            self.values["classes"] = {i: ClassInfo(name.strip() or None) for i, name in enumerate(names)}

    def follows(self, setting: str, key: Key) -> None:
        """Record that a key must be changed together with the setting's own."""
        self._followers.setdefault(setting, []).append(key)

    def check_agreement(self, entry: Entry, setting: str, default: int | None = None) -> None:
        """Record a conflict if the entry holds another number than `n_classes` or `ignore_index` does."""
        if setting not in self.values:
            return
        expected = self.values[setting]
        if isinstance(expected, tuple):
            (expected,) = expected
        with suppress(NotKnown):
            value = entry.integer(default)
            self.follows(setting, entry.key)
            if value != expected:
                self.conflict(
                    entry.key, f"{_has(entry, value)}, but {self.keys[setting]} makes it {expected}"
                )

    def check_length(self, key: Key, length: int, noun: str, needed: int) -> None:
        """Record a conflict unless a list with an item for each class has the needed length."""
        self.follows("n_classes", key)
        if length != needed:
            complaint = f"has {counted(length, noun)} in `{key.name}`"
            self.conflict(key, f"{complaint}, but {self.keys['n_classes']} needs {needed}")

    def check_padding(self, entry: Entry, is_padded: Condition | None = None) -> None:
        """Record a flaw unless the loss ignores the value that labels are padded with, if any is padded."""
        if not self.n_classes or not self.values.get("ignore_index") or entry.is_opaque:
            return
        (ignored,) = self.values["ignore_index"]
        value = entry.value if entry.is_given else VOID
        self.follows("ignore_index", entry.key)
        if not isinstance(value, int) or value == ignored:
            return
        opening = f"{_has(entry, value)}, and the loss ignores {ignored}"
        if 0 <= value < self.n_classes:
            flaw = flaw_at(entry.key, f"{opening}, so padding is learned as class {value}", "config-risk")
        else:
            flaw = flaw_at(
                entry.key, f"{opening}, so the first padded label stops training", "config-conflict"
            )
        if is_padded:
            self.conditional_flaws.append(ConditionalFlaw(flaw, "train", is_padded))
        else:
            self._flaws.append(flaw)

    def layer(self, *, is_python: bool = False) -> Layer:
        sources = self._located_sources()
        values = dict(self.values)
        if sources.root and "root" not in self._unknowns:
            values["root"] = self.store.resolve(
                under(sources.working_folder, with_slashes(sources.root.path))
            )
        values["trainer"] = Trainer(
            self.file,
            flaws=tuple(dict.fromkeys(self._flaws)),
            habits=self.habits,
            notes=tuple(dict.fromkeys(self.notes)),
            sources=sources,
            keys=self.keys,
            followers={setting: self._followers_of(setting) for setting in self.keys},
            instead=self.instead,
            unknowns=tuple(self._unknowns.values()),
            conditional_flaws=tuple(self.conditional_flaws),
            colors=self.colors,
            is_python=is_python,
            title=self.title,
        )
        places = dict.fromkeys(values, self.file) | {name: key.place for name, key in self.keys.items()}
        return Layer(values, places)

    def _followers_of(self, setting: str) -> tuple[Key, ...]:
        keys = dict.fromkeys(self._followers.get(setting, ()))
        return tuple(key for key in keys if key != self.keys[setting])

    def _located_sources(self) -> SampleSources:
        """Return the sources, with the folder that PATH replaces and the one where the trainer is started."""
        if "labels" in self._unknowns or not self._sources:
            return SampleSources(root=next(iter(self._roots), None))
        root = _root_of(self._roots, self._sources)
        first = self._sources[0]
        landmark = with_slashes((first.listing or first.labels).path)
        if "://" in landmark:
            return SampleSources(tuple(self._sources), root)
        for folder in working_folders(self.store, self.file):
            if self.store.kind(self.store.resolve(under(folder, landmark))):
                if folder != ".":
                    self.notes.append(f"the paths in {self.file} lead to data only if you train in {folder}")
                return SampleSources(tuple(self._sources), root, folder)
        return SampleSources(tuple(self._sources), root)


def _has(entry: Entry, value: int) -> str:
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
