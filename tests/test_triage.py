import io
import tracemalloc

import pytest
from support import need

from labelguard._runtime.triage import stream, triage
from labelguard._runtime.triage.signatures import SIGNATURES, Weight

ASSERTION = "Loss.cu:250: block: [0,0,0], thread: [1,0,0] Assertion `t >= 0 && t < n_classes` failed."
CUDNN = "RuntimeError: cuDNN error: CUDNN_STATUS_EXECUTION_FAILED"
MASK_ERROR = (
    "IndexError: The shape of the mask [512, 683] at index 0 does not match the shape of the indexed tensor"
)
LOG = f"epoch 1\n{ASSERTION}\n{CUDNN}\n"


def judge(log):
    return triage(io.BytesIO(log.encode() if isinstance(log, str) else log))


@pytest.mark.parametrize(
    ("verdict", "text"),
    [(s.verdict, text) for s in SIGNATURES if s.weight > Weight.CONTEXT for text in s.texts],
)
def test_no_signature_is_shadowed_by_another(verdict, text):
    line = text.replace("{value}", "7").replace("{classes}", "5").replace("...", "x y")
    line = line.replace("{negative}", "-2.5")
    assert judge(f"in one_hot\nError: {line}\n").verdict == verdict


@pytest.mark.parametrize(
    "pasted",
    [
        LOG.replace("\n", " ").replace("`", ""),
        LOG.replace("`", "\u2019").replace(":", "\uff1a").replace(" ", "\xa0"),
        LOG.replace("&", "&amp;").replace(">", "&gt;").replace("<", "&lt;"),
        LOG.replace("t < n", "t <\r\n    n"),
        LOG.replace("n_classes", "\x1b[1;31mn_classes\x1b[0m"),
        "\r".join(f"{i}%|\u2588\u2588 | {i}/99" for i in range(99)) + LOG,
        b"\xff\x00\x80" + LOG.encode(),
        *(LOG.encode(encoding) for encoding in ("utf-16", "utf-16-be", "utf-8-sig")),
    ],
    ids=range(10),
)
def test_logs_as_people_paste_them(pasted):
    result = judge(pasted)
    assert result.verdict == "labels" and "n_classes" in result.evidence[0].text


@pytest.mark.parametrize(
    ("facts", "verdict"),
    [
        ("GeForce RTX 2080 Ti, cuda9.0", "environment"),
        ("Tesla T4\nCUDA\uff1a9.2", "environment"),
        ("NVIDIA A100-SXM4 torch 1.7.1+cu102\nCUDA runtime version: 11.4", "environment"),
        ("RTX 3090 cudatoolkit=10.2 | Driver Version: 470.1   CUDA Version: 11.4  |", "environment"),
        ("RTX 5090, CUDA 12.4", "environment"),
        ("H100, CUDA 11.7", "environment"),
        ("H100, CUDA 11", "undetermined"),
        ("RTX 4090, CUDA 11.3", "undetermined"),
        ("GTX 1080 Ti, CUDA 9.0", "undetermined"),
        ("RTX 3090 on cuda:7, step 9.0", "undetermined"),
        ("RTX 2070, CUDA 9.0\ndevice-side assert triggered", "undetermined"),
        (f"RTX 2070, CUDA 9.0\nCUDA out of memory\n{ASSERTION}", "labels"),
        ("index 9 is out of bounds for dimension 0", "undetermined"),
    ],
)
def test_what_else_the_log_says(facts, verdict):
    assert judge(f"{facts}\n{CUDNN}").verdict == verdict


@pytest.mark.parametrize(
    ("value", "said"), [(255, "ignore_index"), (38, "gray"), (1073741828, "No 8- or 16-bit"), (-1, "guard")]
)
def test_the_value_is_a_clue(value, said):
    assert said in judge(f"IndexError: Target {value} is out of bounds.").advice


