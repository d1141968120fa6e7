"""Random projects for mmsegmentation 1.x, and a round of training and validation on each."""

import copy
import gc
import os
import shutil
import sys
from collections import Counter
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from unittest.mock import MagicMock

import numpy as np
from mask_datasets import (
    Faults,
    cut_short,
    noise,
    put,
    quietly,
    regions,
    skip_if,
    turned_by_exif,
    with_palette,
)
from oracle import Case, Loaded
from PIL import Image

_OFF_ITS_IMAGE = "It trains, on a mask that does not lie on its image."
_OTHER_CLASSES = "It trains, on other classes than the stored ones, or scores others than it learns."
DELIBERATE = {
    **dict.fromkeys(("mask-of-another-size", "phone-photo", "image-moved-before-the-label"), _OFF_ITS_IMAGE),
    **dict.fromkeys(("id-past-a-byte", "fractions", "only-training-reduces", "spare-name"), _OTHER_CLASSES),
    "mask-cut-short": "Pillow takes a PNG that lacks only its end, and OpenCV does not.",
    "ignore-index-of-the-dataset": "Nothing reads that key, so it does not do what its author means.",
}

SPLITS = ("train", "val")
CROP = (16, 16)
IMAGE, LABEL, PACK = ({"type": name} for name in ("LoadImageFromFile", "LoadAnnotations", "PackSegInputs"))
# For each built-in class: its suffixes, its number of classes, and whether it reduces the zero label.
BUILT_IN = {
    "LoveDADataset": (".png", ".png", 7, True),
    "DRIVEDataset": (".png", "_manual1.png", 2, False),
    "CityscapesDataset": ("_leftImg8bit.png", "_gtFine_labelTrainIds.png", 19, False),
    "PascalVOCDataset": (".jpg", ".png", 21, False),
}


@dataclass
class Sample:
    split: str
    name: str
    image: str
    label: str
    pixels: np.ndarray
    mask: np.ndarray
    form: str
    options: dict = field(default_factory=dict)
    """What the image is saved with."""


