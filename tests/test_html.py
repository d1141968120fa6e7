import base64
import html
import io
import os
import re
import subprocess
from dataclasses import replace

import numpy as np
from PIL import Image
from support import need_program, stripes, write, write_pair, write_pairs

from labelguard import Finding, scan
from labelguard._report import render

TYPING = """<script>setTimeout(() => {
  query.value = "%s"; query.oninput(); document.title = "scripts ran";
}, 3000)</script>"""


def pictures(page):
    found = re.findall(r'<img alt="([^"]*)" src="data:image/\w+;base64,([^"]*)"', page)
    return [(caption, np.array(Image.open(io.BytesIO(base64.b64decode(data))))) for caption, data in found]


def in_browser(page, tmp_path):
    """The document after its scripts have run."""
    flags = (
        "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
        "--disable-component-update --disable-sync"
    )
    command = [
        need_program("chromium", "google-chrome"),
        *flags.split(),
        *["--no-sandbox"] * (os.geteuid() == 0),
    ]
    command += [f"--user-data-dir={tmp_path / 'profile'}", "--virtual-time-budget=20000", "--dump-dom"]
    uri = write("report.html", page).resolve().as_uri()
    return subprocess.run([*command, uri], capture_output=True, text=True, check=True, timeout=120).stdout


def test_one_bad_pixel_in_a_large_mask_is_easy_to_see(project):
    mask = stripes([0, 1], size=(1024, 2048))
    write_pair("good", mask, size=mask.shape)
    mask[1001, 7] = 2
    write_pair("bad", mask, size=mask.shape)
    found = pictures(project.run("scan", "data", "--n-classes", 2, "--format", "html").out)
    assert [caption.split()[0] for caption, _ in found] == [
        "Image",
        "Mask",
        "Offending",
        "Around",
        "Image",
        "Mask",
    ]
    rows, columns = np.nonzero((found[2][1] == (255, 30, 30)).all(axis=2))
    assert len(rows) >= 9 and abs(rows.mean() - 1001 / 4.27) < 3 and columns.max() < 6
    assert found[5][1].max(axis=2).min() > 60 and len(np.unique(found[5][1].reshape(-1, 3), axis=0)) == 2


def test_names_stay_text_in_a_browser(project, tmp_path):
    name = "<img src=x onerror=alert(1)>\"'&amp;"
    write_pairs(stripes([0, 1]))
    write_pair(name, stripes([0, 9]))
    write("labelguard.yaml", {"classes": [name, "</script><i>"]})
    document = in_browser(project.run("scan", "data", "--format", "html").out, tmp_path)
    assert '<img src="x"' not in document and "<i>" not in document and ">1 of 1<" in document
    assert f"<td>data/masks/{html.escape(name, quote=False)}.png</td>" in document


def test_100000_findings_stay_small_and_can_be_filtered(tmp_path):
    write_pair("a", stripes([0, 9]))
    random = np.random.default_rng(0)
    findings = tuple(
        Finding(
            "out-of-range",
            "error",
            f"data/masks/{random.bytes(8).hex()}_{i}.png",
            f"holds 255 (x{i * 7919 % 99991})",
        )
        for i in range(100_000)
    )
    page = render("html", replace(scan("data", n_classes=2), findings=findings))
    assert len(page.encode()) < 5_000_000 and "did not fit" not in page
    # The page's own policy would block the script that stands in for a user's typing.
    unlocked = re.sub(r"<meta http-equiv[^>]*>", "", page)
    document = in_browser(unlocked + TYPING % "_9999", tmp_path)
    assert ">11 of 11<" in document and document.count('<tr class="error">') == 11


def test_a_picture_shows_a_limited_number_of_objects(project):
    write("data/images/a.jpg", stripes([0, 1]))
    write("data/labels/a.txt", "".join(f"{i} .5 .5 .1 .1\n" for i in range(600)))
    page = project.run("scan", "data", "--n-classes", 2, "--format", "html").out
    assert [caption for caption, _ in pictures(page)] == ["data/images/a.jpg (500 of 600 objects)"]
