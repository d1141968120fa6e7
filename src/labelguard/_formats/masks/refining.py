"""Reads again the masks that need an array key, a channel axis or an exact recount."""

from collections import defaultdict
from collections.abc import Mapping

from msgspec.structs import replace

from labelguard._base.errors import ScanError
from labelguard._base.wording import dimensions, listed
from labelguard._config.command_lines import shell_line
from labelguard._formats import Measured
from labelguard._formats.masks.axes import channel_form, key_by_shape
from labelguard._model.facts import Failure, Form, ImageFacts, MaskFacts
from labelguard._model.request import Request
from labelguard._model.shapes import can_be_color, without
from labelguard._model.value_map import ValueMap

_MAX_CHOICES = 8


def refine(measured: Measured) -> None:
    _choose_arrays(measured)
    _split_channels(measured)
    _recount(measured)


def _headers(measured: Measured, position: int) -> list[ImageFacts]:
    records = map(measured.images.get, measured.samples[position].images)
    return [record for record in records if type(record) is ImageFacts]


def _read_again(measured: Measured, forms: Mapping[int, Form], request: Request) -> None:
    """Replace the facts at these positions, reading each file in its own form."""
    by_request: dict[Form, list[int]] = defaultdict(list)
    for position, form in forms.items():
        by_request[form.reading()].append(position)
    for form, positions in by_request.items():
        measured.read_again(positions, request.like(form))


def _choose_arrays(measured: Measured) -> None:
    """In a file of several arrays, take the one that has its image's shape. Ask if that settles none."""
    forms = {}
    for position, record in enumerate(measured.facts):
        if type(record) is Failure and (key := key_by_shape(record, _headers(measured, position))):
            forms[position] = Form(key=key)
    _read_again(measured, forms, measured.request)
    failures = [record for record in measured.facts if type(record) is Failure and record.arrays]
    if failures and not any(type(record) is MaskFacts for record in measured.facts):
        _ask_for_key(failures)


def _ask_for_key(failures: list[Failure]) -> None:
    """Raise ScanError with the flag for each array that may be the label. Sound files are no findings."""
    shapes = {key: shape for failure in failures for key, shape in failure.arrays}
    keys = [key for key, shape in shapes.items() if sum(length > 1 for length in shape) > 1] or list(shapes)
    arrays = listed([f"{key} ({dimensions(shape) or 'a number'})" for key, shape in shapes.items()])
    choices = ["  " + shell_line(["--set", f"array_key={key}"]) for key in keys[:_MAX_CHOICES]]
    raise ScanError(
        f"the label files hold several arrays: {arrays}. The images' shapes do not show which is the label. "
        "Name it as `array_key` in the config, or add one of these:\n" + "\n".join(choices)
    )


def _split_channels(measured: Measured) -> None:
    """Take an axis for the channels where the image or the config says that it is one."""
    forms = {}
    for position, record in enumerate(measured.facts):
        if type(record) is not MaskFacts or len(record.shape) < 3:
            continue
        form = channel_form(record, _headers(measured, position), measured.config)
        if form is None:
            continue
        axis = form.channel_axis or 0
        channels = record.shape[axis]
        countable = form.one_hot or can_be_color(channels, record.dtype) or measured.config.read_as != "raw"
        binary = record.complete and set(record.stored) <= {0, 1, 255}
        if (countable or binary) and not form.doubtful:
            forms[position] = form
        else:
            shape = without(record.shape, axis)
            measured.facts[position] = MaskFacts(
                shape, record.dtype, channels, record.file_type, (), b"", form=form
            )
    _read_again(measured, forms, measured.request)


def _has_countless_colors(record: MaskFacts) -> bool:
    """True if an incomplete record is that of a mask in color, whose commonest colors tell what it is."""
    return can_be_color(record.channels, record.dtype) and not record.form.doubtful


def _recount(measured: Measured) -> None:
    """Judge a mask with too many values for a record against the config, as it is read."""
    config = measured.config
    forms = {
        position: record.form
        for position, record in enumerate(measured.facts)
        if type(record) is MaskFacts
        and not record.complete
        and (record.channels == 1 or config.read_as != "raw" or _has_countless_colors(record))
    }
    _read_again(measured, forms, replace(measured.request, recount=ValueMap.of(config)))
