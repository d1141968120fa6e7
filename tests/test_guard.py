import copy
import functools
import pickle
import warnings
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import need

import labelguard
from labelguard import LabelError
from labelguard._runtime.values import LegalValues, verdict_on_device

torch = need("torch")
nn, functional, guard = torch.nn, torch.nn.functional, labelguard.torch.guard
LOGITS = torch.zeros(2, 3, 4, 4)


def target(value=0, shape=(2, 4, 4), dtype=torch.int64):
    made = torch.zeros(shape, dtype=dtype)
    made.view(-1)[-1] = value
    return made


@pytest.mark.filterwarnings("ignore:.*all ignored")
@settings(max_examples=500)
@given(
    st.sampled_from([(3,), (2, 3), (2, 3, 4), (2, 3, 4, 5), (1, 3, 2, 2, 2)]),
    st.sampled_from([None, None, None, (), (1,), (2,), (2, 4), (2, 1, 4, 5), (2, 4, 5, 3)]),
    st.sampled_from(["int64", "int64", "int64", "uint8", "int32", "float32", "bool"]),
    st.lists(st.sampled_from([0, 1, 2, 2, 3, -1, -100, 156, 255, 2**30 + 1]), min_size=1, max_size=2),
    st.sampled_from([-100, 255, 2, 3]),
    st.sampled_from([nn.CrossEntropyLoss, nn.NLLLoss]),
)
def test_a_target_passes_exactly_when_pytorch_takes_it(scores, shape, dtype, values, ignored, kind):
    shape = (scores[:1] + scores[2:] if scores[1:] else ()) if shape is None else shape
    size = torch.Size(shape).numel()
    made = torch.tensor((values * size)[:size]).reshape(shape).to(getattr(torch, dtype))
    loss = kind(ignore_index=ignored)
    try:
        loss(torch.zeros(scores), made)
    except (IndexError, RuntimeError, ValueError):
        with pytest.raises(LabelError):
            guard(loss)(torch.zeros(scores), made)
    else:
        guard(loss)(torch.zeros(scores), made)


def test_loss_gradients_state_and_device_are_unchanged():
    plain = nn.CrossEntropyLoss(weight=torch.tensor([1.0, 2, 3]))
    guarded = guard(plain)
    logits = torch.randn(2, 3, 4, 4, requires_grad=True)
    losses = [loss(logits, target(2)) for loss in (plain, guarded)]
    assert torch.equal(*losses) and torch.equal(*(torch.autograd.grad(loss, logits)[0] for loss in losses))
    assert isinstance(guarded, nn.CrossEntropyLoss) and list(guarded.state_dict()) == ["weight"]
    assert nn.Sequential(guarded).to(torch.float64)[0].weight.dtype == torch.float64
    with pytest.raises(IndexError):
        plain(LOGITS.double(), target(9))
    for twin in (copy.deepcopy(guarded), pickle.loads(pickle.dumps(guarded))):
        with pytest.raises(LabelError):
            twin(LOGITS.double(), target=target(9))


def test_the_message_names_the_batch_and_every_skips_batches():
    guarded = guard(lambda logits, ids: 0, every=3)
    for value in (0, 9, 9):
        guarded(LOGITS, target(value))
    with pytest.raises(LabelError, match=r"batch 3 .* 9 \(x1, first at index \[1, 3, 3\]\)"):
        guarded(LOGITS, target(9))


@pytest.mark.parametrize(
    "loss", [nn.BCELoss(), nn.BCEWithLogitsLoss(), functional.binary_cross_entropy_with_logits]
)
def test_binary_losses(loss):
    scores = torch.full((2, 4, 4), 0.5)
    guard(loss)(scores, target(0.3, dtype=torch.float32))
    for bad in (
        target(255, dtype=torch.float32),
        target(torch.nan, dtype=torch.float32),
        target(1),
        scores[None],
    ):
        with pytest.raises(LabelError):
            guard(loss)(scores, bad)


def test_probabilities_for_cross_entropy():
    guard(nn.CrossEntropyLoss())(LOGITS, LOGITS.softmax(1))
    with pytest.raises(LabelError, match="255"):
        guard(nn.CrossEntropyLoss())(LOGITS, target(255, LOGITS.shape, torch.float32))


