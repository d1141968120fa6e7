"""Says in words what a scan has read."""

from collections import Counter

from labelguard._base.secrets import masked
from labelguard._base.wording import inflected, listed
from labelguard._model.config import NO_FILE
from labelguard._model.dataset import Dataset, MissingLabel
from labelguard._model.results import Compared, Inputs
from labelguard._survey import Survey


def describe_inputs(survey: Survey) -> Inputs:
    config, description = survey.config, survey.dataset.description
    notes = [*description.notes, *_notes_on_unlabeled(survey.dataset)]
    if silenced := [name for name, level in config.rules.items() if level == "off"]:
        notes.append("rules turned off: " + ", ".join(silenced))
    if compared := survey.alignment.counts():
        notes.append(_describe_comparison(compared))
    origin = config.origin
    if origin == NO_FILE and config.names_found:
        origin = "the labels' own classes"
    elif origin == NO_FILE and config.n_classes is None:
        origin = "none"
    return Inputs(
        config=origin,
        class_map=config.describe_class_map() if config.n_classes else "no class map",
        labels=tuple(description.labels),
        images=tuple(description.images),
        left_out=tuple(description.left_out),
        notes=tuple(map(masked, notes)),
    )


def _describe_comparison(compared: Compared) -> str:
    text = f"compared with their images: {compared.fit:,} fit, {compared.misfit:,} misaligned"
    if compared.not_judged:
        text += f", {compared.not_judged:,} could not be judged (no borders that the image shows clearly)"
    return text


def _notes_on_unlabeled(dataset: Dataset) -> list[str]:
    """Count the images that go without a label because of their split."""
    splits = Counter(s.split for s in dataset.unlabeled if s.missing_label is MissingLabel.UNLABELED_SPLIT)
    if not splits:
        return []
    images = inflected("# <image|images>", splits.total())
    verb = inflected("<has|have>", splits.total())
    names = listed(sorted(filter(None, splits)))
    return [f"{images} of {names} {verb} no label, which `unlabeled_splits` allows"]
