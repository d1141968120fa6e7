"""Ids run without gaps from 0 past the limit, in many files."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from statistics import median

from labelguard._meaning.advice import by_setting
from labelguard._meaning.evidence import (
    Case,
    Evidence,
    count_files,
    files_by_value,
    illegal_values,
    make_cause,
    pixels_by_value,
)
from labelguard._meaning.numbering import usual_values
from labelguard._model.results import Cause
from labelguard._model.value_map import Value

_MIN_SOUND_FILES = 3
_MAX_GAINED_SHARE = 0.15
"""How much more of the area the legal classes may cover in the faulty masks than in the sound ones."""
_USUAL_FILE_SHARE = 0.6
_TRACE_SHARE = 0.0003
"""A value that covers less than this of the masks that hold it is a trace."""
_TAIL_CLASSES = 9
_MAX_TAIL_SHARE = 0.03
_MIN_SHARE_WITH_EVERY_ID = 0.8


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    faulty = evidence.faulty
    if not faulty or evidence.config.read_as == "color":
        return
    highest = _highest_consecutive_id(evidence)
    extra_ids = {value for value in illegal_values(faulty) if evidence.received(value) in range(highest + 1)}
    cases = [case for case in faulty if case.illegal & extra_ids]
    if not _are_real_classes(evidence, cases, extra_ids):
        return
    message = (
        f"The ids run without a gap from 0 to {highest}, which makes {highest + 1}, "
        f"and {_count_in_config(evidence)}. "
        f"The {evidence.noun}s look sound, and training fails on ids from {evidence.n_classes} up."
    )
    yield make_cause("n-classes-too-small", cases, message, _advice(evidence, highest))
    evidence.set_aside(cases, extra_ids)


def _highest_consecutive_id(evidence: Evidence) -> int:
    """Return the end of the run 0, 1, 2, ... among the values that reach the loss, or -1 without a 0."""
    present = {evidence.received(value) for value in pixels_by_value(evidence.cases)}
    highest = -1
    while highest + 1 in present:
        highest += 1
    return highest


def _are_real_classes(evidence: Evidence, cases: list[Case], extra_ids: set[Value]) -> bool:
    """True if the ids past the limit are common, and nothing else explains them."""
    if count_files(cases) <= evidence.few_files and not _continues_a_long_tail(evidence, extra_ids):
        return False
    other_illegal = (illegal_values(cases) & usual_values(evidence)) - extra_ids
    if other_illegal or evidence.is_speck(cases, extra_ids):
        return False
    # A handful of masks differs from the rest by chance.
    if not evidence.masks or count_files(cases) <= evidence.few_files:
        return True
    return not _are_numbered_otherwise(evidence, cases) and not _is_overshoot(evidence, cases)


def _continues_a_long_tail(evidence: Evidence, extra_ids: set[Value]) -> bool:
    """True if the one id past the limit is in few files, but so are the rarest classes, as in ADE20K."""
    if extra_ids != {evidence.n_classes}:
        return False
    files = files_by_value(evidence.cases)
    last_classes = [files[value] for value in range(evidence.n_classes)[-_TAIL_CLASSES:]]
    return files[evidence.n_classes] >= max(_MIN_SOUND_FILES, median(last_classes) / 3)


def _are_numbered_otherwise(evidence: Evidence, cases: list[Case]) -> bool:
    """True if the legal ids are used very differently in these masks than in the sound ones.

    Masks in another numbering fill the range too. A further class only takes area from the legal ones.
    """
    sound = evidence.sound
    n_sound = count_files(sound)
    if n_sound < _MIN_SOUND_FILES:
        return False
    if _gained_share(pixels_by_value(cases), pixels_by_value(sound)) > _MAX_GAINED_SHARE:
        return True
    usual = [value for value, count in files_by_value(sound).items() if count > _USUAL_FILE_SHARE * n_sound]
    files = files_by_value(cases)
    return any(files[value] < count_files(cases) / 5 for value in usual)


def _gained_share(ours: Counter[Value], theirs: Counter[Value]) -> float:
    """Return the share of the area that their values gain in our masks. Losses do not count."""
    our_total = ours.total()
    their_total = theirs.total()
    return sum(max(0, ours[value] / our_total - count / their_total) for value, count in theirs.items())


def _is_overshoot(evidence: Evidence, cases: list[Case]) -> bool:
    """True if the ids past the limit look invented by bicubic resizing or JPEG.

    Those leave every id in every mask, and a thin tail beyond the highest.
    """
    pixels = pixels_by_value(cases)
    if _count_common_traces(cases, pixels) >= 2:
        return True
    if not _has_thin_tail(evidence, pixels):
        return False
    class_ids = range(evidence.n_classes)
    with_every_id = [case for case in cases if all(value in case.unexplained for value in class_ids)]
    return count_files(with_every_id) > _MIN_SHARE_WITH_EVERY_ID * count_files(cases)


def _count_common_traces(cases: list[Case], pixels: Counter[Value]) -> int:
    """Count the illegal values that over a tenth of these masks hold, but only as a trace."""
    n_files = count_files(cases)
    files = files_by_value(cases)
    mask_size = pixels.total() / n_files
    common = [value for value in illegal_values(cases) if files[value] > 0.1 * n_files]
    return len([value for value in common if pixels[value] < _TRACE_SHARE * mask_size * files[value]])


def _count_in_config(evidence: Evidence) -> str:
    trainer = evidence.config.trainer
    if trainer and "n_classes" in trainer.keys and "n_classes" not in evidence.commands.overrides:
        return f"`{trainer.keys['n_classes'].name}` makes {evidence.n_classes}"
    return f"`n_classes` is {evidence.n_classes}"


def _has_thin_tail(evidence: Evidence, pixels: Counter[Value]) -> bool:
    """True if the three ids after the last legal one cover little, each under half of the one before."""
    last_legal = evidence.n_classes - 1
    if evidence.n_classes in evidence.config.ignore_index:
        last_legal = evidence.n_classes
    tail = [pixels[value] for value in range(last_legal, last_legal + 4) if value in pixels]
    falls_fast = all(2 * after < before for before, after in pairwise(tail))
    return falls_fast and sum(tail[1:]) < _MAX_TAIL_SHARE * pixels.total()


def _advice(evidence: Evidence, highest: int) -> list[str]:
    needed = highest + 1
    advice = by_setting(
        evidence, f"If they are all classes, give the model {needed} outputs", n_classes=needed
    )
    if not evidence.masks:
        return advice
    if highest == evidence.n_classes:
        ignore_index = [*evidence.config.ignore_index, highest]
        advice += by_setting(evidence, f"or, if {highest} is void, ignore it", ignore_index=ignore_index)
        if evidence.loader_keeps_values:
            condition = "or, if 0 is void and the loader shifts the rest down"
            advice += by_setting(evidence, condition, reduce_zero_label=True, ignore_index=255)
    if evidence.n_classes == 2 and highest > 2 and evidence.loader_keeps_values:
        advice += by_setting(evidence, "or, if they number objects of one class", threshold=0)
    return advice
