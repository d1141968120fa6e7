"""mmsegmentation's Python configs as the class map."""

import os
import shutil
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import counts, each, found, stripes, with_palette, write, write_pair, write_pairs, write_photo

from labelguard import ScanError, scan

BASE = """\
data_root = 'data'
pipeline = [dict(type='LoadImageFromFile'), dict(type='LoadAnnotations'), dict(type='PackSegInputs')]
train_dataloader = dict(dataset=dict(
    type='BaseSegDataset', data_root=data_root, pipeline=pipeline,
    data_prefix=dict(img_path='images', seg_map_path='masks')))
model = dict(
    decode_head=dict(type='PSPHead', num_classes=3),
    auxiliary_head=dict(type='FCNHead', num_classes=3))
"""
OLD = """\
model = dict(decode_head=dict(num_classes={count}))
common = dict(type='{kind}', data_root='data', {options})
data = dict(
    train=dict(type='RepeatDataset', times=2, dataset=dict(
        img_dir='images', ann_dir='masks', pipeline=[dict(type='LoadAnnotations', {loading})], **common)),
    {val})
"""
VAL = "val_dataloader = dict(dataset=dict(type='BaseSegDataset', data_root='data', {}, data_prefix=dict({})))"
LOAD = "'LoadAnnotations'"
MASK = stripes([0, 1, 2])
CONFLICT = [("config-conflict", "child.py")]
RISK = [("config-risk", "child.py")]


def child(*lines):
    write("configs/base.py", BASE)
    return str(write("configs/child.py", "\n".join(["_base_ = 'base.py'", *lines, ""])))


def dataset(options):
    return f"train_dataloader = dict(dataset=dict({options}))"


def pipeline(*steps):
    """The training pipeline with these steps, each a `type` with its options, between the usual ends."""
    return dataset(f"pipeline={steps_of(*steps)}")


def steps_of(*steps):
    return (
        "["
        + ", ".join(f"dict(type={step})" for step in ("'LoadImageFromFile'", *steps, "'PackSegInputs'"))
        + "]"
    )


def head(options):
    return f"model = dict(decode_head=dict({options}))"


def old(count=3, kind="CustomDataset", options="", loading="", val=""):
    return str(write("old.py", OLD.format(count=count, kind=kind, options=options, loading=loading, val=val)))


def refusal(config, *paths, **settings):
    with pytest.raises(ScanError) as raised:
        scan(*paths, config=config, **settings)
    return str(raised.value)


def write_val():
    write_photo("data/val/images/v.jpg")
    write("data/val/masks/v.png", stripes([2, 1, 0]))
    return "img_path='val/images', seg_map_path='val/masks'"


@pytest.mark.parametrize(
    "lines",
    [
        ["n = len('a b c d'.split())", head("num_classes=n")],
        ["n = sum([1 for i in range(8) if i % 2])", head("num_classes=n")],
        ["n = {{_base_.model.decode_head.num_classes}}", head("num_classes=n + 1")],
        ["_base_.model.decode_head.num_classes = 4"],
        ["model = _base_.model", "model['decode_head'].update(num_classes=4)"],
        [head("_delete_=True, type='FCNHead', num_classes=int('{{$LABELGUARD_UNSET:4}}')")],
        ["model = dict(decode_head=[dict(num_classes=4), dict(num_classes=4)])"],
        ["import os", head("num_classes=int(os.getenv('LABELGUARD_UNSET', 4))")],
        ["import torch", "speed = torch.cuda.device_count()", "print(speed)", head("num_classes=4")],
    ],
)
def test_ways_to_state_the_count(lines):
    write_pairs(stripes([0, 1, 2, 3]))
    report = scan(config=child(*lines))
    assert len(report.classes) == 4
    assert found(report) == [("config-conflict", "base.py")]


def test_a_child_cannot_move_the_bases_data_root():
    write_pairs(MASK)
    assert scan(config=child("data_root = 'elsewhere'")).summary.labels == 4


def test_the_style_with_imports():
    write_pairs(MASK)
    write("configs/base.py", BASE)
    text = (
        "from mmengine.config import read_base\nfrom mmseg.datasets import LoveDADataset\n"
        "with read_base():\n    from .base import *\n"
        "train_dataloader['dataset'].update(type=LoveDADataset, img_suffix='.jpg')\n"
        "model.update(decode_head=dict(num_classes=7), auxiliary_head=None)\n"
    )
    report = scan(config=write("configs/new.py", text))
    assert (report.classes[1].name, list(counts(report))) == ("building", [0, 1])


