"""What decisions mean for the findings: which they overrule, and which leave with a dropped sample."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from msgspec.structs import replace as replace_fields

from labelguard._fix.decisions.matching import Decision
from labelguard._fix.decisions.table import DECIDED, DROP
from labelguard._fix.drops import Drop
from labelguard._model.dataset import Sample
from labelguard._model.results import Finding, place_of
from labelguard._model.review import Doubtful, Swap
from labelguard._survey import Survey


def labels_with(decisions: Iterable[Decision], *verdicts: str) -> set[str]:
    return {one.target.sample.label for one in decisions if one.row.verdict in verdicts}


def overrule(survey: Survey, paths: Collection[str]) -> None:
    """Take back what `--deep` holds against these labels, or against these images of a label of many."""

    def is_meant(sample: Sample, image: str) -> bool:
        return (image if sample.image_names else sample.label) in paths

    def stands(one: Swap | Doubtful) -> bool:
        return not is_meant(one.sample, one.image)

    if not paths:
        return
    pairs = [
        replace_fields(pair, misfit=None, reuses=None, judged=True)
        if is_meant(pair.sample, pair.image)
        else pair
        for pair in survey.alignment.pairs
    ]
    survey.alignment = replace(survey.alignment, pairs=pairs)
    if review := survey.review:
        survey.review = replace(
            review,
            ranked=list(filter(stands, review.ranked)),
            swaps=list(filter(stands, review.swaps)),
            unfitting=list(filter(stands, review.unfitting)),
        )


def decided_drops(decisions: Sequence[Decision], survey: Survey, findings: Sequence[Finding]) -> list[Drop]:
    """Return a drop for each such decision, with the findings that are about its sample."""
    dropped = [one for one in decisions if one.row.verdict == DROP]
    if not dropped:
        return []
    by_path: dict[str | None, list[Finding]] = defaultdict(list)
    for finding in findings:
        by_path[finding.path].append(finding)
    by_image: dict[tuple[str, str], list[Finding]] = defaultdict(list)
    for sample, facts in () if survey.config.traits.per_image else survey.object_labels:
        images = {place: name for name, objects in facts.by_image().items() for _, place in objects}
        for finding in by_path[sample.label]:
            place = place_of(finding)
            for image in [images[place]] if place in images else (*finding._files, *finding._offenders)[:1]:
                by_image[sample.label, image].append(finding)
    drops = []
    for row, (sample, image, name) in dropped:
        if image:
            own = [*by_path[image], *by_image[sample.label, image], *by_image[sample.label, name]]
        else:
            own = [finding for path in (sample.path, *sample.images) for finding in by_path[path]]
        message = f"is dropped in line {row.line} of {row.file}"
        reason = Finding(DECIDED, "warning", image or sample.path, message)
        drops.append(
            Drop("sample", sample.path, [reason, *own], image_name=name, has_label=bool(sample.label))
        )
    return drops
