"""The classes of the masks that `fix --to masks` draws."""

from labelguard._base.errors import ScanError
from labelguard._fix.plan import Plan
from labelguard._model.config import ClassInfo, Config
from labelguard._model.facts import ObjectFacts
from labelguard._model.label_formats import MASKS
from labelguard._survey.naming import loosely

_BACKGROUND = ClassInfo("_background_")
_NAMES_OF_BACKGROUNDS = ("background", "bg")


def mask_config(plan: Plan) -> tuple[Config, int]:
    """Return the masks' config, and the class of the pixels that no shape covers."""
    config = plan.survey.config
    classes = [config.classes[i] for i in sorted(config.classes) if i not in config.ignore_index]
    if config.names_found and not plan.survey.dataset.class_lists:
        names = sorted(_names_after_repairs(plan), key=lambda name: (not _is_background(name), name))
        classes = list(map(ClassInfo, names))
    background = next((i for i, info in enumerate(classes) if _is_background(info.name or "")), None)
    if background is None:
        classes, background = [_BACKGROUND, *classes], 0
    if len(classes) < 2:
        raise ScanError("these files hold no shape with a class, so every mask would be blank.")
    usual = 255 if len(classes) <= 255 else 65535
    void = next((value for value in config.ignore_index if len(classes) <= value <= 65535), usual)
    masks = Config(
        label_format=MASKS.name,
        n_classes=len(classes),
        classes=dict(enumerate(classes)),
        ignore_index=(void,),
        unlabeled_splits=config.unlabeled_splits,
        max_pixels=config.max_pixels,
        rules=config.rules,
    )
    return masks, background


def _is_background(name: str) -> bool:
    return loosely(name) in _NAMES_OF_BACKGROUNDS


def _names_after_repairs(plan: Plan) -> set[str]:
    names = set()
    for output in plan.outputs:
        if isinstance(output.facts, ObjectFacts):
            change = output.change
            for column, place, _ in output.facts.objects():
                stored = output.facts.stored[column]
                if not change or place not in change.dropped:
                    names.add(str(change.table.get(stored, stored) if change else stored))
    return names
