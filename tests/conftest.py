import os
from collections import defaultdict

import pytest
from hypothesis import HealthCheck, settings
from support import Project

from labelguard._rules import enabled_rules, runnable_rules

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch, capsysbinary):
    """An empty working directory, with a cache of its own and none of the caller's settings."""
    root = tmp_path / "project"
    root.mkdir()
    monkeypatch.chdir(root)
    for name in list(os.environ):
        if name.startswith(("GITHUB_", "GIT_")) or name in ("NO_COLOR", "FORCE_COLOR", "PRE_COMMIT"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("LABELGUARD_CACHE_DIR", str(tmp_path / "cache"))
    return Project(root, monkeypatch, capsysbinary)


@pytest.fixture(autouse=True)
def skipped_rules_find_nothing(monkeypatch):
    """Prove the table of subjects on every dataset that a test judges: a check that it skips is silent."""

    def proved(survey):
        runnable = runnable_rules(survey)
        for rule in enabled_rules(survey.config):
            if rule.check and rule not in runnable and any(rule.check(survey)):
                pytest.fail(f"`{rule.name}` has the wrong subject in _rules/__init__.py")
        return runnable

    monkeypatch.setattr("labelguard._scan.judge.runnable_rules", proved)


@pytest.fixture
def bucket(monkeypatch):
    from bucket import serve

    with serve(monkeypatch) as served:
        yield served


def pytest_terminal_summary(terminalreporter):
    """Say what was left out, and for want of what."""
    files = defaultdict(set)
    for report in terminalreporter.stats.get("skipped", ()):
        files[report.longrepr[2].removeprefix("Skipped: ")].add(
            os.path.basename(report.nodeid.split("::")[0])
        )
    for reason, names in sorted(files.items()):
        terminalreporter.write_line(f"left out, {reason}: all or part of {', '.join(sorted(names))}")
    if files:
        terminalreporter.write_line(
            "`sh scripts/test.sh --all` installs every Python package that tests need."
        )


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    from browser import Browser

    running = Browser(tmp_path_factory.mktemp("profile"))
    yield running
    running.close()
