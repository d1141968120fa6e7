"""Says in words what a scan has read."""

from labelguard._model.results import Inputs
from labelguard._survey import Survey


def describe_inputs(survey: Survey) -> Inputs:
    config, dataset = survey.config, survey.dataset
    notes = list(dataset.notes)
    if silenced := [name for name, level in config.rules.items() if level == "off"]:
        notes.append("rules turned off: " + ", ".join(silenced))
    places = (dataset.label_places, dataset.image_places, dataset.left_out, notes)
    origin = "the labels' own classes" if config.names_found and config.origin == "flags" else config.origin
    return Inputs(origin, config.describe_class_map(), *map(tuple, places))