def test_a_match_across_windows_keeps_its_number_and_its_line(monkeypatch):
    monkeypatch.setattr(stream, "WINDOW_BYTES", 2048)
    for lines in range(1000, 1030):
        result = judge(
            "x\n" * lines
            + "Received a label value of 19 which is outside the valid range of [0, 190)\n"
            + "y\n" * 2000
        )
        assert result.evidence[0].number == lines + 1 and "--n-classes 190" in result.advice


def test_memory_does_not_grow_with_the_log():
    log = io.BytesIO(b"step loss 0.25 cuda:0 " * 1_000_000 + ASSERTION.encode())
    tracemalloc.start()
    verdict, peak = triage(log).verdict, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert verdict == "labels" and peak < 12 << 20


def test_the_command(project):
    result = project.run("triage", "-", "--format", "json", stdin=LOG.encode())
    assert result.status == 0 and result.json["evidence"] == [ASSERTION]
    assert "CUDA_LAUNCH_BLOCKING=1" in project.run("triage", "-", stdin=CUDNN.encode()).out
    assert project.run("triage", "-").status == project.run("triage", "missing.log").status == 2


NEW_HEAD = "size mismatch for head.weight: copying a param with shape torch.Size([19]) from checkpoint"
NO_MEMORY = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2 GiB"
OLD_BUILD = "UserWarning: sm_86 is not compatible with the current PyTorch installation."
DEVICE_ASSERT = "RuntimeError: CUDA error: device-side assert triggered"
SKIPPED = "train: WARNING a.jpg: ignoring corrupt image/label: non-integer class labels [0.5]"
BOXES = "    assert (boxes{0}[:, 2:] >= boxes{0}[:, :2]).all()\n           " + "^" * 38 + "\nAssertionError"


@pytest.mark.parametrize(
    "earlier",
    [
        NEW_HEAD,
        NO_MEMORY,
        OLD_BUILD,
        "WARNING: ran out of memory, retrying batch",
        "IndexError: index out of range in self\nretrying",
    ],
)
@pytest.mark.parametrize("crash", ["KeyError: 7", "AssertionError", "Segmentation fault (core dumped)"])
@pytest.mark.parametrize("steps", [0, 500])
def test_an_earlier_message_never_clears_the_labels(monkeypatch, earlier, crash, steps):
    monkeypatch.setattr(stream, "WINDOW_BYTES", 2048)
    assert judge(earlier + "\n" + "step 1\n" * steps + crash).verdict == "undetermined"


@pytest.mark.parametrize(
    ("lines", "verdict"),
    [
        ([NEW_HEAD], "undetermined"),
        ([NEW_HEAD, CUDNN], "undetermined"),
        ([NEW_HEAD, NO_MEMORY], "memory"),
        (["RuntimeError: Error(s) in loading state_dict for Net:", NEW_HEAD], "not-labels"),
        (["WARNING: CUDA out of memory with batch=16, retrying", "epoch 2"], "undetermined"),
        ([NO_MEMORY, CUDNN], "undetermined"),
        ([NO_MEMORY, "KeyError: 1", NO_MEMORY], "memory"),
        ([NO_MEMORY, "torch.distributed.elastic.multiprocessing.errors.ChildFailedError:"], "memory"),
        ([NO_MEMORY, "During handling of the above exception, another one:", "KeyError: 1"], "memory"),
        ([NO_MEMORY, "srun: error: task 0: Exited with exit code 1"], "memory"),
        ([OLD_BUILD, CUDNN], "environment"),
        ([OLD_BUILD, DEVICE_ASSERT], "undetermined"),
        ([DEVICE_ASSERT, "RuntimeError: CUDA error: CUBLAS_STATUS_ALLOC_FAILED"], "undetermined"),
        (["Assertion `srcIndex < srcSelectDimSize` failed.", DEVICE_ASSERT], "not-labels"),
        ([SKIPPED, NO_MEMORY], "memory"),
        ([SKIPPED, "RuntimeError: No valid images found"], "labels"),
        ([BOXES.format(1)], "not-labels"),
        ([BOXES.format(2)], "labels"),
        (["ValueError: cost matrix is infeasible"], "not-labels"),
    ],
)
def test_the_verdict_is_on_what_ended_the_run(lines, verdict):
    assert judge("\n".join(lines) + "\n").verdict == verdict