class Project:
    """A sound dataset with its config, until faults change them."""

    def __init__(self, random):
        self.kind = random.choice(["BaseSegDataset"] * 6 + list(BUILT_IN))
        own = (
            random.choice([".jpg", ".jpg", ".png", ".bmp", ".tif"]),
            random.choice([".png", ".png", "_mask.png", ".tif", ".bmp"]),
            random.randint(2, 6),
            random.random() < 0.2,
        )
        self.image_suffix, self.label_suffix, self.n_classes, self.reduces = BUILT_IN.get(self.kind, own)
        self.is_listed = self.kind == "PascalVOCDataset" or random.random() < 0.3
        self.root = random.choice(["data", "data/field", "my data"])
        self.folders = random.choice([("img/{}", "ann/{}"), ("{}/images", "{}/masks")])
        if self.is_listed and random.random() < 0.7:
            self.folders = ("JPEGImages", "SegmentationClass")
        self.samples = list(self._samples(random))
        self.lists = {split: [s.name for s in self.samples if s.split == split] for split in SPLITS}
        self.list_text = lambda names: "".join(f"{name}\n" for name in names)
        self.datasets = {split: self._dataset(split) for split in SPLITS}
        self._add_steps(random)
        self.head = self._head("FCNHead")
        self.model = {
            "type": "EncoderDecoder",
            "data_preprocessor": {"type": "SegDataPreProcessor", "size": CROP},
            "backbone": {"type": "Shrink"},
            "decode_head": self.head,
            "test_cfg": {"mode": "whole"},
        }
        if random.random() < 0.3:
            self.model["auxiliary_head"] = self._head("FCNHead")
        self.metric = {"type": "IoUMetric"}
        self.batch_sizes = {"train": 1, "val": 1}
        self.has_base = random.random() < 0.4
        self.wrap = lambda dataset: dataset
        self.last_lines = ""
        self.afterwards = []

    def _samples(self, random):
        values = [value + self.reduces for value in range(self.n_classes)]
        if random.random() < 0.4:
            values.append(0 if self.reduces else 255)
        forms = ["uint8", "uint8", "palette"] + ["uint16"] * (not self.label_suffix.endswith("bmp"))
        form = random.choice(forms)
        shapes = random.choice([[(32, 48)], [(32, 48), (48, 44), (24, 64)]])
        pattern = random.choice(["{}_{}", "{}.{}.v2", "city/{}{}", "{} {}", "é{}{}"])
        for split in SPLITS:
            for number in range(random.randint(3, 4)):
                name, shape = pattern.format(split[0], number), random.choice(shapes)
                image, label = (f"{self.root}/{folder.format(split)}/{name}" for folder in self.folders)
                paths = image + self.image_suffix, label + self.label_suffix
                pixels = noise(random, (*shape, 3))
                yield Sample(split, name, *paths, pixels, regions(random, shape, values), form)

    def _dataset(self, split):
        images, labels = (folder.format(split) for folder in self.folders)
        dataset = {
            "type": self.kind,
            "data_root": self.root,
            "data_prefix": {"img_path": images, "seg_map_path": labels},
            "pipeline": [dict(IMAGE), dict(LABEL), dict(PACK)],
        }
        if self.is_listed:
            dataset["ann_file"] = f"{split}.txt"
        if self.kind not in BUILT_IN:
            dataset["metainfo"] = {"classes": [f"class {i}" for i in range(self.n_classes)]}
            dataset |= {"img_suffix": self.image_suffix, "seg_map_suffix": self.label_suffix}
            dataset["reduce_zero_label"] = self.reduces
        return dataset

    def _add_steps(self, random):
        resizing = [
            {"type": "Resize", "scale": (40, 32)},
            {"type": "Resize", "scale": (64, 32), "keep_ratio": True},
            {"type": "RandomResize", "scale": (64, 32), "ratio_range": (1.0, 2.0), "keep_ratio": True},
        ]
        steps = [
            random.choice(resizing),
            {"type": "RandomCrop", "crop_size": CROP},
            {"type": "RandomFlip", "prob": 0.5},
            {"type": "PhotoMetricDistortion"},
        ]
        self.steps("train")[2:2] = [step for step in steps if random.random() < 0.5]
        if random.random() < 0.5:
            self.steps("val").insert(1, random.choice(resizing[:2]))

    def _head(self, kind):
        head = {"type": kind, "in_channels": 3, "channels": 3, "num_convs": 0, "concat_input": False}
        return head | {"num_classes": self.n_classes, "loss_decode": {"type": "CrossEntropyLoss"}}

    def steps(self, split):
        return self.datasets[split]["pipeline"]

    def heads(self):
        return [self.model[key] for key in ("decode_head", "auxiliary_head") if key in self.model]

    def later(self, change, *paths):
        """Change files once they are written, unless another fault has removed them."""
        self.afterwards.append(lambda: os.path.exists(paths[0]) and change(*paths))

    def write(self):
        for sample in self.samples:
            for path in (sample.image, sample.label):
                Path(path).parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(sample.pixels).save(sample.image, **sample.options)
            _picture(sample.mask, sample.form).save(sample.label)
        for split, names in self.lists.items() if self.is_listed else ():
            put(f"{self.root}/{split}.txt", self.list_text(names))
        self._write_config()
        for change in self.afterwards:
            change()

    def _write_config(self):
        def loader(split, dataset):
            return f"{split}_dataloader = dict(batch_size={self.batch_sizes[split]}, dataset={dataset!r})\n"

        text = f"model = {self.model!r}\nval_evaluator = {self.metric!r}\n"
        train, val = self.datasets.values()
        wrapped = self.wrap(copy.deepcopy(train))
        if self.has_base:
            put("base/data.py", loader("train", train) + loader("val", val))
            text = f"_base_ = ['base/data.py']\n{text}" + (loader("train", wrapped) * (wrapped != train))
        else:
            wrapped.pop("_delete_", None)
            text += loader("train", wrapped) + loader("val", val)
        put("config.py", text + self.last_lines)


def _picture(mask, form):
    if form == "palette":
        return with_palette(mask)
    if form in ("RGB", "LA"):
        return Image.fromarray(mask.astype(np.uint8)).convert(form)
    return Image.fromarray(mask.astype(form))


FAULTS = Faults()


# The masks


