"""Random COCO datasets, and what pycocotools makes of them.

Every file is loaded as torchvision's `CocoDetection` and the trainers built on it do. Every file but that of
the training split is also scored by `COCOeval`, against predictions that copy the sound annotations.
"""

import contextlib
import copy
import io
import json
import math
import multiprocessing
import resource
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
from oracle import Case, Loaded
from PIL import Image
from pycocotools import mask as rle_tools
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

MEMORY_BYTES = 1 << 30
CPU_SECONDS = 1
ABSENT = object()
OUTLINES = ("polygons", "runs", "text")
KEYPOINTS = ["head", "hand", "foot"]
LAYOUTS = (
    ("annotations/instances_{split}2017.json", "{split}2017"),
    ("{split}/_annotations.coco.json", "{split}"),
    ("{split}.json", "images/{split}"),
)


def _runs(pixels):
    flat = pixels.ravel("F")
    runs = np.diff([0, *np.flatnonzero(np.diff(flat)) + 1, flat.size]).tolist()
    return [0, *runs] if flat[0] else runs


def _outline(kind, box, image):
    x, y, width, height = box
    if kind == "polygons":
        return [[x, y, x + width, y, x + width, y + height, x, y + height]]
    pixels = np.zeros((image["height"], image["width"]), "uint8", "F")
    pixels[y : y + height, x : x + width] = 1
    counts = _runs(pixels) if kind == "runs" else rle_tools.encode(pixels)["counts"].decode()
    return {"size": list(pixels.shape), "counts": counts}


class File:
    """One annotation file, with the annotation, image and category that a fault picks on."""

    def __init__(self, random, path, folder, kind, category_ids):
        self.path, self.folder, self.kind = path, folder, kind
        self.encoding = "utf-8"
        self.images, self.annotations = [], []
        self.categories = [{"id": i, "name": name} for i, name in zip(category_ids, ("cat", "bus", "tree"))]
        for image_id in random.sample(range(1, 99), random.randint(3, 5)):
            self._add_image(random, image_id)
        self.document = {
            "images": self.images,
            "annotations": self.annotations,
            "categories": self.categories,
        }
        self.predictions = [entry | {"score": 0.9} for entry in copy.deepcopy(self.annotations)]
        self._sound = [(entry, image) for image in self.images for entry in self.annotations_of(image)]
        self.pick(random)

    def _add_image(self, random, image_id):
        width, height = random.randint(41, 60), random.randint(24, 40)
        name = f"{random.getrandbits(32):x}.jpg"
        image = {"id": image_id, "file_name": name, "width": width, "height": height}
        self.images.append(image)
        Image.frombytes("L", (width, height), random.randbytes(width * height)).save(self.folder / name)
        for category in self.categories:
            box = [random.randint(1, 20), random.randint(1, 10), random.randint(4, 20), random.randint(4, 12)]
            entry = {"id": len(self.annotations) + 1, "image_id": image_id, "category_id": category["id"]}
            entry |= {"bbox": box, "area": box[2] * box[3], "iscrowd": 0}
            if self.kind == "keypoints":
                category["keypoints"] = KEYPOINTS
                entry |= {"keypoints": [*box[:2], 2, box[0] + 2, box[1] + 2, 1, 0, 0, 0], "num_keypoints": 2}
            elif self.kind in OUTLINES:
                entry["segmentation"] = _outline(self.kind, box, image)
            self.annotations.append(entry)

    def pick(self, random):
        self.annotation, self.image = random.choice(self._sound)
        self.category = random.choice(self.categories)

    def annotations_of(self, image):
        return [entry for entry in self.annotations if entry.get("image_id") == image["id"]]

    def write(self):
        self.path.write_text(json.dumps(self.document), self.encoding)


def _put(entry, key, value):
    if value is ABSENT:
        entry.pop(key, None)
    elif not callable(value):
        entry[key] = copy.deepcopy(value)
    elif key in entry:
        entry[key] = value(entry[key])


def one(key, value, of="annotation"):
    """A fault that sets a field of one entry to a value, or to what a function makes of the old one."""
    return lambda file: _put(getattr(file, of), key, value)


def every(key, value, of="annotations"):
    def fault(file):
        for entry in getattr(file, of):
            _put(entry, key, value)

    return fault


def renumber(of, reference, change, *, only_one=False):
    """A fault that changes the ids of images or categories, with all that refers to them."""

    def fault(file):
        entries = getattr(file, of)[: 1 if only_one else None]
        table = {entry["id"]: change(entry["id"]) for entry in entries}
        for entry in entries:
            entry["id"] = table[entry["id"]]
        for entry in file.annotations + file.predictions:
            entry[reference] = table.get(entry[reference], entry[reference])

    return fault


