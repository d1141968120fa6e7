"""Random datasets for nnU-Net, and its own check of their integrity."""

import itertools
import json
import os
from collections import Counter
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from types import SimpleNamespace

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

_INVENTED = "SimpleITK and tifffile put values of their own for those that are missing, without a word."
DELIBERATE = {
    **dict.fromkeys(("image-cut-short", "label-cut-short", "nan-in-a-label"), _INVENTED),
    "label-on-another-grid": "nnU-Net only warns, and trains on a label that its header puts elsewhere.",
    "misnumbered-channel": "nnU-Net takes the files in their order, whatever channel their names give.",
}

ROOT = "Dataset001_Organs"
PICTURES = (".png", ".bmp", ".tif")
NIFTI = (".nii.gz", ".nii")
WITH_GRID = (*NIFTI, ".nrrd", ".mha")


@dataclass
class File:
    path: str
    array: np.ndarray
    """Indexed z, y, x, or y, x for a picture."""
    spacing: tuple = (1.0, 1.0, 1.0)
    origin: tuple = (0.0, 0.0, 0.0)
    is_flipped: bool = False
    """It is stored in reverse along x, and its header says so."""
    has_palette: bool = False
    orientation: int = 1

    def write(self, ending):
        path = Path(ROOT, self.path)
        path.parent.mkdir(parents=True, exist_ok=True)
        # Libraries choose the file type by the name, which a fault may have changed.
        written = f"{ROOT}/new{ending}"
        if ending in WITH_GRID:
            self._write_volume(written)
        elif ending == ".tiff" or (ending == ".tif" and not self.has_palette):
            import tifffile

            tifffile.imwrite(written, self.array, photometric="rgb" if self.array.shape[-1] == 3 else None)
        else:
            picture = with_palette(self.array) if self.has_palette else Image.fromarray(self.array)
            picture.save(
                written, **({"exif": turned_by_exif(self.orientation)} if self.orientation > 1 else {})
            )
        os.replace(written, path)

    def _write_volume(self, path):
        import SimpleITK

        image = SimpleITK.GetImageFromArray(self.array, isVector=False)
        axes = self.array.ndim
        image.SetSpacing((*self.spacing, 1.0)[:axes])
        image.SetOrigin((*self.origin, 0.0)[:axes])
        if self.is_flipped and axes < 4:
            image = SimpleITK.Flip(image, [True, False, False][:axes])
            direction = np.diag([-1.0, 1, 1][:axes])
            image.SetDirection(direction.ravel().tolist())
            image.SetOrigin(
                (self.origin[0] + self.spacing[0] * (image.GetSize()[0] - 1), *self.origin[1:axes])
            )
        SimpleITK.WriteImage(image, path)


class Project:
    """A sound dataset, until faults change it."""

    def __init__(self, random):
        self.ending = random.choice([".nii.gz", ".nii.gz", ".png", *PICTURES, *WITH_GRID, ".tiff"])
        self.n_classes = random.randint(2, 5)
        labels = {"background": 0} | {f"organ {i}": i for i in range(1, self.n_classes)}
        if random.random() < 0.2:
            labels["ignore"] = self.n_classes
        is_color = self.ending in PICTURES and random.random() < 0.4
        n_files = 1 if is_color else random.choice([1, 1, 2, 3])
        pattern = random.choice(["case_{:03}", "c{}", "scan.{}.v2", "liver_{:04}", "é {}"])
        self.cases = {
            name: self._case(random, name, labels.values(), n_files, is_color)
            for name in map(pattern.format, range(random.randint(3, 5)))
        }
        self.document = {
            "channel_names": {str(i): "gray" for i in range(3 if is_color else n_files)},
            "labels": labels,
            "numTraining": len(self.cases),
            "file_ending": self.ending,
        }
        self.is_listed = random.random() < 0.15
        self.others = []
        self.encoding = "utf-8"
        self.afterwards = []

    def _case(self, random, name, values, n_files, is_color):
        """Return the label, followed by the images."""
        shape = (random.randint(14, 20), random.randint(21, 28))
        if self.ending not in PICTURES:
            shape = (random.randint(6, 9), *shape)
        spacing = random.choice([(1.0, 1.0, 1.0), (0.7, 0.7, 2.5)])
        dtype = np.uint8 if self.ending in PICTURES[:2] else random.choice([np.uint8, np.int16, np.float32])
        files = [
            File(f"labelsTr/{name}{self.ending}", regions(random, shape, values).astype(np.uint8), spacing)
        ]
        for channel in range(n_files):
            pixels = noise(random, (*shape, 3)) if is_color else noise(random, shape).astype(dtype)
            files.append(File(f"imagesTr/{name}_{channel:04}{self.ending}", pixels, spacing))
        return files

    def some_case(self, random):
        return random.choice(list(self.cases.values()))

    def label(self, random):
        return self.some_case(random)[0]

    def image(self, random):
        return random.choice(self.some_case(random)[1:])

    def any_file(self, random):
        return random.choice(self.some_case(random))

    def later(self, change, file):
        """Change a file once it is written, unless another fault has removed it."""
        self.afterwards.append(lambda: Path(ROOT, file.path).exists() and change(f"{ROOT}/{file.path}"))

    def write(self):
        for file in itertools.chain(*self.cases.values(), self.others):
            file.write(self.ending)
        if self.is_listed:
            self.document["dataset"] = {
                name: {"label": label.path, "images": [image.path for image in images]}
                for name, (label, *images) in self.cases.items()
            }
        put(f"{ROOT}/dataset.json", json.dumps(self.document, indent=1).encode(self.encoding))
        for change in self.afterwards:
            change()