def test_paddle_gives_the_value_and_the_classes():
    advice = judge("The value of label[93] expected >= 0 and < 5, or == 255,but got 5. Please check").advice
    assert "5 equals the number of classes" in advice


@pytest.mark.parametrize(
    "call",
    [
        "F.cross_entropy(torch.zeros(2, 3), torch.zeros(4).long())",
        "F.cross_entropy(torch.zeros(2, 3, 4, 4, 4), torch.zeros(2, 4, 4, 5).long())",
        "F.cross_entropy(torch.zeros(2, 3), torch.zeros(2).long(), torch.ones(2))",
        "F.cross_entropy(torch.zeros(2, 3), torch.zeros(2, 3), ignore_index=255)",
        "F.binary_cross_entropy(torch.zeros(2, 1), torch.zeros(2))",
        "F.binary_cross_entropy(torch.zeros(2), torch.zeros(2).long())",
        "F.binary_cross_entropy_with_logits(torch.zeros(2), torch.zeros(2).long())",
        "F.one_hot(torch.zeros(2))",
    ],
)
def test_what_pytorch_says_of_a_wrong_target(call):
    torch = need("torch")
    with pytest.raises((RuntimeError, ValueError)) as raised:
        eval(call, {"torch": torch, "F": torch.nn.functional})
    assert judge(raised.exconly()).verdict == "labels"


@pytest.mark.parametrize(
    ("log", "verdict", "said"),
    [
        ("TypeError: Argument 'bb' has incorrect type (expected numpy.ndarray)", "labels", "segmentation"),
        ("The geometry of the image a/b does not match the geometry of the label file.", "labels", "scan"),
        (
            "class `CocoDataset` in mmdet/datasets/coco.py: need at least one array to concatenate",
            "labels",
            "class names",
        ),
        ("ValueError: need at least one array to concatenate", "undetermined", "class names"),
    ],
)
def test_errors_of_loaders(log, verdict, said):
    result = judge(log)
    assert result.verdict == verdict and said in result.advice


@pytest.mark.parametrize(("classes", "may_be_cityscapes"), [(1, False), (19, True)])
def test_a_known_class_count_rules_out_guesses(classes, may_be_cityscapes):
    advice = judge(f"Label class 26 exceeds dataset class count {classes}.").advice
    assert ("Cityscapes" in advice) == may_be_cityscapes and "your number of classes" not in advice


@pytest.mark.parametrize(
    "gpu",
    ["RTX\xa03090", "3080Ti", "3080 ti", "A100-SXM4", "NVIDIA A10G", "GPU: L4", "GH200", "NVIDIA GB200"],
)
def test_a_gpu_is_found_among_lines_that_differ_only_in_numbers(gpu):
    steps = "".join(f"step {step} on cuda:0, loss 0.{step}\n" for step in range(3000))
    assert judge(f"{steps}{gpu}\ntorch 1.8.1+cu102\n{steps}{CUDNN}\n").verdict == "environment"


@pytest.mark.parametrize(
    "start",
    [
        "GPU 0: Tesla V100\nPyTorch: 1.7.0+cu101\nloading A100.png",
        "PyTorch: 1.7.0+cu101\nloading /data/a100/img.png",
        "PyTorch: 1.7.0+cu101\nloading H100-left.jpg",
        "CUDA_HOME: /usr/local/cuda-10.2\nGPU 0: NVIDIA GeForce RTX 3090\nPyTorch: 2.1.0",
    ],
)
def test_a_file_name_or_a_compilers_home_does_not_clear_the_labels(start):
    assert judge(f"{start}\n{CUDNN}\n").verdict == "undetermined"


