import os
import shlex
import shutil
from pathlib import Path

import pytest
from support import found, stripes, write, write_pair, write_pairs, write_photo

from labelguard import ScanError, scan

MASK = stripes([0, 1])


def rows(template="images/s{0}.jpg masks/s{0}.png", **changed):
    return "".join(changed.get(f"s{i}", template).format(i) + "\n" for i in range(4))


def check(text, **settings):
    write("data/train.txt", text)
    report = scan("data", n_classes=2, lists=["train.txt"], **settings)
    return [(finding.rule, finding.line or os.path.basename(finding.path)) for finding in report.findings]


@pytest.mark.parametrize(
    "text",
    [
        rows(),
        rows("./images/s{0}.jpg\t./masks/s{0}.png"),
        rows("data/images/s{0}.jpg  data/masks/s{0}.png 3"),
        rows("/images/s{0}.jpg;/masks/s{0}.png"),
        rows("s{0}.jpg s{0}.png"),
        rows("s{0}.jpg,images/s{0}.jpg"),
        rows().replace("\n", "\r"),
        rows("{0} images/s{0}.jpg masks/s{0}.png"),
        rows("masks/s{0}.png images/s{0}.jpg"),
        rows("s{0}.jpg,https://example.org/{0}.jpg"),
        "id,image,mask\n" + rows('{0},"images/s{0}.jpg","masks/s{0}.png"'),
    ],
)
def test_sound_lists_are_quiet(text):
    write_pairs(MASK)
    assert check(text) == []


@pytest.mark.parametrize(
    "row",
    [
        "/old/home/images/s{0}.jpg;/old/home/masks/s{0}.png",
        "/old/test/set/images/s{0}.jpg /old/test/set/masks/s{0}.png",
        "/old/home/images/s{0}.jpg",
        "C:\\set\\images\\s{0}.jpg C:\\set\\masks\\s{0}.png",
        pytest.param(
            "images\\s{0}.jpg,masks\\s{0}.png",
            marks=pytest.mark.skipif(os.name == "nt", reason="right there"),
        ),
    ],
)
def test_paths_of_another_machine_get_one_warning(row):
    write_pairs(MASK)
    assert check(rows(row)) == [("stale-path", 1)]
    assert scan("data", n_classes=2, lists=["train.txt"]).ok


@pytest.mark.parametrize("root", ["data", "copy"])
def test_absolute_paths_that_are_there_are_quiet(root):
    write_pairs(MASK)
    shutil.copytree("data", "copy")
    top = Path(root).absolute().as_posix()
    assert check(rows(top + "/images/s{0}.jpg," + top + "/masks/s{0}.png")) == []


@pytest.mark.parametrize(
    ("header", "row", "lines"),
    [
        ("image,mask", "masks/s{0}.png,images/s{0}.jpg", [2]),
        ("image,label", "masks/s{0}.png,images/s{0}.jpg", [2]),
        ("mask,image", "masks/s{0}.png,images/s{0}.jpg", []),
        ("image,mask", "images/s{0}.jpg,", [2, 3, 4, 5]),
        ("image,mask", "images/s{0}.jpg,nan", [2, 3, 4, 5]),
        ("image,mask", "images/s{0}.jpg,1 5 9 2", []),
    ],
)
def test_columns_hold_what_their_headings_say(header, row, lines):
    write_pairs(MASK)
    assert check(f"{header}\n{rows(row)}") == [("malformed", line) for line in lines]


@pytest.mark.parametrize(("listed", "expected"), [(2, [("unlisted-images", "train.txt")]), (5, [])])
def test_a_list_that_is_cut_off(listed, expected):
    for i in range(10):
        write_pair(f"s{i}", MASK)
    assert check("".join(f"s{i}\n" for i in range(listed))) == expected


@pytest.mark.parametrize(("excluded", "is_said"), [("train", True), ("val", False)])
def test_a_note_says_that_no_training_sample_is_left(excluded, is_said):
    for name in ("train/a", "val/b"):
        write_photo(f"data/images/{name}.jpg")
        write(f"data/masks/{name}.png", MASK)
    report = scan("data", n_classes=2, exclude=[excluded])
    assert report.ok and ("No training sample is left" in str(report)) == is_said


