import fcntl
import os
import pty
import signal
import struct
import subprocess
import sys
import termios

import pytest
from support import COMMAND, REPOSITORY, contents, python, stripes, write, write_pair, write_pairs

import labelguard
from labelguard._config.presets import preset_names
from labelguard._report.manual import markdown
from labelguard._rules import RULES

SCAN = ("scan", "data", "--n-classes", "2")


def test_clean_data_takes_a_few_lines_and_stays_untouched(project):
    write_pairs(stripes([0, 1]))
    before = contents(".")
    assert project.run(*SCAN) == (
        0,
        "labels  data/masks/*.png (4)\nimages  data/images/*.jpg (4)\n"
        "config  flags: 2 classes, no ignore index\n"
        "\npassed: no errors in 4 labels and 4 images\n",
        "",
    )
    assert contents(".") == before


def test_text_gives_value_count_and_place_and_stays_short(project):
    for i in range(200):
        write(f"data/{i}.png", stripes([0, 1, 7, 7]))
    result = project.run(*SCAN)
    assert result.status == 1 and len(result.out.splitlines()) < 25
    assert "7 (x480, first at row 12, col 0)" in result.out and "195 more" in result.out


def test_the_json_document(project):
    write_pair("a", stripes([0, 1, 8, float("nan")], "float32"), "tif")
    document = project.run(*SCAN, "--set", "remap={8: 9}", "--format", "json").json
    assert (document["version"], document["ok"]) == (1, False)
    assert document["summary"] == {"labels": 1, "images": 1, "errors": 2, "warnings": 0, "cached": 0}
    assert [(f["rule"], f["path"], f["line"], f["values"]) for f in document["findings"]] == [
        (
            "out-of-range",
            "data/masks/a.tif",
            None,
            [{"value": 9, "stored": 8, "count": 240, "first": [12, 0]}],
        ),
        ("non-integer", "data/masks/a.tif", None, [{"value": "nan", "count": 240, "first": [18, 0]}]),
    ]
    assert document["classes"][1] == {"id": 1, "name": "1", "count": 240, "files": 1}


@pytest.mark.parametrize("output_format", ["text", "json"])
def test_names_stay_text(project, output_format):
    write("data/" + os.fsdecode(b"a\x1b[2J\n\xff\xc2\x9b\xe2\x80\xae.png"), stripes([0, 9]))
    out = project.run(*SCAN, "--format", output_format).out
    assert out.replace("\n", "").isprintable() and "\\xff" in out


@pytest.mark.parametrize(
    "arguments",
    [
        ["scan", "nowhere", "--n-classes", "2"],
        ["scan", "data"],
        [*SCAN, "--bogus"],
        [*SCAN, "--set", "threshold"],
        [*SCAN, "--config", "missing.yaml"],
        ["rules", "nope"],
        ["presets", "nope"],
    ],
)
def test_what_cannot_run_exits_2_on_standard_error(project, arguments):
    write_pairs(stripes([0, 1]))
    result = project.run(*arguments)
    assert (result.status, result.out) == (2, "") and result.err


def test_an_internal_fault_is_exit_2_without_a_traceback():
    source = "import labelguard._pipeline.source as s, labelguard._cli as c; s.open_source = None; c.main()"
    done = subprocess.run([sys.executable, "-c", source, *SCAN], capture_output=True, text=True, check=False)
    assert done.returncode == 2 and "This is a bug" in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("flag", "variables", "colored"),
    [
        ("auto", [], False),
        ("auto", ["FORCE_COLOR"], True),
        ("auto", ["FORCE_COLOR", "NO_COLOR"], False),
        ("always", ["NO_COLOR"], True),
    ],
)
def test_color(project, monkeypatch, flag, variables, colored):
    write_pairs(stripes([0, 1]))
    for name in variables:
        monkeypatch.setenv(name, "1")
    assert ("\x1b[" in project.run(*SCAN, "--color", flag).out) is colored


def test_a_closed_pipe_is_quiet_and_keeps_the_status():
    write_pairs(stripes([0, 9]))
    with subprocess.Popen([*COMMAND, *SCAN], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        child.stdout.close()
        assert (child.stderr.read(), child.wait()) == (b"", 1)


def test_a_terminal_gets_a_bar_and_ctrl_c_exits_130():
    first = write("data/0.gif", stripes(range(200), size=(3000, 3000)))
    for i in range(1, 900):
        os.link(first, f"data/{i}.gif")
    terminal, its_other_end = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    with subprocess.Popen([*COMMAND, *SCAN], stderr=its_other_end, stdout=subprocess.PIPE) as child:
        os.close(its_other_end)
        assert b"checking" in os.read(terminal, 100)
        child.send_signal(signal.SIGINT)
        assert (child.wait(timeout=30), child.stdout.read()) == (130, b"")
    os.close(terminal)


def test_rules_presets_and_version(project):
    assert all(name in project.run("rules").out for name in RULES)
    assert all(name in project.run("presets").out for name in preset_names())
    assert "n_classes: 21" in project.run("presets", "voc.yaml").out
    assert labelguard.__version__ in project.run("--version").out


@pytest.mark.parametrize("name", RULES)
def test_every_rule_has_a_manual(project, name):
    rule = RULES[name]
    assert all(text.endswith(".") for text in (rule.summary, rule.why, rule.example, rule.remedy))
    assert " ".join(rule.remedy.split()) in " ".join(project.run("rules", name).out.split())


def test_the_rules_page_is_current():
    assert (REPOSITORY / "docs/rules.md").read_text() == markdown(), "run scripts/write_rule_docs.py"


def test_help_loads_nothing_heavy():
    source = (
        "import sys, labelguard._cli; print({'numpy', 'PIL', 'yaml', 'tqdm', 'msgspec'} & set(sys.modules))"
    )
    assert python(source) == "set()\n"


def test_the_python_api_raises_on_request():
    write_pairs(stripes([0, 1]))
    labelguard.scan("data", n_classes=2).raise_for_errors()
    write_pair("bad", stripes([0, 9]))
    with pytest.raises(labelguard.LabelError, match=r"data/masks/bad\.png: error\[out-of-range\]"):
        labelguard.scan("data", n_classes=2).raise_for_errors()
    with pytest.raises(labelguard.ScanError, match="n_classes"):
        labelguard.scan("data", num_classes=2)
