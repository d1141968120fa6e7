import os

import pytest
from support import write

from labelguard import ScanError
from labelguard._config.overrides import from_flags, from_keywords, to_flags
from labelguard._scan.source import open_source

TEXT = "n_classes: 3\nignore_index: 255\nclasses:\n  0: no\n  1: Größe\n  2: 007\nrules:\n  junk-file: off\n"


def load(text=None, **settings):
    named = None if text is None else str(write("own.yaml", text))
    return open_source([], named, from_keywords(settings)).config


@pytest.mark.parametrize(
    "saved",
    [
        *(TEXT.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252")),
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        TEXT.replace("  ", "\t"),
        TEXT.replace("  ", "\xa0\xa0"),
        TEXT.replace("3", '"3"').replace("255", "255.0").replace("1:", "'1':"),
        "---\n" + TEXT.replace("off", "false") + "...\n",
    ],
)
def test_a_config_reads_the_same_however_it_was_saved(saved):
    config = load(saved)
    assert [config.class_name(i) for i in range(config.n_classes)] == ["no", "Größe", "007"]
    assert (config.ignore_index, config.rules) == ((255,), {"junk-file": "off"})


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("n_classes: 3\nignore_indx: 2", r"own.yaml, line 2: .*Did you mean `ignore_index`"),
        ("num_labels: 3", "Did you mean `n_classes`"),
        ("\nn_classes: many", "line 2: `n_classes` must be a whole number"),
        ("n_classes: 2.5", "whole number"),
        ("n_classes: 3\nn_classes: 4", "line 2: `n_classes` is given twice"),
        ("remap: {1: 2, 01: 3}", "gives 1 twice"),
        ("n_classes: 3\nclasses: [a, b]", "names 2 classes"),
        ("classes: {1: a, 2: b}", "from 0 without gaps"),
        ("read_as: gray", "must be one of"),
        ("read_as: color\nclasses: [a, b]", "needs a color"),
        ("rules: {orphan: off}", "Did you mean `orphan-label`"),
        ("labels: {id}.png", "quotes"),
        ("- 1", "key: value"),
        ("extends: own.yaml", "line 1: `extends` runs in a loop"),
        ("extends: citiscapes", "Did you mean `cityscapes`"),
        ("remap: " + "[" * 40 + "]" * 40, "limit of 32"),
        ("remap: " + "[" * 50_000, "nest"),
        ("a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i},' * 9}]\n" for i in range(12)), "limit"),
        ("#" * (9 << 20), "limit of 8 MiB"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_config_names_its_fault(text, said):
    with pytest.raises(ScanError, match=said):
        load(text)


def test_layers_merge_rules_replace_keys_and_clear_on_null():
    write("conf/base.yaml", "extends: cityscapes\nroot: ../data\nrules: {junk-file: off}\nthreshold: 3")
    config = load("extends: conf/base.yaml\nrules: {orphan-label: error}\nignore_index: null", threshold=None)
    assert config.rules == {"junk-file": "off", "orphan-label": "error"}
    assert (config.root, config.ignore_index, config.threshold) == ("data", (), None)
    assert config.class_name(0) == "road"
    assert load("extends: cityscapes", n_classes=5).classes == {}
    assert load("extends: cityscapes\nclasses: [a, b]").n_classes == 2


def test_the_config_in_path_beats_the_one_above():
    write("labelguard.yaml", "n_classes: 2")
    write("deep/er/data/labelguard.yaml", "n_classes: 3")
    os.chdir("deep/er")
    assert open_source([], None, {}).config.n_classes == 2
    assert open_source(["data"], None, {}).config.n_classes == 3


def test_suggested_flags_give_the_same_config():
    settings = {"n_classes": 2, "ignore_index": [9, -1], "classes": ["a: b", "null"], "remap": {3: 1}}
    settings |= {"exclude": ["*/old/**"], "threshold": None}
    words = to_flags(from_keywords(settings))
    pairs = list(zip(words[::2], words[1::2]))
    own = {
        flag[2:].replace("-", "_"): [v for f, v in pairs if f == flag] for flag, _ in pairs if flag != "--set"
    }
    again = from_flags(own, [value for flag, value in pairs if flag == "--set"])
    assert open_source([], None, again).config == load(**settings)
