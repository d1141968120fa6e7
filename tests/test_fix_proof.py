"""Bugs are planted in the writers of `fix`. Each leaves a legal dataset, and the proof must refuse it."""

import json
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support import stripes, write, write_pair, write_pairs, write_photo
from test_diff import write_objects
from test_fix_by_name import NAMED, WHOLE, common, masks, yolo
from test_fix_dataset import LARGE, scene
from test_odd_objects import FORMATS, NAMES, boxes
from test_to_masks import BOX, annotate

from labelguard._config.trainers import ultralytics
from labelguard._fix import carry_out
from labelguard._fix.classes import renumbering
from labelguard._fix.planning import dropping, planner
from labelguard._fix.writing import drawing
from labelguard._formats import coco
from labelguard._formats import yolo as yolo_format
from labelguard._model.change import Tidying
from labelguard._rasters.writers import picture as picture_writer
from labelguard._rasters.writers import pixels as pixel_writer


def assert_refused(project, words, *arguments):
    before = sorted(os.listdir())
    outcome = project.run("fix", *arguments, "--out", "out")
    assert outcome.status == 2 and "nothing was kept" in outcome.err, outcome.out + outcome.err
    assert words in outcome.err and sorted(os.listdir()) == before


def after_writing(monkeypatch, spoil):
    """Lets `spoil` loose on the folder that the writers have filled."""
    write_all = carry_out._write

    def spoiled(whole, contents, options):
        write_all(whole, contents, options)
        spoil(contents.folder)

    monkeypatch.setattr(carry_out, "_write", spoiled)


def edited(name, old, new):
    def spoil(folder):
        text = (folder / name).read_text()
        assert old in text
        (folder / name).write_text(text.replace(old, new))

    return spoil


@pytest.mark.parametrize(
    ("bug", "words"),
    [
        (lambda ids: np.array([0, 2, 1], "uint8")[ids], "other places"),
        (np.flipud, "other places"),
        (lambda ids: ids.clip(max=1), "pixels of `crop`"),
        (lambda ids: np.where(np.indices(ids.shape).sum(0) == 62, 0, ids).astype("uint8"), "and would have"),
        (lambda ids: ids[::2], "would be 40x12"),
    ],
)
def test_wrong_pixels(project, monkeypatch, bug, words):
    common("soil", "crop", "weed")
    masks("b", stripes([0, 1, 2]), NAMED)
    right = picture_writer.repaired_pixels
    monkeypatch.setattr(picture_writer, "repaired_pixels", lambda *arguments: bug(right(*arguments)))
    assert_refused(project, words, "b", "-c", "common.yaml")


def test_a_wrong_table_from_the_planner(project, monkeypatch):
    common("cone", "cube")
    yolo("b", ["cube", "cone"])
    monkeypatch.setattr(renumbering, "stored_values", lambda ids, config: [1 - ids[0]])
    assert_refused(project, "an object of `cube`, which would be `cone`", "b", *WHOLE)


@pytest.mark.parametrize(("module", "label_format"), [(yolo_format, "yolo"), (coco, "coco")])
def test_a_writer_that_forgets_to_renumber(project, monkeypatch, module, label_format):
    common("dog", "cat")
    write_objects("b", label_format, lambda i: [(0, 2), (1, 20)])
    right = module.rewrite
    monkeypatch.setattr(
        module, "rewrite", lambda old, new, change: right(old, new, replace(change, table={}))
    )
    assert_refused(project, "an object of `cat`, which would be `dog`", "b", *WHOLE)


@pytest.mark.parametrize(
    ("label_format", "table"),
    [("voc-xml", {"cat": "0"}), ("coco", {1: 2, 2: 1})],
    ids=["names", "categories"],
)
def test_a_planner_that_renames_classes_unasked(project, monkeypatch, label_format, table):
    write_objects("b", label_format, lambda i: [(0, 2), (1, 20)])
    monkeypatch.setattr(planner, "tidy", lambda plan: plan.outputs[0].store(table, "test"))
    assert_refused(project, "an object of `cat`, which would be", "b")


@pytest.mark.parametrize("label_format", ["voc-xml", "labelme", "coco"])
def test_apply_config_keeps_the_classes_that_labels_name(project, label_format):
    write_objects("b", label_format, lambda i: [(0, 2), (1, 20)])
    assert project.run("fix", "b", "--apply-config", "--out", "out").status == 0
    assert json.loads(Path("out/labelguard-fix.json").read_text())["files"] == []


def test_apply_config_moves_the_ids_of_malformed_rows_too(project):
    write_objects("b", "yolo", lambda i: [(0, 2)])
    write("b/labels/0.txt", "0 .5 .5 .1 .1\n1 .5 .5 .1\n")
    flags = ("--n-classes", 2, "--set", "remap={0: 1, 1: 0}", "--apply-config")
    assert project.run("fix", "b", *flags, "--out", "out").status == 1
    assert Path("out/labels/0.txt").read_text() == "1 .5 .5 .1 .1\n0 .5 .5 .1\n"


