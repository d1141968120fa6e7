"""`fix --decisions` keeps, drops and repairs single samples, and `fix --deep` undoes reported swaps."""

import json
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import contents, stripes, with_palette, write, write_pair, write_pairs, write_photo

import labelguard
from labelguard._fix.planning import relabeler, start
from labelguard._model.results import Finding
from labelguard._model.review import Review, Swap

NAMES = "classes: [soil, road, sky]\nignore_index: 255\n"
COLORS = [(0, 0, 0), (200, 0, 0), (0, 0, 200)]
IN_COLOR = "classes:\n" + "".join(f"  - {{name: c{i}, color: {list(c)}}}\n" for i, c in enumerate(COLORS))


def decide(*rows):
    write("d.csv", "\n".join(["path,decision,map", *rows]) + "\n")


def fix(project, *more, status=0):
    """Runs the plan and then the repair, which must end alike and leave the dataset as it is."""
    before = contents("data")
    plan = project.run("fix", "data", "-j", "1", *more)
    done = project.run("fix", "data", "-j", "1", *more, "--out", "out")
    assert (plan.status, done.status) == (status, status), plan.out + done.out + done.err
    assert contents("data") == before
    assert status != 2 or not os.path.exists("out")
    return " ".join((done.err if status == 2 else plan.out + done.out).split())


def follow(project, *more, status=0):
    return fix(project, "--decisions", "d.csv", *more, status=status)


def pixels(stem):
    return np.asarray(Image.open(f"out/masks/{stem}.png"))


def holds(stem, values):
    return np.array_equal(pixels(stem), stripes(values))


def manifest():
    return json.loads(Path("out/labelguard-fix.json").read_text())


def masks(values=(0, 1, 2), config=NAMES):
    write_pairs(values if isinstance(values, Image.Image) else stripes(values))
    write("data/labelguard.yaml", config)


def test_each_decision_is_followed_shown_and_recorded(project):
    masks()
    write("data/train.txt", "".join(f"images/s{i}.jpg\n" for i in range(4)))
    decide("data/masks/s0.png,drop,", 'data/masks/s1.png,repair,"1=2,2=1"', "data/masks/s2.png,keep,", "x,,")
    text = follow(project, "--with-images", "copy")
    assert not list(Path("out").glob("*/s0.*")) and "s0" not in Path("out/train.txt").read_text()
    assert holds("s1", [0, 2, 1]) and holds("s2", [0, 1, 2]) and holds("s3", [0, 1, 2])
    assert "1 to keep, 1 to drop, 1 to repair, in d.csv" in text
    assert "1 (road) -> 2 (sky), 2 (sky) -> 1 (road): data/masks/s1.png" in text
    assert "--decisions d.csv --with-images copy --out" in text
    recorded = manifest()
    assert recorded["decisions"]["rows"][1] == {
        "line": 3,
        "path": "data/masks/s1.png",
        "decision": "repair",
        "map": "1=2,2=1",
    }
    assert [(one["repairs"], one["map"]) for one in recorded["files"]] == [
        (["--decisions"], [[1, 2], [2, 1]])
    ]
    assert [one["source"] for one in recorded["dropped"]] == ["data/masks/s0.png"]


def test_a_map_that_leaves_one_class_or_none_is_pointed_out(project):
    masks((0, 1))
    write_pair("full", stripes([1]))
    maps = {"s0": "1=0", "full": "1=0", "s1": "0=ignore,1=ignore", "s2": "0=1,1=0", "s3": "1=2"}
    decide(*(f"data/masks/{stem}.png,repair,{pairs}" for stem, pairs in maps.items()))
    text = follow(project)
    assert "leave only 0 (soil) in 2 labels: data/masks/full.png, data/masks/s0.png." in text
    assert "leave no class in 1 label: data/masks/s1.png." in text


