"""Sound random datasets for Ultralytics, as drafts that faults can change before they are written."""

import io
import os
import posixpath
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import yaml
from PIL import Image

TASKS = ("detect", "segment", "pose", "obb", "semantic")
_HOMES = ("ds", "ds", ".", "datasets/pets", "my data [v2]", "work/été")
_LAYOUTS = ("images/{}", "images/{}", "{}/images", "images", "raw/images/{}", "images/v1/images/{}")
_STEMS = ("{}", "img_{}", "f{}_jpg.rf.0a1b", "photo ({})", "图{}", "clip.{}")
_FILE_TYPES = {"jpg": "JPEG", "jpeg": "JPEG", "png": "PNG", "bmp": "BMP", "webp": "WEBP", "tif": "TIFF"}
_NAMES = ("cat", "dog", "traffic light", "vélo", "bird")


@dataclass(eq=False)
class Sample:
    split: str
    folder: str
    """That of its image, below the dataset's."""
    stem: str
    extension: str
    image: Image.Image | bytes | None
    label: list | np.ndarray | Image.Image | bytes | None
    """Rows of fields, a mask, or the file's content."""
    saving: dict = field(default_factory=dict)
    label_path: str = ""
    """Set where the label does not lie in its usual place."""
    is_used: bool = True
    """Its owner means the trainer to see it."""

    @property
    def path(self):
        return f"{self.folder}/{self.stem}.{self.extension}"


