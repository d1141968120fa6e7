"""Faults and harmless oddities of a dataset for Ultralytics. Each changes a draft."""

import os
import posixpath
import shutil
from pathlib import Path

import numpy as np
from PIL import Image
from yolo_datasets import TASKS, encoded, image_bytes, label_bytes

FAULTS = {}
"""Each fault's function, with the tasks that it applies to."""
ROWS = ("detect", "segment", "pose", "obb")
BOXES = ("detect", "pose")
POLYGONS = ("segment", "obb")
MASKS = ("semantic",)


def fault(tasks=TASKS):
    def register(function):
        FAULTS[function.__name__] = function, tasks
        return function

    return register


def _whole(draft):
    """Return the samples of train and val whose image and label can still be changed."""
    return [
        sample
        for sample in draft.samples
        if sample.is_used and sample.split != "test" and isinstance(sample.image, Image.Image)
        if isinstance(sample.label, list | np.ndarray) and len(sample.label)
    ]


def _sample(draft):
    return draft.random.choice(_whole(draft) or [draft.add("train")])


def _row(draft):
    return draft.random.choice(_sample(draft).label)


def _split(draft):
    """Return the samples of train or of val."""
    split = _sample(draft).split
    return [sample for sample in draft.samples if sample.split == split]


def _some(draft):
    """Return one sample or all."""
    return draft.random.choice([[_sample(draft)], _whole(draft)])


def _key(draft):
    return draft.random.choice(["train", "val"])


def _lines(draft):
    """Return the lines of the training list, which is made if there is none."""
    if not draft.lists:
        draft.keys["train"] = draft.make_list("train")
    return next(iter(draft.lists.values()))


# Rows


@fault(ROWS)
def bad_id(draft):
    _row(draft)[0] = draft.random.choice([draft.n_classes, 80, -1, 0.5, "cat"])


@fault(ROWS)
def ids_from_one(draft):
    for sample in _whole(draft):
        sample.label = [[row[0] + 1 if isinstance(row[0], int) else row[0], *row[1:]] for row in sample.label]


@fault(ROWS)
def bad_coordinate(draft):
    column = draft.random.randint(5, 6) if draft.task == "pose" else draft.random.randint(1, 3)
    _row(draft)[column] = draft.random.choice([1.02, 1.4, 37, -0.02, -0.6, "nan", "0,5"])


@fault(("pose",))
def pose_box_in_pixels(draft):
    _row(draft)[1:5] = [20, 12, 8, 6]


@fault(ROWS)
def coordinate_at_the_edge(draft):
    _row(draft)[draft.random.randint(1, 2)] = draft.random.choice([0, 1, 1.005, -0.005, 0.99])


@fault(ROWS)
def field_missing(draft):
    _row(draft).pop()


@fault(ROWS)
def confidence(draft):
    _row(draft).append(0.93)


@fault(BOXES)
def empty_box(draft):
    _row(draft)[3] = draft.random.choice([0, -0.005])


@fault(("pose",))
def absent_keypoint(draft):
    axes = draft.keypoints[1]
    _row(draft)[-axes:] = [draft.random.choice([0, -1])] * axes


@fault(ROWS)
def repeated_row(draft):
    rows = _sample(draft).label
    rows.append([f"{field}0" if isinstance(field, float) else field for field in rows[0]])
    rows += [list(rows[0])] * draft.random.randint(0, 1)


@fault(("detect", *POLYGONS))
def other_geometry(draft):
    sample = _sample(draft)
    other = draft.rows("segment" if draft.task == "detect" else "detect")[:1]
    sample.label = draft.random.choice([other, sample.label + other])


@fault(ROWS)
def odd_spelling(draft):
    sample = _sample(draft)
    text = label_bytes(sample.label)
    sample.label = draft.random.choice(
        [
            text.replace(b"\n", b"\r\n"),
            text.replace(b"\n", b"\r"),
            text.replace(b" ", b"\t"),
            text.replace(b"\n", b" \n\n"),
            text.replace(b" ", b".0 ", 1),
            text.rstrip(),
            b"\xef\xbb\xbf" + text,
        ]
    )