def outline(kinds, change):
    """A fault of one `segmentation`, in files of these kinds."""
    return lambda file: file.kind in kinds and _put(file.annotation, "segmentation", change)


def polygon(change):
    return outline(["polygons"], lambda parts: [change(parts[0])])


def rle(key, change, kinds=("runs", "text")):
    return lambda file: file.kind in kinds and _put(file.annotation["segmentation"], key, change)


def _image_file(change):
    def fault(file):
        path = file.folder / file.image["file_name"]
        content = change(path.read_bytes())
        path.unlink() if content is None else path.write_bytes(content)

    return fault


def _background(file):
    file.images.append({"id": 500, "file_name": "empty.jpg", "width": 30, "height": 20})
    Image.new("L", (30, 20), len(str(file.path))).save(file.folder / "empty.jpg")


def _crowd(file, **fields):
    box = [2, 2, 9, 9]
    crowd = {"id": 900, "bbox": box, "iscrowd": 1, "segmentation": _outline("runs", box, file.image)}
    file.annotations.append(file.annotation | crowd | fields)


def _ids_from_zero(file):
    for number, entry in enumerate(file.annotations):
        entry["id"] = number


FAULTS = {
    "no area": one("area", ABSENT),
    "no areas": every("area", ABSENT),
    "null area": one("area", None),
    "area as text": one("area", str),
    "area as list": one("area", lambda area: [area]),
    "area NaN": one("area", math.nan),
    "area 0": one("area", 0),
    "areas 0": every("area", 0),
    "areas as floats": every("area", float),
    "no iscrowd": one("iscrowd", ABSENT),
    "no iscrowds": every("iscrowd", ABSENT),
    "null iscrowd": one("iscrowd", None),
    "iscrowd as text": one("iscrowd", "0"),
    "iscrowd as false": every("iscrowd", False),
    "iscrowd as float": every("iscrowd", 0.0),
    "crowd": _crowd,
    "ignore 0": every("ignore", 0),
    "further fields": every("attributes", {"occluded": False}),
    "no id": one("id", ABSENT),
    "null id": one("id", None),
    "id as text": one("id", "a7"),
    "ids in quotes": every("id", str),
    "ids as floats": every("id", float),
    "huge ids": every("id", lambda number: number + 9 * 10**11),
    "ids from 0": _ids_from_zero,
    "one id for all": every("id", 1),
    "id twice": lambda file: file.annotations[-1].update(id=file.annotations[0]["id"]),
    "annotation twice": lambda file: file.annotations.append(copy.deepcopy(file.annotation) | {"id": 901}),
    "no image_id": one("image_id", ABSENT),
    "unknown image_id": one("image_id", 777),
    "image_id in quotes": one("image_id", str),
    "image_id as float": one("image_id", float),
    "no category_id": one("category_id", ABSENT),
    "unknown category_id": one("category_id", 77),
    "category_id in quotes": one("category_id", str),
    "category_id as float": one("category_id", float),
    "no bbox": one("bbox", ABSENT),
    "null bbox": one("bbox", None),
    "empty bbox": one("bbox", []),
    "bbox of five": one("bbox", lambda box: [*box, 0]),
    "bbox as text": one("bbox", lambda box: list(map(str, box))),
    "nested bbox": one("bbox", lambda box: [box]),
    "bbox with NaN": one("bbox", lambda box: [math.nan, *box[1:]]),
    "no width": one("bbox", lambda box: [*box[:2], 0, box[3]]),
    "negative height": one("bbox", lambda box: [*box[:3], -box[3]]),
    "bbox outside": one("bbox", lambda box: [box[0] + 99, *box[1:]]),
    "bbox overshoots": one("bbox", lambda box: [-0.5, box[1], box[0] + box[2] + 0.5, box[3]]),
    "bboxes as floats": every("bbox", lambda box: [side + 0.25 for side in box]),
    "no segmentation": one("segmentation", ABSENT),
    "empty segmentation": one("segmentation", []),
    "empty segmentations": every("segmentation", []),
    "null segmentation": one("segmentation", None),
    "segmentation as text": outline(OUTLINES, json.dumps),
    "RLE in a list": outline(["runs", "text"], lambda runs: [runs]),
    "flat polygon": outline(["polygons"], lambda parts: parts[0]),
    "two parts": outline(["polygons"], lambda parts: [parts[0][:6], parts[0][2:]]),
    "second part of two points": outline(["polygons"], lambda parts: [parts[0], parts[0][:4]]),
    "empty polygon": polygon(lambda _: []),
    "two points": polygon(lambda points: points[:4]),
    "odd polygon": polygon(lambda points: points[:7]),
    "polygon with null": polygon(lambda points: [*points[:5], None]),
    "polygon with a huge number": polygon(lambda points: [*points[:5], 1e9]),
    "polygon of pairs": polygon(lambda points: list(zip(points[::2], points[1::2]))),
    "polygon on a line": polygon(lambda points: points[:4] + points[:2]),
    "polygon in fractions": polygon(lambda points: [number / 100 for number in points]),
    "polygon outside": polygon(lambda points: [number + 99 for number in points]),
    "closed polygon": polygon(lambda points: points + points[:2]),
    "RLE turned": rle("size", lambda size: size[::-1]),
    "RLE without size": rle("size", ABSENT),
    "RLE size as floats": rle("size", lambda size: list(map(float, size))),
    "RLE too long": rle("counts", lambda runs: [*runs, 99], ["runs"]),
    "RLE too short": rle("counts", lambda runs: runs[:-1], ["runs"]),
    "RLE negative": rle("counts", lambda runs: [-1, *runs], ["runs"]),
    "RLE as floats": rle("counts", lambda runs: list(map(float, runs)), ["runs"]),
    "RLE as repr": rle("counts", lambda text: repr(text.encode()), ["text"]),
    "RLE without a pixel": rle("counts", lambda runs: [sum(runs)], ["runs"]),
    "no keypoints": one("keypoints", ABSENT),
    "no num_keypoints": every("num_keypoints", ABSENT),
    "a keypoint too few": one("keypoints", lambda numbers: numbers[:6]),
    "crowd without outline": lambda file: _crowd(file, segmentation=[]),
    "image without id": one("id", ABSENT, "image"),
    "image without name": one("file_name", ABSENT, "image"),
    "image without width": one("width", ABSENT, "image"),
    "width 0": one("width", 0, "image"),
    "other width": one("width", lambda width: width + 7, "image"),
    "width in quotes": one("width", str, "image"),
    "widths as floats": every("width", float, "images"),
    "image twice": lambda file: file.images.append(dict(file.image)),
    "image ids as text": renumber("images", "image_id", "im{}".format),
    "image ids in quotes": renumber("images", "image_id", str),
    "image ids as floats": renumber("images", "image_id", float),
    "image id 0": renumber("images", "image_id", lambda _: 0, only_one=True),
    "huge image ids": renumber("images", "image_id", lambda number: number + 2**40),
    "image is gone": _image_file(lambda _: None),
    "image is cut": _image_file(lambda content: content[:-300]),
    "image has a trailer": _image_file(lambda content: content + b"trailer"),
    "background": _background,
    "category without id": one("id", ABSENT, "category"),
    "category without name": one("name", ABSENT, "category"),
    "category twice": lambda file: file.categories.append(dict(file.category)),
    "category ids in quotes": renumber("categories", "category_id", str),
    "category ids as floats": renumber("categories", "category_id", float),
    "categories reversed": lambda file: file.categories.reverse(),
    "no categories": one("categories", ABSENT, "document"),
    "no images": one("images", ABSENT, "document"),
    "no annotations": one("annotations", ABSENT, "document"),
    "null annotation": one("annotations", lambda entries: [*entries, None], "document"),
    "null info": one("info", None, "document"),
    "byte-order mark": lambda file: setattr(file, "encoding", "utf-8-sig"),
    "UTF-16": lambda file: setattr(file, "encoding", "utf-16"),
}

