"""Accounts for every file of a dataset that is no label or image: rewritten, copied, or left behind."""

import posixpath
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

from labelguard._base.text import decode_text, detect_encoding, guessed_encoding
from labelguard._base.wording import listed
from labelguard._config.loading import FILE_NAMES
from labelguard._discover.folders import split_of
from labelguard._discover.list_files import MAX_BYTES
from labelguard._discover.list_paths import find_lists
from labelguard._discover.names import SAMPLE_EXTENSIONS, split_extension, stem_of
from labelguard._discover.tree import Tree, paths_of, walk
from labelguard._fix.plan import Plan
from labelguard._fix.writing.class_names import names_for_class_file
from labelguard._fix.writing.contents import Contents
from labelguard._fix.writing.left_behind import EXCLUDED, LISTS, OUT_OF_DATE, SideFileFilter, read_side_file
from labelguard._fix.writing.lists import ListWriter
from labelguard._fix.writing.one_file import SIDECARS, ImageJob, create, put_image
from labelguard._fix.writing.stale import note_old_classes, note_old_files
from labelguard._fix.writing.texts import encoded_like, encoding_refusal
from labelguard._formats.masks.name_files import NAME_FILE
from labelguard._formats.name_lists import IGNORED
from labelguard._model.change import MANIFEST
from labelguard._model.splits import is_trainval

_COLUMNS = re.compile(r"[,;:\t]|^\d+ ", re.MULTILINE)


