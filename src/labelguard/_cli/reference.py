"""The commands that look things up."""

import click

from labelguard._base.errors import ScanError
from labelguard._cli.console import emit


@click.command()
@click.argument("name", required=False)
def rules(name: str | None) -> None:
    """List the rules, or explain one."""
    from labelguard._base.wording import did_you_mean
    from labelguard._report.manual import manual, overview
    from labelguard._rules import RULES

    if name is not None and name not in RULES:
        raise ScanError(
            f"there is no rule `{name}`.{did_you_mean(name, RULES)} `labelguard rules` lists them."
        )
    emit(overview() if name is None else manual(RULES[name]))


@click.command()
@click.argument("name", required=False)
def presets(name: str | None) -> None:
    """List the bundled configs, or print one."""
    from labelguard._config.presets import preset_names, preset_summary, preset_text, require_preset

    if name is not None:
        emit(preset_text(require_preset(name, f"there is no preset `{name}`.")))
        return
    width = max(map(len, preset_names()))
    emit("".join(f"{preset:{width}}  {preset_summary(preset)}\n" for preset in preset_names()))
