"""Each kind of output of `fix` trains, through a loader that knows nothing of labelguard."""

from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image
from support import need, write
from test_fix_dataset import COLORS, LARGE, declare, scene

import labelguard

torch = need("torch")


def masks(encode, extension="png", **options):
    def deliver(i):
        write(f"data/masks/{i}.{extension}", encode(scene(i)), **options)

    return deliver


def with_a_broken_one(i):
    write(f"data/masks/{i}.png", scene(i) if i else b"broken")


def as_shapes(i):
    shapes = [
        {"label": "c1", "shape_type": "circle", "points": [[35 + i, 40], [60 + i, 40]]},
        {"label": "c2", "shape_type": "circle", "points": [[94, 50 + i], [118, 50 + i]]},
    ]
    write(
        f"data/images/{i}.json", {"flags": {}, "shapes": shapes, "imagePath": f"{i}.png", "imageData": None}
    )


DELIVERIES = {
    "spread values": (masks(lambda ids: ids * 100), {}),
    "colors in JPEG": (masks(COLORS.__getitem__, "jpg", quality=85), {"ignore_index": 255}),
    "colors by --map": (
        masks(lambda ids: (255 - COLORS)[ids]),
        {"map": {tuple(255 - COLORS[i]): f"c{i}" for i in range(3)}},
    ),
    "half the size": (masks(lambda ids: ids[::2, ::2]), {"resize": True}),
    "a remap": (masks(lambda ids: ids + 7), {"remap": {7: 0, 8: 1, 9: 2}, "apply_config": True}),
    "a broken file": (with_a_broken_one, {"drop": True}),
    "LabelMe": (as_shapes, {"to": "masks", "classes": ["_background_", "c1", "c2"]}),
}


@pytest.mark.parametrize("name", DELIVERIES)
def test_a_tiny_network_learns_from_the_output(name):
    deliver, options = DELIVERIES[name]
    for i in range(5):
        write(f"data/images/{i}.png", COLORS[scene(i)])
        deliver(i)
    declare(COLORS)
    assert labelguard.fix("data", out="out", with_images="link", **options).ok

    config = yaml.safe_load(Path("out/labelguard.yaml").read_text())
    pairs = [
        (
            torch.from_numpy(np.array(Image.open(image))).permute(2, 0, 1) / 255,
            torch.from_numpy(np.array(Image.open(mask))).long(),
        )
        for image, mask in zip(
            sorted(Path("out/images").iterdir()), sorted(Path("out/masks").iterdir()), strict=True
        )
    ]
    images, targets = next(iter(torch.utils.data.DataLoader(pairs, batch_size=len(pairs))))
    torch.manual_seed(0)
    network = torch.nn.Conv2d(3, len(config["classes"]), 1)
    loss = torch.nn.CrossEntropyLoss(ignore_index=config.get("ignore_index", -100))
    for _ in range(25):
        loss(network(images), targets).backward()
        with torch.no_grad():
            for weights in network.parameters():
                weights -= 8 * weights.grad
                weights.grad = None
    predicted = network(images).argmax(1)
    assert predicted.shape[1:] == LARGE and np.mean(predicted[-1].numpy() == scene(4)) > 0.99