def test_python_takes_decisions():
    masks()
    decide("data/masks/s1.png,repair,sky=ignore", "data/masks/s0.png,drop")
    result = labelguard.fix("data", decisions=Path("d.csv"), out="out")
    assert result.ok and holds("s1", [0, 1, 255]) and len(result.dropped) == 1


def test_a_dropped_sample_takes_its_errors_along(project):
    masks()
    write_pair("bad", stripes([0, 9]))
    write("data/images/s0.jpg", b"no picture")
    write_photo("data/images/lone.jpg")
    decide("data/masks/bad.png,drop,", "data/masks/s0.png,drop,", "data/images/lone.jpg,drop,")
    follow(project)
    assert sorted(os.listdir("out/masks")) == ["s1.png", "s2.png", "s3.png"]


@pytest.mark.parametrize(
    "path",
    [
        "./data/masks/s1.png",
        "data\\masks\\s1.png",
        "{here}/data/masks/s1.png",
        "data/images/s1.jpg",
        "masks/s1.png",
        "C:\\work\\data\\masks\\s1.png",
    ],
)
def test_spellings_of_a_path(project, path):
    masks()
    decide(path.format(here=os.getcwd()) + ",repair,1=2")
    follow(project)
    assert holds("s1", [0, 2, 2])


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Path;Decision;Map\r\n{};Repair;1=2,2=1\r\n;;\r\n", "utf-8-sig"),
        ("path\tdecision\tmap\n{}\trepair\troad=sky, sky=road\n", "utf-16"),
        ('sep=,\nMy review\nwhy,map,decision,path\n"a; b\nc","1=2,2=1",repair,{}\n', "cp1252"),
        ("path,decision,map\n{},repair,1=2,2=1\n", "utf-8"),
    ],
)
def test_files_as_spreadsheets_save_them(project, text, encoding):
    masks()
    write("d.csv", text.format("data/masks/s1.png").encode(encoding))
    follow(project)
    assert holds("s1", [0, 2, 1])


def test_accents_in_either_encoding(project):
    masks()
    write_pair("caf\u00e9", stripes([0, 1]))
    decide("data/masks/cafe\u0301.png,drop,")
    follow(project)
    assert len(os.listdir("out/masks")) == 4


def test_the_guard_against_formulas_is_no_part_of_a_cell():
    masks()
    os.rename("data", "=data")
    decide("'=data/masks/s1.png,repair,1=2")
    assert labelguard.fix("=data", decisions="d.csv", out="out").ok and holds("s1", [0, 2, 2])


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("data/masks/s9.png,drop,", "data/masks/s9.png is no label or image"),
        ("other/masks/s1.png,drop,", "is no label or image"),
        ("data/masks/s1.png,dorp,", "Did you mean `drop`?"),
        (",drop,", "has no path"),
        ("data/images/s0.jpg,drop,", "line 2 has another decision"),
        ("data/masks/s1.png,repair,raod=sky", "Did you mean `road`?"),
        ("data/masks/s1.png,repair,1=7", "7 is no class"),
        ("data/masks/s1.png,repair,1=1", "changes nothing in it. It holds 0 (soil), 1 (road), 2 (sky)"),
        ('data/masks/s1.png,repair,"1=2,road=0"', "two new classes"),
        ("data/masks/s1.png,repair,1>2", "OLD=NEW"),
        ("data/masks/s1.png,repair,", "add --deep"),
        ('data/masks/s1.png,repair,"1=2', "quotation mark"),
    ],
)
def test_a_bad_row_is_named(project, row, cause):
    masks()
    decide("data/masks/s0.png,keep,", row)
    message = follow(project, status=2)
    assert "d.csv, line 3" in message and cause in message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("data/masks/s1.png,drop,", "no header"),
        ("path,decision,map,note\ndata/masks/s1.png,repair,1=2,2=1", "in quotes"),
        ("path,decision\n" + "".join(f"data/masks/s{i}.png,drop\n" for i in range(4)), "every label"),
    ],
)
def test_a_bad_file_is_named(project, text, cause):
    masks()
    write("d.csv", text)
    assert cause in follow(project, status=2)


