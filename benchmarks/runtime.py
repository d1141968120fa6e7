"""The guard beside the loss that it guards, and triage on a large log."""

import statistics
import time
from pathlib import Path

from harness import LABELGUARD, compare, loop, run, state, write_pairs

LOADER = """
import numpy as np, torch
from PIL import Image
torch.set_num_threads(1)
class Pairs(torch.utils.data.Dataset):
    def __len__(self): return {count}
    def __getitem__(self, i):
        image = np.array(Image.open(f"data/images/{{i}}.jpg"))
        mask = np.array(Image.open(f"data/masks/{{i}}.png"))
        return torch.from_numpy(image).permute(2, 0, 1) / 255, torch.from_numpy(mask).long()
"""
BINCOUNT = """
from loader import Pairs
pairs = Pairs()
for i in range(len(pairs)): assert len(pairs[i][1].flatten().bincount()) <= 19
"""


def guard() -> None:
    import torch

    import labelguard.torch

    logits, target = torch.randn(8, 19, 512, 1024), torch.randint(0, 19, (8, 512, 1024))
    target[:, :50] = 255
    loss = torch.nn.CrossEntropyLoss(ignore_index=255)
    check_alone = labelguard.torch.guard(lambda *_: None, ignore_index=255)

    def seconds(function) -> float:
        started = time.perf_counter()
        function(logits, target)
        return time.perf_counter() - started

    ours, theirs = (
        statistics.median(seconds(function) for _ in range(15)) for function in (check_alone, loss)
    )
    print(
        f"| `guard` at 8x19x512x1024 | {ours * 1e3:.1f} ms | the loss's forward: {theirs * 1e3:.0f} ms | "
        f"{ours / theirs:.1%} of it |"
    )


def probe() -> None:
    for count, width, height in ((2000, 128, 128), (100, 2048, 1024)):
        write_pairs("data", count, width, height)
        Path("loader.py").write_text(LOADER.format(count=count))
        ours = run([LABELGUARD, "probe", "loader:Pairs", "--n-classes", "19"])
        compare(f"`probe` on {count:,} pairs of {width}x{height}", ours, "`bincount` loop", loop(BINCOUNT, 3))


def triage() -> None:
    line = (
        b"Epoch 3 [120/2975] lr: 1.0e-02, memory: 9120, device cuda:0, \x1b[32mloss\x1b[0m: 0.2519, target "
        b"fps 30\n"
    )
    for name, lines in (("100 MB", 1_000_000), ("1 GB", 10_000_000)):
        with Path("train.log").open("wb") as log:
            log.writelines([line * 10_000] * (lines // 10_000))
            log.write(b"IndexError: Target 255 is out of bounds.\n")
        state(f"`triage` on a log of {name}", run([LABELGUARD, "triage", "train.log"], 1))


CASES = [guard, probe, triage]