@fault(ROWS)
def unparsable_label(draft):
    sample = _sample(draft)
    text = label_bytes(sample.label)
    sample.label = draft.random.choice(
        [text.replace(b" ", b","), b"# exported\n" + text, text.decode().encode("utf-16"), text + b"\xff\n"]
    )


@fault(ROWS)
def background(draft):
    _sample(draft).label = draft.random.choice([[], None])


@fault(ROWS)
def class_list(draft):
    path = posixpath.dirname(draft.usual_label(_sample(draft))) + "/classes.txt"
    names = draft.keys.get("names") or [f"class{i}" for i in range(draft.n_classes)]
    draft.put(path, "\n".join(map(str, names.values() if isinstance(names, dict) else names)).encode())


# Masks


@fault(MASKS)
def bad_value(draft):
    _sample(draft).label[2:8, 2:8] = draft.random.choice([max(draft.n_classes, 2), 128, 254])


@fault(MASKS)
def void(draft):
    for sample in _some(draft):
        sample.label[:, -2:] = 255


@fault(MASKS)
def white_foreground(draft):
    for sample in _whole(draft):
        sample.label = (sample.label != draft.stored_ids[0]).astype(np.uint8) * 255


@fault(MASKS)
def mask_of_another_size(draft):
    sample = _sample(draft)
    sample.label = draft.random.choice([sample.label[:-1], sample.label.T.copy()])


@fault(MASKS)
def wide_mask(draft):
    for sample in _some(draft):
        sample.label = sample.label.astype(np.uint16)


@fault(MASKS)
def mapped_from_over_255(draft):
    sample = _sample(draft)
    sample.label = sample.label.astype(np.uint16)
    sample.label[:4] = 1000
    draft.keys.setdefault("label_mapping", {})[1000] = 1


@fault(MASKS)
def mapped_to_no_byte(draft):
    draft.keys.setdefault("label_mapping", {})[99] = draft.random.choice([-1, 256])


@fault(MASKS)
def mask_in_another_mode(draft):
    mode = draft.random.choice(["colors", "grays", "RGB", "1"])
    for sample in _some(draft):
        mask = Image.fromarray(sample.label.astype(np.uint8))
        if mode == "1":
            mask = Image.fromarray(sample.label == draft.stored_ids[1])
        elif mode == "RGB":
            mask = mask.convert("RGB")
        else:
            colors = [(i, i, i) if mode == "grays" else (i, 255 - i, 37 * i % 256) for i in range(256)]
            mask.putpalette([level for color in colors for level in color])
        sample.label = mask


@fault(MASKS)
def mask_of_another_type(draft):
    extension = draft.random.choice(["bmp", "tif", "PNG", "gif"])
    for sample in _some(draft):
        sample.label = sample.label.astype(np.uint8)
        sample.label_path = draft.usual_label(sample)[:-3] + extension


