import sys
import textwrap

import numpy as np
import pytest
from support import need, write

import labelguard
from labelguard._measure.helper import Helper, HelperDied

PRELUDE = """
import numpy as np
IMAGE = np.zeros((3, 6, 8), "float32")
def mask(*values):
    return np.resize(np.array(values or [0, 1, 2]), (6, 8))
"""


@pytest.fixture
def probe(project, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(source, *flags):
        sys.modules.pop("own", None)
        monkeypatch.setattr(sys, "dont_write_bytecode", True)
        write("own.py", PRELUDE + textwrap.dedent(source))
        return project.run("probe", "own:data", "--n-classes", 3, "--format", "json", *flags)

    return run


def found(result):
    return [(finding["rule"], finding.get("sample")) for finding in result.json["findings"]]


@pytest.mark.parametrize(
    "sample",
    [
        "(IMAGE, {})",
        "[IMAGE, {}, 7, 'a.png']",
        "dict(pixel_values=IMAGE, labels={}, weights=IMAGE)",
        "(IMAGE, dict(seg={}[None], name='a'))",
        "__import__('PIL.Image').Image.fromarray({}.astype('uint8'))",
    ],
)
def test_the_target_is_found(probe, sample):
    result = probe(
        f"print('noise')\ndata = [{sample.format('mask()')}] * 11 + [{sample.format('mask(0, 9)')}]"
    )
    assert result.status == 1 and found(result) == [("out-of-range", 11)]
    assert result.json["findings"][0]["path"] is None


def test_an_unclear_target_asks_for_the_flag(probe):
    source = "data = [dict(image=IMAGE, mask=mask(), label=mask(7))]"
    assert "--target" in probe(source).err and probe(source, "--target", "nope").status == 2
    assert probe(source, "--target", "mask").status == 0


def test_an_exception_is_a_finding_and_the_probe_goes_on(probe):
    result = probe("""
        class data:
            def __len__(self): return 5
            def __getitem__(self, i): return IMAGE, mask(0, 1, 2, 6 // (i - 1) if i in (1, 3) else 0)
    """)
    assert found(result) == [("unreadable", 1), ("out-of-range", 3)]
    assert "ZeroDivisionError" in result.json["findings"][0]["message"] and "own.py:" in result.out


@pytest.mark.parametrize(
    ("target", "rule", "cause"),
    [
        ("(mask(0, 1, 2, 255) / 255).astype(int)", "single-class", None),
        ("(mask() / 255).astype('float32')", "non-integer", "scaled"),
        ("mask(0, 1, 2, 255)", "out-of-range", "ignore-not-set"),
        ("np.dstack([mask()] * 3).astype('uint8')", "multi-channel", "gray-as-rgb"),
        ("mask()[:5]", "size-mismatch", "other-proportions"),
        ("np.eye(3)[mask()]", None, None),
    ],
)
def test_what_transforms_do(probe, target, rule, cause):
    document = probe(f"def data(): return ((IMAGE, {target}) for _ in range(9))").json
    assert {finding["rule"] for finding in document["findings"]} == {rule} - {None}
    assert [entry["cause"] for entry in document["causes"]] == [cause] * bool(cause)


def test_the_configs_loader_steps_are_not_applied_again(probe):
    assert probe("data = [(IMAGE, mask())]", "--set", "reduce_zero_label=true").status == 0


def test_a_limit_ends_an_endless_iterable(probe):
    result = probe("import itertools\ndata = itertools.repeat((IMAGE, mask(0, 2)))", "--limit", 20)
    assert found(result) == [] and result.json["summary"]["labels"] == 20


@pytest.mark.parametrize(
    "source", ["data = []", "data = 5", "other = 1", "import missing_module", "raise SystemExit"]
)
def test_what_cannot_be_probed_is_exit_2(probe, source):
    assert probe(source)[:2] == (2, "")


@pytest.mark.parametrize("workers", [0, 2])
def test_a_shuffled_loader_gives_dataset_indices_and_shows_padding(probe, workers):
    need("torch")
    result = probe(f"""
        import torch
        class Set(torch.utils.data.Dataset):
            def __len__(self): return 12
            def __getitem__(self, i): return IMAGE, torch.tensor(mask()[: 4 if i == 7 else 6 // (i != 2)])
        def pad(batch):
            masks = [torch.nn.functional.pad(m, (0, 0, 0, 6 - len(m)), value=-1) for _, m in batch]
            return torch.stack([torch.tensor(image) for image, _ in batch]), torch.stack(masks)
        def data(): return torch.utils.data.DataLoader(Set(), 4, True, num_workers={workers}, collate_fn=pad)
    """)
    assert found(result) == [("unreadable", 2), ("out-of-range", 7)]


def test_a_streaming_loader_and_class_labels(probe):
    need("torch")
    result = probe("""
        import torch
        class Stream(torch.utils.data.IterableDataset):
            def __iter__(self): return ((IMAGE, label) for label in [0, 1, 2, 0, 1, 5, 2])
        data = torch.utils.data.DataLoader(Stream(), 2)
    """)
    assert found(result) == [("out-of-range", 5)]


@pytest.mark.parametrize(("method", "expected"), [("NEAREST", []), ("BILINEAR", [("blended-edges", 0)])])
def test_a_resize_that_invents_legal_ids(probe, method, expected):
    result = probe(f"""
        from PIL import Image
        ids = np.kron(np.indices((6, 6)).sum(0) % 2 * 2, np.ones((8, 8))).astype("uint8")
        ids[:8, :8] = 1
        data = [np.array(Image.fromarray(ids).resize((40, 40), Image.{method}))[None].astype(int)]
    """)
    assert found(result) == expected


def test_a_table_of_ids_has_no_edges(probe):
    assert found(probe("data = [np.random.default_rng(0).integers(0, 3, (64, 64))]")) == []


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("np.eye(3)[mask()]", []),
        ("np.eye(3)[mask()].transpose(2, 0, 1)[None]", []),
        ("np.eye(4)[mask(0, 1, 2, 3)][..., :3]", []),
        ("np.eye(4)[mask(0, 1, 2, 3)]", [("out-of-range", 0)]),
    ],
)
def test_one_hot_targets_are_named(probe, target, expected):
    source = f"data = [(IMAGE, {target})]"
    assert found(probe(source, "--ignore-index", 255)) == expected
    assert "1 one-hot target" in probe(source, "--ignore-index", 255, "--format", "text").out


