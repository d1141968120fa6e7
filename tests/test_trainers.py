"""The configs of PaddleSeg, HRNet, bonnetal and Hugging Face as the class map."""

import json
import os

import pytest
from support import counts, each, found, stripes, with_palette, write, write_pair, write_pairs, write_photo

from labelguard import ScanError, scan

MASK = stripes([0, 1])
PAIRS = "".join(f"images/s{i}.jpg masks/s{i}.png\n" for i in range(4))
PADDLE = """\
train_dataset:
  type: Dataset
  dataset_root: data
  train_path: data/train.txt
  num_classes: 2
  mode: train
"""
ROAD_AND_CAR = {0: 1920, 13: 1920}


def errors(report):
    return sorted(
        (one.rule, os.path.basename(one.path or "")) for one in report.findings if one.severity == "error"
    )


def paddle(text="", listing=PAIRS):
    write("data/train.txt", listing)
    write("base.yml", PADDLE)
    return write("child.yml", f"_base_: base.yml\n{text}")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("model: {num_classes: 2}", []),
        ("model: {num_classes: 19}", ["config-conflict"]),
        (
            "loss: {types: [{type: MixedLoss, losses: [{type: DiceLoss, ignore_index: 0}]}]}",
            ["config-conflict"],
        ),
        ("loss: {types: [{type: CrossEntropyLoss, weight: [0.1, 1, 1]}]}", ["config-conflict"]),
        ("loss: {types: [{type: DiceLoss, weight: [0.1, 1, 1]}]}", ["config-conflict"]),
        ("train_dataset: {mode: null}", ["config-conflict"]),
        ("train_dataset: {num_classes: null}\nmodel: {num_classes: 2}", ["config-conflict"]),
        ("train_dataset: {transforms: [{type: RandomPaddingCrop, label_padding_value: 0}]}", ["config-risk"]),
    ],
)
def test_paddleseg_self_checks(text, expected):
    write_pairs(MASK)
    report = scan(config=paddle(text))
    assert [(one.rule, one.path, one.line) for one in report.findings] == [
        (rule, "child.yml", 2) for rule in expected
    ]


@pytest.mark.parametrize(("mode", "expected"), [("mode: val", []), ("", [("config-conflict", "child.yml")])])
def test_paddleseg_val_needs_its_mode(mode, expected):
    write_pairs(MASK)
    write_pair("v", stripes([1, 0]))
    write("val.txt", "images/v.jpg masks/v.png")
    val = f"val_dataset: {{dataset_root: data, val_path: val.txt, num_classes: 2, {mode}}}"
    assert errors(scan(config=paddle(f"train_dataset: {{mode: train}}\n{val}"))) == expected


def test_paddleseg_splits_at_any_white_space_without_a_separator():
    write_pairs(MASK)
    assert found(scan(config=paddle("train_dataset: {separator: null}", PAIRS.replace(" ", "\t ")))) == []


def test_paddleseg_ade20k_takes_every_file_for_an_image():
    write_photo("data/images/training/a.jpg")
    write("data/annotations/training/a.png", stripes([1, 2]))
    write("data/images/training/.DS_Store", b"junk")
    config = write("ade.yml", "train_dataset: {type: ADE20K, dataset_root: data}")
    assert errors(scan(config=config)) == [("missing-label", ".DS_Store")]


def test_paddleseg_with_one_class_is_told_its_own_key():
    write_pairs(MASK)
    with pytest.raises(ScanError, match=r"`train_dataset.num_classes` \(child.yml, line 2\)"):
        scan(config=paddle("train_dataset: {num_classes: 1}"))


def test_paddleseg_masks_of_several_planes_are_refused():
    write_pairs(stripes([0, 1], size=(24, 80)))
    with pytest.raises(ScanError, match="multi-label"):
        scan(config=paddle())
    write_pairs(stripes([0, 1], size=(48, 80)))
    assert found(scan(config=paddle())) == each("size-mismatch")


@pytest.mark.parametrize(
    ("kind", "expected"), [("segformer", []), ("beit", [("config-conflict", "config.json")])]
)
def test_only_segformer_trains_with_one_label(kind, expected):
    write_pairs(MASK)
    assert (
        found(scan("data", write("model/config.json", {"model_type": kind, "id2label": {0: "a"}})))
        == expected
    )


