"""Whatever gives classes other ids, `fix` writes each label's own name beside it, or refuses."""

import json
import random
import shlex
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image
from support import SIZE, stripes, with_palette, write, write_pairs, write_photo
from test_diff import write_objects

from labelguard import scan

NAMES = ["background", "cone", "cube", "ball"]
KINDS = ["data.yaml", "classes.txt", "dataset.json", "coco"]
WAYS = ["drop", "drop-and-shift", "merge", "remap", "reduce", "grow", "one-based"]
SEEDS = range(3)
SAMPLES = range(8)


def write_dataset(kind, first):
    """Sample `i` holds the class `i % 4`, stored as that plus `first`. A mask has it in its corner."""
    ids = [i % 4 + first for i in SAMPLES]
    for i, stored in enumerate(ids):
        picture = np.full((*SIZE, 3), 20 * i, "uint8")
        if kind == "dataset.json":
            mask = np.full(SIZE, first, "uint8")
            mask[: 8 + i, :12] = stored
            write(f"data/labelsTr/s{i}.png", mask)
            write(f"data/imagesTr/s{i}_0000.png", picture[..., 0])
        else:
            write(f"data/images/s{i}.png", picture)
            if kind != "coco":
                write(f"data/labels/s{i}.txt", f"{stored} .5 .5 .2 .{i + 1}\n")
    box = {"bbox": [2, 2, 8, 8], "area": 64, "iscrowd": 0}
    own_files = {
        "data.yaml": f"train: images\nval: images\nnames: {NAMES}\n",
        "classes.txt": "\n".join(NAMES),
        "dataset.json": {
            "channel_names": {"0": "gray"},
            "labels": {name: i for i, name in enumerate(NAMES)},
            "numTraining": len(ids),
            "file_ending": ".png",
        },
        "coco": {
            "images": [{"id": i, "file_name": f"s{i}.png", "width": 40, "height": 24} for i in SAMPLES],
            "annotations": [{"id": i + 1, "image_id": i, "category_id": ids[i], **box} for i in SAMPLES],
            "categories": [{"id": i + first, "name": name} for i, name in enumerate(NAMES)],
        },
    }
    write("data/annotations.json" if kind == "coco" else f"data/{kind}", own_files[kind])


def written_names(kind):
    """Return what the output calls the class of each sample that still has one."""
    if kind == "coco":
        document = json.loads(Path("out/annotations.json").read_text())
        names = {one["id"]: one["name"] for one in document["categories"]}
        assert len(names) == len(document["categories"])
        return {one["image_id"]: names[one["category_id"]] for one in document["annotations"]}
    text = Path("out", kind).read_text()
    if kind == "dataset.json":
        names = {i: name for name, i in json.loads(text)["labels"].items()}
        ids = {i: Image.open(f"out/labelsTr/s{i}.png").getpixel((0, 0)) for i in SAMPLES}
    else:
        names = dict(enumerate(yaml.safe_load(text)["names"] if kind == "data.yaml" else text.split()))
        rows = {i: Path(f"out/labels/s{i}.txt").read_text().split() for i in SAMPLES}
        ids = {i: int(row[0]) for i, row in rows.items() if row}
    return {i: names[stored] for i, stored in ids.items() if stored in names}


def run_printed(project, outcome, condition):
    command = outcome.out.partition(condition)[2].strip().splitlines()[0]
    return project.run(*shlex.split(command)[1:])


