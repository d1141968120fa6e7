import fcntl
import json
import os
import pty
import re
import shlex
import signal
import struct
import subprocess
import sys
import termios
from pathlib import Path

import pytest
from support import COMMAND, REPOSITORY, contents, python, stripes, write, write_pair, write_pairs

import labelguard
from labelguard._cli.group import cli
from labelguard._config.presets import preset_names
from labelguard._report.manual import markdown
from labelguard._rules import _SUBJECTS, RULES

SCAN = ("scan", "data", "--n-classes", "2")


def test_clean_data_takes_a_few_lines_and_stays_untouched(project):
    write_pairs(stripes([0, 1]))
    before = contents(".")
    assert project.run(*SCAN) == (
        0,
        "labels  data/masks/*.png (4)\nimages  data/images/*.jpg (4)\n"
        "config  flags: 2 classes, no ignore index\n"
        "passed: no errors in 4 labels and 4 images\n",
        "",
    )
    assert contents(".") == before


def test_text_gives_value_count_and_place_and_stays_short(project):
    for i in range(200):
        write(f"data/{i}.png", stripes([0, 1, 7, 7]))
    result = project.run(*SCAN)
    assert result.status == 1 and len(result.out.splitlines()) < 25
    assert "7 (x480, first at row 12, col 0)" in result.out and "197 more" in result.out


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
        ["fix", "data"],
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


@pytest.mark.parametrize("broken", ["None", "lambda *a, **k: marshal.loads(b'')"])
def test_an_internal_fault_is_exit_2_without_a_traceback(broken):
    imports = "import marshal, labelguard._scan.source as s, labelguard._cli as c"
    source = f"{imports}; s.open_source = {broken}; c.main()"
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
    # A shell's background jobs, which the tests may be, inherit an ignored Ctrl-C.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    child = subprocess.Popen([*COMMAND, *SCAN], stderr=its_other_end, stdout=subprocess.PIPE)
    signal.signal(signal.SIGINT, inherited)
    with child:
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
    assert rule.name == name
    assert (rule.check is None) == (_SUBJECTS[name] in ("recorded", "diff"))
    assert all(text.endswith(".") for text in (rule.summary, rule.why, rule.example, rule.remedy))
    assert " ".join(rule.remedy.split()) in " ".join(project.run("rules", name).out.split())


def test_the_rules_page_is_current():
    assert (REPOSITORY / "docs/rules.md").read_text() == markdown(), "run scripts/write_rule_docs.py"


def test_help_loads_nothing_heavy():
    heavy = {"numpy", "PIL", "yaml", "tqdm", "msgspec"}
    source = f"import sys, labelguard._cli.group; print({heavy} & set(sys.modules))"
    assert python(source) == "set()\n"


def test_the_python_api_raises_on_request():
    write_pairs(stripes([0, 1]))
    labelguard.scan("data", n_classes=2).raise_for_errors()
    write_pair("bad", stripes([0, 9]))
    with pytest.raises(labelguard.LabelError, match=r"data/masks/bad\.png: error\[out-of-range\]"):
        labelguard.scan("data", n_classes=2).raise_for_errors()
    with pytest.raises(labelguard.ScanError, match="n_classes"):
        labelguard.scan("data", num_classes=2)


def shell(line):
    """Run a line in bash, where `labelguard` is the code under test."""
    # Under a limit on file sizes, Python would leave truncated bytecode for all later runs.
    script = f'labelguard() {{ PYTHONDONTWRITEBYTECODE=1 {shlex.join(COMMAND)} "$@"; }}; {line}'
    return subprocess.run(["bash", "-c", script], capture_output=True, text=True, check=False)


SCAN_LINE = "labelguard scan data --n-classes 2 --no-cache"


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize(
    "line",
    [
        f"ulimit -f 1; {SCAN_LINE} --format json > out.json",
        f"{SCAN_LINE} >&-",
        "ulimit -f 0; labelguard --help > out.txt",
        "ulimit -f 0; labelguard init data --no-cache",
    ],
)
def test_output_that_is_not_written_whole_is_exit_2(monkeypatch, line, unbuffered):
    write_pairs(stripes([0, 9]), 10)
    monkeypatch.setenv("PYTHONUNBUFFERED", unbuffered)
    done = shell(line)
    assert done.returncode == 2 and re.fullmatch(r"error: .* cannot be written: .*\n", done.stderr)
    assert not os.path.exists("labelguard.yaml")


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("ulimit -f 0; labelguard scan absent --n-classes 2 2> log.txt", 2),
        ("ulimit -f 0; labelguard scan --bogus 2> log.txt", 2),
        ("labelguard scan absent --n-classes 2 2>&-", 2),
        (f"{SCAN_LINE} <&- 2>&-", 0),
    ],
)
def test_the_status_does_not_depend_on_standard_error(line, status):
    write_pairs(stripes([0, 1]))
    assert shell(line).returncode == status