def test_functions_show_or_are_told_their_ignore_index():
    def own(outputs, ids):
        return functional.cross_entropy(outputs[0], ids.long(), ignore_index=255)

    guard(functional.cross_entropy)(LOGITS, target(255), ignore_index=255)
    guard(functools.partial(functional.nll_loss, ignore_index=255))(LOGITS, target(255))
    guard(own, n_classes=3, ignore_index=255)([LOGITS], target(255, dtype=torch.uint8))
    for guarded in (guard(functional.cross_entropy, ignore_index=255), guard(own, n_classes=3)):
        with pytest.raises(LabelError):
            guarded(LOGITS, target(255))


def test_an_all_ignored_batch_warns_once():
    guarded = guard(nn.CrossEntropyLoss(ignore_index=0))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for value in (1, 0, 0):
            guarded(LOGITS, target(value))
    assert ["batch 1 is all ignored" in str(warning.message) for warning in caught] == [True]


@pytest.mark.parametrize(
    ("made", "expected"),
    [
        (target(2), (True, True)),
        (target(156, dtype=torch.uint8), (False, True)),
        (target(1.5, dtype=torch.bfloat16), (False, True)),
        (torch.full((3,), -100), (True, False)),
    ],
)
def test_the_path_for_other_devices_reads_back_once(made, expected):
    reads = []

    class Counting(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            if function.__name__ in ("tolist", "item", "__bool__", "__int__", "cpu", "numpy", "nonzero"):
                reads.append(function.__name__)
            return function(*args, **kwargs or {})

    with Counting():
        assert verdict_on_device(made, LegalValues(3, (-100,))) == expected
    assert reads == ["tolist"]


def test_probabilities_that_pytorch_refuses():
    scores = torch.full((2, 3), 0.5)
    with pytest.raises(LabelError, match="float64"):
        guard(nn.BCELoss())(scores, scores.double())
    with pytest.raises(LabelError, match="ignore_index=255"):
        guard(nn.CrossEntropyLoss(ignore_index=255))(scores, scores)
    guard(nn.BCEWithLogitsLoss())(scores, scores.double())
    with torch.autocast("cpu"):
        guard(nn.BCELoss())(scores.bfloat16(), scores)


def anything(output, target):
    return 0


def objects(value, box=(3.0, 3, 9, 9), **more):
    return [{"boxes": torch.tensor([box]), "labels": torch.tensor([value]), **more}]


CENTER = torch.tensor([[0.5, 0.5, 0.2, 0.1]])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("output", "make", "n_classes"),
    [
        (LOGITS, lambda v: {"mask": target(v), "name": ["a", "b"], "image_id": 99}, None),
        ({"out": LOGITS, "aux": LOGITS}, target, None),
        ([LOGITS, LOGITS[..., :2, :2]], lambda v: [target(0, (2, 1, 4, 4)), target(v, (2, 1, 2, 2))], None),
        (LOGITS, lambda v: target(v, (2, 16, 16)), None),
        (torch.zeros(2, 2, 3), lambda v: target(v, (2, 2)), None),
        ([LOGITS, torch.zeros(2, 9)], lambda v: {"mask": target(v), "label": target(8, (2,))}, 3),
        (None, objects, 3),
        (None, lambda v: [{"class_labels": torch.tensor([v]), "boxes": CENTER}], 3),
        (None, lambda v: {"cls": torch.tensor([[v * 1.0]]), "bboxes": CENTER, "batch_idx": [0]}, 3),
        (None, lambda v: torch.tensor([[7, v, 0.5, 0.5, 0.2, 0.1]]), 3),
    ],
)
def test_targets_of_several_parts(output, make, n_classes):
    guarded = guard(anything, n_classes=n_classes)
    guarded(output, make(2))
    with pytest.raises(LabelError, match=r"classes \[0, 3\)"):
        guarded(output, make(3))