def request(way, first, gone, into):
    """Return the flags, and the classes that they merge."""
    kept = [i for i in range(4) if i != gone]
    closed = {old + first: new + first for new, old in enumerate(kept)}
    leave_out = f"{gone + first}=ignore"
    shifts = [f"{old}={new}" for old, new in closed.items() if old != new]
    remap = closed | {gone + first: closed[into + first]}
    flags = {
        "drop": ["--map", leave_out],
        "drop-and-shift": ["--map", ",".join([leave_out, *shifts])],
        "merge": ["--map", f"{gone + first}={into + first}"],
        "remap": ["--set", f"remap={remap}", "--apply-config"],
        "reduce": ["--set", "reduce_zero_label=true", "--ignore-index", 255, "--apply-config"],
        "grow": [],
    }[way]
    merged = {gone, into} if way in ("merge", "remap") else set()
    return ["--n-classes", 5 if way == "grow" else 3, *flags], merged


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("kind", KINDS)
def test_names_stay_with_their_labels(project, kind, way, seed):
    chance = random.Random(f"{kind} {way} {seed}")
    first = int(way == "one-based" or kind == "coco")
    way = chance.choice(WAYS[:4]) if way == "one-based" else way
    flags, merged = request(way, first, *chance.sample(range(4), 2))
    if kind == "dataset.json" and way.startswith("drop"):
        flags += ["--ignore-index", 255]
    write_dataset(kind, first)
    outcome = project.run("fix", "data", *flags, "--with-images", "link", "--out", "out")
    assert "fault of labelguard" not in outcome.err
    if not Path("out").exists():
        assert outcome.status and (first or way not in ("drop-and-shift", "remap", "grow"))
        return
    for sample, name in written_names(kind).items():
        allowed = {NAMES[i] for i in merged} | {"0", "1", "2"} if sample % 4 in merged else set()
        assert name in {NAMES[sample % 4], *allowed}, flags


def test_a_merge_into_a_class_that_a_repair_moves_is_refused(project):
    write_dataset("data.yaml", 0)
    outcome = project.run("fix", "data", "--n-classes", 3, "--map", "0=2", "--out", "out")
    assert outcome.status == 2 and "two readings" in outcome.err


def test_shifted_categories_take_a_config(project):
    write_dataset("coco", 1)
    out = ["--with-images", "link", "--out", "out"]
    refused = project.run("fix", "data", "--n-classes", 3, "--map", "1=ignore,2=1,3=2,4=3", *out)
    assert refused.status == 2 and "--config new.yaml" in refused.err
    assert project.run("fix", "data", "--map", "1=ignore,2=1,3=2,4=3", *out).status == 2
    write("new.yaml", f"classes: {NAMES[1:]}")
    assert project.run("fix", "data", "--config", "new.yaml", "--map", "1=ignore", *out).status == 0
    assert written_names("coco") == {i: NAMES[i % 4] for i in SAMPLES if i % 4}


def test_a_merge_does_not_take_stored_names_for_renumbered_ones(project):
    write_dataset("data.yaml", 0)
    write("data/labelguard.yaml", "n_classes: 3\nremap: {1: 0, 2: 1, 3: 2}\n")
    write_objects("other", "yolo", lambda i: [(0, 2), (1, 20)])
    write("new.yaml", f"classes: {[*NAMES, 'cat', 'dog']}")
    outcome = project.run("fix", "data", "other", "--config", "new.yaml", "--out", "out")
    assert outcome.status == 2 and "without naming those" in outcome.err


@pytest.mark.parametrize(
    ("pairs", "names"),
    [("cat=lynx", "lynx dog"), ("cat=dog", "cat dog"), ("cat=dog,dog=wolf", "cat dog wolf")],
)
def test_a_list_beside_named_objects_gets_the_new_names(project, pairs, names):
    write_objects("data", "voc-xml", lambda i: [(0, 2), (1, 20)])
    write("data/classes.txt", "cat\ndog\n")
    assert project.run("fix", "data", "--map", pairs, "--out", "labels").status == 0
    project.run("fix", "data", "--map", pairs, "--with-images", "link", "--out", "out")
    assert Path("out/classes.txt").read_text().split() == names.split()


@pytest.mark.parametrize(
    ("pairs", "config"),
    [
        *product(["4=ignore", "4=cube", "4=ignore,9=ignore"], [False, True]),
        *product(["4=0", "4=3", "4=ignore,1=0"], [False]),
    ],
)
def test_a_map_of_the_highest_id_asks_about_the_others(project, pairs, config):
    names = ["cup", *NAMES[1:]]
    write_dataset("classes.txt", 1)
    write("data/classes.txt", "\n".join(names))
    for i in range(1, 8, 2) if "9" in pairs else ():
        with open(f"data/labels/s{i}.txt", "a") as file:
            file.write("9 .1 .1 .1 .1\n")
    flags = ["--map", pairs, "--with-images", "link", "--out", "out"]
    if config:
        write("new.yaml", f"classes: {names[::-1]}")
        flags += ["--config", "new.yaml"]
    asked = project.run("fix", "data", *flags)
    assert asked.status == 1 and not Path("out").exists()
    assert run_printed(project, asked, "If they are misnumbered:").status == 0
    written = written_names("classes.txt")
    assert all(written[i] == names[i % 4] for i in SAMPLES if i % 4 in (1, 2))