@pytest.mark.parametrize(("dtype", "expected"), [("uint8", []), ("uint16", each("altered-value"))])
def test_do_reduce_labels_cannot_subtract_from_16_bits(dtype, expected):
    write_pairs(stripes([1, 2], dtype))
    write("model/preprocessor_config.json", {"do_reduce_labels": True})
    assert found(scan("data", write("model/config.json", {"model_type": "segformer"}))) == expected


def test_paddleseg_val_with_another_count():
    write_pairs(MASK)
    write_pair("v", stripes([1, 0]))
    write("val.txt", "images/v.jpg masks/v.png")
    report = scan(
        config=paddle("val_dataset: {dataset_root: data, val_path: val.txt, num_classes: 3, mode: val}")
    )
    assert (found(report), report.summary.labels) == ([("config-conflict", "child.yml")], 5)


@pytest.mark.parametrize(
    "listing",
    [
        PAIRS + "\n",
        PAIRS.replace(" ", "  ", 1),
        "\ufeff" + PAIRS,
        PAIRS.replace("/", "\\"),
        PAIRS.replace("\n", "\u200b\n"),
        PAIRS.replace("\n", "\n\ufeff", 1),
        PAIRS + "\x1a",
    ],
    ids=["empty line", "two spaces", "byte-order mark", "backslashes", "zero width", "joined", "ctrl-z"],
)
def test_a_list_is_read_as_strictly_as_the_trainer_reads_it(listing):
    write_pairs(MASK)
    report = scan(config=paddle(listing=listing))
    assert (found(report), report.summary.labels) == ([("malformed", "train.txt")], 4)


def test_a_list_for_windows_under_a_root_of_windows():
    write_pairs(MASK)
    text = "train_dataset: {dataset_root: 'D:\\set', train_path: 'D:\\set\\train.txt'}"
    assert found(scan("data", config=paddle(text, PAIRS.replace("/", "\\").replace("\n", "\r\n")))) == []


def test_a_missing_value_names_the_trainer():
    config = write("lite.yml", "train_dataset: {type: Dataset, dataset_root: data, num_classes: 2}")
    with pytest.raises(ScanError, match=r"lite\.yml was read as a config of PaddleSeg"):
        scan(config=config)


def test_paddleseg_inheritance():
    write_pairs(MASK)
    paddle()
    write("three.yml", "train_dataset: {num_classes: 3}")
    assert len(scan(config=write("a.yml", "_base_: [three.yml, base.yml]")).classes) == 3
    assert len(scan(config=write("a.yml", "_base_: [base.yml, three.yml]")).classes) == 2
    with pytest.raises(ScanError, match=r"`train_dataset\.num_classes` is not given"):
        scan(config=paddle("train_dataset: {_inherited_: false, type: Dataset}"))
    with pytest.raises(ScanError, match="loop"):
        scan(config=write("a.yml", "_base_: a.yml"))


def test_paddlesegs_ade20k_lowers_255_too():
    write_photo("data/images/training/a.jpg")
    write("data/annotations/training/a.png", stripes([0, 1, 150, 255]))
    report = scan(config=write("a.yml", "train_dataset: {type: ADE20K, dataset_root: data, mode: train}"))
    assert [value.value for one in report.findings for value in one.values] == [254]


def hrnet(name="cityscapes", count=19, ignored=255, root="data/"):
    write("data/train.lst", PAIRS)
    dataset = f"DATASET: {name}, ROOT: {root}, NUM_CLASSES: {count}, TRAIN_SET: train.lst, TEST_SET: ''"
    return write("experiments/a.yaml", f"DATASET: {{{dataset}}}\nTRAIN: {{IGNORE_LABEL: {ignored}}}")


@pytest.mark.parametrize(
    ("name", "count", "stored", "expected"),
    [
        ("cityscapes", 19, [7, 26], ROAD_AND_CAR),
        ("ade20k", 150, [1, 14], ROAD_AND_CAR),
        ("pascal_ctx", 59, [1, 14], ROAD_AND_CAR),
        ("pascal_ctx", 60, [0, 13], ROAD_AND_CAR),
        ("cocostuff", 171, [1, 15], ROAD_AND_CAR),
    ],
)
def test_each_of_hrnets_loaders_has_its_own_remap(name, count, stored, expected):
    write_pairs(stripes(stored))
    assert counts(scan(config=hrnet(name, count))) == expected


