"""Writes the trainer's file of the output, and the lists that it names."""

import posixpath
from collections import defaultdict
from collections.abc import Mapping, Sequence

from labelguard._config.textfiles import read_text
from labelguard._config.trainers import merged, relocated
from labelguard._discover.folder_index import FolderIndex
from labelguard._discover.names import SAMPLE_EXTENSIONS, split_extension
from labelguard._discover.splits import TrainerSplits
from labelguard._discover.tree import is_under
from labelguard._fix.plan import WholePlan
from labelguard._fix.planning.output_names import split_of_path
from labelguard._fix.writing.class_names import names_for_trainer
from labelguard._fix.writing.contents import Contents
from labelguard._fix.writing.left_behind import read_side_file
from labelguard._fix.writing.lists import lines_of
from labelguard._fix.writing.new_config import own_settings
from labelguard._fix.writing.side_files import SideFiles
from labelguard._fix.writing.texts import encoded_like
from labelguard._model.splits import usual_split
from labelguard._model.trainer import Relocation, SplitEntry
from labelguard._storage import join


def write_splits(files: SideFiles) -> dict[SplitEntry, str]:
    """Write the lists that the trainer's file names, and return each split's place in the output."""
    plan, trainer = files.plan, files.plan.config.trainer
    if trainer is None or trainer.sources is not None:
        return {}
    splits = TrainerSplits(files.trees[0], trainer)
    places: dict[SplitEntry, str] = {}
    names: dict[str, str] = {}
    for split in trainer.splits:
        place = splits.locate(split)
        if place and place not in names:
            names[place] = files.name(place)
            if plan.store.kind(place) == "file":
                images = dict(splits.listed(split, place, FolderIndex(files.trees[0])))
                images |= {line: image for (path, line), image in plan.repointed.items() if path == place}
                from_list = plan.origin.is_merge or not trainer.habits.paths_from_working_directory
                names[place] = _write_list(files, place, images, from_list=from_list)
        if place:
            places[split] = names[place]
    return places


def _write_list(files: SideFiles, path: str, images: Mapping[int, str], *, from_list: bool) -> str:
    """Write a list whose lines lead to these images, and return its name. `from_list` paths start at `./`."""
    name = files.name(path)
    kept = [new for image in images.values() if (new := files.fates.get(image))]
    # Such a path cannot lead upwards, so the list moves up.
    if from_list and not all(is_under(new, posixpath.dirname(name)) for new in kept):
        name = name.replace("/", "-")
    writer = files.lists[files.trees[0].root]

    def edit(text: str) -> str:
        lines = []
        for number, line in enumerate(lines_of(text), 1):
            image, spelled = images.get(number), line.strip().lstrip("\ufeff")
            if image is None:
                # It names no image of the dataset: one that is excluded, or one that is missing.
                new = writer.rewritten(path, line, (), is_known=True)
                is_gone = number in files.plan.drops.places.get(path, ()) or not (new and new.text)
                lines.append("" if is_gone else line)
            elif (new_name := files.fates.get(image)) and from_list:
                relative = posixpath.relpath(new_name, posixpath.dirname(name) or ".")
                before, _, after = line.partition(spelled)
                # The trainer would take white space around the path for a part of it.
                lines.append(before.rstrip() + f"./{relative}" + after.lstrip(" \t"))
            elif new_name:
                lines.append(line.replace(spelled, writer.spelled_from_outside(new_name, spelled, image)))
        return "".join(lines)

    files.rewrite_list(path, name, edit)
    return name


def write_own_file(files: SideFiles, places: Mapping[SplitEntry, str]) -> None:
    """Write the trainer's file of a single dataset, if it is one that lies in it."""
    plan, trainer = files.plan, files.plan.config.trainer
    if trainer is None or trainer.sources is not None:
        return
    gone = [path for path, name in files.fates.items() if name is None]
    names = names_for_trainer(plan, own_settings(plan, trainer.file, plan.origin.source.paths))
    relocation = Relocation(
        files.contents.out,
        {split.written or split.source: place for split, place in places.items()},
        frozenset(posixpath.basename(path) for path in gone if split_extension(path)[1] in SAMPLE_EXTENSIONS),
        len(plan.outputs),
        bool(plan.config.remap and not plan.written_config.remap),
        names,
        plan.written_config.ignore_index,
    )
    own_name = posixpath.basename(trainer.file)
    # Splits are spelled anew from the top, while cases are found beside the file.
    folder = posixpath.dirname(files.name(trainer.file)) if trainer.cases else ""
    for name, text in relocated(plan.store, trainer.file, relocation).items():
        if name == own_name and text == read_text(plan.store, trainer.file):
            content = read_side_file(plan.store, trainer.file)
        else:
            own_words = trainer.file if name == own_name else trainer.names_file
            content = encoded_like(plan.store, plan.file_of_names if plan.new_names else own_words, text)
        files.put(trainer.file, join(folder, name), content)
    files.done |= {trainer.file, trainer.names_file}
    files.contents.trainer_name = join(folder, own_name)
    files.note_names(files.contents.trainer_name, names)


def splits_by_samples(files: SideFiles, root: str) -> dict[str, list[str]]:
    """Return each split's images under a PATH, by their new names. Those of no split are under ""."""
    images = defaultdict(list)
    for sample in files.plan.survey.dataset.samples:
        for image in sample.images if sample.root == root else ():
            if name := files.fates.get(image):
                split = sample.split or files.contents.splits.get(image) or split_of_path(root)
                images[usual_split(split) if split else ""].append(name)
    return images


def write_merged_file(
    whole: WholePlan, contents: Contents, places: Mapping[str, Sequence[str]], module: str
) -> None:
    """Write one trainer's file for all the datasets, with the places of each split."""
    store, plan = whole.source.store, whole.plans[0]
    trainers = [trainer for one in whole.plans if (trainer := one.survey.config.trainer)]
    texts = {trainer.file: read_text(store, trainer.file) for trainer in trainers}
    config = plan.written_config if plan.written_config.n_classes else plan.config
    names: Sequence[str] = config.names_by_id()
    for one in () if config.names() else whole.plans:
        if trainer := one.config.trainer:
            names = names_for_trainer(one, own_settings(one, trainer.file, one.origin.source.paths)) or names
    name, text = merged(module, texts, places, names)
    (contents.folder / name).write_bytes(encoded_like(store, plan.file_of_names, text))
    contents.trainer_name = name


def places_of(images: Mapping[str, Sequence[str]], files: SideFiles, root: str) -> dict[str, list[str]]:
    """Return the folders of each split. Where splits share a folder, write a list for each instead."""
    folders = {split: {posixpath.dirname(name) for name in names} for split, names in images.items()}
    everywhere = [place for its in folders.values() for place in its]
    above = {place[:end] for place in everywhere for end, mark in enumerate(place) if mark == "/"}
    are_apart = len(set(everywhere)) == len(everywhere) and above.isdisjoint(everywhere) and all(everywhere)
    places = {}
    for split in filter(None, images):
        if are_apart:
            places[split] = sorted(folders[split])
        else:
            places[split] = [f"{files.name(root)}/{split}.txt".replace("/", "-")]
            text = "".join(f"./{name}\n" for name in images[split])
            (files.contents.folder / places[split][0]).write_text(text, "utf-8", "surrogateescape")
    return places