@pytest.mark.parametrize("kind", KINDS[:3])
@pytest.mark.parametrize(
    ("pairs", "kept"),
    [("1=0,2=1,3=2", (2, 3)), ("cone=0,cube=1,ball=2", (2, 3)), ("cone=2,cube=1", (1, 2, 3))],
)
def test_a_number_that_renumbers_a_class_asks_about_its_name(project, kind, pairs, kept):
    write_dataset(kind, 0)
    asked = project.run("fix", "data", "--map", pairs, "--with-images", "link", "--out", "out")
    assert asked.status == 1 and not Path("out").exists()
    assert run_printed(project, asked, "If the names go with their labels:").status == 0
    written = written_names(kind)
    assert all(written[i] == NAMES[i % 4] for i in SAMPLES if i % 4 in kept)


@pytest.mark.parametrize("pairs", ["1=2,2=1", "cone=cube,cube=cone"])
def test_a_swap_keeps_the_names(project, pairs):
    write_dataset("data.yaml", 0)
    assert project.run("fix", "data", "--map", pairs, "--with-images", "link", "--out", "out").status == 0
    assert written_names("data.yaml") == {i: NAMES[(0, 2, 1, 3)[i % 4]] for i in SAMPLES}


def test_a_class_that_takes_the_place_of_one_left_out_stays(project):
    write_dataset("data.yaml", 0)
    project.run("fix", "data", "--map", "cone=ignore,cube=cone", "--with-images", "link", "--out", "out")
    assert written_names("data.yaml") == {i: NAMES[(0, 0, 1, 3)[i % 4]] for i in SAMPLES if i % 4 != 1}


def test_the_id_of_a_color_is_not_mapped_again(project):
    write_pairs(stripes([(0, 0, 0), (200, 0, 0), (0, 0, 200)]))
    project.run("fix", "data", "--n-classes", 3, "--map", "#000000=0,#c80000=1,#0000c8=2,2=1", "--out", "out")
    assert np.array_equal(Image.open("out/masks/s0.png"), stripes([0, 1, 2]))


def test_a_number_for_a_named_class_is_refused_under_a_loader_that_renumbers(project):
    write_pairs(stripes(range(5)))
    write("labelguard.yaml", f"classes: {NAMES}\nreduce_zero_label: true\nignore_index: 255")
    outcome = project.run("fix", "data", "--map", "cone=0", "--apply-config", "--out", "out")
    assert outcome.status == 2 and "Give NEW as a class name" in outcome.err


def test_the_command_for_a_loader_that_shifts_keeps_the_count_of_a_class_file(project):
    write_pairs(stripes([1, 2, 3, 4]))
    write("data/classes.txt", "\n".join(NAMES))
    scanned = project.run("scan", "data", "--ignore-index", 255)
    assert run_printed(project, scanned, "if your loader does that:").status == 0


def test_numbers_are_names_too(project):
    write_dataset("data.yaml", 0)
    write("data/data.yaml", "train: images\nval: images\nnames: ['3', '0', '1', '2']")
    write("new.yaml", "classes: ['0', '1', '2', '3']")
    assert "class-map-mismatch" in project.run("scan", "data", "-c", "new.yaml").out
    assert project.run("fix", "data", "-c", "new.yaml", "--with-images", "link", "--out", "out").status == 0
    assert written_names("data.yaml") == {i: "3012"[i % 4] for i in SAMPLES}
    assert Path("out/labels/s0.txt").read_text().startswith("3 ")


@pytest.mark.parametrize(("pairs", "status"), [("cat=1,dog=2", 0), ("cat=2,dog=1", 2), ("cat=lion", 2)])
def test_masks_take_their_ids_from_the_list_of_names(project, pairs, status):
    write_objects("data", "labelme", lambda i: [(0, 2), (1, 20)])
    write("data/labels.txt", "__ignore__\n_background_\ncat\ndog\n")
    assert project.run("fix", "data", "--to", "masks", "--map", pairs, "--out", "out").status == status