@pytest.mark.parametrize(
    "lines",
    [
        [head("num_classes=open('ran', 'w').write('abc')")],
        ["model = _base_.model", "patch(model)"],
        ["model = _base_.model", "done = Patcher().apply(model)"],
        ["n = 3", "while more(): n += 1", head("num_classes=n")],
        [head("num_classes=len([0] * 10**9)")],
        [head("num_classes=9**9**9")],
        [head("num_classes=len([0 for a in range(9999) for b in range(9999)])")],
    ],
)
def test_a_count_that_cannot_be_known_is_asked_for(lines):
    write_pairs(MASK)
    config = child(*lines)
    started = time.monotonic()
    message = refusal(config)
    assert time.monotonic() - started < 5
    assert "`model.decode_head.num_classes`" in message and "--n-classes" in message
    assert "configs/child.py, line" in message and not os.path.exists("ran")
    assert found(scan(config=config, n_classes=3, ignore_index=255)) == []


def test_path_supplies_a_root_that_cannot_be_known():
    write_pairs(MASK)
    config = child("import os", dataset("data_root=os.environ['DATA']"))
    assert "Supply it with PATH" in refusal(config)
    assert found(scan("data", config=config)) == []


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("_base_ = 'a.py'", "loop"),
        ("model = dict()\nwide = (1,) * 90000\n" + "change(wide)\n" * 9, "too complex to read"),
        ("_base_ = 'absent.py'", "a.py, line 1: the base config absent.py is not there"),
        ("model = dict(\n  x=1 y=2)", "a.py, line 2: this is not valid Python"),
        ("model = dict(bbox_head=dict(num_classes=80))", "not for semantic segmentation"),
        ("_base_ = 'nosuchpackage::a/b.py'", "package nosuchpackage"),
    ],
)
def test_configs_that_are_refused(text, said):
    assert said in refusal(write("a.py", text))


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (dataset("metainfo=dict(classes=('a', 'b'))"), CONFLICT),
        (dataset("metainfo=dict(classes=('a', 'b', 'c'), palette=[[0, 0, 0]])"), CONFLICT),
        (
            dataset(
                "type='HRFDataset', img_suffix='.jpg', metainfo=dict(classes=('a', 'b', 'c'), palette=[])"
            ),
            CONFLICT,
        ),
        (dataset("type='LIPDataset'"), [("config-risk", "base.py")]),
        (dataset("ignore_index=0"), CONFLICT),
        (pipeline(f"{LOAD}, reduce_zero_label=True"), CONFLICT),
        (
            pipeline(LOAD, "'RandomRotate', seg_pad_val=9"),
            CONFLICT,
        ),
        (pipeline(LOAD, "'Pad', size=(24, 40), pad_val=dict(seg=0)"), RISK),
        (pipeline(LOAD, "'Pad', size=(40, 24), pad_val=dict(seg=0)"), []),
        (pipeline("'RandomFlip', prob=0.5", LOAD), CONFLICT),
        (pipeline("'RandomFlip', prob=0", LOAD), []),
        (pipeline("'Resize', scale=(20, 12)", LOAD), CONFLICT),
        (pipeline("'Resize', scale=(24, 99), keep_ratio=True", LOAD), []),
        (pipeline("'Resize', scale=(20, 12)", LOAD, "'Resize', scale=(8, 8)"), []),
        (dataset("pipeline=[dict(type='LoadImageFromFile'), dict(type='LoadAnnotations')]"), CONFLICT),
        (dataset("pipeline=[dict(type='LoadAnnotations'), dict(type='PackSegInputs')]"), CONFLICT),
        (dataset("type='BaseSegDataset', img_dir='images'"), CONFLICT),
        (dataset("ann_file='images'"), []),
        (dataset("type='RepeatDataset', times=2, dataset={{_base_.train_dataloader.dataset}}"), CONFLICT),
        ("model = dict(data_preprocessor=dict(type='SegDataPreProcessor'))", CONFLICT),
        (head("loss_decode=[dict(type='OhemCrossEntropy')]"), CONFLICT),
        (head("loss_decode=dict(type='CrossEntropyLoss', class_weight=[1, 2, 3], reduction='sum')"), []),
        (head("loss_decode=dict(class_weight=[1.0] * 2)"), CONFLICT),
        (head("loss_decode=dict(type='CrossEntropyLoss', class_weight=[1.0] * 3)"), []),
        (head("loss_decode=[dict(type='DiceLoss', ignore_index=0)]"), RISK),
        (head("type='Mask2FormerHead', loss_cls=dict(class_weight=[1.0] * 3)"), CONFLICT),
        (head("type='Mask2FormerHead', loss_cls=dict(class_weight=[1.0] * 3 + [0.1])"), []),
        (head("out_channels=2"), CONFLICT),
        (head("out_channels=1"), CONFLICT),
        (head("type='DDRHead', loss_decode=[dict(type='OhemCrossEntropy', ignore_label=0)]"), CONFLICT),
        (head("type='DDRHead', loss_decode=[dict(type='OhemCrossEntropy')]"), []),
        ("model = dict(auxiliary_head=dict(ignore_index=9))", CONFLICT),
        ("model = dict(auxiliary_head=dict(type='STDCHead', num_classes=2))", []),
        ("model = dict(auxiliary_head=dict(type='EdgeHead', num_classes=2))", RISK),
        ("model = dict(data_preprocessor=dict(size=(512, 512), seg_pad_val=9))", CONFLICT),
        ("model = dict(data_preprocessor=dict(size=(24, 40), seg_pad_val=9))", []),
    ],
)
def test_self_checks(line, expected):
    write_pairs(MASK)
    assert found(scan(config=child(line))) == expected