def test_hrnets_default_ignore_label_does_not_fit_a_byte():
    write_pairs(stripes([0, 7, 26]))
    report = scan(config=hrnet(ignored=-1))
    assert errors(report) == each("out-of-range")
    assert "`TRAIN.IGNORE_LABEL` (experiments/a.yaml, line 2) to 255" in report.causes[0].advice


def test_hrnet_puts_no_slash_after_the_root():
    write_pairs(MASK)
    with pytest.raises(ScanError, match=r"datatrain\.lst"):
        scan(config=hrnet(root="data"))


def test_own_data_in_hrnets_cityscapes_loader():
    write_pairs(MASK)
    assert ("config-conflict", "a.yaml") in errors(scan(config=hrnet(count=2)))
    edited = (
        "self.label_mapping = {-1: ignore_label, 0: 1, 1: 0}\nself.class_weights = None\n"
        "label = self.convert_label(cv2.imread(path, cv2.IMREAD_GRAYSCALE))\n"
    )
    write("lib/datasets/cityscapes.py", edited)
    write_pairs(stripes([0, 0, 0, 1]))
    report = scan(config=hrnet(count=2))
    assert (found(report), counts(report)) == ([], {0: 960, 1: 2880})


def bonnetal(name="persons", weights="{0: 1.0, 1: 1.0}"):
    lines = [f"name: {name}", "location: data", "labels: {0: background, 1: person}", f"labels_w: {weights}"]
    return write("cfg.yaml", "\n  ".join(["dataset:", *lines]))


def write_persons(mask, images="img", labels="lbl", subsets=("train", "valid")):
    for subset in subsets:
        for stem in "ab":
            write_photo(f"data/{subset}/{images}/{subset}-{stem}.jpg")
            write(f"data/{subset}/{labels}/{subset}-{stem}.png", mask)


def test_bonnetal():
    write_persons(MASK)
    report = scan(config=bonnetal())
    assert (found(report), report.classes[1].name, report.summary.labels) == ([], "person", 4)
    for weights in ("{0: 1.0}", "{0: 1, 1: 1, 255: 0}"):
        assert found(scan(config=bonnetal(weights=weights))) == [("config-conflict", "cfg.yaml")]


def test_bonnetal_pairs_by_position():
    write_persons(MASK)
    write_photo("data/train/img/train-0.jpg")
    report = scan(config=bonnetal())
    assert found(report) == [("config-conflict", "cfg.yaml")] and "3 images and 2 labels" in str(report)


def test_bonnetal_reads_a_palette_as_gray():
    write_persons(with_palette(MASK, [[0, 0, 0], [128, 0, 0]]))
    (cause,) = scan(config=bonnetal()).causes
    assert cause.cause == "palette-as-gray" and "as a gray picture" in cause.advice


def test_bonnetals_mapillary_takes_the_high_byte():
    write_persons(stripes([3, 256, 300, 301], "uint16"), "images", "instances", ("training", "validation"))
    report = scan(config=bonnetal("mapillary"))
    assert (found(report), counts(report)) == ([], {0: 960, 1: 2880})


def test_a_parser_of_ones_own_is_asked_about():
    write_pairs(MASK)
    with pytest.raises(ScanError, match=r"cfg.yaml, line 2: `dataset.name` names mine.*--read-as"):
        scan(config=bonnetal("mine"))
    assert found(scan(config=bonnetal("mine"), read_as="raw")) == []


def model(processor=None, file="preprocessor_config.json", **settings):
    settings = {"model_type": "segformer", "id2label": {"0": "wall", "1": "sky"}} | settings
    write("model/config.json", json.dumps(settings, indent=2))
    if processor is not None:
        write(f"model/{file}", json.dumps(processor, indent=2))
    return "model"


def test_a_model_by_its_folder_or_either_file():
    write_pairs(stripes([0, 1, 2, 255]))
    model({"image_processor_type": "SegformerImageProcessor", "do_reduce_labels": True})
    for config in ("model", "model/config.json", "model/preprocessor_config.json"):
        report = scan("data", config=config)
        assert (found(report), report.classes[1].name) == ([], "sky")


