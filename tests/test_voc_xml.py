from pathlib import Path

import pytest
import yaml
from support import counts, found, stripes, write, write_photo

from labelguard import scan


def xml(name="cat", box=(1, 1, 40.5, 24), width=40):
    sides = "".join(f"<{tag}>{side}</{tag}>" for tag, side in zip(("xmin", "ymin", "xmax", "ymax"), box))
    return (
        f"<annotation>\n<size><width>{width}</width><height>24</height></size>\n"
        f"<object>\n<name>{name}</name>\n<bndbox>{sides}</bndbox>\n</object>\n</annotation>\n"
    )


def sample(stem, content):
    write_photo(f"data/JPEGImages/{stem}.jpg")
    write(f"data/Annotations/{stem}.xml", content)


@pytest.fixture(autouse=True)
def good():
    for i in range(6):
        sample(f"good{i}", xml())


@pytest.mark.parametrize(
    ("content", "rule", "line", "said"),
    [
        (xml("Cat "), "unknown-class", 4, "letter case or spaces"),
        (xml("catt"), "unknown-class", 4, "Did you mean `cat`"),
        (xml(""), "malformed", 3, "no <name>"),
        (xml("a & b"), "malformed", 4, "bare &"),
        (xml(box=(1, 1, "9,5", 9)), "malformed", 5, "decimal comma"),
        (xml(box=(1, 1, 9)), "malformed", 3, "no <ymax>"),
        (xml(box=(9, 1, 9, 9)), "bad-box", 5, "width"),
        (xml(box=(1, 1, 42, 9)), "out-of-bounds", 5, "2 pixels"),
        (xml(width=0), "size-mismatch", None, "0x24"),
        (xml()[:-14], "malformed", 7, "ends before"),
        ('<!DOCTYPE a [<!ENTITY e SYSTEM "data/secret">]>' + xml("&e;"), "malformed", 1, "entities"),
        ('<?xml version="1.0" encoding="gbk"?>' + xml(), "malformed", 1, "encoding"),
        ("<annotation>" + "<a>" * 10**5, "too-large", None, "nested"),
        (b"", "unreadable", None, "empty"),
        (xml().replace("<annotation>", '<annotation xmlns="urn:a">'), "malformed", 1, "`xmlns`"),
        (xml().replace("<object>", '<object xmlns="urn:a">'), "malformed", 3, "`xmlns`"),
        (xml().replace("<object>", '<object xsi:nil="true">'), "malformed", 3, "not declared"),
    ],
    ids=range(17),
)
def test_a_bad_file(content, rule, line, said):
    sample("bad", content)
    (finding,) = scan("data", classes=["cat"]).findings
    assert (finding.rule, finding.line) == (rule, line) and said in finding.message


@pytest.mark.parametrize(
    ("mark", "is_integer"),
    [("Unspecified", False), ("", False), ("0.0", False), ("False", False), (" 1\n", True)],
)
def test_difficult_must_be_an_integer(mark, is_integer):
    sample("a", xml().replace("</object>", f"<difficult>{mark}</difficult></object>"))
    findings = [(finding.rule, finding.line) for finding in scan("data").findings]
    assert findings == ([] if is_integer else [("malformed", 6)])


def test_forms_that_parsers_accept_are_clean():
    for i, content in enumerate(
        [xml().encode("utf-16"), xml().encode("utf-8-sig"), xml("<![CDATA[cat]]>", (" 1 ", "1e0", 9, 9))]
    ):
        sample(str(i), content)
    sample("3", xml().replace("<annotation>", '<annotation xmlns:xsi="urn:a" xsi:nil="true">'))
    report = scan("data", classes=["cat"])
    assert found(report) == [] and counts(report) == {0: 10}


