"""The `fix` command."""

from typing import Any

import click

from labelguard._cli.console import emit, exit_status, painter
from labelguard._cli.options import (
    color_option,
    dataset_options,
    model_option,
    options_from,
    source_from,
    tune_process,
)
from labelguard._model.choices import Assumption


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option(
    "--out", metavar="DIR", help="A new or empty folder for the labels. Without it, print the plan."
)
@click.option(
    "--with-images",
    type=click.Choice(["link", "copy"]),
    help="Write a whole dataset: also its images, its lists and a config.",
)
@click.option(
    "--map",
    "maps",
    metavar="OLD=NEW",
    multiple=True,
    help="Change a value, a #rrggbb color or a class of the source. NEW may be `ignore`. Repeatable.",
)
@click.option(
    "--apply-config", is_flag=True, help="Store what the loss receives, after `remap` and the like."
)
@click.option(
    "--resize", is_flag=True, help="Scale masks to their images, where the proportions are the same."
)
@click.option("--drop", is_flag=True, help="Leave out the objects and samples that cannot be repaired.")
@click.option(
    "--decisions",
    metavar="FILE",
    help="Keep, drop or repair single samples, as a CSV of path, decision and map says. The HTML report "
    "saves one.",
)
@click.option("--to", type=click.Choice(["masks"]), help="Convert LabelMe files to masks/ and images/.")
@click.option(
    "--deep",
    is_flag=True,
    help="Also compare with the images, and undo flips, turns, wrong pairings and swapped classes.",
)
@model_option
@click.option(
    "--faint",
    type=click.Choice(["follow", "keep"]),
    help="With --deep: treat labels that are too faint to judge like the rest of their set, or keep them.",
)
@click.option(
    "--assume",
    type=click.Choice([one.value for one in Assumption]),
    multiple=True,
    metavar="READING",
    help="Settle what `fix` has left undecided. It prints the words to give.",
)
@dataset_options
@color_option
def fix(paths: tuple[str, ...], out: str | None, maps: tuple[str, ...], color: str, **flags: Any) -> int:
    """Write repaired copies of the labels.

    The originals are never changed. Each PATH is read under its own class names, and written under the
    config's. The exit status is 1 if errors remain, or if something is left for you to decide.

    \b
      labelguard fix data/ --n-classes 2
      labelguard fix data/ --config voc --map 77=255 --with-images link --out fixed/
      labelguard fix first/ second/ --config common.yaml --with-images link --out merged/
      labelguard fix data/ --to masks --out masks-and-images/
      labelguard fix data/ --n-classes 2 --deep --out fixed/
    """
    tune_process()
    from PIL import Image

    from labelguard._commands.fix import run_fix
    from labelguard._model.fix_task import FixTask

    # `max_pixels` takes the place of Pillow's own limit.
    Image.MAX_IMAGE_PIXELS = None
    task = FixTask(
        maps=maps,
        with_images=flags["with_images"],
        apply_config=flags["apply_config"],
        resize=flags["resize"],
        drop=flags["drop"],
        to_masks=flags["to"] is not None,
        deep=flags["deep"] or flags["model"] is not None,
        faint=flags["faint"],
        assumed=tuple(map(Assumption, flags["assume"])),
        decisions=flags["decisions"],
    )
    repair = run_fix(source_from(paths, flags), options_from(flags), task, out)
    emit(repair.render(painter(color)))
    return exit_status(repair.ok)
