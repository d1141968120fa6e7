"""The `fix` command."""

from typing import Any

import click

from labelguard._cli.console import emit, exit_status, painter
from labelguard._cli.options import (
    CLASS_FLAGS,
    DATASET_SECTION,
    SectionedCommand,
    color_option,
    dataset_options,
    model_option,
    options_from,
    source_from,
    tune_process,
)
from labelguard._model.choices import Assumption


@click.command(
    cls=SectionedCommand,
    sections={
        "Common options": ("--out", "--with-images", *CLASS_FLAGS),
        "More repairs": ("--map", "--drop", "--resize", "--deep", "--apply-config", "--to"),
        "If fix asks you to decide": ("--assume", "--faint"),
        **DATASET_SECTION,
    },
)
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option(
    "--out", metavar="DIR", help="Write to this new or empty folder. Without it, only print the plan."
)
@click.option(
    "--with-images",
    type=click.Choice(["link", "copy"]),
    help="Write a complete dataset, with images, split lists and a config.",
)
@click.option(
    "--map",
    "maps",
    metavar="OLD=NEW",
    multiple=True,
    help="Replace a value, a #rrggbb color or a class name. NEW may be `ignore`. Repeatable.",
)
@click.option(
    "--apply-config",
    is_flag=True,
    help="Apply the config's `remap`, `reduce_zero_label` and so on to the files.",
)
@click.option("--resize", is_flag=True, help="Resize masks to their images, if the aspect ratio is the same.")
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
    help="With --deep, for labels that cannot be checked against their image: repair them like the others "
    "(follow), or leave them (keep).",
)
@click.option(
    "--assume",
    type=click.Choice([one.value for one in Assumption]),
    multiple=True,
    metavar="READING",
    help="Answer a question that `fix` has asked. It prints the possible answers.",
)
@dataset_options
@color_option
def fix(paths: tuple[str, ...], out: str | None, maps: tuple[str, ...], color: str, **flags: Any) -> int:
    """Write repaired copies of the labels.

    The originals are never changed. If a PATH has its own class names, its ids are converted to the
    config's by name. The exit status is 1 if errors remain, or if you need to decide something.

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