@pytest.mark.parametrize(
    ("values", "size", "expected"),
    [([0, 1, 2, 255], (24, 40), CONFLICT), ([0, 1, 2], (32, 40), CONFLICT), ([0, 1, 2], (24, 40), [])],
)
def test_weights_crash_on_ignored_pixels_and_on_padding(values, size, expected):
    write_pairs(stripes(values))
    loss = "loss_decode=dict(type='CrossEntropyLoss', class_weight=[1, 2, 3])"
    model = f"model = dict(data_preprocessor=dict(size={size}), decode_head=dict({loss}))"
    assert found(scan(config=child(model))) == expected


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([LOAD, "'Resize', scale=(20, 12)"], CONFLICT),
        ([LOAD, "'Resize', scale=(40, 24)"], []),
        (["'Resize', scale=(20, 12)", LOAD], []),
        ([f"{LOAD}, imdecode_backend='tifffile'"], [("malformed", "v.png")]),
    ],
)
def test_the_steps_of_validation(steps, expected):
    write_pairs(MASK)
    assert found(scan(config=child(VAL.format(f"pipeline={steps_of(*steps)}", write_val())))) == expected


def test_masks_that_splits_share_go_through_both_backends():
    write_pairs(MASK)
    steps = steps_of(f"{LOAD}, imdecode_backend='tifffile'")
    config = child(VAL.format(f"pipeline={steps}", "img_path='images', seg_map_path='masks'"))
    assert {finding.rule for finding in scan(config=config).findings} == {"malformed", "split-leak"}


def test_each_split_has_its_own_backend():
    write_pairs(with_palette(MASK, [(0, 0, 0), (9, 0, 0), (0, 9, 0)]))
    steps = steps_of(f"{LOAD}, imdecode_backend='cv2'")
    config = child(VAL.format(f"pipeline={steps}", write_val()))
    assert found(scan(config=config)) == []
    shutil.copy("data/masks/s0.png", "data/val/masks/v.png")
    assert found(scan(config=config)) == [("altered-value", "v.png")]


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([], CONFLICT),
        (["'RandomCrop', crop_size=(32, 32)"], []),
        (["'RandomResize', scale=(32, 32), ratio_range=(0.5, 1.0)"], []),
        (["'RandomResize', scale=(32, 32), ratio_range=(0.5, 2.0)"], CONFLICT),
    ],
)
def test_a_batch_needs_samples_of_one_size(steps, expected):
    write_pairs(MASK)
    write_pair("large", stripes([0, 1, 2], size=(48, 48)), size=(48, 48))
    model = "model = dict(data_preprocessor=dict(type='SegDataPreProcessor', size=(32, 32)))"
    assert (
        found(scan(config=child(model, pipeline(LOAD, *steps), "train_dataloader['batch_size'] = 2")))
        == expected
    )