def test_without_a_class_list_near_duplicates_are_pointed_out(project):
    for name in ("Cat", "catt", "dog", "class1", "class2"):
        sample(name, xml(name))
    report = scan("data")
    assert report.ok and [f.message.split()[0] for f in report.findings] == ["`Cat`", "`catt`"]
    project.run("init", "data")
    assert list(yaml.safe_load(Path("labelguard.yaml").read_text())["classes"].values()) == [
        "cat",
        "class1",
        "class2",
        "dog",
    ]
    assert found(scan()) == [("unknown-class", "Cat.xml"), ("unknown-class", "catt.xml")]


def test_an_image_without_xml_is_an_error_only_when_listed():
    write_photo("data/JPEGImages/alone.jpg")
    assert found(scan("data")) == [("unlabeled-image", "")]
    write("data/ImageSets/Main/train.txt", "good0\ngood1\nalone\n")
    assert found(scan("data")) == [("missing-label", "alone.jpg")]


def test_the_only_list_is_empty():
    write("data/ImageSets/Main/train.txt", "")
    assert found(scan("data")) == [("blank-split", "")]


def test_masks_come_first_and_the_boxes_are_mentioned():
    write("data/SegmentationClass/good0.png", stripes([0, 1]))
    report = scan("data", n_classes=2)
    assert report.summary.labels == 1 and "--label-format voc-xml" in str(report)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be"])
def test_fix_changes_only_names(project, encoding):
    sample("case", xml(" CAT").encode(encoding))
    sample("other", xml("kitten"))
    flags = ("fix", "data", "--set", "classes=[cat]")
    assert project.run(*flags, "--out", "unasked").status == 1
    assert project.run(*flags, "--map", "kitten=cat", "--out", "out").status == 0
    assert Path("out/Annotations/case.xml").read_bytes() == xml().encode(encoding)
    assert Path("out/Annotations/other.xml").read_text() == xml()


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (
            xml().replace("<object>", "<objects><object>").replace("</object>", "</object></objects>"),
            "<objects>",
        ),
        (xml().replace("object>", "Object>"), "<Object>"),
        (xml().replace("</object>", "<object><name>cat</name></object></object>"), "inside <object>"),
        (xml().replace("</object>", "<bndbox/></object>"), "further <bndbox>"),
    ],
    ids=range(4),
)
def test_objects_where_no_loader_looks(content, said):
    sample("bad", content)
    report = scan("data")
    assert found(report) == [("malformed", "bad.xml")] and said in report.findings[0].message


def test_the_parts_of_a_person_are_no_lost_objects():
    sample("parts", xml().replace("</object>", "<part><name>head</name><bndbox/></part></object>"))
    assert found(scan("data")) == []


@pytest.mark.parametrize(
    ("name", "fits"),
    [("a.jpg", True), ("a", True), ("C:\\x\\a.jpg", True), ("a.JPG", False), ("good0.jpg", False)],
)
def test_the_filename_is_that_of_the_image(name, fits):
    sample("a", xml().replace("<size>", f"<filename>{name}</filename><size>"))
    assert found(scan("data")) == ([] if fits else [("filename-mismatch", "a.xml")])


def test_slips_are_found_among_many_names():
    names = [f"{a}{a}{b}{b}{c}{c}wort" for a in "abcd" for b in "efgh" for c in "ijkl"]
    for name in names:
        sample(name, xml(name))
        sample(f"{name}2", xml(name[:-1]))
    messages = [f.message for f in scan("data", classes=["cat", *names]).findings]
    assert len(messages) == len(names) and all(
        f"mean `{name}`" in said for name, said in zip(names, messages)
    )
    assert found(scan("data")) == [("similar-names", "")] * len(names)


