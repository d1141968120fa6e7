"""Reads again the masks that need an array key, a channel axis or an exact recount."""

from collections import defaultdict
from collections.abc import Mapping

from msgspec.structs import replace

from labelguard._formats import Measured
from labelguard._formats.masks.axes import channel_form, key_by_shape
from labelguard._model.facts import Failure, Form, ImageFacts, MaskFacts
from labelguard._model.request import Request
from labelguard._model.shapes import can_be_color, without
from labelguard._model.value_map import ValueMap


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
        paths = [measured.samples[position].label for position in positions]
        for position, record in zip(positions, measured.measure(paths, request.like(form))):
            measured.facts[position] = record


def _choose_arrays(measured: Measured) -> None:
    """In a file of several arrays, take the one that has its image's shape."""
    forms = {}
    for position, record in enumerate(measured.facts):
        if type(record) is Failure and (key := key_by_shape(record, _headers(measured, position))):
            forms[position] = Form(key=key)
    _read_again(measured, forms, measured.request)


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
        if countable and not form.doubtful:
            forms[position] = form
        else:
            shape = without(record.shape, axis)
            measured.facts[position] = MaskFacts(
                shape, record.dtype, channels, record.file_type, (), b"", b"", form=form
            )
    _read_again(measured, forms, measured.request)


def _recount(measured: Measured) -> None:
    """Judge a mask with too many values for a record against the config, as it is read."""
    config = measured.config
    forms = {
        position: record.form
        for position, record in enumerate(measured.facts)
        if type(record) is MaskFacts
        and not record.complete
        and (record.channels == 1 or config.read_as != "raw")
    }
    _read_again(measured, forms, replace(measured.request, recount=ValueMap.of(config)))