@pytest.mark.parametrize("folder", ["ImageSets", "ImageSets/Main"])
def test_no_voc_loader_reads_the_lists_of_yolo_labels(folder):
    for i in range(4):
        write_photo(f"data/images/s{i}.jpg")
        write(f"data/labels/s{i}.txt", "0 .5 .5 .2 .2")
    write(f"data/{folder}/train.txt", rows("images/s{0}.jpg"))
    assert found(scan("data", n_classes=1, lists=[f"{folder}/train.txt"])) == []


@pytest.mark.parametrize(
    ("row", "rule"),
    [
        ("images/s2.jpg masks/gone.png", "missing-file"),
        ("images/s2.jpg masks/s2.tif", "missing-file"),
        ("images/s2.png masks/s2.png", "missing-file"),
        ("images/s2.jpg old/s2.png", "missing-file"),
        ("images/s2.jpg gone/masks/s2.png", "missing-file"),
        ("gone/images/s2.jpg gone/masks/s2.png", "missing-file"),
        ("images/s2.jpg masks/s2.png images/s3.jpg masks/s3.png", "malformed"),
        ("images/s2.jpg masks/s2.png edges/s2.png", "missing-file"),
        ("images/s2.jpg masks/s3.png", "ambiguous-pair"),
        ("images/s2.jpg", "malformed"),
        ("images/s2.jpg masks/s2", "malformed"),
        ("masks/s2.png images/s2.jpg", "malformed"),
        ("images/s2.jpg images/s2.jpg", "malformed"),
    ],
)
def test_one_bad_row(row, rule):
    write_pairs(MASK)
    assert check(rows(s2=row)) == [(rule, 3)]


@pytest.mark.parametrize(
    ("row", "rule"),
    [
        ("images/s{0}.jpg old/masks/s{0}.png", "missing-file"),
        ("/home/images/s{0}.jpg /home/old/masks/s{0}.png", "missing-file"),
        ("images/s{0}.jpg ./images/s{0}.jpg", "malformed"),
    ],
)
def test_a_bad_column(row, rule):
    write_pairs(MASK)
    assert check(rows(row)) == [(rule, line) for line in (1, 2, 3, 4)]


def test_one_column_may_have_the_real_root():
    write_pairs(MASK)
    assert check(rows(os.path.abspath("data") + "/images/s{0}.jpg\tmasks/s{0}.png")) == []


@pytest.mark.parametrize(
    "text",
    [
        rows().replace("\n", " "),
        rows().replace("\n", " ") * 100,
        rows().replace("\n", " ") * 100 + "\n" + rows(),
        rows("images/s{0}.jpg").replace("\n", " "),
        rows("images/s{0}.jpg").replace("\n", ""),
        rows("s{0}").replace("\n", ","),
    ],
    ids=range(6),
)
def test_rows_without_line_breaks(text):
    write_pairs(MASK)
    assert check(text) == [("malformed", 1)]


@pytest.mark.parametrize(
    ("stems", "mask", "findings"),
    [
        (["ash", "birch", "cedar"], "m0", [("ambiguous-pair", 6)]),
        (["ash", "birch", "cedar"], "empty", []),
        (["ash", "ash_dark", "ash_noisy"], "m0", []),
    ],
)
def test_images_that_share_a_mask(stems, mask, findings):
    write_pairs(MASK)
    write(f"data/masks/{mask}.png", MASK)
    for stem in stems:
        write_photo(f"data/images/{stem}.jpg")
    assert check(rows() + "".join(f"images/{stem}.jpg masks/{mask}.png\n" for stem in stems)) == findings


def test_an_unused_list_is_named_with_a_flag_that_uses_it(project):
    write_pairs(MASK)
    write("data/my lists/train.txt", rows(s2="images/s2.jpg masks/s3.png"))
    write("data/my lists/val.txt", "")
    result = project.run("scan", "data", "--n-classes", "2")
    assert result.status == 0 and "lists not used: data/my lists/train.txt." in result.out
    flag = shlex.split(" ".join(result.out.partition(", add ")[2].partition("\n\n")[0].split()))[:2]
    result = project.run("scan", "data", "--n-classes", "2", *flag)
    assert result.status == 1 and "ambiguous-pair" in result.out and "not used" not in result.out