class SideFiles:
    """Writes the side files of one origin."""

    def __init__(self, plan: Plan, contents: Contents, images: Mapping[str, str]) -> None:
        """`images` has the name in the output of each image that is kept."""
        self.plan = plan
        self.contents = contents
        self.trees = [walk(plan.store, root, plan.config) for root in plan.origin.source.paths]
        self._excluded = [tree.shown(path) for tree in self.trees for path in paths_of(tree.excluded)]
        self.fates = {**dict.fromkeys(self._excluded), **_fates(plan, images)}
        """The name in the output of each label and image, or None if it is dropped."""
        self._filter = SideFileFilter(plan, self.trees, self.fates)
        samples = plan.survey.dataset.samples
        self.lists = {tree.root: ListWriter(tree, samples, self.fates, contents.out) for tree in self.trees}
        self.done: set[str] = set()
        """The side files that have been seen to."""
        self._listed: set[str] = set()
        self._copies: list[str] = []

    def name(self, path: str) -> str:
        layout = self.plan.layout
        return layout.name(path) if layout.holds(path) else posixpath.basename(path)

    def write(self) -> None:
        for tree in self.trees:
            known = find_lists(tree, self.plan.config)
            self.contents.known_lists += map(self.name, known)
            texts = map(tree.shown, paths_of(tree.having(LISTS)))
            for path in () if self.plan.task.to_masks else dict.fromkeys([*known, *texts]):
                if self._is_pending(path) and path not in self._filter.class_files:
                    self._write_list(tree, path, is_known=path in known)
        for tree in self.trees:
            for path in map(tree.shown, paths_of(tree.files)):
                if self._is_pending(path):
                    self._write_other(tree, path)
        self.contents.left_behind |= dict.fromkeys(self._excluded, EXCLUDED)
        if self._copies:
            note_old_files(self.contents, self._copies, self.fates)
        lists = [name for path, name in self.contents.lists.items() if path in self.done]
        note_old_classes(self.contents, [*self._copies, *lists], self.plan)

    def _is_pending(self, path: str) -> bool:
        return path not in self.done and path not in self.fates

    def put(self, path: str, name: str, content: bytes) -> None:
        """Write the output's version of a side file."""
        with create(f"{self.contents.folder}/{name}") as file:
            file.write(content)
        self.done.add(path)

    def note_names(self, name: str, names: Sequence[str]) -> None:
        """Tell the user of a file's new class names, unless the plan has shown them."""
        if names and not self.plan.new_names:
            self.contents.notes.append(f"The classes in {name} are now {listed(names)}.")

    def rewrite_list(self, path: str, name: str, edit: Callable[[str], str | None]) -> None:
        """Write a list as `edit` changes its text, unless that gives None. What stays keeps its bytes."""
        content = read_side_file(self.plan.store, path)
        encoding = "utf-8" if content.isascii() and b"\0" not in content else detect_encoding(content)
        try:
            text = content.decode(encoding)
        except UnicodeError:
            encoding, text = "utf-8", content.decode(errors="surrogateescape")
        dropped = self.plan.drops.places.get(path, ())
        is_guessed = not content.isascii() and guessed_encoding(content)
        if is_guessed and any(writer.may_misread(path, text, dropped) for writer in self.lists.values()):
            raise encoding_refusal(path)
        new_text = edit(text)
        if new_text is None:
            return
        if new_text != text:
            try:
                content = new_text.encode(encoding, "surrogateescape")
            except UnicodeError:
                raise encoding_refusal(path) from None
        self.put(path, name, content)
        self.contents.lists[path] = name

    def _write_list(self, tree: Tree, path: str, *, is_known: bool) -> None:
        def edit(text: str) -> str | None:
            dropped = self.plan.drops.places.get(path, ())
            new = self.lists[tree.root].rewritten(path, text, dropped, is_known=is_known or bool(dropped))
            if new is None:
                return None
            self._listed |= new.files
            if (split := split_of(stem_of(path))) and not is_trainval(split):
                self.contents.splits |= dict.fromkeys(new.files, split)
            return new.text

        if is_known or (self.plan.store.size(path) or 0) <= MAX_BYTES:
            self.rewrite_list(path, self.name(path), edit)

    def _write_other(self, tree: Tree, path: str) -> None:
        name = self.name(path)
        is_ours = posixpath.basename(path) in (*FILE_NAMES, MANIFEST)
        if is_ours or path in self._companions or (self.contents.folder / name).exists():
            return
        if path in self._listed and split_extension(path)[1] in SAMPLE_EXTENSIONS:
            # A list names this picture, such as a depth map, so it comes along like an image.
            put_image(
                self.plan.store, ImageJob(path, f"{self.contents.folder}/{name}", self.plan.task.with_images)
            )
        elif (names := self._new_names(path)) is not None:
            self._write_class_file(path, name, names)
        elif reason := self._filter.reason(tree, path):
            self.contents.left_behind[path] = reason
        elif self.plan.task.to_masks and self._is_a_list(tree, path):
            self.contents.left_behind[path] = OUT_OF_DATE
        else:
            self.put(path, name, read_side_file(self.plan.store, path))
            self._copies.append(name)

    def _new_names(self, path: str) -> tuple[str, ...] | None:
        file = self._filter.class_files.get(path)
        return names_for_class_file(self.plan, file) if file else None

    def _write_class_file(self, path: str, name: str, names: Sequence[str]) -> None:
        """Give a plain list these names. A table's other columns cannot be known."""
        old_text = decode_text(read_side_file(self.plan.store, path))
        is_plain = split_extension(path)[1] != "json" and not _COLUMNS.search(old_text)
        if names and is_plain and posixpath.basename(path) != NAME_FILE:
            # labelme's converters insist on this first line, which is no class.
            heading = [IGNORED] if old_text.split()[:1] == [IGNORED] else []
            text = "".join(f"{one}\n" for one in (*heading, *names))
            self.put(path, name, encoded_like(self.plan.store, self.plan.file_of_names, text))
            self.note_names(name, names)
        else:
            self.contents.left_behind[path] = OUT_OF_DATE

    def _is_a_list(self, tree: Tree, path: str) -> bool:
        if split_extension(path)[1] not in LISTS:
            return False
        text = decode_text(read_side_file(self.plan.store, path))
        return self.lists[tree.root].rewritten(path, text, (), is_known=False) is not None

    @cached_property
    def _companions(self) -> set[str]:
        """The files that have gone with their label, perhaps under another name."""
        found: set[str] = set()
        for output in (*self.plan.outputs, *self.plan.unplaced):
            stem, extension = posixpath.splitext(output.label)
            found.update(stem + ending for ending in SIDECARS.get(extension.lower(), ()))
            if output.data_file:
                found.add(posixpath.join(posixpath.dirname(stem), output.data_file))
        return found


def _fates(plan: Plan, images: Mapping[str, str]) -> dict[str, str | None]:
    fates: dict[str, str | None] = {}
    for sample in plan.survey.dataset.samples:
        if sample.label or sample.path in plan.drops.files:
            fates |= dict.fromkeys([sample.path, *sample.images])
    fates |= {image: images[image] for image in plan.survey.dataset.image_paths() if image in images}
    # A list names the label of an image, and so the one that takes its place.
    return fates | {output.replaces or output.place.label: output.name for output in plan.outputs}