@pytest.mark.parametrize("command", ['scan "$data"', "init .", "fix", "stats", "probe a:b"])
def test_a_deleted_working_directory_is_named(command):
    done = shell(f"data=$PWD; mkdir gone; cd gone; rmdir ../gone; labelguard {command} --n-classes 2")
    assert done.returncode == 2 and "working directory has been deleted" in done.stderr


def test_a_report_replaces_a_file_and_is_appended_to_a_stream():
    write_pairs(stripes([0, 9]), 1)
    line = f"{SCAN_LINE} --format files --report json=/dev/..$PWD/r.json --report files=/dev/stdout"
    shell(f"{line} > out.txt; {line} >> out.txt")
    assert json.loads(Path("r.json").read_text())["ok"] is False
    assert Path("out.txt").read_text() == "data/masks/s0.png\n" * 4


@pytest.mark.parametrize("module", ["click", "msgspec"])
@pytest.mark.parametrize("reaction", ["raise", "raise ImportError from None", "pass"])
def test_ctrl_c_during_an_import_is_quiet(module, reaction):
    write_pairs(stripes([0, 1]))
    source = f"""
import signal, sys
class Interrupter:
    def find_spec(self, name, *rest):
        if name == {module!r}:
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt:
                {reaction}
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.meta_path.insert(0, Interrupter())
from labelguard._cli import main
main()
"""
    done = subprocess.run([sys.executable, "-c", source, *SCAN], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr.strip()) == (130, "")


LATIN_1 = os.fsdecode(b"donn\xe9es")


@pytest.mark.parametrize("folder", [LATIN_1, "a\t1'\\", "a\nb", "~", "-x", "##[a]", "a b"], ids=ascii)
def test_suggested_commands_work_as_printed(project, monkeypatch, folder):
    monkeypatch.setenv("HOME", str(write("home/notes.txt", "").parent.resolve()))
    write(f"./{folder}/masks/a.png", stripes([0, 255]))
    flags = ("--n-classes", 2, "--set", 'exclude="[old"')
    (fix,) = re.findall(r"labelguard fix .*", project.run("scan", f"./{folder}", *flags).out)
    assert shell(fix.replace("--out fixed", "--out -fixed")).returncode == 0
    assert project.run("scan", "./-fixed", *flags).status == 0


@pytest.mark.parametrize("folder", ["~", "a\tb", "null", "-x", "a: #b", "{x}", "2024"], ids=ascii)
def test_a_draft_names_its_folder(project, folder):
    write(f"./{folder}/masks/a.png", stripes([0, 1]))
    assert project.run("init", f"./{folder}").status == 0
    assert project.run("scan", "--format", "json").json["summary"]["labels"] == 1


@pytest.mark.parametrize("folder", [LATIN_1, "a\\b", "a "], ids=ascii)
def test_no_draft_is_written_for_a_folder_that_a_config_cannot_name(project, monkeypatch, folder):
    write(f"{folder}/masks/a.png", stripes([0, 1]))
    result = project.run("init", folder)
    assert result.status == 2 and "`labelguard init .`" in result.err and os.listdir() == [folder]
    monkeypatch.chdir(folder)
    assert project.run("init", ".").status == project.run("scan").status == 0


@pytest.mark.parametrize("command", ["scan", "init", "fix", "stats", "diff", "probe"])
def test_help_lists_each_option_once_and_the_common_ones_first(project, command):
    shown = re.findall(r"^  (?:-\w, )?(--[\w-]+)", project.run(command, "--help").out, re.MULTILINE)
    declared = [flag for option in cli.commands[command].params for flag in option.opts if "--" in flag]
    assert sorted(shown) == sorted([*declared, "--help"])
    assert shown.index("--n-classes") < shown.index("--set")


def test_a_long_chain_of_extends_is_not_called_a_loop(project):
    write_pairs(stripes([0, 1]))
    for i in range(40):
        write(f"{i}.yaml", f"extends: {i + 1}.yaml\n")
    assert "extends more than 32 files in a row" in project.run("scan", "data", "-c", "0.yaml").err


def test_extends_as_a_flag_points_to_config(project):
    write_pairs(stripes([0, 1]))
    assert "Choose the config with --config" in project.run("scan", "data", "--set", "extends=voc").err