def test_a_copy_in_another_folder_does_not_stand_in():
    write_pairs(MASK)
    write("data/backup/masks/extra.png", MASK)
    text = rows(s2="images/s2.jpg masks/extra.png")
    assert check(text, labels="masks") == [("missing-file", 3)]


@pytest.mark.parametrize("folders", [("images", "masks"), ("A", "B"), ("all", "all")])
def test_the_pair_is_what_the_row_says(folders):
    text = ""
    for i, word in enumerate(["ash", "birch", "cedar"]):
        image, mask = f"{folders[0]}/{word}.png", f"{folders[1]}/{9 - i}.png"
        write_photo(f"data/{image}", (10 + i, 12))
        write(f"data/{mask}", stripes([0, 1], size=(10 + i, 12)))
        text += f"{image} {mask}\n"
    assert check(text) == []
    write(f"data/{mask}", MASK)
    assert check(text) == [("size-mismatch", "7.png")]


@pytest.mark.parametrize("folder", ["labels", "second_try"])
def test_the_listed_masks_are_the_ones_checked(folder):
    write_pairs(MASK)
    for i in range(4):
        write(f"data/{folder}/s{i}.png", stripes([0, 1, 7 * (i == 1)]))
    assert check(rows("images/s{0}.jpg " + folder + "/s{0}.png")) == [("out-of-range", "s1.png")]


def test_a_row_settles_which_partner_counts():
    write_pairs(MASK)
    write_photo("data/images/s1.png", (5, 5))
    write_photo("data/images/s1_flipped.jpg")
    assert check(rows() + "images/s1_flipped.jpg masks/s1.png\n") == []


def test_spaces_in_names_need_another_separator():
    write_pairs(MASK, prefix="a b ")
    assert check(rows("images/a b {0}.jpg masks/a b {0}.png")) == [("malformed", n) for n in (1, 2, 3, 4)]
    assert check(rows("images/a b {0}.jpg\tmasks/a b {0}.png")) == []
    assert check(rows('"images/a b {0}.jpg" "masks/a b {0}.png"')) == []
    assert check(rows("images/a b {0}.jpg")) == []


def test_rows_of_excluded_files_are_skipped():
    write_pairs(MASK)
    write_pair("bad", stripes([9]))
    assert check(rows() + "images/bad.jpg masks/bad.png\n", exclude=["bad.png"]) == []


def test_lists_pair_boxes_too():
    box = "<bndbox><xmin>1</xmin><ymin>1</ymin><xmax>9</xmax><ymax>9</ymax></bndbox>"
    size = "<size><width>40</width><height>24</height></size>"
    for i in range(4):
        write_photo(f"data/images/s{i}.jpg")
        write(
            f"data/Annotations/s{i}.xml",
            f"<annotation>{size}<object><name>a</name>{box}</object></annotation>",
        )
    write(
        "data/train.txt", rows("images/s{0}.jpg Annotations/s{0}.xml", s1="images/s1.jpg Annotations/s.xml")
    )
    assert found(scan("data", lists=["train.txt"])) == [("missing-file", "train.txt")]


def test_the_report_names_its_lists():
    write_pairs(MASK)
    write("data/train.txt", rows())
    assert "data/train.txt (4 pairs)" in str(scan("data", n_classes=2, lists=["train.txt"]))


@pytest.mark.parametrize(
    ("setting", "said"),
    [({"images": "images/{id}.png"}, "`images/{id}.jpg`"), ({"labels": "masks/*.nii.gz"}, "`masks/*.png`")],
)
def test_a_pattern_with_the_wrong_extension(setting, said):
    write_pairs(MASK)
    with pytest.raises(ScanError) as raised:
        scan("data", n_classes=2, **setting)
    assert said in str(raised.value)


