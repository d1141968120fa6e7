"""The HTML report as the place to decide, in a real browser."""

import csv
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import counts, stripes, write, write_pair, write_photo
from test_html import layers, pictures, rocks, tiles, write_rocks

import labelguard
from labelguard._commands import scan as scan_command
from labelguard._model.review import Doubtful, Review, Suspicion
from labelguard._report.html import _prose
from labelguard._rules import RULES

CLASSES = {"classes": ["ground", "rock", "tree"]}
COLORS = [[0, 0, 0], [200, 0, 0], [0, 0, 200]]


@pytest.fixture
def opened(project, browser):
    def open_page(*arguments, path="data"):
        browser.open(project.run("scan", path, "--format", "html", *arguments).out)
        return browser

    return open_page


@pytest.fixture
def ranking(monkeypatch):
    """Ranks the labels in reverse, with a swap in the top left quarter of the first."""
    judge = scan_command.judge

    def with_ranking(survey):
        swap = {"suspicion": Suspicion.SWAPPED, "class_map": ((1, 2), (2, 1))}
        swap["cells"] = tuple(16 * row + column for row in range(8) for column in range(8))
        odd = {"suspicion": Suspicion.UNUSUAL}
        survey.review = Review(
            [
                Doubtful(
                    sample=one, image=one.images[0], doubt=1 / (2 + i), reason="why", **(odd if i else swap)
                )
                for i, one in enumerate(reversed(survey.dataset.labeled))
            ]
        )
        return judge(survey)

    monkeypatch.setattr(scan_command, "judge", with_ranking)


def write_masks(*names):
    write("labelguard.yaml", CLASSES)
    for name in names:
        write_pair(name, stripes([0, 1, 2]))


def saved(browser):
    header, *rows = csv.reader(browser.download("decisions.csv", "s").decode("utf-8-sig").splitlines())
    assert header == ["path", "decision", "map"]
    return rows


def shown(browser):
    return browser.value("[...document.querySelectorAll('.card:not([hidden])')].map((one) => one.ariaLabel)")


def decisions(browser):
    return browser.value("[...document.querySelectorAll('.card')].map((one) => one.dataset.decision)")


def test_keys_decide_and_move_on_and_a_reload_forgets_nothing(opened, ranking):
    write_masks("a", "b", "c", "d", "e")
    browser = opened("--deep")
    assert shown(browser) == [f"data/masks/{name}.png" for name in "edcba"]
    # The first key only brings a label into sight.
    browser.press("d")
    assert decisions(browser) == [""] * 5
    assert "Press D again" in browser.texts("#large .announcement")[0]
    assert browser.texts("#suggestion") == ["Repair: swap rock and tree"]
    assert browser.texts(".card [data-action=repair]") == ["Repair: swap rock and tree", *["Repair…"] * 4]
    browser.press("r", "k", "k", "u", "d")
    browser.press("r", "ArrowDown", "Tab", "ArrowDown", "Shift+Enter")
    assert browser.texts("#position") == ["5 of 5"]
    browser.reload()
    assert decisions(browser) == ["repair", "keep", "drop", "repair", ""]
    assert saved(browser) == [
        ["data/masks/e.png", "repair", "id:1=id:2,id:2=id:1"],
        ["data/masks/d.png", "keep", ""],
        ["data/masks/c.png", "drop", ""],
        ["data/masks/b.png", "repair", "id:1=id:0,id:0=id:1"],
    ]


def test_a_reload_forgets_nothing_where_the_storage_has_kept_nothing(opened):
    write_masks("a", "b", "c")
    browser = opened()
    browser.press("Enter", "k", "d", "u")
    browser.value("localStorage.clear()")
    browser.reload()
    assert decisions(browser) == ["keep", "", ""]


def test_buttons_do_what_keys_do(opened):
    write_masks("a", "b")
    browser = opened()
    browser.click(".card [data-action=drop]")
    browser.click(".card + .card [data-action=repair]")
    browser.press("Enter")
    assert decisions(browser) == ["drop", ""], "the other class is still to choose"
    browser.press("ArrowDown")
    assert browser.texts("#chooser span") == ["Change all ground to rock", "Swap ground and rock"]
    browser.click("#chooser [name=swap]")
    assert browser.texts("#large .decision") == ["repair: swap ground and rock"]
    browser.click("#large [data-action=undo]")
    browser.click("#large [data-action=close]")
    assert decisions(browser) == ["drop", ""]
    assert browser.texts(".card [aria-pressed=true]") == ["Drop"]