def test_objects_on_one_line_are_repaired_one_by_one(project):
    def objects(*labels):
        return "".join(text[text.index("<object>") : text.index("</annotation>")] for text in labels)

    def on_one_line(*labels):
        return xml().replace(objects(xml()), objects(*labels)).replace("\n", "")

    write("labelguard.yaml", {"classes": ["cat"]})
    first, last = xml(box=(1, 1, 20, 20)), xml(box=(2, 9, 9, 15))
    faulty = [xml(box=(1.1, 1, 20, 20)), xml(box=(25, 1, 43, 9)), xml("dog", (5, 5, 9, 9))]
    sample("a", on_one_line(first, *faulty, last))
    assert sorted((one.annotation_id, one.line, one.rule) for one in scan("data").findings) == [
        ("1#2", 1, "near-duplicate"),
        ("1#3", 1, "out-of-bounds"),
        ("1#4", 1, "unknown-class"),
    ]
    assert project.run("fix", "data", "--drop", "--with-images", "copy", "--out", "out").status == 0
    clipped = xml(box=(25, 1, 40, 9))
    assert Path("out/Annotations/a.xml").read_text() == on_one_line(first, clipped, last)


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("good0.jpg\ngood1.jpg", "stale-path"),
        ("good0\ngood1.xml", "stale-path"),
        ("JPEGImages/good0", "stale-path"),
        ('"good0"', "stale-path"),
        ("good0,\ngood1,", "stale-path"),
        ("\ufeffgood0", "malformed"),
        ("good0\n\ufeffgood1", "malformed"),
        ("good0".encode("utf-16"), "malformed"),
        ("good0\n\ngood1", "malformed"),
        ("filename\ngood0", "missing-file"),
        ("# a remark\ngood0", "missing-file"),
        ("good0 \r\n good1\r\n", None),
        ("good0  1\ngood1 -1", None),
    ],
)
def test_a_list_is_read_as_the_loaders_read_it(text, rule):
    write("data/ImageSets/Main/train.txt", text)
    write("data/ImageSets/Main/val.txt", "good2\ngood3")
    report = scan("data")
    assert found(report) == ([(rule, "train.txt")] if rule else []) and report.ok == (not rule)


NAMES = "".join(f"good{i}\n" for i in range(6))


def test_an_empty_last_line_is_a_warning():
    write("data/ImageSets/Main/train.txt", NAMES + "\n")
    report = scan("data")
    assert found(report) == [("stale-path", "train.txt")] and report.ok


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("JPEGImages/good1.jpg", "JPEGImages/new/good1.jpg"),
        ("JPEGImages/good1.jpg", "JPEGImages/good1.jpeg"),
        ("Annotations/good1.xml", "Annotations/good1.XML"),
    ],
)
def test_a_file_unlike_the_rest(old, new):
    write("data/ImageSets/Main/train.txt", NAMES.replace("good1\n", ""))
    write("data/ImageSets/Main/val.txt", "good1")
    write(f"data/{new}", Path("data", old).read_bytes())
    Path("data", old).unlink()
    report = scan("data")
    assert found(report) == [("stale-path", "val.txt")] and not report.ok
    assert f"look for data/{old}" in report.findings[0].message


def test_another_extension_for_all_the_images():
    write("data/ImageSets/Main/train.txt", NAMES)
    for image in Path("data/JPEGImages").iterdir():
        image.rename(image.with_suffix(".jpeg"))
    assert found(scan("data")) == []


@pytest.mark.parametrize("entry", ["{}", "JPEGImages/{}.jpg"])
def test_lists_directly_in_image_sets(entry):
    def findings(**lists):
        for split, names in lists.items():
            write(f"data/ImageSets/{split}.txt", "\n".join(entry.format(f"good{i}") for i in names))
        return [finding.rule for finding in scan("data").findings]

    assert findings(train="0123", val="4", test="5", trainval="45") == []
    assert findings(train="01239") == ["missing-file"]
    assert findings(train="01234") == ["split-leak"]


def test_a_note_names_the_lists_that_were_not_used():
    write("data/splits/train.txt", NAMES)
    assert "lists not used: data/splits/train.txt" in str(scan("data"))


