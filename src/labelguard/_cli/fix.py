from typing import Any

import click

from labelguard._cli.console import emit, painter
from labelguard._cli.options import color_option, dataset_options, options_from, source_from


@click.command()
@click.argument("path", required=False)
@click.option(
    "--out", metavar="DIR", help="A new or empty folder for the labels. Without it, print the plan."
)
@click.option("--map", "maps", metavar="OLD=NEW", multiple=True, help="Change a stored value. Repeatable.")
@dataset_options
@color_option
def fix(path: str | None, out: str | None, maps: tuple[str, ...], color: str, **flags: Any) -> int:
    """Write repaired copies of the labels.

    The originals are never changed, and nothing is guessed. The exit status is 1 if errors remain.

    \b
      labelguard fix data/ --n-classes 2
      labelguard fix data/ --config voc --map 77=255 --out fixed/
    """
    from PIL import Image

    from labelguard._diagnose.plan import make_plan, parse_mapping
    from labelguard._pipeline.collect import collect
    from labelguard._pipeline.repair.carry_out import carry_out
    from labelguard._pipeline.repair.staging import destination
    from labelguard._report import text
    from labelguard._report.plan import render_changes, render_next_steps, render_plan

    paint = painter(color)
    source, options = source_from([path] if path else [], flags), options_from(flags)
    if out is not None:
        destination(out, source.paths)
    survey = collect(source, options)
    mapping = parse_mapping(maps, of_names=survey.config.label_format == "voc-xml")
    plan = make_plan(survey, mapping, source.commands)
    if out is None:
        emit(render_plan(plan, source.commands.fix(mapping), paint))
        return 1 if plan.remaining else 0

    # The scan has applied `max_pixels` to these files already.
    Image.MAX_IMAGE_PIXELS = None
    report = carry_out(plan, source, out, options)
    shown = source.store.resolve(out)
    emit(
        "\n".join(
            [
                render_changes(plan, paint),
                text.render(report, paint),
                render_next_steps(plan, shown, ok=report.ok),
            ]
        )
    )
    return 0 if report.ok else 1
