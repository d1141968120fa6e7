"""Gray masks that were saved as color, with equal channels."""

from collections import Counter
from collections.abc import Iterator

from labelguard._base.wording import counted
from labelguard._meaning.advice import by_fix, by_setting, subject
from labelguard._meaning.evidence import Case, Evidence, count_files, make_cause
from labelguard._meaning.grays import grays_of, with_alpha
from labelguard._model.results import Cause
from labelguard._model.value_map import Value

_OPAQUE_FROM = 128
_MAX_MARGIN_SHARE = 0.1
"""A transparent area up to this share of a mask is a margin, such as a plotting library leaves."""


def diagnose(evidence: Evidence) -> Iterator[Cause]:
    grays = {case: levels for case in evidence.multi_channel if (levels := grays_of(evidence, case))}
    if not grays:
        return
    cases = list(grays)
    split = {case: pixels for case in cases if (pixels := _split_by_alpha(evidence, case, grays[case]))}
    shares = {case: pixels.total() / sum(case.pixels) for case, pixels in split.items()}
    message = (
        f"{subject(evidence, cases, '<is|are>')} gray, but saved as color with equal channels. "
        "The loss crashes on the channel axis."
    )
    if split:
        worst = max(shares, key=shares.__getitem__)
        ((level, _),) = split[worst].most_common(1)
        example = worst.group.members[0][0].label
        message += (
            f" In {count_files(split):,} of them one gray is both opaque and transparent, and a loader that "
            f"drops alpha cannot tell the two apart: {shares[worst]:.1%} of {example} "
            f"is a transparent {level}."
        )
    if any(share > _MAX_MARGIN_SHARE for share in shares.values()):
        advice = ["Alpha may tell classes apart there, so `fix` leaves them alone. Export them without it."]
        evidence.set_aside(cases)
    else:
        action = "Keep one channel"
        if split:
            action = "If that margin may count as its gray, as it does for such a loader, keep one channel"
            evidence.cautions.append(
                f"The transparent margin of {counted(count_files(split), 'mask')}, such as {example}, counts "
                "as its gray. Check that it is no class."
            )
        advice = [
            *by_fix(evidence, action),
            *by_setting(evidence, "or, if your loader converts masks to gray", read_as="pillow-gray"),
        ]
        for case, levels in grays.items():
            evidence.replace_values(case, levels, "gray-as-rgb")
    yield make_cause("gray-as-rgb", cases, message, advice, ("multi-channel",))


def _split_by_alpha(evidence: Evidence, case: Case, levels: list[Value]) -> Counter[Value]:
    """Return the number of transparent pixels of each gray that is also opaque somewhere."""
    pixels: Counter[Value] = Counter()
    if not with_alpha(case):
        return pixels
    alphas = [int(value) & 0xFF for value in case.group.stored]
    opaque = {level for level, alpha in zip(levels, alphas) if alpha >= _OPAQUE_FROM}
    # Beside one brighter class, black is the background, whether it was painted or left empty.
    if evidence.n_classes == 2:
        opaque.discard(0)
    for level, alpha, count in zip(levels, alphas, case.pixels):
        if alpha == 0 and level in opaque:
            pixels[level] += count
    return pixels