@FAULTS.add
def id_out_of_range(project, random):
    mask = random.choice(project.samples).mask
    mask[: random.choice([1, 8]), :4] = project.n_classes + project.reduces + random.choice([0, 1, 100])


@FAULTS.add
def ids_from_one(project, random):
    for sample in project.samples:
        sample.mask[sample.mask < 255] += 1


@FAULTS.add
def id_past_a_byte(project, random):
    skip_if(project.label_suffix.endswith("bmp"))
    sample = random.choice(project.samples)
    sample.form = "uint16"
    sample.mask[:8, :8] = random.choice([256, 257, 300, 65535])


@FAULTS.add
def fractions(project, random):
    skip_if(project.label_suffix != ".tif")
    sample = random.choice(project.samples)
    sample.form, sample.mask = "float32", sample.mask + random.choice([0, 0.5])


@FAULTS.add
def mask_with_channels(project, random):
    forms = ["RGB"] if project.label_suffix.endswith("bmp") else ["RGB", "LA"]
    random.choice(project.samples).form = random.choice(forms)


@FAULTS.add
def one_bit_masks(project, random):
    skip_if(project.n_classes != 2 or project.reduces)
    for sample in project.samples:
        sample.form, sample.mask = "bool", (sample.mask == 1).astype(int)


@FAULTS.add
def one_void_mask(project, random):
    random.choice(project.samples).mask[:] = 255


@FAULTS.add
def mask_of_another_size(project, random):
    sample = random.choice(project.samples)
    sample.mask = random.choice([sample.mask[:-1], sample.mask.T, sample.mask.repeat(2, 0).repeat(2, 1)])


@FAULTS.add
def npy_masks(project, random):
    skip_if(project.kind in BUILT_IN)

    def save(sample, path):
        np.save(path.removesuffix(project.label_suffix) + ".npy", sample.mask.astype(np.uint8))
        os.remove(path)

    for dataset in project.datasets.values():
        dataset["seg_map_suffix"] = ".npy"
    for sample in project.samples:
        project.later(partial(save, sample), sample.label)


# The files


def _some_file(project, random):
    sample = random.choice(project.samples)
    return random.choice([sample.image, sample.label])


@FAULTS.add
def missing_file(project, random):
    project.later(os.remove, _some_file(project, random))


@FAULTS.add
def missing_folder(project, random):
    folder = random.choice(project.folders).format(random.choice(SPLITS))
    project.later(shutil.rmtree, f"{project.root}/{folder}")


@FAULTS.add
def file_that_is_no_picture(project, random):
    content = random.choice([b"", b"<html>Not found</html>", b"version https://git-lfs.github.com/spec/v1\n"])
    project.later(lambda path: put(path, content), _some_file(project, random))


@FAULTS.add
def mask_cut_short(project, random):
    project.later(cut_short, random.choice(project.samples).label)


@FAULTS.add
def image_cut_short(project, random):
    project.later(cut_short, random.choice(project.samples).image)


@FAULTS.add
def image_with_another_extension(project, random):
    sample = random.choice(project.samples)
    stem, extension = os.path.splitext(sample.image)
    sample.image = stem + random.choice([extension.upper(), ".jpeg"])


@FAULTS.add
def mask_in_upper_case(project, random):
    sample = random.choice(project.samples)
    stem, extension = os.path.splitext(sample.label)
    sample.label = stem + extension.upper()


@FAULTS.add
def image_of_another_type(project, random):
    random.choice(project.samples).options["format"] = random.choice(["PNG", "JPEG", "WEBP", "BMP"])


@FAULTS.add
def gray_image(project, random):
    sample = random.choice(project.samples)
    if sample.pixels.ndim == 3:
        sample.pixels = sample.pixels[..., 0]


@FAULTS.add
def phone_photo(project, random):
    skip_if(project.image_suffix != ".jpg")
    random.choice(project.samples).options["exif"] = turned_by_exif(random.choice([3, 6, 8]))


@FAULTS.add
def phone_photo_with_its_mask_upright(project, random):
    skip_if(project.image_suffix != ".jpg")
    sample = random.choice(project.samples)
    sample.options["exif"] = turned_by_exif(6)
    sample.pixels = np.rot90(sample.pixels)


