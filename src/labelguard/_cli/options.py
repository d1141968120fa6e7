"""The flags that several commands share."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import click

from labelguard._model.label_formats import LABEL_FORMATS

if TYPE_CHECKING:
    from labelguard._config.nodes import Node
    from labelguard._measure.meter import Options
    from labelguard._scan.source import Source

_Command = TypeVar("_Command", bound=Callable[..., Any])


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
        help="The config, or your trainer's. Default: the nearest labelguard.yaml.",
    ),
    click.option("--n-classes", metavar="N", help="The number of classes that the model predicts."),
    click.option(
        "--ignore-index", metavar="ID|none", multiple=True, help="A value that the loss skips. Repeatable."
    ),
    click.option(
        "--set", "assignments", metavar="KEY=VALUE", multiple=True, help="Any other config key. Repeatable."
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
        help="How your loader decodes masks: raw, pillow-gray, opencv-gray, ultralytics or color.",
    ),
    click.option("--label-format", metavar="FORMAT", help=f"{', '.join(LABEL_FORMATS)}. Default: detected."),
    click.option(
        "-j", "--jobs", type=click.IntRange(1), metavar="N", help="Files to read at once. Default: the CPUs."
    ),
    click.option("--no-cache", is_flag=True, help="Read every file again, and store nothing."),
)
model_option = click.option(
    "--model",
    metavar="NAME|FOLDER",
    help="A pretrained vision model for --deep, such as facebook/dinov2-small. It finds more, and is slower.",
)
format_option = click.option(
    "--format", "output_format", type=click.Choice(["text", "json"]), default="text", help="Default: text."
)
color_option = click.option(
    "--color", type=click.Choice(["auto", "always", "never"]), default="auto", help="Default: on a terminal."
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
    # Records hold no cycles.
    gc.set_threshold(200_000)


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