@pytest.mark.parametrize(
    ("log", "verdict", "advice"),
    [
        (
            "IndexError: (OutOfRange) label value should less than the shape of axis dimension when label "
            "value(255) not equal to ignore_index(-100), But received label value as 255 and shape of axis",
            "labels",
            "255 is void",
        ),
        (
            "ValueError: The number of weights = 3 must be the same as the number of classes = 2.",
            "labels",
            "--n-classes 2",
        ),
        (f"in intersect_and_union\n{MASK_ERROR}", "labels", "channels and sizes"),
        (f"in attention\n{MASK_ERROR}", "undetermined", "CPU"),
        ("ValueError: train: No labels found in /data/labels/train.cache.", "labels", "data.yaml"),
        ("ValueError: Invalid RLE mask representation", "labels", "`counts`"),
    ],
)
def test_errors_of_trainers(log, verdict, advice):
    result = judge(log)
    assert result.verdict == verdict and advice in result.advice


@pytest.mark.parametrize(
    ("log", "verdict", "advice"),
    [
        (
            "categorical[np.arange(batch_size), x] = 1\n"
            "IndexError: index 6 is out of bounds for axis 1 with size 6",
            "labels",
            "count from 1",
        ),
        ("rows[i]\nIndexError: index 6 is out of bounds for axis 0 with size 6", "undetermined", ""),
        ("val: found 9 images in 3 classes (requires 2 classes, not 3)", "labels", "classification"),
        ("TypeError: ERROR \u274c OBB dataset incorrectly formatted or not a OBB", "labels", "task="),
        ("KeyError: 'iscrowd'", "labels", "field"),
        ("KeyError: 'bbox_head'", "undetermined", ""),
        ("int(box.find('xmin').text)\nValueError: invalid literal for int() with base 10", "labels", "field"),
        ("int(sys.argv[1])\nValueError: invalid literal for int() with base 10", "undetermined", ""),
        ("Removed 9 images with no usable annotations. 0 images left.", "labels", "iscrowd"),
        ("Removed 9 images with no usable annotations. 100 images left.", "undetermined", ""),
        ("6/6 - loss: -1.4500e+03 - iou: 1.4", "undetermined", "0 and 255"),
        ("loss=-3.5\nRuntimeError: CUDA out of memory", "memory", ""),
        (f"loss=-3.5\n{CUDNN}", "undetermined", "CUDA_LAUNCH_BLOCKING"),
        ("loss: 0.5 - lr: 0.1, saved loss-0.50.h5, aux loss: -0.000", "undetermined", "standard error"),
    ],
)
def test_errors_are_known_by_their_kind(log, verdict, advice):
    result = judge(log)
    assert result.verdict == verdict and advice in result.advice


GATHER = '`idx_dim >= 0 && idx_dim < index_size && "scatter gather kernel index out of bounds"`'


@pytest.mark.parametrize(
    ("assertion", "source", "verdict", "words"),
    [
        (GATHER, "hidden = embedding(tokens)", "undetermined", "a token id"),
        (GATHER, "picked = scores.gather(1, target)", "labels", "as an index"),
        ("`index out of bounds: 0 <= tmp3 < 5`", "criterion(out, target)", "labels", "as an index"),
        ("`index out of bounds: 0 <= tmp3 < 5`", "model(x)", "undetermined", "past the end"),
        ("`stride > 0`", "model(x)", "undetermined", "does not know"),
    ],
)
def test_a_kernels_own_line_is_shown_and_is_no_context(assertion, source, verdict, words):
    kernel = f"Kernel.cu:163: operator(): block: [4,0,0], thread: [69,0,0] Assertion {assertion} failed."
    result = judge(f"{kernel}\nTraceback (most recent call last):\n    {source}\n{DEVICE_ASSERT}\n")
    assert result.verdict == verdict and words in result.reason
    assert result.evidence[0].number == 1
