from collections.abc import Iterator

from labelguard._base.wording import counted, inflected
from labelguard._diff.comparison import Comparison
from labelguard._model.flaws import Flaw
from labelguard._model.splits import is_training
from labelguard._survey.splits import is_most

_FEWEST = 10
_LEAST_SHARE = 0.1
_MANY = 100
_FEWEST_BLANKED = 5
_LOST_SPLIT = "<is|are> in no split any more"
_LOST_IMAGES = "lost <its image|their images>"


def compare(comparison: Comparison) -> Iterator[Flaw]:
    yield from _lost_samples(comparison)
    yield from _lost_content(comparison)


def _lost_samples(comparison: Comparison) -> Iterator[Flaw]:
    differences = comparison.differences
    for split in comparison.splits:
        its = [one for one in differences if one.old and one.old.sample.split == split]
        before = comparison.old.sizes[split]
        where = split or ("no split" if len(comparison.splits) > 1 else "the dataset")
        losses = {
            "<was|were> removed": sum(one.new is None for one in its),
            _LOST_SPLIT: sum(bool(split and one.new and not one.new.sample.split) for one in its),
            _LOST_IMAGES: sum(one.image_change == "removed" for one in its),
        }
        for loss, count in losses.items():
            if count and (count == before or count >= _MANY or count >= max(_FEWEST, _LEAST_SHARE * before)):
                samples = f"{count:,} of the {counted(before, 'sample')} of {where}"
                # A scan cannot tell this from a dataset of labels alone, if no image at all is left.
                is_fatal = loss == _LOST_IMAGES and is_most(count, before)
                is_fatal |= (
                    loss == _LOST_SPLIT and is_training(split) and _has_only_held_out_splits(comparison)
                )
                yield Flaw(
                    None, f"{samples} {inflected(loss, count)} ({count / before:.0%})", is_fatal=is_fatal
                )


def _has_only_held_out_splits(comparison: Comparison) -> bool:
    splits = [split for split, size in comparison.new.sizes.items() if split and size]
    return bool(splits) and not any(map(is_training, splits))


def _lost_content(comparison: Comparison) -> Iterator[Flaw]:
    differences = comparison.differences
    blanked = [one for one in differences if one.edit.is_blanking]
    if len(blanked) >= _FEWEST_BLANKED:
        labels = counted(len(blanked), comparison.noun)
        yield Flaw(None, f"{labels} showed something and are blank now, such as {blanked[0].item.place}")
    without_outlines = [one.edit.lost_outlines for one in differences if one.edit.lost_outlines]
    if len(without_outlines) >= _FEWEST:
        labels = counted(len(without_outlines), comparison.noun)
        yield Flaw(
            None, f"{sum(without_outlines):,} objects in {labels} lost their outlines, and are only boxes now"
        )
