"""Tells which files of the two versions have the same bytes, and which images the same pixels."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from contextlib import closing
from itertools import dropwhile

from labelguard._diff.differences import Item, shows_something
from labelguard._diff.versions import Version, Versions, differing_in
from labelguard._measure.meter import Meter, Options
from labelguard._model.facts import ROW_FLAG_BITS, DigestFacts, Facts, ObjectFacts, PixelFacts
from labelguard._model.request import Request
from labelguard._rasters.detached import may_be_detached
from labelguard._storage import FileProblem

PathPair = tuple[str, str]


class Digests:
    """The digests of one version's files, each taken at most once."""

    def __init__(self, version: Version, options: Options) -> None:
        self.version = version
        self._options = options
        self._known: dict[str, Hashable] = {}
        self._objects: dict[str, dict[str, list[int]]] = {}

    def measure(self, paths: Sequence[str], request: Request) -> list[Facts]:
        if not paths:
            return []
        with (
            closing(Meter(self.version.store, self._options)) as meter,
            self._options.progress("comparing", len(paths)) as advance,
        ):
            return meter.measure(paths, request, advance)

    def thumbnails(self, items: Sequence[Item], part: str) -> list[bytes]:
        paths = [item.images[0] if part == "image" else item.sample.label for item in items]
        measured = self.measure(paths, Request("pixels", max_pixels=self.version.config.max_pixels))
        return [facts.thumbnail if type(facts) is PixelFacts else b"" for facts in measured]

    def take(self, paths: Iterable[str]) -> None:
        """Make the digests of these files known."""
        wanted = [path for path in dict.fromkeys(paths) if path not in self._known]
        for path, facts in zip(wanted, self.measure(wanted, Request("digest"))):
            self._known[path] = facts.digest if type(facts) is DigestFacts else self._without_reading(path)

    def _without_reading(self, path: str) -> Hashable:
        """Return the digest that a pointer gives, or else something that is equal to no other digest."""
        from labelguard._storage.git.blobs import NotFetched

        try:
            self.version.store.open(path).close()
        except NotFetched as problem:
            return problem.digest or object()
        except FileProblem:
            pass
        return object()

    def __getitem__(self, path: str) -> Hashable:
        return self._known[path]

    def images(self, item: Item) -> Hashable:
        """Return what stands for an item's images, or None where it has none. They must have been taken."""
        return tuple(map(self.__getitem__, item.images)) or None

    def label(self, item: Item) -> Hashable:
        """The same for its label. In a label of many images, its objects' checksums stand for it."""
        label, facts = item.sample.label, item.facts
        if not item.image_name or not isinstance(facts, ObjectFacts):
            return self._known.get(label)
        if label not in self._objects:
            by_image = self._objects[label] = defaultdict[str, list[int]](list)
            names = ["", *(image.name for image in facts.images)]
            for (_, _, mark), checksum in zip(facts.objects(), memoryview(facts.checksum_bytes).cast("I")):
                by_image[names[mark >> ROW_FLAG_BITS]].append(checksum)
        return tuple(sorted(self._objects[label][item.image_name])) or None

    def content(self, item: Item) -> Hashable:
        """Know an item by its images or else by its label, unless that is blank like any number of others."""
        if item.images:
            return self.images(item)
        return self.label(item) if shows_something(item) else None

    def take_content(self, items: Iterable[Item], *, with_labels: bool = False) -> None:
        """Take the digests that `content` needs, and perhaps those of all the labels."""
        paths: list[str] = []
        for item in items:
            paths += item.images
            if item.sample.label and not item.image_name and (with_labels or not item.images):
                paths.append(item.sample.label)
        self.take(paths)


class Contents:
    """Compares files of the old version with files of the new."""

    def __init__(self, versions: Versions, options: Options) -> None:
        self._versions = versions
        self.old = Digests(versions.old, options)
        self.new = Digests(versions.new, options)
        self.thumbnails: dict[PathPair, tuple[bytes, bytes]] = {}
        """Those of the images of one size that `with_other_pixels` has found to differ."""
        self.resized: set[PathPair] = set()

    def with_other_bytes(self, pairs: Iterable[PathPair]) -> set[PathPair]:
        pairs = list(pairs)
        differing: set[str] = set()
        if git := self._versions.git:
            differing = differing_in(git, self._versions.old.store, [old for old, new in pairs if old == new])
        doubtful = [
            (old, new) for old, new in pairs if old != new or old in differing or may_be_detached(old)
        ]
        # Links come in bulk, so the first pair of two separate files ends the search for them.
        doubtful = list(dropwhile(self._is_one_file, doubtful))
        self.old.take(old for old, _ in doubtful)
        self.new.take(new for _, new in doubtful)
        return {(old, new) for old, new in doubtful if self.old[old] != self.new[new]}

    def _is_one_file(self, pair: PathPair) -> bool:
        """True if both paths lead to one file on the disk, as after `fix --with-images link`."""
        old, new = pair
        inode = None if may_be_detached(old) else self._versions.old.store.inode(old)
        return inode is not None and inode == self._versions.new.store.inode(new)

    def with_other_pixels(self, pairs: Iterable[PathPair]) -> set[PathPair]:
        """Return the pairs of images that differ as they are decoded, or that cannot be decoded."""
        different = self.with_other_bytes(pairs)
        old_headers, new_headers = self._versions.old.survey.headers, self._versions.new.survey.headers
        alike = []
        for old, new in sorted(different):
            was, now = old_headers.get(old), new_headers.get(new)
            if was and now and was.orientation == now.orientation:
                if was.shape == now.shape:
                    alike.append((old, new))
                else:
                    self.resized.add((old, new))
        request = Request("pixels", max_pixels=self._versions.new.survey.config.max_pixels)
        before = self.old.measure([old for old, _ in alike], request)
        after = self.new.measure([new for _, new in alike], request)
        for pair, first, second in zip(alike, before, after):
            if type(first) is PixelFacts and type(second) is PixelFacts:
                if first.digest == second.digest:
                    different.remove(pair)
                else:
                    self.thumbnails[pair] = first.thumbnail, second.thumbnail
        return different