FAULTS = Faults()


# The values


@FAULTS.add
def id_out_of_range(project, random):
    project.label(random).array[..., 0, :2] = random.choice([project.n_classes + 1, 255])


@FAULTS.add
def label_of_another_type(project, random):
    skip_if(project.ending in (".png", ".bmp"))
    label = project.label(random)
    label.array = label.array.astype(random.choice([np.float32, np.float64, np.int32]))
    label.array[..., 0, 0] = random.choice([0, 0, -1, 0.5])


def _put_nan(project, file):
    skip_if(project.ending in (".png", ".bmp") or file.array.shape[-1] == 3 or file.has_palette)
    file.array = file.array.astype(np.float32)
    file.array[..., 3, 3] = np.nan


@FAULTS.add
def nan_in_an_image(project, random):
    _put_nan(project, project.image(random))


@FAULTS.add
def nan_in_a_label(project, random):
    _put_nan(project, project.label(random))


@FAULTS.add
def one_blank_label(project, random):
    project.label(random).array[:] = 0


@FAULTS.add
def label_with_a_palette(project, random):
    label = project.label(random)
    skip_if(project.ending not in PICTURES or label.array.ndim > 2)
    label.has_palette = True


@FAULTS.add
def color_for_gray(project, random):
    file = project.any_file(random)
    skip_if(project.ending not in PICTURES or file.array.ndim > 2 or file.has_palette)
    file.array = np.stack([file.array] * 3, -1)


@FAULTS.add
def alpha_channel(project, random):
    skip_if(project.ending != ".png")
    image = project.image(random)
    image.array = np.dstack([image.array, np.full(image.array.shape[:2], 255, np.uint8)])[..., :4]


# The geometry


@FAULTS.add
def another_shape(project, random):
    file = project.any_file(random)
    swapped = file.array.swapaxes(0, 1)
    file.array = np.ascontiguousarray(random.choice([file.array[..., 1:, :], swapped]))


@FAULTS.add
def another_spacing(project, random):
    skip_if(project.ending not in WITH_GRID)
    file = project.any_file(random)
    file.spacing = (file.spacing[0] * random.choice([2, 1.001, 1.000002]), *file.spacing[1:])


@FAULTS.add
def label_on_another_grid(project, random):
    skip_if(project.ending not in WITH_GRID)
    label = project.label(random)
    if random.random() < 0.5:
        label.origin = (5.0, 0.0, 0.0)
    else:
        label.is_flipped = True


@FAULTS.add
def flip_that_the_reader_undoes(project, random):
    skip_if(project.ending not in NIFTI)
    project.any_file(random).is_flipped = True
    reader = random.choice(["NibabelIOWithReorient", "SimpleITKIOWithReorient"])
    project.document["overwrite_image_reader_writer"] = reader


@FAULTS.add
def single_slices(project, random):
    skip_if(project.ending in PICTURES)
    index = random.choice([0, slice(1)])
    for file in itertools.chain(*project.cases.values()):
        file.array = file.array[index] if file.array.ndim == 3 else file.array


@FAULTS.add
def fourth_axis(project, random):
    file = project.any_file(random)
    skip_if(project.ending not in NIFTI or file.array.ndim != 3)
    file.array = np.stack([file.array] * random.choice([1, 2]))


@FAULTS.add
def phone_photo(project, random):
    skip_if(project.ending != ".png")
    label, *images = project.some_case(random)
    for image in images:
        image.orientation = 6
    if random.random() < 0.5:
        label.array = np.rot90(label.array, -1)


@FAULTS.add
def spacing_files(project, random):
    skip_if(project.ending != ".tiff")
    name = random.choice(list(project.cases))
    for folder in random.choice([["imagesTr"], ["labelsTr"], ["imagesTr", "labelsTr"]]):
        put(f"{ROOT}/{folder}/{name}.json", json.dumps({"spacing": [2, 1, 1]}))


# The files


@FAULTS.add
def missing_file(project, random):
    project.later(os.remove, project.any_file(random))


@FAULTS.add
def empty_file(project, random):
    project.later(lambda path: put(path, b""), project.any_file(random))


@FAULTS.add
def label_cut_short(project, random):
    project.later(cut_short, project.label(random))


@FAULTS.add
def image_cut_short(project, random):
    project.later(cut_short, project.image(random))


@FAULTS.add
def misnamed_file(project, random):
    file, ending = project.any_file(random), project.ending
    stem = file.path.removesuffix(ending)
    file.path = random.choice(
        [stem + ending.upper(), f"{stem}_seg{ending}", stem.replace("_000", "_") + ending]
    )


