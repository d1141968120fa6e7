"""Second readings, for the masks whose first one the images or the config show to be too little."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from labelguard._base.progress import Advance, unwatched
from labelguard._formats.masks.axes import channel_form, key_by_shape
from labelguard._measure.meter import Meter
from labelguard._model.config import Config
from labelguard._model.dataset import Sample
from labelguard._model.facts import Facts, Failure, Form, ImageFacts, MaskFacts
from labelguard._model.request import Request
from labelguard._model.shapes import can_be_color, without
from labelguard._model.value_map import ValueMap


def measure_each(
    meter: Meter, paths: Sequence[str], forms: Sequence[Form], request: Request, advance: Advance
) -> list[Facts]:
    """Each file in its own form."""
    alike: dict[Form, list[int]] = defaultdict(list)
    for i, form in enumerate(forms):
        alike[Form(key=form.key, channel_axis=form.channel_axis, one_hot=form.one_hot)].append(i)
    found: dict[int, Facts] = {}
    for form, members in alike.items():
        found.update(zip(members, meter.measure([paths[i] for i in members], request.like(form), advance)))
    return [found[i] for i in range(len(paths))]


def reread(
    meter: Meter,
    labels: Sequence[Sample],
    facts: list[Facts],
    images: Mapping[str, Facts],
    request: Request,
    config: Config,
) -> None:
    def headers(i: int) -> list[ImageFacts]:
        return [header for path in labels[i].images if type(header := images.get(path)) is ImageFacts]

    def again(forms: Mapping[int, Form], request: Request) -> None:
        paths = [labels[i].label for i in forms]
        for i, record in zip(forms, measure_each(meter, paths, [*forms.values()], request, unwatched)):
            facts[i] = record

    keys = {i: key_by_shape(record, headers(i)) for i, record in enumerate(facts) if type(record) is Failure}
    again({i: Form(key=key) for i, key in keys.items() if key}, request)

    layered = {}
    for i, record in enumerate(facts):
        if (
            type(record) is MaskFacts
            and len(record.shape) > 2
            and (form := channel_form(record, headers(i), config))
        ):
            axis = form.channel_axis or 0
            channels, shape = record.shape[axis], without(record.shape, axis)
            colors = can_be_color(channels, record.dtype)
            if not form.doubtful and (form.one_hot or colors or config.read_as != "raw"):
                layered[i] = form
            else:
                facts[i] = MaskFacts(shape, record.dtype, channels, record.file_type, (), b"", b"", form=form)
    again(layered, request)

    # With too many values for a record, a mask is judged against the config as it is read.
    crowded = {
        i: record.form
        for i, record in enumerate(facts)
        if type(record) is MaskFacts
        and not record.complete
        and (record.channels == 1 or config.read_as != "raw")
    }
    again(crowded, replace(request, recount=ValueMap.of(config)))