DELIBERATE = {
    **dict.fromkeys(
        ["area as text", "area as list", "iscrowd as text", "null iscrowd", "category ids in quotes"],
        "pycocotools hands the value on unread, and trainers compare it with a number or make a tensor of it",
    ),
    **dict.fromkeys(["id as text", "null id"], "only scoring stops at it, and splits are often drawn anew"),
    **dict.fromkeys(
        ["odd polygon", "second part of two points", "RLE in a list"],
        "pycocotools draws what it can, and detectron2 and MMDetection drop the polygon",
    ),
    **dict.fromkeys(
        ["image twice", "category twice"], "of two entries with one id, the first is lost unseen"
    ),
    "RLE too short": "pycocotools makes up the pixels that the runs do not cover",
    "areas 0": "MMDetection drops every object",
    "area NaN": "pycocotools scores the object as small, medium and large at once",
}


def make(random):
    kind = random.choice(["boxes", "keypoints", *OUTLINES, "polygons"])
    category_ids = random.choice([(1, 2, 3), (0, 1, 2), (3, 7, 20), (1, 2), (1,)])
    name, folder = random.choice(LAYOUTS)
    files = {}
    for split in random.choice([("train", "val"), ("train", "val", "test"), ("train",), ("val",)]):
        path, images = Path("data", name.format(split=split)), Path("data", folder.format(split=split))
        path.parent.mkdir(parents=True, exist_ok=True)
        images.mkdir(parents=True, exist_ok=True)
        files[split] = File(random, path, images, kind, category_ids)
    faults = []
    for fault in random.sample(list(FAULTS), random.choice([0, 1, 1, 1, 2, 3])):
        file = random.choice(list(files.values()))
        file.pick(random)
        # An earlier fault may have taken away what this one changes.
        with contextlib.suppress(LookupError, TypeError, ValueError, AttributeError, OSError):
            FAULTS[fault](file)
        faults.append(fault)
    for file in files.values():
        file.write()
    details = {split: (file.path, file.folder, file.predictions) for split, file in files.items()}
    return Case({"path": "data"}, tuple(faults), (kind, details))