@pytest.mark.parametrize("brackets", ["()", "[]"])
def test_a_pair_of_stacked_arrays(probe, brackets):
    stacks = "np.stack([IMAGE] * 3), np.stack([mask(), mask(0, 7), mask()])"
    assert found(probe(f"data = {brackets[0]}{stacks}{brackets[1]}")) == [("out-of-range", 1)]


OBJECTS = """
BOXES = np.array([[3, 3, 10, 10], [5, 5, 15, 50]], "float32")
CENTERS = np.array([[0.5, 0.5, 0.2, 0.1]] * 2)
"""


@pytest.mark.parametrize(
    "sample",
    [
        "IMAGE, dict(boxes=BOXES, labels=np.array([1, i]), masks=np.ones((2, 6, 8)) * 9, image_id=77)",
        "IMAGE, [dict(bbox=[9, 9, 2, 2], category_id=c, segmentation=[[9] * 6]) for c in (0, 1, i)]",
        "dict(pixel_values=IMAGE, labels=dict(class_labels=np.array([0, 1, i]), boxes=CENTERS[[0, 0, 0]]))",
        "dict(pixel_values=IMAGE, mask_labels=np.ones((3, 6, 8)), class_labels=np.array([0, 1, i]))",
        "dict(image=IMAGE, objects=dict(bbox=[[9, 9, 2, 2]] * 3, category=[0, 1, i]))",
        "IMAGE, np.c_[[0, 0, 0], [0, 1, i], CENTERS[[0, 0, 0]]], 'a.jpg'",
        "dict(data=IMAGE[None], target=[mask()[None, None], mask(0, i)[None, None, :3]], keys=['a'])",
        "dict(image=IMAGE, mask=mask(0, 1, i), bbox=BOXES[0])",
        "[dict(image=IMAGE, label=mask(0, 1)[None]), dict(image=IMAGE, label=mask(i)[None])]",
    ],
    ids=["torchvision", "coco", "detr", "mask2former", "datasets", "yolov5", "nnunet", "prompt", "monai"],
)
def test_the_samples_of_common_loaders(probe, sample):
    source = f"{OBJECTS}data = [({sample}) for i in (2, 2, %d)]"
    assert found(probe(source % 2)) == []
    assert found(probe(source % 7)) == [("out-of-range", 2)]


@pytest.mark.parametrize(
    ("sample", "collate"),
    [
        ("IMAGE, dict(boxes=BOXES, labels=np.array([1, i]))", "lambda batch: tuple(zip(*batch))"),
        ("IMAGE, dict(boxes=BOXES, labels=np.array([1, i]))", "list"),
        ("IMAGE, dict(boxes=BOXES, labels=np.array([1, i]))", "None"),
        ("dict(data=IMAGE, target=[mask()[None], mask(0, i)[None, :3]])", "None"),
        ("dict(img=IMAGE, cls=np.array([[0.0], [1], [i]]), bboxes=CENTERS[[0, 0, 0]])", "join"),
    ],
)
@pytest.mark.parametrize("loader", ["DataLoader", "type('Own', (DataLoader,), {})"])
def test_batches_are_taken_apart(probe, sample, collate, loader):
    need("torch")
    source = f"""{OBJECTS}
from torch.utils.data import DataLoader
def join(batch):
    rows = {{key: np.concatenate([one[key] for one in batch]) for key in ("cls", "bboxes")}}
    return dict(rows, img=np.stack([one["img"] for one in batch]), batch_idx=np.arange(2).repeat(3))
data = {loader}([({sample}) for i in (2, 2, 2, 7)], 2, collate_fn={collate})
"""
    assert found(probe(source)) == [("out-of-range", 3)]