@pytest.mark.parametrize("step", ["reduce_zero_label=true", "remap={0: 255, 1: 0, 2: 1, 3: 2}"])
def test_a_class_file_gives_no_classes_under_a_loader_that_renumbers(project, step):
    write_pairs(stripes(range(4)))
    write("data/classes.txt", "\n".join(["unknown", *NAMES[1:]]))
    outcome = project.run("fix", "data", "--set", step, "--ignore-index", 255, "--apply-config")
    assert outcome.status == 2 and "may name the stored values" in outcome.err


@pytest.mark.parametrize("flags", [["--n-classes", 2, "--map", "1=2,2=1,3=1"], ["--config", "new.yaml"]])
def test_a_list_of_stored_values_is_not_kept_when_they_change(project, flags):
    write_pairs(stripes(range(4)))
    write("data/classes.txt", "\n".join(NAMES))
    reduced = "reduce_zero_label: true\nignore_index: 255\n"
    write("data/labelguard.yaml", f"{reduced}classes: {NAMES[1:]}")
    write("new.yaml", f"{reduced}classes: {NAMES[:0:-1]}")
    outcome = project.run("fix", "data", *flags, "--with-images", "link", "--out", "out")
    assert outcome.status == 0 and "originals only: data/classes.txt" in outcome.out
    assert not Path("out/classes.txt").exists()


@pytest.mark.parametrize(("flags", "names"), [(["--n-classes", 1], ["dog"]), ([], ["cat", "dog"])])
def test_a_list_beside_names_loses_a_class_only_with_the_count(project, flags, names):
    write_objects("data", "voc-xml", lambda i: [(0, 2), (1, 20)])
    write("data/classes.txt", "cat\ndog\n")
    project.run("fix", "data", *flags, "--map", "cat=ignore", "--with-images", "link", "--out", "out")
    assert Path("out/classes.txt").read_text().split() == names


@pytest.mark.parametrize(("ids", "status"), [([0, 1, 2], 1), ([0, 1, 2, 3], 0)])
def test_the_ids_tell_whether_a_list_leaves_the_background_out(project, ids, status):
    write_pairs(stripes(ids))
    write("data/classes.txt", "\n".join(NAMES[1:]))
    write("new.yaml", f"classes: {NAMES}")
    outcome = project.run("fix", "data", "-c", "new.yaml", "--out", "out")
    assert outcome.status == status
    if status:
        assert run_printed(project, outcome, "counts from 0:").status == 0
    assert np.unique(Image.open("out/masks/s0.png")).tolist() == ([1, 2, 3] if status else ids)


def test_a_number_of_two_numberings_is_refused(project):
    write_dataset("data.yaml", 0)
    write("new.yaml", "classes: [background, cube, ball]")
    refused = project.run("fix", "data", "-c", "new.yaml", "--map", "1=2")
    assert refused.status == 2 and "2 is `cube` in data/data.yaml, and `ball` in" in refused.err
    assert project.run("fix", "data", "-c", "new.yaml", "--map", "1=0,2=1,3=2").status == 0
    assert project.run("fix", "data", "-c", "new.yaml", "--map", "1=1").status == 0


@pytest.mark.parametrize(("old", "gone"), [("3", None), ("name:3", 2), ("id:3", 3)])
def test_a_number_that_is_a_name_too_says_which_it_is(project, old, gone):
    write_dataset("data.yaml", 0)
    write("data/data.yaml", "train: images\nval: images\nnames: ['1', '2', '3', '4']")
    outcome = project.run("fix", "data", "--map", f"{old}=ignore", "--with-images", "link", "--out", "out")
    if gone is None:
        assert outcome.status == 2 and "name:3 or id:3" in outcome.err
    else:
        assert written_names("data.yaml").keys() == {i for i in SAMPLES if i % 4 != gone}


@pytest.mark.parametrize("kind", KINDS[:3])
def test_names_in_a_map_give_the_classes_of_a_lower_count(project, kind):
    write_dataset(kind, 0)
    flags = ["--n-classes", 3, "--map", "cone=ball", "--with-images", "link", "--out", "out"]
    assert project.run("fix", "data", *flags).status == 0
    assert written_names(kind) == {i: NAMES[(0, 3, 2, 3)[i % 4]] for i in SAMPLES}