@pytest.mark.parametrize(("side", "expected"), [(8, CONFLICT), (20, [])])
def test_one_output_crashes_on_a_crop_of_ignored_pixels(side, expected):
    write_pairs(stripes([0, 1, 255]))
    loss = "loss_decode=dict(type='CrossEntropyLoss', use_sigmoid=True)"
    model = f"model = dict(auxiliary_head=None, decode_head=dict(num_classes=1, {loss}))"
    assert found(scan(config=child(model, pipeline(LOAD, f"'RandomCrop', crop_size={side}")))) == expected


def test_arrays_are_not_decoded():
    write_photo("data/images/a.jpg")
    np.save(write("data/masks/a.npy", b""), MASK)
    assert found(scan(config=child(dataset("seg_map_suffix='.npy'")))) == [("malformed", "a.npy")]


def test_an_image_with_another_extension_is_skipped_with_its_mask():
    write_pairs(MASK)
    os.rename("data/images/s0.jpg", "data/images/s0.JPG")
    os.remove("data/images/s1.jpg")
    assert found(scan(config=child())) == [("orphan-label", "s1.png"), ("skipped-image", "s0.JPG")]


@pytest.mark.parametrize(("strays", "is_ok"), [(1, True), (9, False)])
def test_masks_that_no_image_leads_to_fail_in_most_of_a_split(strays, is_ok):
    write_pairs(MASK)
    for i in range(strays):
        write(f"data/masks/stray{i}.png", MASK)
    report = scan(config=child())
    assert (report.ok, len(report.findings)) == (is_ok, strays)


@pytest.mark.parametrize(("colors", "fails"), [("color", True), ("color_ignore_orientation", False)])
def test_a_photo_that_is_turned_away_from_its_mask(colors, fails):
    write_pairs(MASK)
    exif = Image.Exif()
    exif[274] = 6
    write_photo("data/images/s0.jpg", exif=exif)
    steps = steps_of(LOAD).replace("'LoadImageFromFile'", f"'LoadImageFromFile', color_type='{colors}'")
    report = scan(config=child(dataset(f"pipeline={steps}")))
    assert (report.ok, found(report)) == (not fails, [("exif-rotation", "s0.jpg")] * fails)


def test_pascal_voc_needs_its_list():
    write_pairs(stripes(range(21)))
    model = "model = dict(decode_head=dict(num_classes=21), auxiliary_head=None)"
    assert found(scan(config=child(model, dataset("type='PascalVOCDataset'")))) == CONFLICT


def test_version_0_replaces_the_suffix_wherever_it_occurs():
    write_pairs(MASK)
    write_pair("a.jpg.rf", MASK)
    assert found(scan(config=child())) == []
    assert found(scan(config=old())) == [("missing-label", "a.jpg.rf.jpg"), ("orphan-label", "a.jpg.rf.png")]


def test_an_imported_function_may_change_the_tables_that_it_gets():
    write_pairs(MASK)
    lines = ["from tools import tune", head("num_classes=3")]
    assert found(scan(config=child(*lines, "x = tune([1, 2])"))) == []
    assert "cannot be known without running" in refusal(child(*lines, "x = tune(model)"))


@pytest.mark.parametrize(("sigmoid", "expected"), [(True, []), (False, CONFLICT)])
def test_one_output_is_a_binary_task(sigmoid, expected):
    write_pairs(stripes([0, 1]))
    loss = f"loss_decode=dict(type='CrossEntropyLoss', use_sigmoid={sigmoid})"
    report = scan(config=child(f"model = dict(auxiliary_head=None, decode_head=dict(num_classes=1, {loss}))"))
    assert (found(report), len(report.classes)) == (expected, 2)


def test_train_and_val_that_are_read_differently():
    write_pairs(MASK)
    folders = write_val()
    assert found(scan(config=child(VAL.format("reduce_zero_label=False", folders)))) == []
    assert found(scan(config=child(VAL.format("reduce_zero_label=True", folders)))) == CONFLICT


NAMES = "metainfo=dict(classes=('a', 'b', 'c'))"