@pytest.mark.parametrize("box", ["[5, 5, 5, 50]", "[0, 0, 0, 0]", "[1, 1, np.nan, 9]"])
def test_a_box_without_area(probe, box):
    targets = f"[dict(boxes=np.array([b]), labels=[i]) for b, i in ([[1, 1, 9, 9], 1], [{box}, 2])]"
    assert found(probe(f"data = [(IMAGE, target) for target in {targets}]")) == [("bad-box", 1)]


@pytest.mark.parametrize(
    ("boxes", "labels", "is_bad"),
    [
        ("BOXES[:1]", "np.array([1, 2])", True),
        ("BOXES", "np.array([1])", True),
        ("BOXES", "np.array([1.0, 2.0])", True),
        ("np.zeros(0)", "np.zeros(0, int)", True),
        ("BOXES[:0]", "np.zeros(0)", True),
        ("BOXES[:0]", "np.zeros(0, int)", False),
        ("BOXES[:0]", "np.zeros(1, int)", False),
        ("CENTERS", "np.array([1.0, 2.0])", False),
    ],
)
def test_boxes_against_their_labels(probe, boxes, labels, is_bad):
    targets = f"dict(boxes=BOXES, labels=np.array([1, 2])), dict(boxes={boxes}, labels={labels})"
    outcome = probe(f"{OBJECTS}data = [(IMAGE, target) for target in ({targets})]")
    assert found(outcome) == [("box-target", 1)] * is_bad


def test_a_detector_has_a_background_and_unchecked_parts_are_named(probe):
    source = OBJECTS + "data = [(IMAGE, dict(boxes=BOXES, labels=[1, %d], keypoints=BOXES))] * 9"
    assert found(probe(source % 1, "--n-classes", 2)) == []
    text = probe(source % 3, "--format", "text").out
    assert "not checked: `keypoints`" in text and "--n-classes 4" in text


@pytest.mark.parametrize(
    ("target", "status", "expected"),
    [
        ("i % 3", 0, []),
        ("np.eye(3)[i % 3]", 0, []),
        ("i % 2", 0, [("unused-class", None)]),
        ("0", 1, [("unused-class", None)]),
    ],
)
def test_class_ids_are_not_judged_as_masks(probe, target, status, expected):
    result = probe(f"data = [(IMAGE, {target}) for i in range(9)]")
    assert (result.status, found(result)) == (status, expected)


@pytest.mark.parametrize("target", ["None", "'cat'", "dict(depth=IMAGE)"])
def test_a_target_without_classes_does_not_pass(probe, target):
    assert found(probe(f"data = [(IMAGE, {target})]", "--target", 1)) == [("unreadable", 0)]


def test_python_gets_calls_for_advice():
    report = labelguard.probe([np.arange(5).repeat(40).reshape(10, 20)] * 8, n_classes=4)
    assert "labelguard.probe(..., n_classes=5)" in str(report)


@pytest.mark.parametrize("helper", ["works", "dies"])
def test_helpers_compare_each_image_as_it_was_when_yielded(monkeypatch, helper):
    def samples():
        image = np.empty((3, 64, 64), np.float32)
        for number in range(24):
            mask = np.random.default_rng(number).integers(0, 4, (6, 6)).repeat(11, 0).repeat(11, 1)[:64, :64]
            image[:] = np.rot90(mask) if number == 7 else mask
            yield image, mask

    def ask(self, task, message):
        raise HelperDied("it was stopped")

    # One lane, which asks its helper for everything.
    monkeypatch.setattr("labelguard._runtime.probe.pairs.default_jobs", lambda: 1)
    monkeypatch.setattr("labelguard._runtime.probe.pairs._WAITING_BYTES", 1 << 20)
    monkeypatch.setattr("labelguard._runtime.comparing.Comparing.is_isolated", True)
    if helper == "dies":
        monkeypatch.setattr(Helper, "ask", ask)
    report = labelguard.probe(samples(), n_classes=4)
    assert [(finding.rule, finding.sample) for finding in report.findings] == [("misaligned-mask", 7)]