class BadTarget(Exception):
    """The loader goes on, with an object lost or a target that no loss can use."""


def _require(condition, message):
    if not condition:
        raise BadTarget(message)


def _train_on(coco, folder, has_masks):
    """Return how many objects of each class the file yields. Classes are the sorted categories."""
    categories = coco.loadCats(sorted(coco.getCatIds()))
    classes = {category["id"]: (number, category["name"]) for number, category in enumerate(categories)}
    counts, seen = Counter(), set()
    for image_id in sorted(coco.imgs):
        (entry,) = coco.loadImgs([image_id])
        image = Image.open(folder / entry["file_name"]).convert("RGB")
        _require(image.size == (entry["width"], entry["height"]), "the image has another size")
        for annotation in coco.loadAnns(coco.getAnnIds(image_id)):
            seen.add(id(annotation))
            counts[classes[annotation["category_id"]][0]] += 1
            x, y, width, height = annotation["bbox"]
            _require(math.isfinite(x + y + width + height), "a box is not finite")
            left, right = np.clip([x, x + width], 0, image.width)
            top, bottom = np.clip([y, y + height], 0, image.height)
            _require(right > left and bottom > top, "a box is empty within its image")
            if keypoints := annotation.get("keypoints"):
                np.reshape(keypoints, (len(KEYPOINTS), 3))
            if has_masks:
                mask = coco.annToMask(annotation)
                _require(mask.shape == (image.height, image.width), "a mask has another size than its image")
                _require(mask.any(), "a mask is empty")
    _require(len(seen) == len(coco.dataset["annotations"]), "an annotation is never loaded")
    return counts


def _score(coco, predictions, shapes):
    scoring = COCOeval(coco, coco.loadRes(copy.deepcopy(predictions)), shapes)
    scoring.params.kpt_oks_sigmas = np.ones(len(KEYPOINTS))
    scoring.evaluate()


def _set_limits():
    """pycocotools takes all the memory there is for a polygon that holds null, and can loop for ever."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    _, most = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (in_use + MEMORY_BYTES, most))


def _load(case):
    kind, files = case.details
    counts = Counter()
    for split, (path, folder, predictions) in files.items():
        coco = COCO(path)
        # A test split may come without labels, as COCO's own does.
        if split == "test" and "annotations" not in coco.dataset:
            continue
        # Nobody trains masks on a file in which at most the crowds have one.
        objects = [entry for entry in coco.anns.values() if entry.get("iscrowd") != 1]
        has_masks = kind in OUTLINES and any(entry.get("segmentation") for entry in objects)
        counts += _train_on(coco, folder, has_masks)
        if split != "train":
            _score(coco, predictions, "bbox")
            if has_masks or kind == "keypoints":
                _score(coco, predictions, "segm" if has_masks else kind)
    return dict(counts)


def _report(case, pipe):
    _set_limits()
    warnings.simplefilter("ignore")
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            pipe.send(Loaded(counts=_load(case)))
    except Exception as error:
        pipe.send(Loaded(f"{type(error).__name__}: {error}"[:200]))


def load(case):
    """Load the dataset in a process of its own, since pycocotools does not survive a lack of memory."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe(duplex=False)
    child = context.Process(target=_report, args=(case, theirs))
    child.start()
    child.join()
    return ours.recv() if ours.poll() else Loaded(f"pycocotools died with status {child.exitcode}")