def test_the_doubtful_region_is_marked_and_the_label_can_be_hidden(opened, ranking):
    write_masks("a")
    write("data/images/a.jpg", stripes([90]))
    browser = opened("--deep")
    browser.press("Enter")
    with_label = browser.screenshot("#large .stack").astype(int)
    browser.press("l")
    pixels = browser.screenshot("#large .stack").astype(int)
    rows, columns = np.nonzero(np.abs(pixels - (255, 230, 0)).max(axis=2) < 40)
    assert np.allclose([rows.max() / pixels.shape[0], columns.max() / pixels.shape[1]], 0.5, atol=0.02)
    assert np.ptp(pixels[-20, -20]) < 3 < np.ptp(with_label[-20, -20])


def test_filters_narrow_what_the_keys_go_through(opened):
    write_masks("train/a", "train/b", "val/c")
    write_pair("val/d", stripes([0, 1, 9]))
    browser = opened()

    def filtered(**values):
        browser.value("filters.reset()")
        for name, value in values.items():
            browser.value(f"filters.elements['{name}'].value = '{value}'")
        browser.value("filters.dispatchEvent(new Event('change'))")
        return "".join(Path(path).stem for path in shown(browser))

    assert filtered() == "dabc"
    assert filtered(reason="out-of-range") == "d"
    assert filtered(**{"class": 2, "split": "val"}) == "c"
    assert filtered(split="val") == "dc"
    browser.press("Enter", "d", "d", "Escape")
    # The large view says that it has closed in a later task, which moves the focus to its card.
    browser.wait_for("!large.open && document.activeElement.matches('.card')")
    assert filtered(decision="undecided") == "ab"


def test_decisions_belong_to_one_dataset_and_to_the_label_as_it_was(opened, monkeypatch):
    write_masks("a", "b")
    opened().press("Enter", "d", "d")
    write("data/masks/b.png", stripes([0, 2, 1]))
    assert decisions(opened()) == ["drop", ""]
    Path("other").mkdir()
    monkeypatch.chdir("other")
    write_masks("a", "b")
    assert decisions(opened()) == ["", ""]


def test_without_storage_the_page_warns_and_still_saves(opened):
    write_masks("a", "b")
    browser = opened()
    browser.value("Storage.prototype.setItem = () => { throw new Error('refused') }")
    browser.press("Enter", "d")
    assert "Lost on reload unless saved" in browser.texts("#large .tally")[0]
    assert saved(browser) == [["data/masks/a.png", "drop", ""]]


def test_odd_names_stay_text_in_the_saved_file(opened):
    write_masks('é,"b"')
    Path("data").rename("=data")
    browser = opened(path="=data")
    browser.press("Enter", "d")
    assert saved(browser) == [['\'=data/masks/é,"b".png', "drop", ""]]


@pytest.mark.parametrize(
    ("masks", "words"),
    [
        ([np.fliplr(rocks(0)), rocks(1)], "mirrored left to right"),
        ([rocks(1), rocks(0)], "data/images/"),
    ],
    ids=["turned", "exchanged"],
)
def test_a_misaligned_mask_is_repaired_by_what_fits(project, opened, masks, words):
    write_rocks(*masks, rocks(2), rocks(3), rocks(4))
    browser = opened("--deep")
    browser.value("document.querySelector('.card[aria-label*=\"/0.\"]').focus()")
    browser.press("Enter")
    assert words in browser.texts("#suggestion")[0]
    browser.press("r")
    assert saved(browser) == [["data/masks/0.png", "repair", ""]]
    run_the_command(project, browser)
    assert np.mean(np.array(Image.open("fixed/masks/0.png")) == rocks(0)) > 0.99


