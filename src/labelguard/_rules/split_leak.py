from collections.abc import Iterator

from labelguard._model.facts import PixelFacts
from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._survey import Survey


def check(survey: Survey) -> Iterator[Flaw]:
    splits = {image: sample.split for sample in survey.dataset.samples for image in sample.images}
    listed_twice = {flaw.path for flaw in survey.flaws.get("split-leak", ())}

    def training_first(path: str) -> tuple[bool, str]:
        """Sort training images first, so that the flaw names the copy outside the training split."""
        return not (splits[path] or "").lower().startswith("tr"), path

    first_seen: dict[bytes, str] = {}
    for path in sorted(splits, key=training_first):
        facts = survey.deep["pixels"].get(path)
        if type(facts) is not PixelFacts or facts.blank or splits[path] in (None, "trainval"):
            continue
        original = first_seen.setdefault(facts.digest, path)
        if splits[original] != splits[path] and path not in listed_twice:
            yield Flaw(
                path, f"is in {splits[path]}, and has the same pixels as {original} in {splits[original]}"
            )


RULE = Rule(
    name="split-leak",
    severity="warning",
    check=check,
    needs=("pixels",),
    headline="# <image is|images are> in more than one split",
    summary="With `--deep`: the same image in two splits, as equal pixels or as one file in two lists.",
    why="The model is scored on pictures that it was trained on, so the scores are too good.",
    example="`val/0042.jpg` is a copy of `train/0007.jpg`.",
    remedy="Keep the image in one split only.",
)
