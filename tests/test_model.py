"""`--model`: a pretrained backbone describes the cells."""

import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from fields import NAMES, exchanged, write_fields
from support import NeededOnUse, found, need

from labelguard import ScanError, scan
from labelguard._deep.looks import backbone
from labelguard._measure.cache import cache_folder

torch, transformers = NeededOnUse("torch"), NeededOnUse("transformers")


def save_small_model(kind="Dinov2"):
    """Untrained weights keep enough of a picture's colors."""
    torch.manual_seed(0)
    if kind == "ResNet":
        config = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[8, 400], depths=[1, 1])
    else:
        config = transformers.Dinov2Config(hidden_size=24, num_hidden_layers=1, num_attention_heads=2)
    transformers.AutoModel.from_config(config).save_pretrained("model")
    Path("model/preprocessor_config.json").write_text('{"size": {"shortest_edge": 112}}')


def test_dinov2_finds_a_swap_and_a_class_that_is_left_out():
    need("transformers")
    write_fields({5: exchanged, 17: lambda mask: np.where(mask == 2, 0, mask)}, count=22)
    report = scan("data", classes=NAMES, model="facebook/dinov2-small")
    assert found(report) == [("swapped-classes", "05.png")]
    assert [entry.path for entry in report.review[:2]] == ["data/masks/05.png", "data/masks/17.png"]
    assert "--model facebook/dinov2-small" in report.causes[0].advice


@pytest.mark.parametrize("kind", ["Dinov2", "ResNet"])
def test_features_are_computed_once(kind, monkeypatch):
    save_small_model(kind)
    write_fields({5: exchanged}, count=24)
    described = []
    describe = backbone.VisionModel.describe
    monkeypatch.setattr(
        backbone.VisionModel,
        "describe",
        lambda self, some: described.append(len(some)) or describe(self, some),
    )
    first = scan("data", classes=NAMES, model="model")
    assert found(first) == [("swapped-classes", "05.png")]
    # One more picture shows, as it is loaded, that the model works.
    assert sum(described) == 24 + 1
    assert scan("data", classes=NAMES, model="model").review == first.review
    assert sum(described) == 24 + 2


def test_the_cache_of_features_is_bounded_and_nothing_is_printed(monkeypatch, capsysbinary):
    save_small_model()
    capsysbinary.readouterr()
    write_fields(count=24)
    monkeypatch.setattr(backbone, "CACHE_BYTES", 60_000)
    scan("data", classes=NAMES, model="model")
    assert capsysbinary.readouterr() == (b"", b"")
    with closing(sqlite3.connect(cache_folder() / "features.sqlite3")) as database:
        assert 0 < database.execute("SELECT sum(length(body)) FROM entries").fetchone()[0] <= 60_000


def test_code_that_comes_with_a_model_is_not_run():
    save_small_model()
    write_fields(count=2)
    Path("model/own.py").write_text("open('ran', 'w').close()")
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}
    Path("model/config.json").write_text(json.dumps(config))
    with pytest.raises(ScanError, match="custom code"):
        scan("data", classes=NAMES, model="model")
    assert not Path("ran").exists()


def test_weights_that_are_missing_are_not_made_up():
    save_small_model()
    write_fields(count=2)
    config = json.loads(Path("model/config.json").read_text())
    deeper = {key: value for key, value in config.items() if not key.startswith(("out_", "stage_"))}
    Path("model/config.json").write_text(json.dumps(deeper | {"num_hidden_layers": 2}))
    with pytest.raises(ScanError, match="lacks weights"):
        scan("data", classes=NAMES, model="model")


def test_a_folder_that_is_not_there_is_not_looked_for_elsewhere():
    write_fields(count=2)
    with pytest.raises(ScanError, match="no such folder"):
        scan("data", classes=NAMES, model="./weights")


def test_the_extra_is_named_and_is_needed_only_for_the_flag(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    write_fields(count=22)
    assert len(scan("data", classes=NAMES, deep=True).review) == 22
    with pytest.raises(ScanError, match=r"labelguard\[model\]"):
        scan("data", classes=NAMES, model="facebook/dinov2-small")
