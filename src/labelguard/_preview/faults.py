"""Previews of a few findings, which show where in its label each one is."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, zip_longest

from labelguard._base.progress import Progress
from labelguard._model.facts import ObjectFacts
from labelguard._model.results import Finding, Preview
from labelguard._preview.bad_objects import draw_bad_objects
from labelguard._preview.bad_pixels import draw_bad_pixels
from labelguard._preview.budget import CANNOT_DRAW, Budget
from labelguard._preview.canvas import picture
from labelguard._preview.photos import photo
from labelguard._storage import Store
from labelguard._survey import Survey

MAX_PREVIEWS = 12
MAX_BYTES = 4_000_000
_CANDIDATES_PER_RULE = 4 * MAX_PREVIEWS
# The first two have no place in a label, and the cards show the others.
_NOT_PREVIEWED = ("orphan-label", "byte-order-mark", "misaligned-mask", "reused-mask", "swapped-classes")
_MAX_TWINS = 4


def make_previews(
    store: Store, survey: Survey, findings: Sequence[Finding], progress: Progress
) -> tuple[Preview, ...]:
    """Draw the chosen findings, as far as the budget goes."""
    members = {sample.label: (sample, facts) for group in survey.groups for sample, facts in group.members}
    wanted: dict[str, list[Finding]] = {}
    for path, finding in _pick(findings, set(members)):
        wanted.setdefault(path, []).append(finding)
    budget = Budget(MAX_BYTES)
    twins = _twins(store, survey, findings)
    previews = [one for one in twins if budget.admits(shown.uri for shown in one.pictures)]
    with progress("drawing", len(wanted)) as advance:
        for path, shown in wanted.items():
            sample, facts = members[path]
            with suppress(*CANNOT_DRAW):
                if isinstance(facts, ObjectFacts):
                    drawn = draw_bad_objects(store, survey, sample, facts, shown)
                else:
                    drawn = [draw_bad_pixels(store, survey, sample, facts, shown[0])]
                for finding, pictures in zip(shown, drawn):
                    if pictures and budget.admits(one.uri for one in pictures):
                        previews.append(Preview(path, finding, pictures))
            advance(1)
            if budget.is_spent:
                break
    return tuple(previews)


def _twins(store: Store, survey: Survey, findings: Sequence[Finding]) -> Iterator[Preview]:
    """Yield the two images of the first few findings that compare two."""
    for finding in islice((finding for finding in findings if finding._twins), _MAX_TWINS):
        photos = [(path, photo(store, survey, path)) for path in finding._twins]
        if pictures := tuple(picture(path, image, "JPEG") for path, image in photos if image):
            yield Preview(finding.path or "", finding, pictures)


def _pick(findings: Sequence[Finding], drawable: set[str]) -> Iterator[tuple[str, Finding]]:
    """Pick the findings to preview, round-robin over the rules."""
    by_rule: dict[str, list[Finding]] = {}
    for finding in sorted(findings, key=lambda finding: (finding.severity != "error", not finding.values)):
        if finding.path in drawable and finding.rule not in _NOT_PREVIEWED and not finding._twins:
            by_rule.setdefault(finding.rule, []).append(finding)
    candidates = [group[:_CANDIDATES_PER_RULE] for group in by_rule.values()]
    shown: set[tuple[str, object]] = set()
    for finding in chain.from_iterable(zip_longest(*candidates)):
        if finding is None or not finding.path:
            continue
        key = (finding.path, finding.annotation_id)
        if key not in shown and len(shown) < MAX_PREVIEWS:
            shown.add(key)
            yield finding.path, finding
