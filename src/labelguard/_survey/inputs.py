"""Says in words what a scan has read."""

from labelguard._model.results import Inputs
from labelguard._survey import Survey


def describe_inputs(survey: Survey) -> Inputs:
    config, description = survey.config, survey.dataset.description
    notes = list(description.notes)
    if silenced := [name for name, level in config.rules.items() if level == "off"]:
        notes.append("rules turned off: " + ", ".join(silenced))
    origin = config.origin
    if config.names_found and not config.file and not config.preset:
        origin = "the labels' own classes"
    return Inputs(
        config=origin,
        class_map=config.describe_class_map(),
        labels=tuple(description.labels),
        images=tuple(description.images),
        left_out=tuple(description.left_out),
        notes=tuple(notes),
    )