@pytest.mark.parametrize(
    ("options", "metric", "expected"),
    [
        (NAMES, "", []),
        ("test_mode=False", "", CONFLICT),
        ("metainfo=dict(classes=('b', 'a', 'c'))", "", CONFLICT),
        (f"{NAMES}, pipeline=[dict(type='LoadImageFromFile'), dict(type='PackSegInputs')]", "", CONFLICT),
        (f"{NAMES}, pipeline=[dict(type='LoadImageFromFile'), dict(type='LoadMine')]", "", []),
        (NAMES, "ignore_index=0", RISK),
    ],
)
def test_what_validation_needs(options, metric, expected):
    write_pairs(stripes([0, 1, 2, 255]))
    evaluator = f"val_evaluator = dict(type='IoUMetric', {metric})"
    config = child(dataset(NAMES), VAL.format(options, write_val()), evaluator)
    write("data/val/masks/v.png", stripes([255, 2, 1, 0]))
    assert found(scan(config=config)) == expected


def test_version_0_needs_names_to_validate():
    write_pairs(MASK)
    write_val()
    val = "val=dict(img_dir='val/images', ann_dir='val/masks', **common)"
    for options, expected in (("", [("config-conflict", "old.py")]), ("classes=('a', 'b', 'c')", [])):
        config = Path(old(options=options, val=val))
        write(config, config.read_text() + "evaluation = dict(metric='mIoU')\n")
        assert found(scan(config=config)) == expected


def test_a_reduced_zero_that_is_not_ignored_is_no_fault_of_the_masks():
    write_pairs(stripes([0, 1, 2, 3]))
    heads = "model = dict(decode_head=dict(ignore_index=0), auxiliary_head=None)"
    (cause,) = scan(config=child(heads, dataset("reduce_zero_label=True"))).causes
    assert "`model.decode_head.ignore_index`" in cause.advice and "--map" not in cause.advice


def test_a_choice_among_built_in_names_renumbers():
    write_pairs(stripes([0, 7, 7, 15, 15, 15, 3, 3]))
    line = dataset("type='PascalVOCDataset', metainfo=dict(classes=('person', 'background', 'car'))")
    assert counts(scan(config=child(line))) == {0: 1440, 1: 480, 2: 960}


def test_version_0_reduces_by_the_loading_step_alone():
    write_pairs(stripes([0, 1, 2, 3]))
    assert found(scan(config=old(loading="reduce_zero_label=True"))) == []
    assert found(scan(config=old(options="reduce_zero_label=True"))) == each("out-of-range")
    write_val()
    val = "val=dict(img_dir='val/images', ann_dir='val/masks', **common)"
    assert ("config-conflict", "old.py") in found(scan(config=old(loading="reduce_zero_label=True", val=val)))


def test_version_0_renumbers_before_it_reduces():
    write_pairs(stripes([0, 7, 15, 15]))
    config = old(3, "PascalVOCDataset", "classes=('car', 'background', 'person')", "reduce_zero_label=True")
    assert counts(scan(config=config)) == {0: 960, 1: 1920}


def test_wrappers_and_lists():
    write_pairs(MASK)
    write("data/one.txt", "s0\ns1\n")
    write("data/two.txt", "s2\ngone\n")
    config = child(
        "inner = _base_.train_dataloader.dataset",
        "parts = [dict(inner, ann_file=name) for name in ('one.txt', 'two.txt')]",
        dataset("_delete_=True, type='RepeatDataset', dataset=dict(type='ConcatDataset', datasets=parts)"),
    )
    report = scan(config=config)
    assert (found(report), report.summary.labels) == ([("missing-file", "two.txt")], 3)


def test_a_suffix_that_matches_no_file():
    write_pairs(MASK)
    message = refusal(child(dataset("seg_map_suffix='_mask.png'")))
    assert "configs/child.py, line 2" in message and "seg_map_suffix" in message and "s0.png" in message


OWN_CLASS = """\
from mmseg.datasets import BaseSegDataset
NAMES = ('soil', 'crop', 'weed')
open('ran', 'w')

@DATASETS.register_module()
class FieldDataset(BaseSegDataset):
    METAINFO = dict(classes=NAMES)

    def __init__(self, seg_map_suffix='.bmp', **kwargs):
        super().__init__(seg_map_suffix=seg_map_suffix, reduce_zero_label=True, **kwargs)
"""