@pytest.mark.parametrize(
    ("output", "made", "n_classes", "words"),
    [
        (LOGITS, {"mask": target(), "depth": LOGITS + 50}, None, "`depth`"),
        (LOGITS, (target(), LOGITS + 50), None, "does not check: `1`"),
        (None, [{"boxes": [[1, 1, 9, 9]], "labels": ["cat"]}], 3, "`labels`"),
        (LOGITS, object(), None, "not checked"),
        (LOGITS, objects(50), None, "n_classes"),
        ([LOGITS, torch.zeros(2, 64, 4, 4)], target(), None, "n_classes"),
        (None, objects(1, masks=target(9)), 3, "`masks`"),
        (None, objects(1, (30.0, 30, 10, 10)), 3, "x1, y1, x2, y2"),
        (None, objects(1.0), 3, "need int64"),
        (None, {"boxes": torch.tensor([]), "labels": torch.tensor([]).long()}, 3, "shape .0."),
        (None, objects(1, labels=torch.tensor([0, 1, 1])), 3, "1 box and 3 class ids"),
        (None, {"boxes": torch.zeros(2, 1, 4), "labels": target(0, (2, 1))}, 3, "padding"),
    ],
)
def test_what_is_not_checked_is_said_once(output, made, n_classes, words):
    guarded = guard(anything, n_classes=n_classes)
    with pytest.warns(UserWarning, match=words) as caught:
        for _ in range(2):
            guarded(output, made)
    assert len(caught) == 1


@pytest.mark.parametrize("box", [(3.0, 3, 0, 9), (3, 3, torch.nan, 9)])
def test_a_box_that_is_wrong_in_every_layout(box):
    with pytest.raises(LabelError, match=r"`0\.boxes`, has 1 box"):
        guard(anything, n_classes=3)(None, objects(1, box))
    guard(anything, n_classes=3, ignore_index=-1)(None, objects(-1, box) + objects(1))


@pytest.mark.parametrize("key", ["labels", "class_labels", "cls"])
@pytest.mark.parametrize("ids", [[], [1], [1, 2, 1], [[1], [2], [1]]])
def test_more_or_fewer_ids_than_boxes(key, ids):
    made = {"boxes": CENTER.repeat(2, 1), key: torch.tensor(ids, dtype=torch.int64)}
    with pytest.raises(LabelError, match=f"2 boxes and {len(ids)} class id"):
        guard(anything, n_classes=3)(None, [made])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("shape", "key", "ids"),
    [
        ((0, 4), "labels", [0]),
        ((2, 4), "label", [1]),
        ((2, 4), "labels", 1),
        ((2, 4), "labels", [1, 2, -1]),
        ((2, 4), "labels", [[0, 1, 0], [0, 0, 1]]),
        ((2, 3, 4), "labels", [1, 2]),
    ],
    ids=["background", "of the image", "a scalar", "padded", "one-hot", "of a batch's images"],
)
def test_ids_that_need_not_be_as_many_as_the_boxes(shape, key, ids):
    made = {"boxes": torch.tensor([3.0, 3, 9, 9]).expand(shape), key: torch.tensor(ids)}
    guard(anything, n_classes=3, ignore_index=-1)(None, made)


def test_probabilities_for_a_loss_of_ones_own():
    guard(anything, n_classes=3)(LOGITS, LOGITS.softmax(1))
    guard(anything, n_classes=1)(LOGITS[:, :1], target(1))


def test_an_ignore_index_inside_a_compound_loss():
    class Compound(nn.Sequential):
        def forward(self, output, ids):
            return self[0](output, ids)

    guarded = guard(Compound(nn.CrossEntropyLoss(ignore_index=3)))
    with pytest.warns(UserWarning, match="one part of the loss ignores"):
        guarded(LOGITS, target(3))
    with pytest.raises(LabelError):
        guarded(LOGITS, target(4))


def test_boxes_that_state_their_layout():
    boxes = torch.tensor([[30.0, 30, 10, 10]])
    guarded, made = guard(anything, n_classes=3), {"boxes": boxes, "labels": torch.tensor([1])}
    boxes.format = SimpleNamespace(name="XYWH")
    guarded(None, made)
    boxes.format = SimpleNamespace(name="XYXY")
    with pytest.raises(LabelError, match="positive width"):
        guarded(None, made)


def test_a_cuda_graph_is_not_interrupted(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_initialized", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_current_stream_capturing", lambda: True)
    with pytest.warns(UserWarning, match="CUDA graph"):
        guard(lambda output, target: 0)(torch.zeros(2, 3), torch.tensor([0, 7]))