@FAULTS.add
def junk_beside_the_files(project, random):
    folder, name = os.path.split(_some_file(project, random))
    junk = random.choice([f"._{name}", ".DS_Store", "Thumbs.db", "notes.txt"])
    put(f"{folder}/{junk}", b"\0\5\x16\7" + bytes(80))


@FAULTS.add
def copy_in_a_hidden_folder(project, random):
    path = Path(_some_file(project, random))
    copied = path.parent / random.choice([".ipynb_checkpoints", "@eaDir"]) / path.name
    project.later(lambda original: put(copied, Path(original).read_bytes()), path)


@FAULTS.add
def linked_folder(project, random):
    def link(folder):
        if not os.path.exists("elsewhere"):
            shutil.move(folder, "elsewhere")
            os.symlink(os.path.abspath("elsewhere"), folder)

    project.later(link, f"{project.root}/{random.choice(project.folders).format('train')}")


@FAULTS.add
def broken_link(project, random):
    def link(path):
        os.remove(path)
        os.symlink("nowhere", path)

    project.later(link, _some_file(project, random))


# The lists


@FAULTS.add
def odd_list(project, random):
    skip_if(not project.is_listed)
    project.list_text = random.choice(
        [
            lambda names: "\r\n".join(names),
            lambda names: "".join(f" {name} \n" for name in names),
            lambda names: "\n".join(names) + "\n\n",
            lambda names: "\n".join(names).encode("utf-8-sig"),
            lambda names: "\n".join(name + project.image_suffix for name in names),
            lambda names: "\n".join([*names, names[0]]),
            lambda names: "\n".join([*names, "gone"]),
            lambda names: "",
        ]
    )


@FAULTS.add
def list_that_leaves_a_sample_out(project, random):
    skip_if(not project.is_listed)
    project.lists[random.choice(SPLITS)].pop()


@FAULTS.add
def no_list(project, random):
    skip_if(not project.is_listed or "{}" not in project.folders[0])
    del project.datasets[random.choice(SPLITS)]["ann_file"]


@FAULTS.add
def folder_as_list(project, random):
    skip_if("{}" not in project.folders[0])
    dataset = project.datasets[random.choice(SPLITS)]
    dataset["ann_file"] = dataset["data_prefix"]["img_path"]


# The datasets in the config


@FAULTS.add
def wrong_suffix(project, random):
    project.datasets[random.choice(SPLITS)][random.choice(["img_suffix", "seg_map_suffix"])] = ".jpeg"


@FAULTS.add
def several_image_suffixes(project, random):
    project.datasets[random.choice(SPLITS)]["img_suffix"] = (project.image_suffix, ".jpeg")


@FAULTS.add
def key_that_the_dataset_does_not_take(project, random):
    key = random.choice(["img_dir", "classes", "split", "num_classes"])
    project.datasets[random.choice(SPLITS)][key] = "train"


@FAULTS.add
def harmless_keys(project, random):
    project.datasets[random.choice(SPLITS)] |= {"serialize_data": False, "backend_args": None}


@FAULTS.add
def absolute_paths(project, random):
    for dataset in project.datasets.values():
        dataset["data_root"] = os.path.abspath(project.root) + random.choice(["", "/"])


@FAULTS.add
def validation_on_training_data(project, random):
    for key in ("data_prefix", "ann_file"):
        if key in project.datasets["train"]:
            project.datasets["val"][key] = copy.copy(project.datasets["train"][key])


@FAULTS.add
def repeated(project, random):
    delete = random.random() < 0.6
    project.wrap = lambda dataset: (
        {"type": "RepeatDataset", "times": 2, "dataset": dataset} | ({"_delete_": True} if delete else {})
    )


@FAULTS.add
def concatenated(project, random):
    project.wrap = lambda dataset: {"_delete_": True, "type": "ConcatDataset", "datasets": [dataset, dataset]}


@FAULTS.add
def only_training_reduces(project, random):
    project.datasets["train"]["reduce_zero_label"] = True
    project.datasets["val"]["reduce_zero_label"] = False


@FAULTS.add
def reduction_in_the_step(project, random):
    _label_step(project, random.choice(SPLITS))["reduce_zero_label"] = random.random() < 0.5


