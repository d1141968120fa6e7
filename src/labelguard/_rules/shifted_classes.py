from collections import Counter, defaultdict
from collections.abc import Iterator

from labelguard._model.flaws import Flaw
from labelguard._model.value_map import Value
from labelguard._rules.base import Rule
from labelguard._survey import Survey

_ENOUGH_MASKS = 20
_LARGE_SHARE = 0.1
_LEAST_EXPECTED = 3
"""A split lacks a value only if chance would have given it to so many of its masks."""


def applies(survey: Survey) -> bool:
    """True if `reduce_zero_label` is on, and the masks hold exactly the ids that they would without it."""
    config = survey.config
    count = config.n_classes or 0
    if not config.reduce_zero_label or config.remap or not survey.masks or not survey.dataset.whole:
        return False
    if count < 3 or survey.totals.counts.keys() != set(range(count - 1)):
        return False
    pixels = survey.decoded_pixels
    if pixels.keys() - {255} != set(range(count)):
        return False
    # The rival reading is a subset that happens to lack the last class, with 0 as its void.
    void_has_its_own_value = 255 in pixels
    zero_is_the_background = (
        config.class_name(0).strip("_").lower() == "background" and max(pixels, key=pixels.__getitem__) == 0
    )
    too_many_for_chance = len(survey.masks) >= _ENOUGH_MASKS and pixels[0] > _LARGE_SHARE * pixels.total()
    return void_has_its_own_value or zero_is_the_background or too_many_for_chance


def _splits_that_differ(survey: Survey) -> Iterator[tuple[str, str]]:
    """Yield each split that holds exactly the ids from 0, with one that holds exactly those from 1."""
    config = survey.config
    count = config.n_classes or 0
    if not config.reduce_zero_label or config.remap or not survey.masks or count < 2:
        return
    sizes: Counter[str] = Counter()
    files: dict[str, Counter[Value]] = defaultdict(Counter)
    for group in survey.groups_of_ids:
        in_splits = Counter(sample.split for sample, _ in group.members if sample.split)
        sizes += in_splits
        for split, n_files in in_splits.items():
            files[split].update(dict.fromkeys(group.decoded, n_files))

    def is_missed(value: int, holder: str, other: str) -> bool:
        return (
            not files[other][value] and files[holder][value] * sizes[other] >= _LEAST_EXPECTED * sizes[holder]
        )

    from_zero = [split for split in sorted(files) if files[split].keys() - {255} == set(range(count))]
    from_one = [
        split for split in sorted(files) if files[split].keys() - {0, 255} == set(range(1, count + 1))
    ]
    for split in from_zero:
        for other in from_one:
            # The other split has no 0 at all, or has it as its void, where this one has 255.
            has_another_zero = is_missed(0, split, other) or is_missed(255, split, other)
            if has_another_zero and is_missed(count, other, split):
                yield split, other
                break


def check(survey: Survey) -> Iterator[Flaw]:
    config = survey.config
    last = (config.n_classes or 0) - 1
    for split, other in _splits_that_differ(survey):
        yield Flaw(
            None,
            f"the masks of {split} hold the ids 0 to {last}, and those of {other} hold 1 to {last + 1}, so "
            f"`reduce_zero_label` is right for {other} alone. Export {split} again with ids from 1",
            offenders=(split,),
        )
    if applies(survey):
        yield Flaw(
            None,
            f"the masks hold the ids 0 to {last} already, so `reduce_zero_label` ignores class "
            f"{config.class_label(0)}, moves every other class down by one, and leaves class "
            f"{config.class_label(last)} empty{config.trainers_key('reduce_zero_label')}",
        )


RULE = Rule(
    name="shifted-classes",
    severity="error",
    check=check,
    headline="`reduce_zero_label` shifts the classes",
    summary="`reduce_zero_label` on masks whose ids start at 0, in the whole dataset or in one split.",
    why=(
        "Every value stays legal, so nothing crashes. The first class is never learned, and the others get "
        "the wrong names."
    ),
    example="A config for ADE20K, whose 0 is void, was copied for masks whose 0 is the background.",
    remedy="Turn `reduce_zero_label` off in the loader and in the config, if all splits count from 0.",
)
