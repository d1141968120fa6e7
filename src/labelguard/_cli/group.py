"""The group of all commands, and what their failures look like.

Commands import what they need when they run, so that `--help` loads nothing but click.
"""

import errno
import io
import os

import click

from labelguard._base.errors import ScanError
from labelguard._base.secrets import masked
from labelguard._base.version import VERSION
from labelguard._cli import diff, fix, init, probe, reference, scan, stats, triage
from labelguard._cli.console import CANNOT_RUN, complain, emit, failures_dropped, require_streams

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def _show_version(context: click.Context, option: click.Parameter, wanted: bool) -> None:
    if wanted:
        from labelguard._rasters.readers.png_fast import AVAILABLE

        if AVAILABLE:
            decoder = "C fast path"
        else:
            decoder = "Pillow only; the C extension was not built"
        emit(f"labelguard {VERSION} (PNG masks: {decoder})\n")
        context.exit()


class _Group(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        """Keep the order below, which has the common commands first. click would sort them by name."""
        return list(self.commands)


@click.group(
    cls=_Group,
    commands=[
        scan.scan,
        init.init,
        fix.fix,
        stats.stats,
        diff.diff,
        triage.triage,
        probe.probe,
        reference.rules,
        reference.presets,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Exit status: 0 no errors, 1 errors in the labels, 2 could not check, 130 interrupted.",
)
@click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_show_version,
    help="Show the version.",
)
def cli() -> None:
    """Check dataset labels before training: name the bad files, say why, and say what to do."""


def run() -> int:
    """Run the command that the arguments name, and return its exit status."""
    require_streams()
    try:
        # On Windows, click would expand the pattern in `--labels "masks/*.png"`, quoted or not.
        return cli.main(prog_name="labelguard", standalone_mode=False, windows_expand_args=False) or 0
    except click.Abort as abort:
        # click takes every EOFError for the end of a prompt's input, and labelguard has no prompts.
        if isinstance(abort.__context__, EOFError):
            raise abort.__context__ from None
        raise KeyboardInterrupt from None


def explain_failure(error: Exception) -> int:
    """Tell the user why a command could not run, and return the exit status."""
    with failures_dropped():
        if isinstance(error, click.ClickException):
            # click quotes the argument that it rejects.
            usage = io.StringIO()
            error.show(usage)
            click.echo(masked(usage.getvalue()), err=True, nl=False)
        elif isinstance(error, ScanError):
            complain(str(error))
        elif isinstance(error, OSError) and error.errno in _NO_ROOM:
            complain(f"{error.filename or 'the output'} cannot be written: {error.strerror}.")
        else:
            if os.environ.get("LABELGUARD_DEBUG"):
                import traceback

                traceback.print_exception(error)
            reason = masked(f"{type(error).__name__}: {error}")
            complain(
                f"the labels were not checked, because labelguard failed: {reason}\n"
                "This is a bug. Please report it, with the output of a run under LABELGUARD_DEBUG=1."
            )
    return CANNOT_RUN