PAIR_ROWS = rows("{0},images/s{0}.jpg,masks/s{0}.png")
NAME_ROWS = rows("s{0},{0}.5")
TABLES = [
    ('"id","image","mask"\n', PAIR_ROWS),
    (",image,mask\n", PAIR_ROWS),
    ("Nr,Bild,Maske\n", PAIR_ROWS),
    ("sep=,\nid,image,mask\n", PAIR_ROWS),
    ("sep=,\n", PAIR_ROWS),
    ("Delivery of 1 May 2024,,\n,,\nid,image,mask\n", PAIR_ROWS),
    ("Info,Dateien,\nNr,Bild,Maske\n", PAIR_ROWS),
    ("Info,Datei,Datei\nNr,Bild,Maske\n", PAIR_ROWS),
    ("id,image,mask\n,(path),(path)\n", PAIR_ROWS),
    ("id,image,mask\nid,file name,file name\n", PAIR_ROWS),
    ("Training set\n", rows("images/s{0}.jpg;masks/s{0}.png")),
    ("image,mask,remarks\n", rows("images/s{0}.jpg,masks/s{0}.png,remarks")),
    ("image_id,grade\n", NAME_ROWS),
    ("Aufnahme,Note\n", NAME_ROWS),
    ("My scans\nimage_id,size\n,mm\n", NAME_ROWS),
    ("My scans\nimage_id\n", rows("s{0}")),
    (",patient,image_id\n", rows('{0},"Lee, Ann",s{0}')),
    ("Aufnahme\n", rows("s{0}.jpg")),
    ("", rows("train,s{0}.jpg,1")),
    ("", rows("s{0},depth{0}.npy")),
    ("", NAME_ROWS),
]


def check_table(text):
    write_pairs(MASK)
    write("data/train.csv", text)
    return [(one.rule, one.line) for one in scan("data", n_classes=2, lists=["train.csv"]).findings]


@pytest.mark.parametrize(("top", "body"), TABLES)
def test_the_top_of_a_table_names_no_sample(top, body):
    assert check_table(top + body) == []


@pytest.mark.parametrize("name", ["s9", "cover"])
@pytest.mark.parametrize(("top", "body"), TABLES)
def test_a_lost_first_sample_is_no_header(top, body, name):
    assert check_table(top + body.replace("s0", name)) == [("missing-file", top.count("\n") + 1)]


@pytest.mark.parametrize(
    ("top", "body"),
    [
        ("cover\n", rows("s{0}")),
        ("cover page\n", rows("s{0}")),
        ("cover,mask\n", rows("s{0},mask")),
        ("cover,nan\n", NAME_ROWS),
        ("s9,\n", NAME_ROWS),
        ("images/s9,masks/s9\n", rows("images/s{0}.jpg,masks/s{0}.png")),
        ("id,image,mask\n9,,\n", PAIR_ROWS),
        ("id,image,mask\ncover,,\n", PAIR_ROWS),
        ("id,image,mask\ncover,lost,lost\n", PAIR_ROWS),
    ],
)
def test_a_first_row_that_may_be_a_sample_is_one(top, body):
    assert check_table(top + body) == [("missing-file", top.count("\n"))]


def test_a_header_alone_is_an_empty_list():
    with pytest.raises(ScanError, match="has no entries"):
        check_table("id,image,mask\n")


def test_a_sample_may_be_named_like_a_column():
    write_photo("data/images/image.jpg")
    assert check_table("image\n" + rows("s{0}")) == [("missing-label", None)]


def test_fix_finds_the_names_below_a_title(project):
    write_pair("bad", stripes([0, 9]))
    write_pairs(MASK, 20)
    top = "sep=,\nMy scans,\npatient,image_id\n"
    write("data/train.csv", top + "Ann,s0\nBob,bad\nCy,s1\n")
    project.run("fix", "data", "--n-classes", 2, "--drop", "--with-images", "copy", "--out", "out")
    assert Path("out/train.csv").read_text() == top + "Ann,s0\nCy,s1\n"


