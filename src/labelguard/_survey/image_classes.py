"""The class of each image, in a dataset for classification."""

from labelguard._model.facts import ROW_FLAG_BITS
from labelguard._model.value_map import Value
from labelguard._survey import Survey


def classes_of_images(survey: Survey) -> dict[str, Value]:
    """Return what is stored for each image that is there."""
    if survey.config.traits.per_image:
        return {sample.images[0]: sample.class_name for sample in survey.dataset.labeled}
    classes = {}
    for sample, facts in survey.object_labels:
        paths = dict(zip(sample.image_names, sample.images))
        for column, _, mark in facts.objects():
            if path := paths.get(facts.images[(mark >> ROW_FLAG_BITS) - 1].name):
                classes[path] = facts.stored[column]
    return classes