def test_no_repair_is_suggested_that_fix_would_refuse(opened):
    write_rocks(np.roll(rocks(0), (9, -14), (0, 1)), rocks(1), rocks(2))
    browser = opened("--deep")
    browser.press("Enter")
    assert "fix cannot make it fit. A shift" in browser.texts("#enlarged")[0]
    assert browser.texts("#suggestion") == ["Repair…"]


def write_coco(count=3):
    write("labelguard.yaml", {**CLASSES, "category_ids": "raw"})
    images = [{"id": i, "file_name": f"{i}.jpg", "width": 40, "height": 24} for i in range(count)]
    box = {"bbox": [4, 4, 20, 10], "area": 200, "iscrowd": 0}
    annotations = [{"id": i + 1, "image_id": i, "category_id": i % 3, **box} for i in range(count)]
    annotations[2]["bbox"] = [30, 4, 20, 10]
    categories = [{"id": i, "name": name} for i, name in enumerate(CLASSES["classes"])]
    write("data/annotations.json", {"images": images, "annotations": annotations, "categories": categories})
    for image in images:
        write_photo(f"data/images/{image['file_name']}")


def test_a_file_of_many_images_has_a_card_for_each(opened):
    write_coco()
    browser = opened()
    assert shown(browser) == ["data/images/2.jpg", "data/images/0.jpg", "data/images/1.jpg"]
    assert browser.texts(".card:first-child .tag") == browser.texts(".card .tag") == ["out-of-bounds"]


@pytest.mark.parametrize(("first", "second"), [("ash", "öak"), ("1", "2")])
def test_class_folders_show_their_class(opened, first, second):
    for name in (f"{first}/a", f"{first}/b", f"{second}/c", f"{second}/d"):
        write_photo(f"data/train/{name}.jpg")
    browser = opened("--label-format", "classification")
    assert browser.texts(".card .legend li") == [first, first, second, second]
    browser.press("Enter", "r", "ArrowDown", "Enter")
    assert saved(browser) == [[f"data/train/{first}/a.jpg", "repair", "id:0=id:1"]]


def test_cards_show_the_classes_that_a_decision_refers_to(project):
    write("labelguard.yaml", CLASSES)
    for name, values in (("a", [1, 2, 3]), ("b", [1, 2]), ("c", [1, 3]), ("d", [1, 2, 3])):
        write_pair(name, stripes(values))
    page = project.run("scan", "data", "--format", "html").out
    [card] = [card for card in tiles(page) if 'aria-label="data/masks/b.png"' in card]
    assert re.findall(r"</i>(\w+)", card) == ["ground", "rock"]
    assert "as <code>fix</code> repairs them" in card


def test_one_common_fault_does_not_crowd_out_the_ranking(project, ranking, monkeypatch):
    monkeypatch.setattr("labelguard._preview.choosing.MAX_CARDS", 4)
    write_masks(*"uvwxyz")
    for name in "abcdef":
        write_pair(name, stripes([0, 1, 2, 9]))
    page = project.run("scan", "data", "--deep", "--format", "html").out
    assert re.findall(r'tabindex="0" aria-label="data/masks/(\w)', page) == ["f", "e", "z", "y"]


def test_an_error_that_most_labels_have_does_not_come_before_the_ranking(project, ranking):
    write_masks("z")
    for name in "ab":
        write_pair(name, stripes([0, 1, 2, 9]))
    page = project.run("scan", "data", "--deep", "--format", "html").out
    assert re.findall(r'tabindex="0" aria-label="data/masks/(\w)', page) == ["z", "b", "a"]


def test_an_image_that_is_not_there_takes_no_decision(opened):
    write_coco()
    Path("data/images/2.jpg").unlink()
    browser = opened()
    browser.press("Enter", "d", "ArrowRight", "d")
    assert saved(browser) == [["data/images/0.jpg", "drop", ""]]


