"""Random requests to `fix`, on labels in many numberings: it writes the classes that were meant, or stops."""

import random
from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image
from support import stripes, write, write_pairs, write_photo

NAMES = ["background", "bee", "cat", "dog"]
IDS = {"from 0": [0, 1, 2, 3], "from 1": [1, 2, 3, 4], "grays": [0, 60, 120, 180], "unlisted 0": [0, 1, 2, 3]}
BY_NUMBER = "a class that a number gives"


def write_dataset(chance):
    """Each label holds the four classes, from top to bottom."""
    is_yolo = chance.random() < 0.4
    numbering = chance.choice(list(IDS)[:2] if is_yolo else list(IDS))
    ids, names = IDS[numbering], ["ant", *NAMES[1:]] if is_yolo else NAMES
    if is_yolo:
        for i in range(4):
            write_photo(f"data/images/s{i}.jpg")
            rows = (f"{stored} .5 .{2 * place + 1} .{i + 2} .1\n" for place, stored in enumerate(ids))
            write(f"data/labels/s{i}.txt", "".join(rows))
    else:
        write_pairs(stripes(ids))
    if numbering == "unlisted 0":
        write("data/classes.txt", "\n".join(names[1:]))
    elif chance.random() < 0.5:
        write("data/classes.txt", "\n".join(names))
    else:
        write("data/labelguard.yaml", f"classes: {names}")
    return ids, names


def request(chance, ids, names):
    """Return the flags, and the name that each class is to get. None leaves it out."""
    wanted, pairs = dict(enumerate(names)), []
    for old in chance.sample(range(4), chance.choice([0, 1, 1, 2, 3])):
        other = chance.choice([i for i in range(4) if i != old])
        ways = [("ignore", None), (names[other],) * 2, (ids[other], BY_NUMBER), (other, BY_NUMBER)]
        new, wanted[old] = chance.choice(ways)
        pairs += ["--map", f"{chance.choice([names[old], ids[old]])}={new}"]
    left = [name for name in names if name in wanted.values()] or names
    listed = chance.choice([left, names])
    write("new.yaml", f"classes: {chance.sample(listed, len(listed))}")
    classes = chance.choice([[], ["--n-classes", max(2, len(left))], ["--config", "new.yaml"]])
    return [*pairs, *classes, "--ignore-index", 255], wanted


def written_ids():
    if Path("out/masks").exists():
        column = np.array(Image.open("out/masks/s0.png"))[2::6, 0].tolist()
        return {place: stored for place, stored in enumerate(column) if stored != 255}
    rows = map(str.split, Path("out/labels/s0.txt").read_text().splitlines())
    return {int(float(row[2]) * 5): int(row[0]) for row in rows}


def written_namings():
    classes = yaml.safe_load(Path("out/labelguard.yaml").read_text()).get("classes")
    listed = Path("out/classes.txt").read_text().split() if Path("out/classes.txt").exists() else None
    if listed == NAMES[1:] == Path("data/classes.txt").read_text().split():
        # It is copied, and never said whether it counts from 0.
        listed = None
    return [one for one in (classes, listed and dict(enumerate(listed))) if one]


@pytest.mark.parametrize("seed", range(150))
def test_each_label_gets_the_class_that_was_meant_or_fix_stops(project, seed):
    chance = random.Random(seed)
    flags, wanted = request(chance, *write_dataset(chance))
    outcome = project.run("fix", "data", *flags, "--with-images", "link", "--out", "out")
    assert "fault of labelguard" not in outcome.err
    if outcome.status:
        assert flags[0] != "--ignore-index" or "out-of-range" in outcome.out or "undecided" in outcome.out
        return
    ids = written_ids()
    assert ids.keys() == {place for place, name in wanted.items() if name}, flags
    named = {place: stored for place, stored in ids.items() if wanted[place] != BY_NUMBER}
    assert len(set(named.values())) == len({wanted[place] for place in named}), flags
    joined = {stored for place, stored in ids.items() if place not in named}
    for naming in written_namings():
        for place, stored in named.items():
            assert naming[stored] in (wanted[place], str(stored)) or stored in joined, flags