def test_a_data_yaml_that_keeps_its_old_names(project, monkeypatch):
    common("cone", "cube")
    yolo("b", ["cube", "cone"])
    monkeypatch.setattr(ultralytics, "relocated", lambda store, file, text, relocation: {"data.yaml": text})
    assert_refused(project, "data.yaml would not name the config's classes", "b", *WHOLE)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (edited("labels/val/4.txt", "1 0.4 .5 .1 .1\n", ""), "would have 1 object, and not 2"),
        (edited("labels/val/4.txt", "0.4", "0.5"), "would lie elsewhere"),
        (edited("data.yaml", '"cone", "cube"', '"cube", "cone"'), None),
        (
            edited(
                "data.yaml",
                '"train": "images/train", "val": "images/val"',
                '"val": "images/train", "train": "images/val"',
            ),
            "would be in val",
        ),
        (lambda folder: (folder / "labels/val/4.txt").unlink(), "4.txt is missing"),
        (lambda folder: (folder / "images/val/4.jpg").unlink(), "the same images"),
        (lambda folder: (folder / "images/val/empty.jpg").unlink(), "the background"),
        (lambda folder: write(folder / "labels/val/empty.txt", "0 .5 .5 .1 .1\n"), "was none in the source"),
        (lambda folder: write_photo(folder / "images/val/4.jpg", (30, 30)), "would not be the image"),
    ],
)
def test_a_dataset_that_differs(project, monkeypatch, spoil, words):
    yolo("b", ["cone", "cube"])
    write_photo("b/images/val/empty.jpg")
    after_writing(monkeypatch, spoil)
    assert_refused(project, words or "which would be `cube`", "b", "--with-images", "copy")


@pytest.mark.parametrize(
    ("name", "old", "new", "words"),
    [
        ("pairs.txt", "images/s1.jpg masks/s1.png", "images/s2.jpg masks/s2.png", "the same files"),
        (
            "pairs.txt",
            "images/s1.jpg masks/s1.png",
            "images/s1.jpg masks/s1.png masks/s1.png masks/s0.png",
            "the same files",
        ),
        ("val.txt", "s3\n", "", "has 2 rows, and would have 1"),
    ],
)
def test_a_list_that_differs(project, monkeypatch, name, old, new, words):
    write_pairs(stripes([0, 255]))
    write("data/pairs.txt", "images/s0.jpg masks/s0.png\nimages/s1.jpg masks/s1.png\n")
    write("data/val.txt", "s2\ns3\n")
    after_writing(monkeypatch, edited(name, old, new))
    assert_refused(project, words, "data", "--n-classes", 2, "--with-images", "link")


@pytest.mark.parametrize("label_format", FORMATS)
@pytest.mark.parametrize("last", [(0, 2.6, 2, 22.6, 22), (1, 2, 2, 22, 22)], ids=["chained", "other class"])
def test_a_removed_box_that_is_no_copy_of_a_kept_one(project, monkeypatch, label_format, last):
    def all_but_the_first(plan):
        for output in plan.outputs:
            copies = frozenset(output.facts.places[1:])
            output.alter(tidying=Tidying({}, copies), dropped=copies)

    boxes(label_format, (0, 2, 2, 22, 22), (0, 2.3, 2, 22.3, 22), last)
    write("labelguard.yaml", {"classes": NAMES})
    monkeypatch.setattr(planner, "tidy", all_but_the_first)
    assert_refused(project, "no copy of one that is kept", "data")


def test_a_list_that_drop_would_empty(project):
    write_pairs(stripes([0, 1]), 6)
    write_pair("cut", b"\x89PNG")
    write("data/val.txt", "cut\n")
    assert_refused(
        project, "val.txt would be empty", "data", "--n-classes", 2, "--drop", "--with-images", "link"
    )


@pytest.mark.parametrize(
    ("split", "values", "words"), [("val", [0, 1, 77], "the split val"), ("train", [0, 2, 77], "`2`")]
)
def test_a_drop_that_empties_a_split_or_a_class(project, monkeypatch, split, values, words):
    write_pairs(stripes([0, 1]), 6, prefix="train/s")
    write_pair(f"{split}/bad", stripes(values))
    arguments = ("data", "--n-classes", 3, "--drop")
    refused = project.run("fix", *arguments)
    assert refused.status == 1 and "leaves out nothing" in refused.out
    for guard in ("_emptied_split", "_emptied_class"):
        monkeypatch.setattr(dropping, guard, lambda *arguments: None)
    assert_refused(project, words, *arguments)


def test_a_repair_that_blanks_a_mask(project, monkeypatch):
    disk = (scene(0) == 1).astype("uint8")
    write_pairs(255 * disk, 6, extension="jpg", size=LARGE, quality=95)
    write_pair("faint", disk, "jpg", LARGE, quality=95)
    arguments = ("data", "--n-classes", 2, "--labels", "masks")
    asked = project.run("fix", *arguments, "--out", "asked")
    assert asked.status == 1 and "only values near black" in asked.out
    assert Path("asked/masks/faint.jpg").read_bytes() == Path("data/masks/faint.jpg").read_bytes()
    monkeypatch.setattr("labelguard._meaning.levels._is_faint", lambda *arguments: False)
    assert_refused(project, "would be blank", *arguments)


def test_a_resize_that_loses_a_class(project, monkeypatch):
    mask = stripes([0, 1], size=(48, 80))
    mask[0, 0] = 2
    write_pairs(mask)
    arguments = ("data", "--n-classes", 3, "--resize")
    assert project.run("fix", *arguments, "--out", "kept").status == 0
    monkeypatch.setattr(pixel_writer, "_resized", pixel_writer.resampled)
    assert_refused(project, "would lose the class `2`", *arguments)


@pytest.mark.parametrize(
    ("bug", "words"),
    [(lambda ids: 0 * ids, "would be blank"), (lambda ids: (3 - ids) % 3, "none of its shapes")],
)
def test_masks_that_are_drawn_wrong(project, monkeypatch, bug, words):
    annotate("a", ("crop", "rectangle", BOX))
    annotate("b", ("weed", "rectangle", BOX))
    right = drawing.write_png
    monkeypatch.setattr(drawing, "write_png", lambda ids, *arguments: right(bug(ids), *arguments))
    assert_refused(project, words, "data", "--to", "masks")
