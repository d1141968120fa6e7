"""Says which of a dataset's images go into the output of `fix`."""

from labelguard._fix.plan import Plan
from labelguard._fix.planning.realigned import rearranged
from labelguard._model.dataset import MissingLabel


def kept_images(plan: Plan) -> list[str]:
    """Return the images of the samples that stay. Those that no loader would open are left behind."""
    config, drops = plan.survey.config, plan.drops
    images: list[str] = []
    for sample in rearranged(plan.survey.dataset, plan.realignment).samples:
        is_spare = not sample.label and sample.missing_label is MissingLabel.ALLOWED
        if sample.path in drops.files or (is_spare and not config.is_unlabeled(sample.split)):
            continue
        gone = drops.image_names.get(sample.label, ())
        names = sample.image_names or [""] * len(sample.images)
        images += [image for name, image in zip(names, sample.images) if name not in gone]
    return list(dict.fromkeys(images))
