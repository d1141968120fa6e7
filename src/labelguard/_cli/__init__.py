"""The command line: the only place that prints or exits.

Commands import what they need when they run, so that `--help` loads nothing but click.
"""

import gc
import os
import sys
from typing import NoReturn

import click

from labelguard._base.errors import ScanError
from labelguard._base.version import VERSION
from labelguard._cli import fix, init, probe, reference, scan, stats, triage
from labelguard._cli.console import complain

CANNOT_RUN = 2
INTERRUPTED = 130


def _show_version(context: click.Context, option: click.Parameter, wanted: bool) -> None:
    if wanted:
        from labelguard._rasters.readers.png_fast import AVAILABLE

        if AVAILABLE:
            decoder = "C fast path"
        else:
            decoder = "Pillow only; the C extension was not built"
        click.echo(f"labelguard {VERSION} (PNG masks: {decoder})")
        context.exit()


@click.group(
    commands=[
        scan.scan,
        init.init,
        fix.fix,
        stats.stats,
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


def main() -> NoReturn:
    """Run the command line and exit. This is the one place that turns errors into an exit status."""
    try:
        status = cli.main(prog_name="labelguard", standalone_mode=False) or 0
    except click.ClickException as error:
        error.show()
        status = CANNOT_RUN
    except ScanError as error:
        complain(str(error))
        status = CANNOT_RUN
    except (click.Abort, KeyboardInterrupt):
        sys.stderr.flush()
        # A thread may be deep in a decoder, and a normal exit could wait for it.
        os._exit(INTERRUPTED)
    except Exception as error:
        if os.environ.get("LABELGUARD_DEBUG"):
            import traceback

            traceback.print_exc()
        complain(
            f"the labels were not checked, because labelguard failed: {type(error).__name__}: {error}\n"
            "This is a bug. Please report it, with the output of a run under LABELGUARD_DEBUG=1."
        )
        status = CANNOT_RUN
    # The collections at exit would walk every record, only to free what the system frees anyway.
    gc.freeze()
    sys.exit(status)