@FAULTS.add
def ignore_index_of_the_dataset(project, random):
    project.datasets["train"]["ignore_index"] = random.choice([0, 255])


@FAULTS.add
def no_names(project, random):
    project.datasets[random.choice(SPLITS)].pop("metainfo", None)


@FAULTS.add
def spare_name(project, random):
    for dataset in project.datasets.values():
        dataset["metainfo"] = {"classes": [f"class {i}" for i in range(project.n_classes + 1)]}


@FAULTS.add
def palette(project, random):
    colors = [[i, i, 0] for i in range(project.n_classes + random.choice([-1, 0, 0, 1]))]
    project.datasets[random.choice(SPLITS)].setdefault("metainfo", {})["palette"] = colors


@FAULTS.add
def some_of_the_built_in_classes(project, random):
    skip_if(project.kind != "CityscapesDataset")
    names = random.sample(["road", "sky", "car", "person", "wall"], 4)
    for dataset in project.datasets.values():
        dataset["metainfo"] = {"classes": names}
    for head in project.heads():
        head["num_classes"] = len(names)


# The pipelines


def _label_step(project, split):
    return next((step for step in project.steps(split) if step["type"] == LABEL["type"]), {})


def _moving_step(random):
    return random.choice(
        [
            {"type": "Resize", "scale": (40, 20)},
            {"type": "Resize", "scale": (48, 32), "keep_ratio": True},
            {"type": "RandomCrop", "crop_size": CROP},
        ]
    )


@FAULTS.add
def image_moved_before_the_label(project, random):
    project.steps("train").insert(
        1, random.choice([_moving_step(random), {"type": "RandomFlip", "prob": 0.5}])
    )


@FAULTS.add
def label_resized_in_validation(project, random):
    project.steps("val").insert(-1, _moving_step(random))


@FAULTS.add
def missing_step(project, random):
    steps, name = project.steps(random.choice(SPLITS)), random.choice([IMAGE, LABEL, PACK])["type"]
    steps[:] = [step for step in steps if step["type"] != name]


@FAULTS.add
def another_backend(project, random):
    backend = random.choice(["cv2", "tifffile", "pillow"])
    for split in random.choice([["train"], ["val"], SPLITS]):
        _label_step(project, split)["imdecode_backend"] = backend


@FAULTS.add
def another_backend_for_images(project, random):
    step = project.steps(random.choice(SPLITS))[0]
    skip_if(step["type"] != IMAGE["type"])
    step["imdecode_backend"] = random.choice(["tifffile", "pillow"])


@FAULTS.add
def rotation(project, random):
    step = {
        "type": "RandomRotate",
        "prob": 1.0,
        "degree": (30, 40),
        "seg_pad_val": random.choice([0, 99, 255]),
    }
    project.steps("train").insert(-1, step)


@FAULTS.add
def padding(project, random):
    project.model["data_preprocessor"] |= {
        "size": random.choice([CROP, (32, 32), (80, 80)]),
        "seg_pad_val": random.choice([0, 99, 255]),
    }


@FAULTS.add
def no_size_to_pad_to(project, random):
    project.model["data_preprocessor"] |= random.choice([{"size": None}, {"size_divisor": 8}])


@FAULTS.add
def larger_batches(project, random):
    project.batch_sizes[random.choice(SPLITS)] = 4


# The heads and their losses


@FAULTS.add
def too_few_classes(project, random):
    skip_if(project.n_classes == 2)
    random.choice(project.heads())["num_classes"] = project.n_classes - 1


@FAULTS.add
def one_output(project, random):
    for head in project.heads():
        head["out_channels"] = 1
        head["loss_decode"] = {"type": "CrossEntropyLoss", "use_sigmoid": random.random() < 0.8}


@FAULTS.add
def class_weights(project, random):
    weights = [1.0] * (project.n_classes + random.choice([0, 0, 0, 1]))
    kind = random.choice(["CrossEntropyLoss", "CrossEntropyLoss", "OhemCrossEntropy"])
    project.head["loss_decode"] = {"type": kind, "class_weight": weights}