@pytest.mark.parametrize(
    ("file", "line"),
    [
        ("mmseg/datasets/field.py", ""),
        ("project/datasets/field.py", ""),
        ("a/b/c/field.py", "custom_imports = dict(imports=['a.b.c.field'])"),
    ],
)
def test_a_dataset_class_is_read_from_its_source(file, line):
    write_pairs(stripes([0, 1, 2, 3]), extension="bmp")
    write(file, OWN_CLASS)
    report = scan(config=child(line, dataset("type='FieldDataset'")))
    assert (found(report), report.classes[2].name, os.path.exists("ran")) == ([], "weed", False)


@pytest.mark.parametrize(
    ("old_text", "new_text", "options", "expected"),
    [
        ("", "", "reduce_zero_label=True", CONFLICT),
        ("self, seg", "self, img_suffix='.jpg', seg", "img_suffix='.png'", RISK),
        ("self, seg", "self, img_suffix='.jpg', seg", "img_suffix='.jpg'", []),
        ("=NAMES", "=NAMES, palette=[[0, 0, 0], [9, 9, 9]]", "", [("config-conflict", "field.py")]),
    ],
)
def test_a_class_that_disagrees_with_the_config_or_itself(old_text, new_text, options, expected):
    write_pairs(stripes([0, 1, 2, 3]), extension="bmp")
    write("field.py", OWN_CLASS.replace(old_text, new_text))
    assert found(scan(config=child(dataset(f"type='FieldDataset', {options}")))) == expected


def test_a_checkouts_edit_of_a_built_in_class_counts():
    write_pairs(stripes([0, 1, 2, 3]), extension="bmp")
    write("mmseg/datasets/voc.py", OWN_CLASS.replace("FieldDataset", "PascalVOCDataset"))
    assert found(scan(config=child(dataset("type='PascalVOCDataset'")))) == []


@pytest.mark.parametrize(
    ("code", "flag", "settings"),
    [
        (None, "--set reduce_zero_label", {"reduce_zero_label": True}),
        ("    def load_data_list(self): pass", "--labels", {"labels": "masks"}),
        ("        self.label_map = {4: 1}", "remap", {"remap": {}}),
    ],
)
def test_what_a_class_hides_is_asked_for(code, flag, settings):
    write_pairs(stripes([0, 1, 2, 3]), extension="bmp")
    if code:
        write("field.py", OWN_CLASS + code)
    config = child(dataset("type='FieldDataset'"))
    assert flag in refusal(config)
    assert found(scan(config=config, **settings)) == []


def test_steps_of_ones_own():
    write_pairs(MASK)
    assert "--read-as" in refusal(child(dataset("pipeline=[dict(type='LoadMine')]")))
    after_loading = pipeline(LOAD, "'%s'")
    assert "remap" in refusal(child(after_loading % "MergeClasses"))
    assert "Fog" in str(scan(config=child(after_loading % "Fog")))


def test_the_cast_to_a_byte():
    write_pairs(stripes([0, 1, 2, 65535], "uint16"))
    write_pair("wide", stripes([0, 1, 258], "uint16"))
    assert found(scan(config=child())) == [("altered-value", "wide.png")]


def test_opencv_as_the_backend_misreads_palettes():
    write_pairs(with_palette(MASK, [[0, 0, 0], [128, 0, 0], [0, 128, 0]]))
    line = pipeline(f"{LOAD}, imdecode_backend='cv2'")
    assert found(scan(config=child(line))) == each("altered-value")


def test_path_replaces_the_root():
    write_pairs(MASK)
    Path("data").rename("moved")
    assert "`train_dataloader.dataset.data_root` (configs/base.py, line 4)" in refusal(child())
    assert found(scan("moved", config=child())) == []


@pytest.mark.parametrize(
    "options",
    [
        r"data_root=r'D:\work\field', data_prefix=dict(img_path=r'.\images')",
        r"data_root=None, data_prefix=dict(img_path='D:\\f\\images', seg_map_path='D:\\f\\masks')",
        "data_root='ignored', data_prefix=dict(img_path='/gone/images', seg_map_path='/gone/masks')",
    ],
)
def test_path_replaces_the_root_of_another_machine(options):
    write_pairs(MASK)
    report = scan("data", config=child(dataset(options)))
    assert (found(report), report.summary.labels) == ([], 4)


def test_path_may_hold_the_root():
    write_pairs(MASK)
    shutil.make_archive("set", "zip", base_dir="data")
    assert scan(".", config=child()).summary.labels == 4
    assert scan(".", config=child(dataset("data_root='/gone/data'"))).summary.labels == 4
    assert scan("set.zip", config=child(dataset("data_root='/gone/field'"))).summary.labels == 4


