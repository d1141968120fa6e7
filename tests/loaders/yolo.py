"""Ultralytics, for the differential tests: detect, segment, pose, obb and semantic."""

import importlib.metadata
import os
import tempfile
from collections import Counter
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
from oracle import Case, Loaded
from yolo_datasets import Draft
from yolo_faults import FAULTS

DELIBERATE = {
    "listed_image_is_gone": "The loader skips the line. A sample was lost, as far as the files tell.",
    "image_without_mask": "The loader skips the image. A mask was lost, as far as the files tell.",
    "split_without_labels": "Validation runs without labels, and its scores mean nothing.",
    "most_labels_missing": "The images train as background or are skipped, so little is learned.",
    "two_images_of_one_name": "Both get the label, which was drawn on one of them.",
    "bad_id_in_an_unused_label": "Labels under PATH are checked even if no split names them.",
    "blank_split_path": "The loader trains on all images under the working directory, those of val too.",
    "empty_box": "Augmentation drops a box without area, and validation counts it as missed.",
    "pose_box_in_pixels": "The pose task checks only the keypoints, and the box lies outside the image.",
    "white_foreground": "255 is ignored, so the model never sees the foreground.",
    "upside_down_photo": "The loader turns the image by its EXIF tag, and not the mask.",
}
_VOID = 255
_SOUND_SHARE = 0.15


class Details(NamedTuple):
    file: str
    task: str
    labels: dict
    """The label that is meant for each image of train and val."""


def make(random):
    draft = Draft(random)
    names = []
    if random.random() > _SOUND_SHARE:
        fitting = [name for name, (_, tasks) in FAULTS.items() if draft.task in tasks]
        names = sorted(random.sample(fitting, random.choice([1, 1, 2, 3])), key=fitting.index)
    for name in names:
        FAULTS[name][0](draft)
    draft.write()
    labels = {
        draft.place(sample.path): draft.place(sample.label_path or draft.usual_label(sample))
        for sample in draft.samples
        if sample.is_used and sample.split != "test" and sample.image is not None and sample.label is not None
    }
    scan = {"config": draft.file}
    if draft.file.endswith("data.yaml") and random.random() < 0.5:
        scan = {"path": draft.home}
    if not draft.is_semantic:
        scan["task"] = draft.task
    tolerated = "stale-path" if "path_of_another_machine" in names else ""
    return Case(scan | draft.scan, tuple(names), Details(draft.file, draft.task, labels), tolerated)


@cache
def _import_ultralytics():
    """Return the folder of its settings, which lasts as long as the process."""
    settings = tempfile.TemporaryDirectory()
    os.environ.update(
        YOLO_OFFLINE="1", YOLO_AUTOINSTALL="false", YOLO_VERBOSE="false", YOLO_CONFIG_DIR=settings.name
    )
    version = importlib.metadata.version
    # It asks for the version of torchvision, which its loaders do not use.
    with mock.patch("importlib.metadata.version", lambda name: version(name.removesuffix("vision"))):
        import ultralytics.data.utils
    ultralytics.data.utils.check_font = lambda font: None
    return settings


@contextmanager
def _files_restored():
    """Undo the caches that the loader leaves, and its repairs of JPEGs."""

    def files():
        paths = (Path(folder, name) for folder, _, names in os.walk(".") for name in names)
        return [path for path in paths if not path.is_symlink()]

    before = {path: path.read_bytes() for path in files()}
    yield
    for path in files():
        if path not in before:
            path.unlink()
        elif path.read_bytes() != before[path]:
            path.write_bytes(before[path])


def load(case):
    _import_ultralytics()
    with _files_restored():
        try:
            loaded = _load_splits(case.details)
        except Exception as error:
            return Loaded(f"{type(error).__name__}: {error}"[:300])
    for image, meant in case.details.labels.items():
        label, _ = loaded.get(image.resolve(), (None, None))
        if label is None:
            return Loaded(f"drops {image}")
        if _content(label) != _content(meant):
            return Loaded(f"reads {label} and not {meant}")
    return Loaded(counts=dict(sum((counts for _, counts in loaded.values()), Counter())))


def _content(label):
    return Path(label).read_bytes() if os.path.isfile(label) else b""


def _load_splits(details):
    """Return the label and the class counts of each image. One that is named twice counts once."""
    from ultralytics.data import utils

    utils.DATASETS_DIR = Path("datasets").absolute()
    data = utils.check_det_dataset(details.file, autodownload=False, split="val")
    loaded = _load_split(data, details.task, "train") | _load_split(data, details.task, "val")
    if data.get("test"):
        # Training runs without it.
        with suppress(FileNotFoundError, RuntimeError):
            loaded |= _load_split(data, details.task, "test")
    return loaded


def _load_split(data, task, split):
    from ultralytics.cfg import get_cfg
    from ultralytics.data import build_yolo_dataset
    from ultralytics.data.utils import img2label_paths

    # Every image is flipped, so that a bad `flip_idx` shows on each run.
    settings = get_cfg(overrides={"task": task, "imgsz": 32, "fliplr": 1.0})
    dataset = build_yolo_dataset(settings, data[split], 2, data, "train" if split == "train" else "val")
    loaded = {}
    for i, record in enumerate(dataset.labels):
        _require_usable(dataset[i], data)
        if "mask_file" in record:
            label, ids = record["mask_file"], dataset.load_mask(i)
            if label == record["im_file"]:
                raise ValueError(f"{label} is its own mask")
        else:
            label, ids = img2label_paths([record["im_file"]])[0], record["cls"]
        counts = Counter(ids.astype(int).ravel().tolist())
        del counts[_VOID]
        loaded[Path(record["im_file"]).resolve()] = label, counts
    return loaded


def _require_usable(item, data):
    """Raise ValueError for an item that the model or the loss refuses."""
    if len(item["img"]) != data["channels"]:
        raise ValueError(f"the model takes {data['channels']} channels, and gets {len(item['img'])}")
    if "semantic_mask" in item:
        ids, legal = item["semantic_mask"], [*range(max(data["nc"], 2)), _VOID]
    else:
        ids, legal = item["cls"], range(data["nc"])
    if not np.isin(ids.numpy(), legal).all():
        raise ValueError(f"the loss gets the ids {ids.unique().tolist()}")