@FAULTS.add
def two_losses(project, random):
    other = random.choice([{"type": "DiceLoss"}, {"type": "LovaszLoss", "reduction": "none"}])
    project.head["loss_decode"] = [{"type": "CrossEntropyLoss"}, other]


@FAULTS.add
def another_ignore_index(project, random):
    ignored = random.choice([0, 254])
    for holder in (*project.heads(), project.metric):
        holder["ignore_index"] = ignored
    if random.random() < 0.7:
        project.model["data_preprocessor"]["seg_pad_val"] = ignored


def make(random):
    project = Project(random)
    faults = FAULTS.apply(project, random)
    project.write()
    labeled = [
        (sample.image, sample.label)
        for sample in project.samples
        if sample.name in project.lists[sample.split] and "validation-on-training-data" not in faults
    ]
    return Case({"config": "config.py"}, faults, labeled)


@cache
def _import_trainer():
    # mmcv-lite has no compiled operators, which no loader needs.
    sys.modules["mmcv._ext"] = MagicMock(__spec__=None)
    # Each dataset collects garbage once it is built, which takes longer than all the rest.
    gc.collect = lambda *_: 0
    import torch
    from mmseg.registry import MODELS
    from mmseg.utils import register_all_modules

    @MODELS.register_module()
    class Shrink(torch.nn.Module):
        """The smallest backbone there can be."""

        def forward(self, images):
            return [images[..., ::4, ::4] / 255]

    register_all_modules()
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)


def _batches(dataset, size):
    from mmengine.dataset import pseudo_collate

    items = [dataset[index] for index in range(len(dataset))]
    # Shuffling brings any two samples together in the end.
    for start in range(len(items)):
        yield pseudo_collate((items[start:] + items[:start])[:size])


def _targets(dataset):
    """Yield each sample's files with its whole target, of which a random crop may show only a part."""
    if hasattr(dataset, "datasets") or hasattr(dataset, "dataset"):
        for inner in getattr(dataset, "datasets", None) or [dataset.dataset]:
            yield from _targets(inner)
        return
    (step,) = (step for step in dataset.pipeline.transforms if type(step).__name__ == LABEL["type"])
    for index in range(len(dataset)):
        loaded = step(dataset.get_data_info(index))
        yield os.path.realpath(loaded["seg_map_path"]), loaded["gt_seg_map"]


def _train_and_validate(case):
    import torch
    from mmengine import Config
    from mmengine.evaluator import Evaluator
    from mmengine.structures import PixelData
    from mmseg.registry import DATASETS, MODELS
    from mmseg.structures import SegDataSample

    np.random.seed(0)
    config = Config.fromfile("config.py")
    model = MODELS.build(config.model)
    train, val = (DATASETS.build(config[f"{split}_dataloader"].dataset) for split in SPLITS)
    for batch in _batches(train, config.train_dataloader.batch_size):
        model(**model.data_preprocessor(batch, True), mode="loss")
    evaluator = Evaluator(config.val_evaluator)
    evaluator.dataset_meta = val.metainfo
    model.eval()
    for batch in _batches(val, config.val_dataloader.batch_size):
        evaluator.process(model.val_step(batch), batch)
    evaluator.evaluate(len(val))

    head = model.decode_head
    for _, target in _targets(train):
        sample = SegDataSample(gt_sem_seg=PixelData(data=torch.tensor(target)[None].long()))
        head.loss_by_feat(torch.zeros(1, head.out_channels, 4, 4), [sample])
    targets = dict([*_targets(train), *_targets(val)])
    for image, label in case.details:
        if os.path.lexists(image) and os.path.exists(label) and os.path.realpath(label) not in targets:
            return Loaded(f"drops {image}")
    counts = Counter()
    for target in targets.values():
        # The metric passes over an id that is no class, so validation's targets are given to a loss too.
        logits = torch.zeros(1, head.num_classes, *target.shape[:2])
        torch.nn.functional.cross_entropy(
            logits, torch.tensor(target)[None].long(), ignore_index=head.ignore_index
        )
        counts.update(target[target != head.ignore_index].tolist())
    return Loaded(counts=dict(counts))


def load(case):
    _import_trainer()
    return quietly(_train_and_validate, case)