@FAULTS.add
def misnumbered_channel(project, random):
    image = project.some_case(random)[-1]
    image.path = image.path[: -len(project.ending) - 1] + "7" + project.ending


@FAULTS.add
def spare_channel(project, random):
    _, *images = project.some_case(random)
    path = images[0].path.replace(f"0000{project.ending}", f"{len(images):04}{project.ending}")
    project.others.append(replace(images[0], path=path))


@FAULTS.add
def label_without_a_case(project, random):
    project.others.append(replace(project.label(random), path=f"labelsTr/spare{project.ending}"))


@FAULTS.add
def images_for_testing(project, random):
    image = project.some_case(random)[1]
    project.others.append(replace(image, path=f"imagesTs/new_0000{project.ending}", array=image.array // 2))


@FAULTS.add
def junk_beside_the_files(project, random):
    folder, name = os.path.split(project.any_file(random).path)
    junk = random.choice([f"._{name}", ".DS_Store", "Thumbs.db", "notes.txt"])
    put(f"{ROOT}/{folder}/{junk}", b"\0\5\x16\7" + bytes(80))


@FAULTS.add
def case_in_a_subfolder(project, random):
    for file in project.some_case(random):
        file.path = file.path.replace("/", "/more/")


# dataset.json


@FAULTS.add
def wrong_count(project, random):
    project.document["numTraining"] = len(project.cases) + random.choice([-1, 1])


@FAULTS.add
def missing_key(project, random):
    project.document.pop(random.choice(["channel_names", "numTraining", "file_ending"]))


@FAULTS.add
def spare_channel_name(project, random):
    names = project.document.get("channel_names", {})
    names[str(len(names))] = "more"


@FAULTS.add
def another_ending(project, random):
    project.document["file_ending"] = random.choice([".nii.gz", ".png", ".jpg", project.ending[1:]])


@FAULTS.add
def another_reader(project, random):
    readers = ["SimpleITKIO", "NibabelIO", "NaturalImage2DIO", "Tiff3DIO", "None"]
    project.document["overwrite_image_reader_writer"] = random.choice(readers)


@FAULTS.add
def odd_labels(project, random):
    labels = project.document["labels"]
    project.document["labels"] = random.choice(
        [
            {name.replace("background", "Background"): value for name, value in labels.items()},
            {name: str(value) if isinstance(value, int) else value for name, value in labels.items()},
            {str(value): name for name, value in labels.items()},
            dict(reversed(labels.items())),
            labels | {"rare": project.n_classes + 2},
            labels | {"ignore": 255},
            labels | {"same": 1},
        ]
    )


def _with_regions(project, regions, order):
    project.document["labels"] = {"background": 0, **regions}
    if order:
        project.document["regions_class_order"] = order


@FAULTS.add
def nested_regions(project, random):
    ids = list(range(1, project.n_classes))
    _with_regions(project, {f"from {i}": ids[i - 1 :] for i in ids}, random.choice([ids, ids, None]))


@FAULTS.add
def regions_in_the_wrong_order(project, random):
    ids = list(range(1, project.n_classes))
    _with_regions(project, {f"from {i}": ids[i - 1 :] for i in reversed(ids)}, ids[::-1])


@FAULTS.add
def another_encoding(project, random):
    project.encoding = random.choice(["utf-8-sig", "utf-16"])


def make(random):
    project = Project(random)
    faults = FAULTS.apply(project, random)
    project.write()
    labeled = [[f"{ROOT}/{file.path}" for file in files] for files in project.cases.values()]
    return Case({"path": ROOT}, faults, labeled)


@cache
def _import_trainer():
    import SimpleITK
    from nnunetv2.experiment_planning import verify_dataset_integrity as verification
    from nnunetv2.utilities import utils

    def pool(*_, **__):
        """Starting processes would take far longer than the work."""
        return nullcontext(SimpleNamespace(starmap=lambda *job: list(itertools.starmap(*job))))

    SimpleITK.ProcessObject.SetGlobalWarningDisplay(False)
    utils.Pool = pool
    verification.multiprocessing = SimpleNamespace(get_context=lambda _: SimpleNamespace(Pool=pool))
    return verification


def _verify_and_read(case):
    verification = _import_trainer()
    verification.verify_dataset_integrity(ROOT)
    document = json.loads(Path(ROOT, "dataset.json").read_text())
    cases = list(verification.get_filenames_of_train_images_and_targets(ROOT, document).values())
    reader = verification.determine_reader_writer_from_dataset_json(document, cases[0]["images"][0])()
    targets = {os.path.abspath(one["label"]): reader.read_seg(one["label"])[0] for one in cases}
    for files in case.details:
        if all(map(os.path.exists, files)) and os.path.abspath(files[0]) not in targets:
            return Loaded(f"drops {files[0]}")
    counts = Counter()
    for path, target in targets.items():
        if len(target) > 1:
            return Loaded(f"{path} gives a target of {len(target)} channels")
        counts.update(target.astype(int).ravel().tolist())
    del counts[document["labels"].get("ignore")]
    return Loaded(counts=dict(counts))


def load(case):
    _import_trainer()
    return quietly(_verify_and_read, case)