@pytest.mark.parametrize(
    ("stored", "config", "pairs", "flags", "written"),
    [
        ([0, 0, 255], "n_classes: 2", "0=1,1=0", [], [1, 1, 0]),
        ([0, 0, 255], "n_classes: 2", "0=255,255=0", [], [1, 1, 0]),
        ([0, 0, 255], "n_classes: 2\nthreshold: 127", "0=1,1=0", [], [255, 255, 0]),
        ([7, 8, 9], "n_classes: 3\nremap: {7: 0, 8: 1, 9: 2}", "0=1,1=0", [], [8, 7, 9]),
        ([7, 8, 9], "n_classes: 3\nremap: {7: 0, 8: 1, 9: 2}", "7=8", ["--apply-config"], [1, 1, 2]),
        ([0, 1, 2], "n_classes: 2\nreduce_zero_label: true\nignore_index: 255", "0=1,1=0", [], [0, 2, 1]),
        ([0, 1, 77], NAMES, "1=2", ["--map", "77=255"], [0, 2, 255]),
        (COLORS, IN_COLOR, "#c80000=c2,2=1", [], [0, 2, 1]),
        (COLORS, IN_COLOR + "read_as: color", "1=2,2=1", ["--apply-config"], [0, 2, 1]),
        ([(0, 0, 0), (1, 1, 1), (2, 2, 2)], NAMES + "read_as: pillow-gray", "1=2,2=1", [], [0, 2, 1]),
    ],
)
def test_a_map_is_of_the_classes_that_the_loss_receives(project, stored, config, pairs, flags, written):
    masks(stored, config)
    decide(f'data/masks/s1.png,repair,"{pairs}"')
    follow(project, *flags)
    assert holds("s1", written)


@pytest.mark.parametrize(
    ("stored", "config", "pairs", "flags", "cause"),
    [
        (COLORS, IN_COLOR + "read_as: color", "1=2", [], "Add --apply-config"),
        ([0, 1, 2], NAMES, "1=0", ["--map", "1=2"], "--map changes"),
        ([0, 1, 2], "n_classes: 3", "1=ignore", [], "--ignore-index"),
        ([1, 2, 3], "n_classes: 3\nremap: {1: 0, 2: 1, 3: 2}", "1=3", [], "as a stored value"),
    ],
)
def test_a_map_that_cannot_be_stored_or_has_two_meanings(project, stored, config, pairs, flags, cause):
    masks(stored, config)
    decide(f"data/masks/s1.png,repair,{pairs}")
    assert cause in follow(project, *flags, status=2)


def test_a_stray_value_gets_a_class_and_a_palette_stays(project):
    masks(with_palette(stripes([0, 1, 2]), COLORS))
    write_pair("s1", with_palette(stripes([0, 1, 77]), COLORS))
    decide("data/masks/s1.png,repair,77=sky")
    follow(project)
    assert holds("s1", [0, 1, 2]) and Image.open("out/masks/s1.png").getpalette()[3:6] == [200, 0, 0]


def test_a_blended_mask_is_restored_and_then_changed(project):
    write_pairs(stripes([0, 0, 255]), extension="jpg")
    decide('data/masks/s1.jpg,repair,"0=1,1=0"')
    follow(project, "--n-classes", "2")
    assert holds("s1", [1, 1, 0]) and holds("s0", [0, 0, 1])


def yolo():
    for stem in "abc":
        write_photo(f"data/images/{stem}.jpg")
        write(f"data/labels/{stem}.txt", "0 .5 .5 .2 .2\n1 .2 .2 .2 .2\n")
    write("data/classes.txt", "cat\ndog\n")