def test_a_color_without_a_place_is_a_question(project):
    write_pairs(stripes([(0, 0, 0), (200, 0, 0)]))
    classes = [{"name": "soil", "color": [0, 0, 0]}, {"name": "crop", "color": [200, 0, 0]}]
    write("data/labelguard.yaml", {"classes": classes})
    write("new.yaml", "classes: [soil, maize]")
    outcome = project.run("fix", "data", "-c", "new.yaml")
    assert outcome.status == 1 and "`crop` (4 files) of data/labelguard.yaml has no place" in outcome.out


@pytest.mark.parametrize(
    "flags", [["--map", "3=cube"], ["-c", "new.yaml"], ["-c", "new.yaml", "--map", "0=ignore"]]
)
@pytest.mark.parametrize("file", ["classes.txt", "id2label.json"])
def test_a_list_that_is_one_row_short_names_no_class(project, flags, file):
    write_pairs(stripes(range(4)))
    write(f"data/{file}", "\n".join(NAMES[1:]) if file == "classes.txt" else dict(enumerate(NAMES[1:], 1)))
    write("new.yaml", f"classes: {NAMES[:0:-1]}\nignore_index: 255")
    outcome = project.run("fix", "data", *flags, "--out", "out")
    if file == "id2label.json" and "-c" in flags:
        assert outcome.status == (0 if "--map" in flags else 1)
    else:
        assert outcome.status == 2
        write("data/labelguard.yaml", outcome.err.splitlines()[1])
        outcome = project.run("fix", "data", *flags, "--out", "out")
    if outcome.status == 0:
        expected = [255, 2, 1, 0] if "-c" in flags else [0, 1, 2, 2]
        assert np.array_equal(Image.open("out/masks/s0.png"), stripes(expected))


def test_a_number_does_not_also_take_the_ids_that_a_repair_moves_there(project):
    write_pairs(stripes(range(4)))
    write("data/labelguard.yaml", f"classes: {NAMES[1:]}")
    write("new.yaml", f"classes: {NAMES[:0:-1]}\nignore_index: 255")
    outcome = project.run("fix", "data", "-c", "new.yaml", "--map", "0=ignore")
    assert outcome.status == 2 and "once 1 is repaired" in outcome.err


@pytest.mark.parametrize("olds", [["#c80000", "#00c800", "#0000c8"], [60, 120, 180]])
def test_colors_and_grays_that_renumber_a_class_ask_too(project, olds):
    colors = [(0, 0, 0), (200, 0, 0), (0, 200, 0), (0, 0, 200)]
    write_pairs(stripes([0, *olds]) if olds[0] == 60 else with_palette(stripes(range(4)), colors))
    write("data/classes.txt", "\n".join(NAMES))
    outcome = project.run("fix", "data", "--map", ",".join(f"{old}={new}" for new, old in enumerate(olds)))
    assert outcome.status == 1 and "gives `ball` the id 2" in outcome.out
    assert outcome.out.count("become one class") == 1


def test_a_table_of_ids_that_are_gone_is_not_copied(project):
    write_pairs(stripes([0, 60, 120]))
    write("data/classes.csv", "id,name\n0,background\n60,cone\n120,cube\n")
    assert project.run("fix", "data", "--with-images", "link", "--out", "out").status == 0
    assert not Path("out/classes.csv").exists()


@pytest.mark.parametrize("kind", ["classes.txt", "dataset.json"])
def test_a_swap_of_stored_ids_does_not_mix_with_their_repair(project, kind):
    write_dataset(kind, 1)
    if kind == "classes.txt":
        write("data/classes.txt", "\n".join(["cup", *NAMES[1:]]))
    outcome = project.run("fix", "data", "--map", "2=3,3=2", "--out", "out")
    assert outcome.status and not Path("out").exists()
    assert "--map 1=0" not in outcome.out


@pytest.mark.parametrize(
    ("file", "ids"), [("id2label.json", [0, 1, 2]), ("id2label.json", [0, 1, 3]), ("classes.txt", [0, 1, 3])]
)
def test_a_class_that_never_occurs_does_not_hide_a_missing_row(project, file, ids):
    write_pairs(stripes(ids))
    write(f"data/{file}", "\n".join(NAMES[1:]) if file == "classes.txt" else dict(enumerate(NAMES[1:], 1)))
    outcome = project.run("fix", "data", "--with-images", "link", "--out", "out")
    assert outcome.status == 2 and "has no name for one of the ids" in outcome.err


