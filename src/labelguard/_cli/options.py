"""The flags that several commands share, and the sections in which `--help` shows them."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import click

from labelguard._model.label_formats import LABEL_FORMATS

if TYPE_CHECKING:
    from labelguard._config.nodes import Node
    from labelguard._measure.meter import Options
    from labelguard._scan.source import Source

_Command = TypeVar("_Command", bound=Callable[..., Any])


CLASS_FLAGS = ("--config", "--n-classes", "--ignore-index")
DATASET_SECTION = {
    "If the dataset is not found or read as you expect": (
        "--labels",
        "--images",
        "--label-format",
        "--read-as",
        "--set",
    )
}


class SectionedCommand(click.Command):
    """A command whose help lists its options under headings. Those that no section names come last."""

    def __init__(self, *args: Any, sections: Mapping[str, Sequence[str]], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.sections = sections

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        rows = {
            max(option.opts, key=len): row
            for option in self.get_params(ctx)
            if isinstance(option, click.Option) and (row := option.get_help_record(ctx))
        }
        for heading, flags in self.sections.items():
            with formatter.section(heading):
                formatter.write_dl([rows.pop(flag) for flag in flags])
        with formatter.section("Other options"):
            formatter.write_dl(list(rows.values()))


def _together(*options: Callable[[Any], Any]) -> Callable[[_Command], _Command]:
    """Return one decorator that adds all these options, in this order."""

    def apply(command: _Command) -> _Command:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


class_map_options = _together(
    click.option(
        "-c",
        "--config",
        metavar="FILE|PRESET",
        help="A labelguard config, your trainer's config, or a preset. Default: the nearest labelguard.yaml.",
    ),
    click.option("--n-classes", metavar="N", help="The number of classes that the model predicts."),
    click.option(
        "--ignore-index",
        metavar="ID|none",
        multiple=True,
        help="A label value that the loss ignores, such as 255. Repeatable.",
    ),
    click.option(
        "--set", "assignments", metavar="KEY=VALUE", multiple=True, help="Set any config key. Repeatable."
    ),
)
dataset_options = _together(
    class_map_options,
    click.option(
        "--labels",
        metavar="FOLDER|PATTERN",
        help="Where the labels are, under PATH, or their Parquet column. Default: detected.",
    ),
    click.option(
        "--images",
        metavar="FOLDER|PATTERN",
        help="Where the images are, under PATH, or their Parquet column. Default: detected.",
    ),
    click.option(
        "--read-as",
        metavar="DECODER",
        help="How your training code reads masks: raw, pillow-gray, opencv-gray, ultralytics or color.",
    ),
    click.option("--label-format", metavar="FORMAT", help=f"{', '.join(LABEL_FORMATS)}. Default: detected."),
    click.option(
        "-j",
        "--jobs",
        type=click.IntRange(1),
        metavar="N",
        help="How many files to read at once. Default: one per CPU.",
    ),
    click.option("--no-cache", is_flag=True, help="Do not read or write the cache."),
)
model_option = click.option(
    "--model",
    metavar="NAME|FOLDER",
    help="Run --deep with a pretrained model, such as facebook/dinov2-small. It finds more, but is slower.",
)
color_option = click.option(
    "--color",
    type=click.Choice(["auto", "always", "never"]),
    default="auto",
    help="When to use colors. Default: on a terminal.",
)
baseline_option = click.option(
    "--baseline", metavar="FILE", help="Hide the known findings that `scan --write-baseline` saved in FILE."
)
report_option = click.option(
    "--report",
    "reports",
    metavar="FILE",
    multiple=True,
    help="Also write a report, such as report.html. The extension gives the format, or write FORMAT=FILE. "
    "Repeatable.",
)


def format_option(formats: Sequence[str] = ("text", "json")) -> Callable[[_Command], _Command]:
    """Return the decorator that adds `--format`."""
    return click.option(
        "--format",
        "output_format",
        type=click.Choice(formats),
        default="text",
        metavar="FORMAT",
        help=f"What to print: {', '.join(formats)}. Default: text.",
    )


def overrides_from(flags: dict[str, Any]) -> dict[str, "Node"]:
    """Return the config settings that the flags give."""
    from labelguard._config.overrides import OWN_FLAGS, from_flags

    return from_flags({key: flags.get(key) for key in OWN_FLAGS}, flags["assignments"])


def source_from(paths: Sequence[str], flags: dict[str, Any], *, search: bool = True) -> "Source":
    """Open the dataset and its config as the flags say."""
    from labelguard._scan.source import open_source

    command = click.get_current_context().command.name or "scan"
    return open_source(paths, flags["config"], overrides_from(flags), search=search, command=command)


def tune_process() -> None:
    """Silence warnings and logs, and collect garbage rarely. Only for commands that run no user code.

    A command calls this before its imports, which would otherwise set off many collections.
    """
    import gc
    import logging
    import warnings

    # Libraries warn of harmless metadata, and log each fault that is then retried or reported.
    warnings.simplefilter("ignore")
    logging.disable()
    # Records hold no cycles, and each collection walks all the new ones.
    gc.set_threshold(1_000_000)


def options_from(flags: dict[str, Any]) -> "Options":
    """Return the options for measuring that the flags give."""
    from labelguard._cli.console import progress_bar
    from labelguard._measure.meter import Options

    return Options(
        flags["jobs"],
        progress_bar,
        not flags["no_cache"],
        flags.get("decoder", "auto"),
        flags.get("scheduler"),
        model=flags.get("model"),
    )