class Draft:
    """A dataset in memory."""

    def __init__(self, random):
        self.random = random
        self.task = random.choice(TASKS)
        self.home = random.choice(_HOMES)
        self.layout = random.choice(_LAYOUTS if self.is_semantic else (*_LAYOUTS, "{}", "obj/{}"))
        self.file = posixpath.normpath(f"{self.home}/data.yaml")
        self.label_folder = (
            random.choice(["masks", "masks", "gt", "ann/v2"]) if self.is_semantic else "labels"
        )
        self.n_classes = random.randint(1, 5)
        self.keypoints = [random.randint(2, 5), random.choice([2, 3])]
        self.stored_ids = list(range(max(self.n_classes, 1 + self.is_semantic)))
        self.scan = {}
        self.lists = {}
        """The lines of each list."""
        self.list_encoding, self.newline = "utf-8", "\n"
        self.extra_text, self.encoding = "", "utf-8"
        self.afterwards = []
        """What is to be done to the written files."""
        self.keys = self._class_keys() | self._task_keys()
        self.splits = ["train", random.choice(["val", "valid"]), *["test"] * (random.random() < 0.3)]
        self.samples = []
        self._stem, self._extension = random.choice(_STEMS), random.choice(["jpg", "jpg", *_FILE_TYPES])
        for split in self.splits:
            for _ in range(random.randint(5, 8) if split == "train" else random.randint(3, 4)):
                self.add(split)
        self._name_splits()

    @property
    def is_semantic(self):
        return self.task == "semantic"

    def place(self, path):
        """Return the absolute path of something in the dataset."""
        return Path(os.path.abspath(f"{self.home}/{path}"))

    def _class_keys(self):
        names = list(_NAMES[: self.n_classes])
        count = {"nc": self.n_classes}
        return self.random.choice(
            [{"names": names}, {"names": dict(enumerate(names))}, {"names": names} | count, count]
        )

    def _task_keys(self):
        random, keys = self.random, {}
        if self.task == "pose":
            keys["kpt_shape"] = self.keypoints
            if random.random() < 0.5:
                keys["flip_idx"] = list(reversed(range(self.keypoints[0])))
        if self.is_semantic:
            if (self.label_folder, self.layout) != ("masks", "images/{}") or random.random() < 0.5:
                keys["masks_dir"] = self.label_folder
            if random.random() < 0.25:
                self.stored_ids = [7 + 4 * i for i in self.stored_ids]
                keys["label_mapping"] = {0: "ignore_label"} | {v: i for i, v in enumerate(self.stored_ids)}
        return keys

    def add(self, split):
        """Add a sound sample, and return it."""
        random = self.random
        height, width = random.choice([(24, 40), (36, 20), (30, 48)])
        pixels = np.frombuffer(random.randbytes(height * width * 3), np.uint8).reshape(height, width, 3)
        label = self._mask(height, width) if self.is_semantic else self.rows(self.task)
        stem = self._stem.format(len(self.samples))
        folder = self.layout.format(split)
        self.samples.append(Sample(split, folder, stem, self._extension, Image.fromarray(pixels), label))
        return self.samples[-1]

    def _mask(self, height, width):
        values = self.random.sample(self.stored_ids, len(self.stored_ids))
        mask = np.full((height, width), values[0], np.uint8)
        step = height // len(values)
        for i, value in enumerate(values[1:], 1):
            mask[i * step : (i + 1) * step, self.random.randint(0, 8) :] = value
        return mask

    def rows(self, task):
        ids = self.random.choices(range(self.n_classes), k=self.random.randint(1, 4))
        return [[class_id, *(round(number, 5) for number in self._shape(task))] for class_id in ids]

    def _shape(self, task):
        uniform = self.random.uniform
        x, y, width, height = uniform(0.3, 0.7), uniform(0.3, 0.7), uniform(0.15, 0.4), uniform(0.15, 0.4)
        if task == "detect":
            return [x, y, width, height]
        if task == "pose":
            count, axes = self.keypoints
            points = [
                [
                    x + width * uniform(-0.5, 0.5),
                    y + height * uniform(-0.5, 0.5),
                    self.random.choice([2, 2, 1]),
                ]
                for _ in range(count)
            ]
            return [x, y, width, height, *(number for point in points for number in point[:axes])]
        corners = 4 if task == "obb" else self.random.randint(3, 7)
        angles = uniform(0, 6) + np.arange(corners) * 2 * np.pi / corners
        return (
            np.column_stack([x + width / 2 * np.cos(angles), y + height / 2 * np.sin(angles)])
            .ravel()
            .tolist()
        )

    def _name_splits(self):
        random = self.random
        base = random.choice([None, None, None, str(self.place("")), self.home])
        if base and self.home.startswith("datasets/") and random.random() < 0.5:
            base = self.home.removeprefix("datasets/")
        if base:
            self.keys["path"] = base
            self.file = random.choice([self.file, "configs/mine.yaml"])
        uses_lists = self.layout == "images" or random.random() < 0.3
        spelling = random.choice(["{}", "{}", "./{}", "{}/", f"{self.place('')}/{{}}"])
        # Roboflow writes these, and the trainer finds them at its second try.
        if not uses_lists and self.home == "ds" and random.random() < 0.2:
            spelling = "../{}"
        for key, split in zip(("train", "val", "test"), self.splits):
            if uses_lists:
                self.keys[key] = self.make_list(split)
            else:
                self.keys[key] = spelling.format(self.layout.format(split))
            if spelling != "../{}" and random.random() < 0.15:
                self.keys[key] = [self.keys[key]]

    def make_list(self, split):
        """List the split's images, and return the list's path. Its lines are patterns for a sample's path."""
        name, line = self.random.choice(
            [
                (f"{split}.txt", "./{}"),
                (f"lists/{split}.txt", "./../{}"),
                (f"{split}.txt", f"{self.place('')}/{{}}"),
            ]
        )
        self.lists[name] = [
            [line, sample] for sample in self.samples if sample.split == split and sample.is_used
        ]
        return name

    def usual_label(self, sample):
        before, found, after = f"/{sample.folder}/".rpartition("/images/")
        folder = f"{before}/{self.label_folder}/{after}" if found else after
        return f"{folder[1:]}{sample.stem}.{'png' if self.is_semantic else 'txt'}"

    def put(self, path, content):
        self.place(path).parent.mkdir(parents=True, exist_ok=True)
        self.place(path).write_bytes(content)

    def write(self):
        for sample in self.samples:
            if sample.image is not None:
                self.put(sample.path, image_bytes(sample))
            if sample.label is not None:
                path = sample.label_path or self.usual_label(sample)
                self.put(path, label_bytes(sample.label, path))
        for name, lines in self.lists.items():
            text = "".join(line.format(sample.path) + self.newline for line, sample in lines)
            self.put(name, text.encode(self.list_encoding))
        Path(self.file).parent.mkdir(parents=True, exist_ok=True)
        text = yaml.safe_dump(
            self.keys, allow_unicode=True, default_flow_style=self.random.choice([None, False])
        )
        Path(self.file).write_text(text + self.extra_text, self.encoding)
        for step in self.afterwards:
            step()


def encoded(image, file_type, **options):
    file = io.BytesIO()
    image.save(file, file_type, **options)
    return file.getvalue()


def image_bytes(sample):
    if isinstance(sample.image, bytes):
        return sample.image
    return encoded(sample.image, _FILE_TYPES.get(sample.extension.lower(), "JPEG"), **sample.saving)


def label_bytes(label, path=""):
    if isinstance(label, bytes):
        return label
    if isinstance(label, list):
        return "".join(" ".join(map(str, row)) + "\n" for row in label).encode()
    image = Image.fromarray(label) if isinstance(label, np.ndarray) else label
    return encoded(image, _FILE_TYPES.get(path.rpartition(".")[2], "PNG"))
