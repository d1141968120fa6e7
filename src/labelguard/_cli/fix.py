"""The `fix` command."""

from typing import Any

import click

from labelguard._cli.console import emit, exit_status, painter
from labelguard._cli.options import color_option, dataset_options, options_from, source_from, tune_process


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option(
    "--out", metavar="DIR", help="A new or empty folder for the labels. Without it, print the plan."
)
@click.option("--map", "maps", metavar="OLD=NEW", multiple=True, help="Change a stored value. Repeatable.")
@click.option(
    "--deep", is_flag=True, help="Also compare with the images, and undo flips, turns and wrong pairings."
)
@dataset_options
@color_option
def fix(paths: tuple[str, ...], out: str | None, maps: tuple[str, ...], color: str, **flags: Any) -> int:
    """Write repaired copies of the labels.

    The originals are never changed, and nothing is guessed. The exit status is 1 if errors remain.

    \b
      labelguard fix data/ --n-classes 2
      labelguard fix data/ --config voc --map 77=255 --out fixed/
      labelguard fix data/ --n-classes 2 --deep --out fixed/
    """
    tune_process()
    from PIL import Image

    from labelguard._commands.fix import run_fix

    # `max_pixels` takes the place of Pillow's own limit.
    Image.MAX_IMAGE_PIXELS = None
    repair = run_fix(source_from(paths, flags), options_from(flags), maps, out, deep=flags["deep"])
    emit(repair.render(painter(color)))
    return exit_status(repair.ok)