def write_five(kind):
    """The samples 0, 1 and 2 show the class of that id. Two more keep the classes 0 and 1 in use."""
    write("labelguard.yaml", CLASSES)
    if kind == "coco":
        return write_coco(5)
    names = [CLASSES["classes"][i % 3] for i in range(5)]
    for i, name in enumerate(names):
        write_photo(f"data/train/{name}/{i}.jpg" if kind == "folders" else f"data/images/{i}.jpg")
        if kind == "masks":
            write(f"data/masks/{i}.png", stripes([i % 3]))
        elif kind == "colors":
            write(f"data/masks/{i}.png", np.array(COLORS, np.uint8)[stripes([i % 3])])
        elif kind == "yolo":
            write(f"data/labels/{i}.txt", f"{i % 3} .5 .5 .4 .4\n")
    if kind == "colors":
        classes = [{"name": name, "color": color} for name, color in zip(names, COLORS)]
        write("labelguard.yaml", {"classes": classes, "read_as": "color"})
    if kind == "list":
        rows = [f"images/{i}.jpg,{name}\n" for i, name in enumerate(names)]
        write("data/train.csv", "".join(["image,label\n", *rows]))
    if kind in ("folders", "list"):
        write("labelguard.yaml", {**CLASSES, "label_format": "classification"})
    return None


def run_the_command(project, browser):
    [command] = browser.texts("#command")
    outcome = project.run(*shlex.split(command)[1:])
    assert outcome.status == 0, outcome.out + outcome.err


@pytest.mark.parametrize("kind", ["masks", "colors", "yolo", "coco", "folders", "list"])
def test_the_command_on_the_page_carries_out_what_was_saved(project, opened, kind):
    write_five(kind)
    browser = opened()
    for key, card in (("k", 2), ("d", 1)):
        browser.value(f"document.querySelector('.card[aria-label*=\"/{card}.\"]').focus()")
        browser.press(key)
    browser.click('.card[aria-label*="/0."] [data-action=repair]')
    browser.press("t", "Enter")
    assert sorted(row[1:] for row in saved(browser)) == [["drop", ""], ["keep", ""], ["repair", "id:0=id:2"]]
    run_the_command(project, browser)
    each = stripes([0]).size if kind in ("masks", "colors") else 1
    assert counts(labelguard.scan("fixed")) == {0: each, 1: each, 2: 2 * each}


def test_keypoints_are_drawn(project):
    write_photo("data/images/a.jpg", (480, 480))
    write("data/labels/a.txt", "0 .5 .5 .8 .8 .25 .75 2 .75 .75 0\n")
    write("labelguard.yaml", {"classes": ["person"], "kpt_shape": [2, 3]})
    [outlines] = layers(project.run("scan", "data", "--format", "html").out, "outlines")
    assert (outlines[360, 120, 3], outlines[360, 360, 3]) == (255, 0)


def test_a_leak_shows_both_images(project):
    write_masks("train/a", "train/b", "val/c", "val/d")
    write("data/images/val/c.jpg", Path("data/images/train/a.jpg").read_bytes())
    page = project.run("scan", "data", "--deep", "--format", "html").out
    assert [caption for caption, _ in pictures(page)] == ["data/images/val/c.jpg", "data/images/train/a.jpg"]
    assert len(layers(tiles(page)[0], "image")) == 2


def test_the_page_shows_no_backticks_and_does_not_advise_itself(opened):
    for rule in RULES.values():
        assert not re.search("`|--report", _prose(rule.remedy) + _prose(rule.headline)), rule.name
    write_rocks(rocks(0), np.fliplr(rocks(1)), rocks(2))
    assert not re.search("`|--report", opened("--deep").texts("body")[0])
    write("data/masks/0.png", np.dstack([rocks(0)] * 3))
    browser = opened()
    browser.wait_for("!controls.hidden")
    assert "`" not in browser.texts("body")[0]


def test_python_writes_reports(project):
    write_masks("a")
    assert labelguard.scan("data", report=Path("page.html")).ok
    assert len(tiles(Path("page.html").read_text("utf-8"))) == 1
    labelguard.scan("data", report=["a.csv", "json=b"])
    assert Path("a.csv").read_text("utf-8-sig").startswith("rule,")
    assert Path("b").read_text().startswith("{")
    shutil.copytree("data", "old")
    labelguard.diff("old", "data", report="change.html")
    assert "labelguard diff passed" in Path("change.html").read_text("utf-8")
    for wrong in ("a.pdf", True, "data/masks/a.png"):
        with pytest.raises(labelguard.ScanError):
            labelguard.scan("data", report=wrong)
