"""The images that a trainer's file names, split by split. They may lie outside PATH."""

import posixpath
from collections.abc import Iterator, Sequence
from functools import cache

from msgspec.structs import replace

from labelguard._base.wording import closest
from labelguard._config.trainers.paths import is_absolute
from labelguard._discover.folder_index import FolderIndex
from labelguard._discover.folders import split_of
from labelguard._discover.list_files import read_list
from labelguard._discover.misplaced_files import MisplacedFiles, loose_path
from labelguard._discover.names import PICTURE_EXTENSIONS, split_extension
from labelguard._discover.samples import listed_twice
from labelguard._discover.tree import Tree, is_under
from labelguard._model.config import Config
from labelguard._model.flaws import Flaw, missing_file
from labelguard._model.splits import purpose_of
from labelguard._model.trainer import SplitEntry, Trainer
from labelguard._storage import FileProblem, join
from labelguard._storage.base import as_prefix


class TrainerSplits:
    """Resolves the splits of a trainer's file as the trainer does, and collects their flaws."""

    def __init__(self, tree: Tree, trainer: Trainer) -> None:
        self._tree = tree
        self._trainer = trainer
        self._extensions = PICTURE_EXTENSIONS | trainer.habits.image_extensions
        self._misplaced = MisplacedFiles(tree, self._extensions)
        # Only on disk, and only for a trainer whose paths are exact, is it known where that trainer looks.
        is_on_disk = not any(
            "://" in path or tree.store.is_archived(path) for path in (tree.root, trainer.file)
        )
        self._paths_are_exact = is_on_disk and not trainer.habits.paths_from_working_directory
        self.flaws: list[Flaw] = []
        self.hidden: set[str] = set()
        """The images in a split's folder that the trainer does not see, for a dot that starts a name."""
        self.spelled: dict[str, str] = {}
        """The folder of each image as the trainer spells it, where that is known."""

    def locate(self, split: SplitEntry) -> str | None:
        """Return the split's folder or list. One that is not where the trainer looks becomes a flaw."""
        tree, trainer = self._tree, self._trainer
        # Roboflow's exports rely on a second try without the leading ../
        forms = [split.source, split.source.removeprefix("../")]
        bases = trainer.bases
        if trainer.habits.paths_from_working_directory:
            forms.append(posixpath.basename(split.source))
        elif not tree.holds(bases[0]):
            # A config may describe a copy of the dataset, so what lies under PATH comes first.
            bases = (tree.root, *bases)
        place = self._first_of(bases, forms)
        if place is None:
            self._complain(split, f"is not there{self._nearest(split)}")
        elif split.is_one_of_several and not self._first_of(bases, forms[:1]):
            self._complain(split, f"is not there. Inside a list, the trainer needs it written as {forms[1]}")
        elif self._paths_are_exact and not self._first_of(trainer.bases[:1], forms):
            self._report_other_base(split, place)
        return place

    def _first_of(self, bases: Sequence[str], forms: Sequence[str]) -> str | None:
        """Return the first of these paths that exists under one of the bases."""
        tree = self._tree
        places = (tree.store.resolve(posixpath.join(base, form)) for base in bases for form in forms)
        return next(filter(tree.store.kind, tree.worth_trying(places)), None)

    def _report_other_base(self, split: SplitEntry, place: str) -> None:
        sought = split.source
        if not is_absolute(sought):
            sought = self._tree.store.resolve(posixpath.join(self._trainer.bases[0], sought))
        message = (
            f"makes the trainer look for {sought}, which is not there. The {split.name} split was read from "
            f"{place}"
        )
        self._stale(split, Flaw(self._trainer.file, message, split.line, offenders=(split.source,)))

    def _stale(self, split: SplitEntry, flaw: Flaw) -> None:
        """Record a path that only the scan can follow."""
        is_fatal = self._paths_are_exact and split.name not in self._trainer.habits.optional_splits
        self.flaws.append(replace(flaw, rule="stale-path", is_fatal=is_fatal))

    def _nearest(self, split: SplitEntry) -> str:
        """Return a sentence that names the folder which the split may mean, or nothing."""
        if split_extension(split.source)[1] == "txt":
            return MisplacedFiles(self._tree, ["txt"]).hint(split.source)
        folders = [folder for folder in self._tree.having(PICTURE_EXTENSIONS) if folder]
        spelled = posixpath.normpath(split.source).removeprefix("../")
        for folder in self._tree.files:
            if folder != spelled and loose_path(folder) == loose_path(spelled):
                return self._misplaced.hint_at(spelled, spelled, self._tree.shown(folder))
        alike = [folder for folder in folders if purpose_of(split_of(folder)) is purpose_of(split.name)]
        # To offer another split's folder would be to advise a leak.
        candidates = alike or [folder for folder in folders if split_of(folder) is None]
        nearest = alike[0] if len(alike) == 1 else closest(split.source.removeprefix("../"), candidates)
        return f". The nearest folder is {nearest}" if nearest else ""

    def _complain(self, split: SplitEntry, complaint: str) -> None:
        message = f"names the {split.name} split {split.source}, which {complaint}"
        self._missing(split, missing_file(self._trainer.file, split.source, message, split.line))

    def _missing(self, split: SplitEntry, flaw: Flaw) -> None:
        """Record that a part of the split is missing, which is no error if training runs without it."""
        if split.name in self._trainer.habits.optional_splits:
            flaw = replace(flaw, rule="stale-path")
        self.flaws.append(flaw)

    def images(self, index: FolderIndex, config: Config) -> dict[str, str]:
        """Return the split of each image that the trainer's file leads to."""
        splits: dict[str, str] = {}
        for split in self._trainer.splits:
            place = self.locate(split)
            if place is None:
                continue
            if self._tree.store.kind(place) == "folder":
                images = self._in_folder(split, place, index, config)
            else:
                images = [image for _, image in self.listed(split, place, index)]
            for image in images:
                if splits.setdefault(image, split.name) != split.name:
                    self.flaws.append(listed_twice(image, splits[image], split.name))
        return splits

    def _in_folder(self, split: SplitEntry, folder: str, index: FolderIndex, config: Config) -> list[str]:
        """Return the images in a split's folder."""
        images = list(index.pictures_under(folder, config, self._extensions, of_tools_too=True))
        if not images and not any(is_under(path, folder) for path in index.excluded):
            self._complain(split, "holds no images")
        start = len(as_prefix(folder))
        if self._trainer.habits.skips_hidden_images:
            self.hidden.update(image for image in images if "/." in f"/{image[start:]}")
        if self._paths_are_exact:
            real = self._tree.store.real(folder)
            spell = cache(lambda below: join(real, below))
            self.spelled |= {image: spell(image[start:].rpartition("/")[0]) for image in images}
        return images

    def listed(self, split: SplitEntry, file: str, index: FolderIndex) -> Iterator[tuple[int, str]]:
        """Yield the number of each line of a list that names an image, with that image."""
        store = self._tree.store
        lines = self._lines(split, file)
        home = posixpath.dirname(file) or "."
        real_home = posixpath.dirname(store.real(file)) if self._paths_are_exact else home
        places: dict[str, list[str]] = {}
        spellings: dict[str, str] = {}
        strays = []
        other_files = 0
        for number, line in lines:
            folder, name = posixpath.split(line)
            if folder not in places:
                spellings[folder] = real_home + folder[1:] if f"{folder}/".startswith("./") else folder
                places[folder] = self._places(folder, home, spellings[folder])
            if found := next((place for place in places[folder] if name in index.names(place)), None):
                image = join(found, name)
                if found != places[folder][0]:
                    strays.append((number, line, image))
                elif self._paths_are_exact:
                    self.spelled[image] = spellings[folder]
                if split_extension(name)[1] in self._extensions:
                    yield number, image
                else:
                    other_files += 1
            elif not any(join(place, name) in index.excluded for place in places[folder]):
                message = f"names {line}, which is not there{self._misplaced.hint(line)}"
                self._missing(split, missing_file(file, line, message, number))
        if lines and other_files == len(lines):
            message = f"lists no images, only other files such as {lines[0][1]}: write the images' paths"
            self._missing(split, Flaw(file, message, None, "malformed", ("no images",)))
        elif strays and self._paths_are_exact:
            self._stale(split, _line_found_elsewhere(file, *strays[0]))

    def _lines(self, split: SplitEntry, file: str) -> list[tuple[int, str]]:
        """Return a list's lines with their numbers, and record what keeps the trainer from reading them."""
        try:
            lines, faults = read_list(self._tree.store, file, self._trainer.habits.fatal_list_faults)
        except FileProblem as problem:
            self.flaws.append(Flaw(file, str(problem), rule="unreadable"))
            return []
        for flaw in faults:
            self._missing(split, flaw)
        if not lines:
            self._missing(split, missing_file(file, "", "lists no images"))
        return lines

    def _places(self, folder: str, home: str, spelled: str) -> list[str]:
        """Return the folders that `folder` may mean in a list that lies in `home`, the trainer's first."""
        store = self._tree.store
        bases = [".", home, *self._trainer.bases, posixpath.join(home, "..")]
        if f"{folder}/".startswith("./"):
            bases.insert(0, home)
        places = [posixpath.join(base, folder) for base in bases]
        # The two differ for a list that is a link.
        if self._paths_are_exact and store.real(spelled) != store.real(places[0]):
            places.insert(0, spelled)
        # CVAT's lists take the export's own folder to be called `data`.
        if f"{folder}/".startswith("data/"):
            places.append(join(home, folder[len("data/") :]))
        return self._tree.worth_trying(map(store.resolve, places))


def _line_found_elsewhere(file: str, number: int, line: str, image: str) -> Flaw:
    """Return the flaw of a list's line that was found elsewhere than where the trainer looks."""
    if line.startswith("./"):
        start = "the list's own folder"
    else:
        start = "the working directory, because it does not start with ./"
    message = f"names {line}, which the trainer looks for in {start}. It was read from {image}"
    return Flaw(file, message, number, offenders=("relative lines",))
