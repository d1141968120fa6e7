"""Lists the things to train on in one version."""

from labelguard._diff.differences import Item
from labelguard._diff.versions import Version
from labelguard._discover.names import split_extension
from labelguard._model.dataset import MissingLabel, Sample
from labelguard._model.facts import ObjectFacts


def items_of(version: Version) -> list[Item]:
    """Return each label, each image of a label of many, and each image that trains as a background."""
    survey = version.survey
    keys = Keys(version)
    labeled = zip(survey.dataset.labeled, survey.facts)
    if survey.config.traits.per_image:
        items = [Item(keys.of(sample.label), sample, facts, sample.images) for sample, facts in labeled]
    else:
        items = [
            item
            for sample, facts in labeled
            if isinstance(facts, ObjectFacts)
            for item in _images_of(keys.of(sample.label), sample, facts)
        ]
    backgrounds = [one for one in survey.dataset.unlabeled if one.missing_label is MissingLabel.BACKGROUND]
    return items + [Item(keys.of(sample.path), sample, None, sample.images) for sample in backgrounds]


def _images_of(key: str, sample: Sample, facts: ObjectFacts) -> list[Item]:
    paths = {name: (path,) for name, path in zip(sample.image_names, sample.images)}
    names = dict.fromkeys(image.name for image in facts.images)
    return [Item(f"{key}\0{name}", sample, facts, paths.get(name, ()), name) for name in names]


class Keys:
    """Spells paths so that they are the same wherever a version lies."""

    def __init__(self, version: Version) -> None:
        roots = version.source.paths
        self._root = roots[0] if len(roots) == 1 else None
        self._prefix = ""
        if self._root not in (None, "."):
            self._prefix = f"{self._root}".removesuffix("/") + "/"

    def of(self, path: str) -> str:
        return "" if path == self._root else path.removeprefix(self._prefix)


def name_of(item: Item) -> str:
    """Return the name of a sample without its folders and its extension."""
    stem = split_extension((item.image_name or item.sample.path).rpartition("/")[2])[0]
    # Each of Roboflow's exports appends another hash.
    return stem.partition(".rf.")[0]
