"""The manual against the program: its links, its commands, its names and the output that it quotes."""

import re
import runpy
import shlex
from pathlib import Path

import click
import pytest
from support import REPOSITORY

from labelguard._cli.group import cli
from labelguard._config.schema import KEYS
from labelguard._model.choices import Assumption

PAGES = ["README.md", "CHANGELOG.md", "benchmarks/README.md"]
PAGES += sorted(f"docs/{page.name}" for page in (REPOSITORY / "docs").glob("*.md"))


def text_of(page):
    return (REPOSITORY / page).read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text_of(page), re.DOTALL | re.MULTILINE)


def anchors(page):
    prose = "".join(text_of(page).split("```")[::2])
    headings = re.findall(r"^#+ (.+)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", text_of(page)):
        name, _, anchor = link.partition("#")
        target = (REPOSITORY / page).parent / (name or Path(page).name)
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_readme_leads_to_every_page():
    readme = text_of("README.md")
    assert [page for page in PAGES if page.startswith("docs/") and f"({page})" not in readme] == []


def test_every_command_in_the_manual_parses():
    lines = [line for page in PAGES for block in blocks(page, "sh") for line in block.splitlines()]
    commands = [shlex.split(line, comments=True) for line in lines if line.startswith("labelguard ")]
    assert commands
    for _, name, *arguments in commands:
        context = click.Context(cli.commands[name])
        # Only the parser runs, since the files that the commands name are not there.
        context.command.make_parser(context).parse_args(arguments)


def test_every_option_key_and_reading_is_documented():
    manual = "".join(text_of(page) for page in PAGES if page.startswith("docs/"))
    options = {
        max(parameter.opts, key=len)
        for command in cli.commands.values()
        for parameter in command.params
        if isinstance(parameter, click.Option) and not parameter.hidden
    }
    assert options - set(re.findall(r"--[a-z-]+", manual)) == set()
    assert [key for key in KEYS if f"`{key}`" not in text_of("docs/configuration.md")] == []
    assert [word.value for word in Assumption if f"`{word.value}`" not in text_of("docs/fix.md")] == []


def test_the_readme_quotes_the_real_output(project):
    runpy.run_path(str(REPOSITORY / "examples/make_dataset.py"))["write_dataset"](Path("example-data"))
    printed = project.run("scan", "example-data", "--deep").out.splitlines()
    (quoted,) = blocks("README.md", "text")
    assert [line for line in quoted.splitlines() if line not in printed] == []
