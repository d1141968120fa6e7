"""Pictures of a few bad labels and a few good ones, for the HTML report."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, zip_longest

from labelguard._base.progress import Progress
from labelguard._model.facts import ObjectFacts
from labelguard._model.request import TooLarge, Unreadable
from labelguard._model.results import Finding, Preview
from labelguard._preview.boxes import draw_boxes
from labelguard._preview.masks import draw_mask
from labelguard._storage import FileProblem, Store
from labelguard._survey import Survey

BAD_SAMPLES = 12
GOOD_SAMPLES = 4
_CANDIDATES_PER_RULE = 4 * BAD_SAMPLES
MAX_BYTES = 4_000_000


def make_previews(
    store: Store, survey: Survey, findings: Sequence[Finding], progress: Progress
) -> tuple[Preview, ...]:
    """Draw the chosen labels, and keep as many as fit in MAX_BYTES."""
    members = {sample.label: (sample, facts) for group in survey.groups for sample, facts in group.members}
    wanted: dict[str, list[Finding | None]] = {}
    for path, finding in chain(_pick_bad(findings, set(members)), _pick_good(survey, findings)):
        wanted.setdefault(path, []).append(finding)
    previews = []
    size = 0
    with progress("drawing", len(wanted)) as advance:
        for path, shown in wanted.items():
            sample, facts = members[path]
            # The scan has reported what cannot be read, and a report must not fail for a picture.
            with suppress(FileProblem, Unreadable, TooLarge, OSError, MemoryError):
                if isinstance(facts, ObjectFacts):
                    drawn = draw_boxes(store, survey, sample, facts, shown)
                else:
                    drawn = [draw_mask(store, survey, sample, facts, shown[0])]
                for finding, pictures in zip(shown, drawn):
                    size += sum(len(picture.uri) for picture in pictures)
                    if pictures and size < MAX_BYTES:
                        previews.append(Preview(path, finding, pictures))
            advance(1)
    return tuple(previews)


def _pick_bad(findings: Sequence[Finding], drawable: set[str]) -> Iterator[tuple[str, Finding]]:
    """Pick the findings to preview, round-robin over the rules."""
    by_rule: dict[str, list[Finding]] = {}
    for finding in sorted(findings, key=lambda finding: (finding.severity != "error", not finding.values)):
        if finding.path in drawable and finding.rule not in ("orphan-label", "byte-order-mark"):
            by_rule.setdefault(finding.rule, []).append(finding)
    candidates = [group[:_CANDIDATES_PER_RULE] for group in by_rule.values()]
    shown: set[tuple[str, object]] = set()
    for finding in chain.from_iterable(zip_longest(*candidates)):
        if finding is None or not finding.path:
            continue
        key = (finding.path, finding.annotation_id)
        if key not in shown and len(shown) < BAD_SAMPLES:
            shown.add(key)
            yield finding.path, finding


def _pick_good(survey: Survey, findings: Sequence[Finding]) -> Iterator[tuple[str, None]]:
    """Pick sound labels to preview, spread over the dataset, and with several classes where some have."""
    per_image = survey.config.traits.per_image
    flagged = set()
    if per_image:
        flagged = {finding.path for finding in findings}
    members = [member for group in survey.groups if group.legal for member in group.members]
    good = [(sample.label, facts) for sample, facts in members if sample.label not in flagged]
    paths = sorted(path for path, facts in good if len(facts.stored) > 1)
    if not paths:
        paths = sorted(path for path, _ in good)
    if per_image:
        stride = max(1, len(paths) // GOOD_SAMPLES)
        paths = paths[::stride][:GOOD_SAMPLES]
    else:
        # Each entry stands for another image of that one file.
        paths = paths[:1] * GOOD_SAMPLES
    return ((path, None) for path in paths)