def test_a_windows_path_with_an_escape():
    write_pairs(MASK)
    report = scan("data", config=child(dataset(r"data_root='D:\train'")))
    assert found(report) == CONFLICT and "control character" in report.findings[0].message


def test_the_config_is_named_from_another_folder(monkeypatch):
    write_pairs(MASK)
    config = os.path.abspath(child())
    monkeypatch.chdir("configs")
    assert scan(config=config).summary.labels == 4


def test_advice_names_the_trainers_keys():
    write_pairs(stripes([0, 1, 2, 3]), 8)
    (cause,) = scan(config=child()).causes
    assert "`model.decode_head.num_classes` (configs/base.py, line 7) to 4" in cause.advice
    assert "Change `model.auxiliary_head.num_classes` to match" in cause.advice
    assert "--map 3=255" in cause.advice and "n_classes" not in cause.advice + cause.message


def test_a_wrong_reduce_zero_label_is_reported():
    write_pairs(MASK)
    report = scan(config=child(dataset("reduce_zero_label=True")))
    assert (
        "`train_dataloader.dataset.reduce_zero_label` (configs/child.py, line 2)"
        in report.findings[0].message
    )


def test_stats_and_fix(project):
    write_pairs(stripes([0, 255]))
    config = child("model = dict(decode_head=dict(num_classes=2), auxiliary_head=None)")
    assert project.run("fix", "-c", config, "--out", "fixed").status == 0
    os.rename("data/images", "fixed/images")
    result = project.run("stats", "fixed", "-c", config, "--format", "json")
    assert (result.status, [one["count"] for one in result.json["classes"]]) == (0, [1920, 1920])


@pytest.mark.parametrize("reduced", [False, True])
def test_fix_numbers_colors_by_the_configs_palette(project, reduced):
    palette = [[0, 0, 0], [0, 128, 0], [128, 0, 0]]
    write_pairs(stripes([palette[0], palette[1], palette[2], palette[2]]))
    config = child(
        dataset(f"reduce_zero_label={reduced}, metainfo=dict(classes=list('abc'), palette={palette})")
    )
    assert project.run("fix", "-c", config, "--out", "fixed").status == 0
    os.rename("data/images", "fixed/images")
    assert counts(scan("fixed", config=config)) == {0: 960, 1: 960, 2: 1920}


def test_the_configs_palette_is_not_held_against_masks_of_ids():
    write_pairs(with_palette(MASK, [[0, 0, 0], [128, 0, 0], [0, 128, 0]]))
    line = dataset("metainfo=dict(classes=list('abc'), palette=[[0, 0, 0], [0, 128, 0], [128, 0, 0]])")
    assert found(scan(config=child(line))) == []


def test_probe_takes_the_count_and_leaves_the_loaders_steps(project):
    write(
        "my_loader.py",
        "import numpy\ndef make(): return [(numpy.zeros((3, 2, 2)), numpy.array([[0, 1], [2, 256]]))]",
    )
    result = project.run("probe", "my_loader:make", "-c", child(dataset("type='Unseen'")), "--format", "json")
    assert [(one["rule"], one["values"][0]["value"]) for one in result.json["findings"]] == [
        ("out-of-range", 256)
    ]


def test_init_offers_a_config_for_this_data(project):
    write_pairs(MASK)
    write("configs/_base_/base.py", BASE)
    write("configs/mine.py", "_base_ = '_base_/base.py'")
    write("configs/other.py", BASE.replace("'data'", "'other'"))
    out = project.run("init", "data").out
    assert "configs/mine.py" in out and "other.py" not in out and "base.py" not in out


def test_a_draft_that_extends_follows_the_config(project):
    write_pairs(MASK)
    assert project.run("init", "data", "-c", child()).status == 0
    Path("data").rename("moved")
    child(dataset("data_root='moved'"))
    assert project.run("scan").status == 0


def test_a_config_in_the_dataset_may_not_read_the_environment(monkeypatch):
    write_pairs(MASK)
    monkeypatch.setenv("LABELGUARD_FOLDER", "data")
    write("data/net.py", BASE.replace("'data'", "'{{$LABELGUARD_FOLDER:x}}'"))
    write("data/labelguard.yaml", "extends: net.py")
    assert "only if you name it" in refusal(None, "data")
    assert found(scan(config="data/net.py")) == []