def test_the_image_processor_inside_a_processors_config():
    write_pairs(stripes([0, 1, 2]))
    assert (
        found(
            scan(
                "data", config=model({"image_processor": {"do_reduce_labels": True}}, "processor_config.json")
            )
        )
        == []
    )


@pytest.mark.parametrize(("first", "merges"), [("sky", 0), ("unlabeled", 1)])
def test_void_is_merged_only_into_void(first, merges):
    write_pairs(stripes([0, 1, 2, 255]))
    config = model(id2label={"0": first, "1": "road", "2": "car"}, semantic_loss_ignore_index=0)
    (cause,) = scan("data", config=config).causes
    assert cause.advice.count("255=0") == merges
    assert ("`semantic_loss_ignore_index`" in cause.advice) == (not merges)


def test_the_outdated_key_is_not_read():
    write_pairs(stripes([0, 1, 2]), 8)
    report = scan("data", config=model({"size": 512, "reduce_labels": True}))
    assert found(report) == [("config-risk", "preprocessor_config.json"), *each("out-of-range", 8)]
    assert "`do_reduce_labels` (model/preprocessor_config.json) to true" in report.causes[0].advice
    assert "`id2label` (model/config.json, line 3)" in report.causes[0].advice


@pytest.mark.parametrize(
    ("settings", "processor", "stored", "is_legal"),
    [
        ({"semantic_loss_ignore_index": 9}, {}, [0, 1, 9], True),
        ({"model_type": "upernet", "loss_ignore_index": 9}, {}, [0, 1, 9], True),
        ({"id2label": {"0": "crack"}}, None, [0, 1], True),
        ({"id2label": None}, None, [0, 1, 2], False),
        ({"model_type": "mask2former", "ignore_value": 255}, {}, [0, 1, 255], False),
        ({"model_type": "mask2former"}, {"ignore_index": 255}, [0, 1, 255], True),
        ({"model_type": "mask2former"}, {"ignore_index": 9, "do_reduce_labels": True}, [0, 1, 2], True),
        ({"model_type": "mask2former"}, {"ignore_index": 255, "do_reduce_labels": True}, [1, 2, 255], False),
    ],
)
def test_each_models_own_keys(settings, processor, stored, is_legal):
    write_pairs(stripes(stored))
    assert errors(scan("data", config=model(processor, **settings))) == (
        [] if is_legal else each("out-of-range")
    )


@pytest.mark.parametrize(
    ("settings", "flag"),
    [
        ({"architectures": ["SegformerForImageClassification"]}, "--n-classes"),
        ({"model_type": "new"}, "--ignore-index"),
    ],
)
def test_what_a_models_config_does_not_tell(settings, flag):
    write_pairs(MASK)
    with pytest.raises(ScanError, match=flag):
        scan("data", config=model(**settings))


def test_a_training_config_in_the_dataset_does_not_apply_by_itself():
    write_pairs(MASK)
    write("data/paddle.yml", PADDLE.replace("2", "9"))
    assert found(scan("data", n_classes=2)) == []


@pytest.mark.parametrize("ending", ["", "_mask", "_pseudo"])
@pytest.mark.parametrize(
    ("masks", "expected"),
    [
        ("0123", []),
        ("1230", [("ambiguous-pair", line) for line in (1, 2, 3, 4)]),
        ("0113", [("ambiguous-pair", 3)]),
    ],
)
def test_a_trainers_rows_are_held_against_the_names(ending, masks, expected):
    for i in range(4):
        write_photo(f"data/images/s{i}.jpg")
        for other in {"", ending}:
            write(f"data/masks/s{i}{other}.png", stripes([0, 1]))
    rows = "".join(f"images/s{i}.jpg masks/s{mask}{ending}.png\n" for i, mask in enumerate(masks))
    assert [(one.rule, one.line) for one in scan(config=paddle(listing=rows)).findings] == expected


def test_a_trainers_row_with_its_mask_for_an_image():
    write_pairs(stripes([0, 1]))
    rows = "images/s0.jpg masks/s0.png\nmasks/s1.png masks/s1.png\n"
    assert [(one.rule, one.line) for one in scan(config=paddle(listing=rows)).findings] == [("malformed", 2)]
