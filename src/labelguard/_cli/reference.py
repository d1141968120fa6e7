"""The commands that look things up."""

import click

from labelguard._cli.console import emit


@click.command()
@click.argument("name", required=False)
def rules(name: str | None) -> None:
    """List the rules, or explain one."""
    from labelguard._commands.reference import describe_rules

    emit(describe_rules(name))


@click.command()
@click.argument("name", required=False)
def presets(name: str | None) -> None:
    """List the built-in configs for public datasets, or print one."""
    from labelguard._commands.reference import describe_presets

    emit(describe_presets(name))