@pytest.mark.parametrize(
    ("content", "passes"), [(xml().replace("size>", "extent>"), True), (xml(width="40.0"), False)]
)
def test_a_size_that_some_loaders_stop_at(content, passes):
    sample("bad", content)
    report = scan("data")
    assert found(report) == [("annotation-field", "bad.xml")] and report.ok == passes


@pytest.mark.parametrize("row", ["{0}", "/JPEGImages/{0}.jpg /SegmentationClassAug/{0}.png"])
def test_the_augmented_list_beside_the_plain_masks(row):
    def missing(*names):
        write("data/ImageSets/Segmentation/train_aug.txt", "\n".join(map(row.format, names)))
        report = scan("data", n_classes=2, labels="SegmentationClass")
        assert "SegmentationClassAug, which were not checked" in str(report)
        return [(finding.rule, finding.line) for finding in report.findings]

    write("data/SegmentationClass/good0.png", stripes([0, 1]))
    write("data/ImageSets/Segmentation/train.txt", "good0")
    assert missing("good0", "good1") == []
    assert missing("good0", "gone") == [("missing-file", 2)]
    write("data/SegmentationClassAug/good1.png", stripes([0, 1]))
    assert missing("good0", "good1") == [("missing-file", 1)]


@pytest.mark.parametrize(
    ("content", "passes"),
    [
        ("cat\ndog\n", True),
        ("BACKGROUND\ncat\ndog\n", True),
        ("cat, dog", True),
        ("0 cat\n1 dog\n", True),
        ("good0.jpg\ngood1.jpg\n", True),
        ("cat\n", False),
        ("cat\nDog\n", False),
    ],
)
def test_names_are_held_to_a_class_file(content, passes):
    sample("other", xml("dog"))
    write("data/labels.txt", content)
    assert found(scan("data", rules={"unused-class": "off"})) == (
        [] if passes else [("unknown-class", "other.xml")]
    )
    assert found(scan("data", classes=["cat", "dog"])) == []


def test_a_class_file_with_more_names_than_the_model_has():
    write("data/labels.txt", "BACKGROUND\ncat\n")
    report = scan("data", n_classes=1)
    assert found(report) == [] and "labels.txt was not used: it names 2 classes" in str(report)


@pytest.mark.parametrize(("kept", "passes"), [(0, False), (2, False), (5, True), (6, True)])
def test_a_trainval_that_lacks_most_of_train(kept, passes):
    write("data/ImageSets/Main/train.txt", NAMES)
    write("data/ImageSets/Main/trainval.txt", "\n".join(NAMES.split()[:kept]))
    report = scan("data")
    assert found(report) == ([] if passes else [("unlisted-images", "trainval.txt")]) and report.ok == passes


def test_a_trainval_of_other_samples_only_warns():
    write("data/ImageSets/Main/train.txt", "\n".join(NAMES.split()[:-1]))
    write("data/ImageSets/Main/trainval.txt", NAMES.split()[-1])
    report = scan("data")
    assert found(report) == [("unlisted-images", "trainval.txt")] and report.ok


def test_a_list_on_one_line_is_one_fault():
    write("data/ImageSets/Main/train.txt", " ".join(NAMES.split()))
    write("data/ImageSets/Main/trainval.txt", NAMES)
    assert found(scan("data")) == [("malformed", "train.txt")]


@pytest.mark.parametrize(
    ("mask", "passes"),
    [
        ("SegmentationClass/{}.png", True),
        ("SegmentationClass/{}_mask.png", False),
        ("masks/{}_mask.png", True),
    ],
)
def test_masks_with_a_suffix_where_loaders_add_none(mask, passes):
    for name in NAMES.split():
        write("data/" + mask.format(name), stripes([0, 1]))
    write("data/ImageSets/Segmentation/train.txt", NAMES)
    report = scan("data", n_classes=2, label_format="masks")
    assert set(found(report)) == (set() if passes else {("stale-path", "train.txt")}) and report.ok == passes
