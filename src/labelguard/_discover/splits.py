"""The images that a trainer's file names, split by split. They may lie outside PATH."""

import posixpath
from collections.abc import Iterator

from labelguard._base.wording import closest
from labelguard._discover.folder_index import FolderIndex
from labelguard._discover.folders import split_of
from labelguard._discover.lists import read_lines
from labelguard._discover.names import PICTURE_EXTENSIONS, split_extension
from labelguard._discover.samples import listed_twice
from labelguard._discover.tree import Tree, is_under
from labelguard._model.config import Config
from labelguard._model.flaws import Flaw, missing_file
from labelguard._model.trainer import Split, Trainer
from labelguard._storage import FileProblem, join


class TrainerSplits:
    """Resolves the splits of a trainer's file as the trainer does, and collects their flaws."""

    def __init__(self, tree: Tree, trainer: Trainer) -> None:
        self._tree = tree
        self._trainer = trainer
        self.flaws: list[Flaw] = []

    def locate(self, split: Split) -> str | None:
        """Return the split's folder or list. One that is nowhere becomes a flaw."""
        tree, trainer = self._tree, self._trainer
        # Roboflow's exports rely on a second try without the leading ../
        forms = [split.source, split.source.removeprefix("../")]
        bases = trainer.bases
        if trainer.habits.paths_from_working_directory:
            forms.append(posixpath.basename(split.source))
        elif not tree.holds(bases[0]):
            # A config may describe a copy of the dataset, so what lies under PATH comes first.
            bases = (tree.root, *bases)
        places = (tree.store.resolve(posixpath.join(base, form)) for base in bases for form in forms)
        if place := next(filter(tree.store.kind, tree.worth_trying(places)), None):
            return place
        self._complain(split, f"is not there{self._nearest(split)}")
        return None

    def _nearest(self, split: Split) -> str:
        """Return a sentence that names the folder which the split may mean, or nothing."""
        folders = [folder for folder in self._tree.having(PICTURE_EXTENSIONS) if folder]
        alike = [folder for folder in folders if (split_of(folder) or "")[:3] == split.name[:3]]
        nearest = alike[0] if len(alike) == 1 else closest(split.source.removeprefix("../"), alike or folders)
        return f". The nearest folder is {nearest}" if nearest else ""

    def _complain(self, split: Split, complaint: str) -> None:
        message = f"names the {split.name} split {split.source}, which {complaint}"
        self.flaws.append(missing_file(self._trainer.file, split.source, message, split.line))

    def images(self, index: FolderIndex, config: Config) -> dict[str, str]:
        """Return the split of each image that the trainer reads."""
        splits: dict[str, str] = {}
        for split in self._trainer.splits:
            place = self.locate(split)
            if place is None:
                continue
            if self._tree.store.kind(place) == "folder":
                images = list(index.pictures_under(place, config))
                if not images and not any(is_under(path, place) for path in index.excluded):
                    self._complain(split, "holds no images")
            else:
                images = list(self._listed(place, index))
            for image in images:
                if splits.setdefault(image, split.name) != split.name:
                    self.flaws.append(listed_twice(image, splits[image], split.name))
        return splits

    def _listed(self, file: str, index: FolderIndex) -> Iterator[str]:
        """Yield the images that a list names."""
        try:
            lines = list(read_lines(self._tree.store, file))
        except FileProblem as problem:
            self.flaws.append(Flaw(file, str(problem), rule="unreadable"))
            return
        if not lines:
            self.flaws.append(missing_file(file, "", "lists no images"))
        places: dict[str, list[str]] = {}
        for number, line in lines:
            folder, name = posixpath.split(line)
            if folder not in places:
                places[folder] = self._places(folder, posixpath.dirname(file) or ".")
            if found := next((place for place in places[folder] if name in index.names(place)), None):
                if split_extension(name)[1] in PICTURE_EXTENSIONS:
                    yield join(found, name)
            elif not any(join(place, name) in index.excluded for place in places[folder]):
                self.flaws.append(missing_file(file, line, f"names {line}, which is not there", number))

    def _places(self, folder: str, home: str) -> list[str]:
        """Return the folders that `folder` may mean in a list that lies in `home`, best first."""
        bases = [".", home, *self._trainer.bases, posixpath.join(home, "..")]
        if f"{folder}/".startswith("./"):
            bases.insert(0, home)
        places = [posixpath.join(base, folder) for base in bases]
        # CVAT's lists take the export's own folder to be called `data`.
        if f"{folder}/".startswith("data/"):
            places.append(join(home, folder[len("data/") :]))
        return self._tree.worth_trying(map(self._tree.store.resolve, places))