def test_lists_that_lie_together_share_one_pattern():
    write_pairs(MASK)
    write("data/splits/train.txt", "s0\ns1\ns2\n")
    write("data/splits/val.txt", "s3\n")
    report = scan("data", n_classes=2, lists=["splits/*.txt"])
    assert "lists used: data/splits/*.txt (train 3, val 1)\n" in str(report)


@pytest.mark.parametrize(
    ("train", "val", "expected"),
    [
        ("abc", "d", {"train": 3, "val": 1}),
        ("a", "d", {"train": 1, "val": 1, "other": 2}),
        ("ab", "cd", {"train": 2, "val": 2}),
        ("", "d", {"val": 1, "other": 3}),
    ],
)
def test_lists_decide_the_splits_and_not_folders(project, train, val, expected):
    for name in ("train/a", "train/b", "train/c", "val/d"):
        write_photo(f"data/images/{name}.jpg")
        write(f"data/masks/{name}.png", MASK)
    write("data/train.txt", "\n".join(train))
    write("data/val.txt", "\n".join(val))
    write("labelguard.yaml", "root: data\nn_classes: 2\nlists: [train.txt, val.txt]\n")
    splits = project.run("stats", "--format", "json").json["splits"]
    assert {split["split"]: split["labels"] for split in splits} == expected
    assert [finding.rule for finding in scan().findings] == ([] if train else ["blank-split"])


@pytest.mark.parametrize("row", ["{}", "images/{0}.jpg masks/{0}.png"])
def test_a_test_split_is_absent_or_whole(row):
    write_pairs(MASK)
    write("data/train.txt", rows())
    write("data/test.txt", "\n".join(map(row.format, "ab")))
    settings = {"n_classes": 2, "lists": ["train.txt", "test.txt"]}
    assert found(scan("data", **settings)) == []
    write_pair("a", MASK)
    assert [(one.rule, one.line) for one in scan("data", **settings).findings] == [("missing-file", 2)]


def test_a_name_with_a_space_is_not_taken_for_its_first_word():
    write_pairs(MASK)
    assert check(rows("s{0}") + "s1 (2)\n") == [("missing-file", 5)]
    assert check(rows("s{0} 1")) == []


def test_another_splits_namesake_does_not_stand_in():
    for name in ("train/0", "train/1", "val/0", "val/1", "val/2"):
        write_photo(f"data/images/{name}.jpg")
        write(f"data/masks/{name}.png", MASK)
    assert check("0\n1\n2\n") == [("missing-file", 3)]


def test_lists_in_image_sets_that_are_not_read_get_a_note(project):
    write_pairs(MASK)
    write("data/ImageSets/train.txt", rows("s{0}"))
    assert "lists not used: data/ImageSets/train.txt" in project.run("scan", "data", "--n-classes", 2).out


@pytest.mark.parametrize(
    ("masks", "expected"),
    [
        ("0123", []),
        ("0110", []),
        ("0132", [("ambiguous-pair", 4), ("ambiguous-pair", 5)]),
        ("0129", [("missing-file", 5)]),
    ],
)
def test_a_column_of_the_masks_stems(masks, expected):
    for i in range(4):
        write_pair(str(i), MASK)
    write("data/train.csv", "image,mask\n" + "".join(f"{i},{mask}\n" for i, mask in enumerate(masks)))
    findings = scan("data", n_classes=2, lists=["train.csv"]).findings
    assert [(one.rule, one.line) for one in findings] == expected


@pytest.mark.parametrize(
    ("usual", "odd", "end", "lines"),
    [
        (",", ";", "", [3]),
        (",", ", ", "", [3]),
        (", ", ";", "", [3]),
        (",", ",", ",\n,\n", [6]),
        (", ", ", ", "", []),
        (", ", ",", "# a remark\n", []),
        ("\t", " ", "", []),
    ],
)
def test_rows_that_a_reader_of_tables_misreads(usual, odd, end, lines):
    write_pairs(MASK)
    row = "images/s{0}.jpg|masks/s{0}.png"
    text = f"image{usual}mask\n" + rows(row.replace("|", usual), s1=row.replace("|", odd)) + end
    assert check(text) == [("malformed", line) for line in lines]