def test_names_that_are_numbers_count_under_another_count(project):
    write_dataset("data.yaml", 0)
    write("data/data.yaml", "train: images\nval: images\nnames: ['1', '2', '3', '4']")
    flags = ["--n-classes", 3, "--with-images", "link", "--out", "out"]
    assert project.run("fix", "data", "--map", "1=ignore", *flags).status == 2
    assert project.run("fix", "data", "--map", "name:1=ignore", *flags).status == 0
    assert written_names("data.yaml") == {i: "1234"[i % 4] for i in SAMPLES if i % 4}


def test_a_question_about_ids_prints_the_names_of_the_config(project):
    write_dataset("data.yaml", 15)
    write("new.yaml", f"classes: {NAMES[::-1]}")
    asked = project.run("fix", "data", "-c", "new.yaml", "--with-images", "link", "--out", "out")
    assert run_printed(project, asked, "in the order of yours:").status == 0
    assert written_names("data.yaml") == {i: NAMES[i % 4] for i in SAMPLES}


def test_a_list_of_class_folders_stays_sorted(project):
    for name, i in product(["ant", "bee", "cat"], range(6)):
        write_photo(f"data/train/{name}/{name}{i}.jpg")
    write("data/classes.txt", "ant\nbee\ncat\n")
    assert project.run("fix", "data", "--map", "ant=wasp", "--out", "out").status == 0
    assert Path("out/classes.txt").read_text().split() == ["bee", "cat", "wasp"]


def test_two_categories_do_not_share_a_new_id(project):
    write_dataset("coco", 1)
    outcome = project.run("fix", "data", "--map", "2=9,3=9", "--out", "out")
    assert outcome.status == 2 and "would both name the new id 9" in outcome.err


@pytest.mark.parametrize("label_format", ["labelme", "coco"])
def test_a_lower_count_never_costs_the_last_declared_class(project, label_format):
    write_objects("data", label_format, lambda i: [(0, 2), (0, 11), (1, 20)])
    write("data/labels.txt", "cat\ndog\n")
    assert "a whole class may go" in project.run("fix", "data", "--n-classes", 1, "--drop").out
    flags = ["--n-classes", 1, "--map", "cat=ignore", "--drop", "--with-images", "link", "--out", "out"]
    assert project.run("fix", "data", *flags).status == 0
    assert [(one.name, one.count) for one in scan("out").classes] == [("dog", 12)]


@pytest.mark.parametrize(
    ("flags", "names"),
    [
        (["--map", "cat=kitten"], ["kitten", "dog"]),
        (["--map", "cta=kitten"], ["cat", "dog"]),
    ],
)
def test_a_rewritten_list_keeps_labelmes_first_line(project, flags, names):
    write_objects("data", "labelme", lambda i: [(0, 2), (1, 20)])
    write("data/labels.txt", "__ignore__\n_background_\ncat\ndog\n")
    project.run("fix", "data", *flags, "--with-images", "link", "--out", "out")
    assert Path("out/labels.txt").read_text().split() == ["__ignore__", "_background_", *names]


def test_a_name_that_is_left_out_and_taken_again_stays_in_the_list(project):
    write_objects("data", "voc-xml", lambda i: [(0, 2), (1, 20)])
    write("data/classes.txt", "cat\ndog\n")
    flags = ["--n-classes", 1, "--map", "cat=dog,dog=ignore", "--with-images", "link", "--out", "out"]
    assert project.run("fix", "data", *flags).status == 0
    assert Path("out/classes.txt").read_text().split() == ["dog"]


def test_names_in_a_map_keep_their_ids_under_a_higher_count(project):
    write_dataset("classes.txt", 0)
    flags = ["--n-classes", 5, "--map", "cone=cube,cube=ball", "--with-images", "link", "--out", "out"]
    assert project.run("fix", "data", *flags).status == 0
    assert written_names("classes.txt") == {i: NAMES[(0, 2, 3, 3)[i % 4]] for i in SAMPLES}
