from collections.abc import Iterator

from labelguard._model.facts import PixelFacts
from labelguard._rules.base import Problem, Rule
from labelguard._survey import Survey


def check(survey: Survey) -> Iterator[Problem]:
    if not survey.deep:
        return
    dataset = survey.dataset
    splits = {image: sample.split for sample in dataset.labels for image in sample.images}
    splits |= {image.path: image.split for image in dataset.lone_images}
    first_seen: dict[bytes, str] = {}
    leaks = {
        path: f"is listed in both {first} and {second}" for path, (first, second) in dataset.relisted.items()
    }
    # The copy outside the training split is the one to name.
    for path in sorted(splits, key=lambda path: (not (splits[path] or "").lower().startswith("tr"), path)):
        facts = survey.deep.get(path)
        if type(facts) is PixelFacts and not facts.blank and splits[path] not in (None, "trainval"):
            original = first_seen.setdefault(facts.digest, path)
            if splits[original] != splits[path]:
                leaks[path] = (
                    f"is in {splits[path]}, and has the same pixels as {original} in {splits[original]}"
                )
    yield from (Problem(path, message) for path, message in leaks.items())


RULE = Rule(
    name="split-leak",
    severity="warning",
    check=check,
    headline="# <image is|images are> in more than one split",
    summary="With `--deep`: the same image in two splits, as equal pixels or as one file in two lists.",
    why="The model is scored on pictures that it was trained on, so the scores are too good.",
    example="`val/0042.jpg` is a copy of `train/0007.jpg`.",
    remedy="Keep the image in one split only.",
)