@fault(MASKS)
def broken_mask(draft):
    sample = _sample(draft)
    content = label_bytes(sample.label)
    sample.label = content[: draft.random.choice([0, len(content) // 2])]


@fault(MASKS)
def image_without_mask(draft):
    _sample(draft).label = None


# Images


@fault()
def odd_image(draft):
    sample = _sample(draft)
    mode, sample.extension = draft.random.choice(
        [("L", "jpg"), ("RGBA", "png"), ("CMYK", "jpg"), ("P", "png"), ("RGB", "JPG"), ("RGB", "tif")]
    )
    sample.image = sample.image.convert(mode)


@fault()
def image_under_another_name(draft):
    sample = _sample(draft)
    file_type = draft.random.choice(["PNG", "WEBP", "GIF", "PPM", "TGA"])
    sample.image, sample.extension = encoded(sample.image.convert("RGB"), file_type), "jpg"


@fault()
def skipped_name(draft):
    sample = _sample(draft)
    sample.image = image_bytes(sample)
    if draft.random.random() < 0.5:
        sample.extension = draft.random.choice(["jfif", "jpe"])
    else:
        sample.stem = f".{sample.stem}"


@fault()
def tiny_image(draft):
    sample = _sample(draft)
    height = draft.random.choice([9, 10])
    sample.image = sample.image.crop((0, 0, sample.image.width, height))
    if draft.is_semantic:
        sample.label = sample.label[:height]


@fault()
def not_an_image(draft):
    _sample(draft).image = draft.random.choice([b"", b"<html>404</html>"])


@fault()
def image_cut_short(draft):
    sample = _sample(draft)
    content = image_bytes(sample)
    sample.image = content[: int(len(content) * draft.random.uniform(0.5, 0.95))]


@fault()
def damaged_pixels(draft):
    """Only a deep scan reads them."""
    sample = _sample(draft)
    content = bytearray(encoded(sample.image.convert("RGB"), "PNG"))
    content[len(content) // 2] ^= 0xFF
    sample.image, sample.extension = bytes(content), "png"
    draft.scan["deep"] = True


def _turned(draft, orientation):
    sample = _sample(draft)
    exif = Image.Exif()
    exif[274] = orientation
    sample.image, sample.extension = encoded(sample.image.convert("RGB"), "JPEG", exif=exif), "jpg"
    return sample


@fault()
def turned_photo(draft):
    sample = _turned(draft, draft.random.choice([6, 8]))
    if draft.is_semantic and draft.random.random() < 0.5:
        sample.label = np.rot90(sample.label).copy()


@fault(MASKS)
def upside_down_photo(draft):
    _turned(draft, 3)


@fault()
def channels(draft):
    draft.keys["channels"] = draft.random.choice([1, 3, 4, 4, None])
    if draft.random.random() < 0.5:
        for sample in draft.samples:
            if isinstance(sample.image, Image.Image):
                sample.image, sample.extension = sample.image.convert("RGBA"), "png"


# Where the files lie


@fault()
def orphan(draft):
    sample = draft.add(draft.random.choice(draft.splits))
    sample.image, sample.is_used = None, False


@fault()
def unnamed_folder(draft):
    for _ in range(2):
        sample = draft.add("spare")
        sample.is_used = False


@fault(ROWS)
def bad_id_in_an_unused_label(draft):
    sample = draft.add("spare")
    sample.is_used = False
    sample.label[0][0] = draft.n_classes


@fault()
def subfolder(draft):
    _sample(draft).folder += draft.random.choice(["/day 2", "/images", "/2024.06", "/.old", "/__pycache__"])


@fault()
def misplaced_label(draft):
    random = draft.random
    how = random.choice(["suffix", "capitals", "beside", "flat", "folder", "extension"])
    for sample in _some(draft):
        folder, name = posixpath.split(draft.usual_label(sample))
        stem, extension = posixpath.splitext(name)
        sample.label_path = {
            "suffix": f"{folder}/{stem}_mask{extension}",
            "capitals": f"{folder}/{stem}{extension.upper()}",
            "beside": f"{sample.folder}/{stem}{'.bmp' if sample.extension == extension[1:] else extension}",
            "flat": f"{draft.label_folder}/{name}",
            "folder": f"{folder.replace(draft.label_folder, 'annotations')}/{name}",
            "extension": f"{folder}/{stem}.{sample.extension}{extension}",
        }[how]


@fault()
def other_image_folder(draft):
    name = draft.random.choice(["Images", "imgs", "JPEGImages"])
    for sample in draft.samples:
        sample.label_path = sample.label_path or draft.usual_label(sample)
        sample.folder = sample.folder.replace("images", name)
    for key in ("train", "val", "test"):
        _respell(draft, key, lambda path: path.replace("images", name))


@fault()
def split_without_labels(draft):
    for sample in _split(draft):
        sample.label = None


@fault()
def most_labels_missing(draft):
    for sample in _split(draft)[1:]:
        sample.label = None


@fault()
def split_without_images(draft):
    for sample in _split(draft):
        sample.image = None


@fault()
def two_images_of_one_name(draft):
    sample = _sample(draft)
    extension = "bmp" if sample.extension != "bmp" else "png"
    draft.put(f"{sample.folder}/{sample.stem}.{extension}", encoded(sample.image.convert("RGB"), extension))


@fault()
def litter(draft):
    sample = _sample(draft)
    name = f"{sample.stem}.{sample.extension}"
    path, content = draft.random.choice(
        [
            (".DS_Store", b"\0\0\0\1Bud1"),
            (f"._{name}", b"\0\5\x16\7"),
            ("notes.md", b"notes"),
            (f".ipynb_checkpoints/{name}", image_bytes(sample)),
            (f"@eaDir/{name}/SYNOFILE_THUMB_M.jpg", encoded(sample.image.convert("RGB"), "JPEG")),
        ]
    )
    draft.put(f"{sample.folder}/{path}", content)


def _link(draft, *moves):
    """Move each file or folder of the dataset to its new place, and leave a link."""

    def move():
        for folder, target in moves:
            if draft.place(folder).exists() and not os.path.lexists(target):
                Path(target).parent.mkdir(parents=True, exist_ok=True)
                shutil.move(draft.place(folder).resolve(), target)
                if draft.place(folder).is_symlink():
                    draft.place(folder).unlink()
                draft.place(folder).symlink_to(os.path.abspath(target))

    draft.afterwards.append(move)


@fault()
def linked_file(draft):
    """As git-annex and DVC leave them. The content may not have been fetched."""
    sample, is_fetched = _sample(draft), draft.random.random() < 0.5
    _link(draft, (sample.path, "objects/1f"), *((name, f"objects/{name}") for name in draft.lists))
    if not is_fetched:
        draft.afterwards.append(lambda: Path("objects/1f").unlink(missing_ok=True))


@fault()
def linked_images(draft):
    folder = _sample(draft).folder
    linked = draft.random.choice([folder, folder.partition("/")[0]])
    _link(draft, (linked, draft.random.choice(["store/photos", f"store/{linked}"])))


@fault()
def linked_labels(draft):
    _link(draft, (posixpath.dirname(draft.usual_label(_sample(draft))), "store/truth"))


@fault()
def linked_images_and_labels(draft):
    sample = _sample(draft)
    folders = sample.folder, posixpath.dirname(draft.usual_label(sample))
    _link(draft, *((folder, f"nas/{folder}") for folder in folders))


@fault()
def linked_to_an_older_version(draft):
    """The link's target has labels of its own."""
    sample = _sample(draft)
    path = draft.usual_label(sample)
    other = np.flipud(sample.label).copy() if draft.is_semantic else draft.rows(draft.task)
    is_the_same = draft.random.random() < 0.5

    def copy_labels():
        folder = posixpath.dirname(path)
        if draft.place(folder).exists() and folder != sample.folder:
            shutil.copytree(draft.place(folder), f"old/{folder}", dirs_exist_ok=True)
            if not is_the_same:
                Path("old", path).write_bytes(label_bytes(other))

    _link(draft, (sample.folder, f"old/{sample.folder}"))
    draft.afterwards.append(copy_labels)


@fault()
def linked_dataset(draft):
    """Under a folder named `images`, the trainer looks elsewhere for labels that lie beside their images."""
    if draft.home != ".":
        _link(draft, ("", draft.random.choice(["disk/set", "disk/images/set"])))


# Lists


@fault()
def odd_list(draft):
    lines, choice = _lines(draft), draft.random.randrange(5)
    if choice == 0:
        draft.newline = draft.random.choice(["\r\n", "\n\n"])
    elif choice == 1:
        draft.list_encoding = "utf-8-sig"
    elif choice == 2:
        lines.insert(0, ["# the training images", lines[0][1]])
    elif choice == 3:
        lines.append(list(lines[0]))
    else:
        lines.pop()[1].is_used = False


@fault()
def spoiled_line(draft):
    line = draft.random.choice(_lines(draft))
    line[0] = draft.random.choice(
        [
            f"{line[0]} ",
            f" {line[0]}",
            f"{line[0]}\t",
            f'"{line[0]}"',
            f"{line[0]} 0",
            line[0].replace("/", "\\"),
        ]
    )


@fault()
def list_in_utf_16(draft):
    _lines(draft)
    draft.list_encoding = "utf-16"


@fault()
def lines_from_elsewhere(draft):
    pattern = draft.random.choice(["{}", posixpath.normpath(f"{draft.home}/{{}}"), "/content/set/{}"])
    for line in _lines(draft):
        line[0] = pattern


@fault()
def listed_image_is_gone(draft):
    lines = _lines(draft)
    lines.append([lines[0][0].replace("{}", "{}.gone.jpg"), lines[0][1]])


# data.yaml


def _respell(draft, key, change):
    if value := draft.keys.get(key):
        draft.keys[key] = list(map(change, value)) if isinstance(value, list) else change(value)


@fault()
def split_key(draft):
    value = draft.keys.pop("val", None)
    draft.keys |= draft.random.choice([{}, {"val": None}, {"valid": value}, {"validation": value}])


@fault()
def misspelled_split(draft):
    change = draft.random.choice(
        [lambda path: f"{path}x", str.upper, lambda path: path.replace("/", "\\"), lambda path: f"../{path}"]
    )
    _respell(draft, _key(draft), change)


@fault()
def split_of_other_files(draft):
    sample = _sample(draft)
    labels = posixpath.dirname(draft.usual_label(sample))
    draft.keys[_key(draft)] = draft.random.choice([[], 2024, sample.path, f"{labels}/none"])


@fault()
def blank_split_path(draft):
    draft.keys[_key(draft)] = ""


@fault()
def unlabeled_test_split(draft):
    for sample in draft.samples:
        if sample.split == "test":
            sample.label = None


@fault()
def odd_encoding(draft):
    draft.encoding = draft.random.choice(["utf-8-sig", "utf-16"])


@fault()
def path_of_another_machine(draft):
    if draft.random.random() < 0.5:
        draft.keys["path"] = draft.random.choice(["/content/set", "C:\\data\\set", "../datasets/set", "."])
    else:
        _respell(draft, _key(draft), lambda path: f"/content/set/{path.removeprefix(str(draft.place('')))}")


@fault()
def odd_keys(draft):
    keys = draft.random.choice(
        [{"test": "images/later"}, {"test": None}, {"path": None}, {"path": "None"}, {"download": "pass"}]
    )
    draft.keys = keys | draft.keys | {"roboflow": {"version": 2}}


@fault()
def validation_on_training_images(draft):
    draft.keys["val"] = draft.keys["train"]
    draft.samples = [sample for sample in draft.samples if sample.split != draft.splits[1]]


@fault()
def odd_count(draft):
    count = draft.n_classes
    draft.keys["nc"] = draft.random.choice([None, count + 1, count - 1, str(count), float(count)])


@fault()
def odd_names(draft):
    names = [f"kind {i}" for i in range(draft.n_classes)]
    draft.keys["names"] = draft.random.choice(
        [
            ["", *names[1:]],
            [None, *names[1:]],
            [names[-1], *names[1:]],
            list(range(len(names))),
            {str(i): name for i, name in enumerate(names)},
            dict(enumerate(names, 1)),
            ", ".join(names),
            None,
        ]
    )


@fault()
def broken_yaml(draft):
    draft.extra_text += draft.random.choice(["notes:\n\t- a\n", "notes: [a\n", "notes: a: b\n"])


@fault(("pose",))
def bad_keypoint_keys(draft):
    count, axes = draft.keypoints
    draft.keys |= draft.random.choice(
        [
            {"kpt_shape": [count + 1, axes]},
            {"kpt_shape": [count]},
            {"flip_idx": [0]},
            {"flip_idx": [9] * count},
        ]
    )


@fault(("pose",))
def no_keypoint_shape(draft):
    """Without visibilities or `flip_idx`, the files are those of a dataset of polygons."""
    del draft.keys["kpt_shape"]
    if draft.keypoints[1] == 2 and "flip_idx" not in draft.keys:
        draft.task = "segment"


@fault(MASKS)
def other_masks_dir(draft):
    draft.keys["masks_dir"] = draft.random.choice(
        ["Masks", f"{draft.label_folder}/", f"./{draft.label_folder}"]
    )
