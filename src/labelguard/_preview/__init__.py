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

BAD_SAMPLES, GOOD_SAMPLES = 12, 4
MAX_BYTES = 4_000_000


def make_previews(
    store: Store, survey: Survey, findings: Sequence[Finding], progress: Progress
) -> tuple[Preview, ...]:
    members = {sample.label: (sample, facts) for group in survey.groups for sample, facts in group.members}
    wanted: dict[str, list[Finding | None]] = {}
    for path, finding in chain(_bad(findings, set(members)), _good(survey, findings)):
        wanted.setdefault(path, []).append(finding)
    previews, size = [], 0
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


def _bad(findings: Sequence[Finding], drawable: set[str]) -> Iterator[tuple[str, Finding]]:
    """The rules take turns."""
    by_rule: dict[str, list[Finding]] = {}
    for finding in sorted(findings, key=lambda finding: (finding.severity != "error", not finding.values)):
        if finding.path in drawable and finding.rule not in ("orphan-label", "byte-order-mark"):
            by_rule.setdefault(finding.rule, []).append(finding)
    shown: set[tuple[str, object]] = set()
    for finding in filter(
        None, chain(*zip_longest(*(group[: 4 * BAD_SAMPLES] for group in by_rule.values())))
    ):
        if (
            finding.path
            and (key := (finding.path, finding.annotation_id)) not in shown
            and len(shown) < BAD_SAMPLES
        ):
            shown.add(key)
            yield finding.path, finding


def _good(survey: Survey, findings: Sequence[Finding]) -> Iterator[tuple[str, None]]:
    """Pick sound labels to preview, spread over the dataset, and with several classes where some have."""
    per_image = survey.config.traits.per_image
    flagged = {finding.path for finding in findings} if per_image else set()
    members = [member for group in survey.groups if group.legal for member in group.members]
    good = [(sample.label, facts) for sample, facts in members if sample.label not in flagged]
    paths = sorted(path for path, facts in good if len(facts.stored) > 1) or sorted(path for path, _ in good)
    if per_image:
        paths = paths[:: max(1, len(paths) // GOOD_SAMPLES)][:GOOD_SAMPLES]
    else:
        # Each entry stands for another image of that one file.
        paths = paths[:1] * GOOD_SAMPLES
    return ((path, None) for path in paths)