def test_yolo(project):
    yolo()
    decide('data/labels/a.txt,repair,"0=1,1=0"', "data/labels/b.txt,repair,cat=ignore")
    follow(project)
    assert Path("out/labels/a.txt").read_text() == "1 .5 .5 .2 .2\n0 .2 .2 .2 .2\n"
    assert Path("out/labels/b.txt").read_text() == "1 .2 .2 .2 .2\n"


@pytest.mark.parametrize("pair", ["id:1=id:0", "dog=cat", "1=cat"])
def test_a_map_is_in_the_classes_of_the_source_where_labels_are_renumbered_by_name(project, pair):
    yolo()
    write("common.yaml", "classes: [bird, dog, cat]")
    decide("data/labels/a.txt,repair,1=0")
    assert "0 is `cat` in data/" in follow(project, "--config", "common.yaml", status=2)
    decide(f"data/labels/a.txt,repair,{pair}")
    follow(project, "--config", "common.yaml")
    assert [Path(f"out/labels/{stem}.txt").read_text()[::14] for stem in "ab"] == ["22", "21"]


def coco():
    images = [
        {"id": i, "file_name": f"{stem}.jpg", "width": 40, "height": 24} for i, stem in enumerate("abcd")
    ]
    boxes = [
        {"id": i + 1, "image_id": i // 2, "category_id": (3, 7)[i % 2], "bbox": [i, 1, 9, 9 + i]}
        | {"area": 81, "iscrowd": 0}
        for i in range(8)
    ]
    for image in images:
        write_photo(f"data/images/{image['file_name']}")
    categories = [{"id": 3, "name": "cat"}, {"id": 7, "name": "dog"}]
    write("data/labels.json", {"images": images, "annotations": boxes, "categories": categories})


@pytest.mark.parametrize(("names", "cat", "dog"), [(None, 3, 7), ("[dog, bird, cat]", 3, 1)])
def test_coco_changes_single_images(project, names, cat, dog):
    coco()
    flags = ["--config", write("common.yaml", f"classes: {names}")] if names else []
    decide(
        'data/images/a.jpg,repair,"id:0=dog,id:1=cat"', "b.jpg,repair,cat=ignore", "data/images/c.jpg,drop,"
    )
    follow(project, "--with-images", "copy", *flags)
    document = json.loads(Path("out/labels.json").read_text())
    found = [(one["image_id"], one["category_id"]) for one in document["annotations"]]
    assert found == [(0, dog), (0, cat), (1, dog), (3, cat), (3, dog)]
    assert sorted(os.listdir("out/images")) == ["a.jpg", "b.jpg", "d.jpg"]
    assert manifest()["files"][0]["images"][0] == {"image": "a.jpg", "map": [[3, dog], [7, cat]]}


def test_a_label_of_many_images_takes_no_decision_as_a_whole(project):
    coco()
    decide("data/labels.json,drop,")
    assert "Name the image" in follow(project, status=2)


def test_voc_xml(project):
    box = "<bndbox><xmin>2</xmin><ymin>2</ymin><xmax>{}</xmax><ymax>20</ymax></bndbox>"
    objects = "".join(
        f"<object><name>{n}</name>{box.format(x)}</object>\n" for n, x in (("cat", 9), ("dog", 30))
    )
    for stem in "ab":
        write_photo(f"data/JPEGImages/{stem}.jpg")
        size = "<size><width>40</width><height>24</height></size>"
        write(
            f"data/Annotations/{stem}.xml",
            f"<annotation><filename>{stem}.jpg</filename>{size}\n{objects}</annotation>",
        )
    decide("data/Annotations/a.xml,repair,0=dog")
    follow(project)
    assert [Path(f"out/Annotations/{stem}.xml").read_text().count("dog") for stem in "ab"] == [2, 1]


def test_labelme_also_as_masks(project):
    shapes = [
        {"label": name, "points": [[x, 2], [x + 9, 20]], "shape_type": "rectangle"}
        for name, x in (("cat", 2), ("dog", 20))
    ]
    for stem in "abc":
        write_photo(f"data/{stem}.jpg")
        write(
            f"data/{stem}.json",
            {
                "shapes": shapes,
                "imageData": None,
                "imagePath": f"{stem}.jpg",
                "imageHeight": 24,
                "imageWidth": 40,
            },
        )
    decide('data/a.json,repair,"cat=dog,dog=ignore"', "data/c.json,drop,")
    follow(project, "--to", "masks")
    assert [pixels(stem)[10, [5, 25]].tolist() for stem in "ab"] == [[2, 255], [1, 2]]
    assert sorted(os.listdir("out/masks")) == ["a.png", "b.png"]


def test_a_picture_moves_to_the_folder_of_its_new_class(project):
    for name in ("cat", "dog"):
        for i in range(4):
            write_photo(f"data/train/{name}/{i}.jpg")
    decide("data/train/cat/1.jpg,repair,0=1", "data/train/dog/2.jpg,drop,")
    follow(project, "--label-format", "classification")
    assert sorted(os.listdir("out/train/cat")) == ["0.jpg", "2.jpg", "3.jpg"]
    assert sorted(os.listdir("out/train/dog")) == ["0.jpg", "1-2.jpg", "1.jpg", "3.jpg"]
    assert Path("out/train/dog/1-2.jpg").read_bytes() == Path("data/train/cat/1.jpg").read_bytes()


@pytest.mark.parametrize(
    ("pairs", "folder"), [("1=2,2=1", None), ("name:2=name:1", "1"), ("id:1=id:2", "3"), ("id:1=0", "1")]
)
def test_a_number_that_is_an_id_and_another_name_must_be_spelled_out(project, pairs, folder):
    for name in ("1/a", "2/b", "2/c", "3/d"):
        write_photo(f"data/train/{name}.jpg")
    decide(f"data/train/2/b.jpg,repair,{pairs}")
    said = follow(project, "--label-format", "classification", status=0 if folder else 2)
    assert os.path.exists(f"out/train/{folder}/b.jpg") if folder else "name:1 or id:1" in said


def test_no_class_folder_is_emptied(project):
    for name in ("ant/0", "bee/0", "cat/0", "cat/1"):
        write_photo(f"data/train/{name}.jpg")
    decide("data/train/bee/0.jpg,repair,bee=cat")
    assert "would get other ids" in follow(project, "--label-format", "classification", status=2)


@pytest.mark.parametrize("classes", [("cat", "dog"), ("0", "1")])
def test_a_list_of_classes(project, classes):
    rows = [f"{i}.jpg,{classes[i % 2]}" for i in range(6)]
    for i in range(6):
        write_photo(f"data/images/{i}.jpg")
    write("data/train.csv", "\n".join(["image,label", *rows]))
    decide("data/images/0.jpg,repair,0=1", "data/images/1.jpg,drop,")
    follow(project, "--n-classes", "2")
    assert Path("out/train.csv").read_text().split()[1:] == [f"0.jpg,{classes[1]}", *rows[2:]]


@pytest.mark.parametrize("slip", ["_in_label", "follow"])
def test_the_proof_checks_the_decisions(project, monkeypatch, slip):
    masks([0, 1, 1, 2])
    decide("data/masks/s1.png,repair,1=2")
    monkeypatch.setattr(
        relabeler if slip == "_in_label" else relabeler.Relabeler, slip, lambda first, *_: first
    )
    done = project.run("fix", "data", "--decisions", "d.csv", "--out", "out")
    assert done.status == 2 and "would not have been the same dataset" in done.err


def disc(i):
    rows, columns = np.indices((48, 48))
    return ((rows - 24) ** 2 + (columns - 20 - i) ** 2 < 80 + 5 * i).astype("uint8")


def binary(inverted):
    for i in range(10):
        write_pair(f"s{i}", (disc(i) ^ (i in inverted)) * np.uint8(255), size=(48, 48))
    write("data/labelguard.yaml", "n_classes: 2")


def inverted_in_output():
    return {i for i in range(10) if np.array_equal(pixels(f"s{i}"), 1 - disc(i))}


def test_decisions_settle_the_doubt_about_inverted_masks(project):
    binary({3, 5})
    decide("data/masks/s3.png,keep,")
    assert "1 mask looks like the inverse" in project.run("fix", "data", "--decisions", "d.csv").out
    decide("data/masks/s3.png,keep,", 'data/masks/s5.png,repair,"0=1,1=0"')
    follow(project)
    assert inverted_in_output() == {3}


@pytest.fixture
def evidence(monkeypatch):
    """Gives `fix` a review of the source with these swaps, and a finding for each unless the rule is off."""

    def plant(swaps, confirmed=(), is_reported=True):
        collect, judge = start.collect, start.judge

        def with_review(*arguments, **options):
            survey = collect(*arguments, **options)
            found = [
                Swap(sample, image, classes)
                for sample in survey.dataset.labeled
                for image in sample.images
                for stem, classes in swaps
                if Path(image).stem == stem
            ]
            sound = frozenset(f"data/masks/{stem}.png" for stem in confirmed)
            return replace(survey, review=Review(swaps=found, confirmed=sound))

        def with_findings(survey):
            others = [one for one in judge(survey) if one.rule != "swapped-classes"]
            found = survey.review.swaps if is_reported else ()
            return others + [Finding("swapped-classes", "warning", one.sample.label, "") for one in found]

        monkeypatch.setattr(start, "collect", with_review)
        monkeypatch.setattr(start, "judge", with_findings)

    return plant


def test_swaps_are_undone_unless_the_user_has_decided(project, evidence):
    masks()
    evidence([(f"s{i}", (1, 2)) for i in range(4)])
    decide("data/masks/s0.png,keep,", "data/masks/s1.png,repair,1=0", "data/masks/s2.png,repair,")
    assert "repair[swapped-classes] other classes in 1 label" in follow(project, "--deep")
    assert (
        holds("s0", [0, 1, 2])
        and holds("s1", [0, 0, 2])
        and holds("s2", [0, 2, 1])
        and holds("s3", [0, 2, 1])
    )


def test_a_swap_without_its_finding_stays(project, evidence):
    masks()
    evidence([("s0", (1, 2))], is_reported=False)
    fix(project, "--deep")
    assert holds("s0", [0, 1, 2])


def test_a_swap_that_cannot_be_undone_is_no_pass(project, evidence):
    masks(COLORS, IN_COLOR + "read_as: color")
    evidence([("s0", (1, 2))])
    assert "Add --apply-config" in fix(project, "--deep", status=1)


def test_a_swap_in_one_image_of_many(project, evidence):
    coco()
    evidence([("b", (0, 1))])
    fix(project, "--deep")
    annotations = json.loads(Path("out/labels.json").read_text())["annotations"]
    assert [one["category_id"] for one in annotations] == [3, 7, 7, 3, 3, 7, 3, 7]


@pytest.mark.parametrize(
    ("confirmed", "assumed", "inverted"),
    [
        (["s5"], None, {5}),
        ([], "inverted", set()),
        ([], "not-inverted", {5}),
        ([], "rest-inverted", set(range(10))),
    ],
)
def test_no_mask_is_inverted_twice(project, evidence, confirmed, assumed, inverted):
    binary({3, 5})
    evidence([("s3", (0, 1))], confirmed)
    fix(project, "--deep", *(["--assume", assumed] if assumed else []))
    assert inverted_in_output() == inverted


def test_a_suspect_without_evidence_stays_in_doubt(project, evidence):
    binary({3, 5})
    evidence([("s3", (0, 1))])
    assert "1 mask looks like the inverse" in fix(project, "--deep", status=1)
    assert np.array_equal(pixels("s3"), disc(3))
