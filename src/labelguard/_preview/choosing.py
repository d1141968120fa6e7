"""Chooses the samples that get a card. The first few are a fair choice too, should time run out."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice

from labelguard._base.ordering import alternating
from labelguard._model.alignment import Pair
from labelguard._model.facts import ROW_FLAG_BITS, LabelFacts, ObjectFacts
from labelguard._model.results import Finding, place_of
from labelguard._model.review import Doubtful
from labelguard._preview.paint import is_drawable
from labelguard._rules import RULES
from labelguard._survey import Survey
from labelguard._survey.pairs import Pairs

MAX_CARDS = 200
_SPREAD_BITS = 8
# Of so many samples that show something, one more may be blank.
_SHOWN_PER_BLANK = 5


@dataclass(eq=False, slots=True)
class Candidate:
    """A label with one image. The pair of a label that was not compared has no score, and maybe no image."""

    pair: Pair
    facts: LabelFacts
    is_blank: bool
    """It has one value, or no objects."""
    findings: list[Finding] = field(default_factory=list)
    doubtful: Doubtful | None = None
    is_urgent: bool = False
    """It has a finding that puts it before the ranking."""

    @property
    def path(self) -> str:
        """The file that a decision names: the label, or the image where a label has many."""
        pair = self.pair
        return (pair.image or pair.image_name) if pair.image_name else pair.sample.label


def candidates_of(survey: Survey, findings: Sequence[Finding]) -> tuple[list[Candidate], int]:
    """Return the samples that can be drawn, with their findings, and the number of all samples."""
    everything = list(_candidates(survey))
    drawable = [one for one in everything if isinstance(one.facts, ObjectFacts) or is_drawable(one.facts)]
    _attach_findings(drawable, findings)
    _mark_urgent(drawable)
    return drawable, len(everything)


def choose(drawable: Sequence[Candidate], survey: Survey) -> list[Candidate]:
    """Return the samples that get a card.

    Urgent findings take turns with the rest, so that one common fault does not crowd out the ranking.
    """
    by_path = {one.path: one for one in drawable}
    ranked = []
    for doubtful in survey.review.ranked if survey.review else ():
        if (candidate := by_path.get(doubtful.path)) and candidate.pair.sample.label == doubtful.sample.label:
            candidate.doubtful = doubtful
            ranked.append(candidate)
    urgent = _over_faults(one for one in drawable if one.is_urgent)
    lesser = _over_faults(one for one in drawable if one.findings and not one.is_urgent)
    spread = _over_splits([one for one in drawable if not one.findings])
    chosen: dict[str, Candidate] = {}
    for candidate in alternating(urgent, chain(ranked, alternating(lesser, spread))):
        chosen.setdefault(candidate.path, candidate)
        if len(chosen) == MAX_CARDS:
            break
    return list(chosen.values())


def most_doubtful_first(candidate: Candidate) -> tuple[bool, float, bool, bool, float, str]:
    """Return the key that orders the cards: urgent findings, then by doubt, other findings and poor fit."""
    doubt = candidate.doubtful.doubt if candidate.doubtful else -1
    fit = candidate.pair.score or 0
    has_error = any(finding.severity == "error" for finding in candidate.findings)
    return not candidate.is_urgent, -doubt, not has_error, not candidate.findings, fit, candidate.path


def _candidates(survey: Survey) -> Iterator[Candidate]:
    """Yield a candidate for each image of each label that could be read."""
    compared = {(pair.sample.label, pair.image_name): pair for pair in survey.alignment.pairs}
    labels: Pairs[LabelFacts] = survey.masks or survey.object_labels
    for sample, facts in labels:
        paths = dict(zip(sample.image_names or [""], sample.images))
        for name, is_blank in _images_of(facts, survey).items():
            pair = compared.get((sample.label, name)) or Pair(sample, paths.get(name, ""), name)
            yield Candidate(pair, facts, is_blank)


def _images_of(facts: LabelFacts, survey: Survey) -> dict[str, bool]:
    """Return whether the label is blank on each image, by the name that it gives the image."""
    if not isinstance(facts, ObjectFacts):
        return {"": len(facts.stored) == 1}
    if survey.config.traits.per_image:
        return {"": not facts.stored}
    with_objects = {mark >> ROW_FLAG_BITS for _, _, mark in facts.objects()}
    return {image.name: number not in with_objects for number, image in enumerate(facts.images, 1)}


def _attach_findings(candidates: Sequence[Candidate], findings: Sequence[Finding]) -> None:
    """Give each candidate the findings about its image, and about its label or its part of that."""
    by_file: dict[str | None, list[Finding]] = {}
    for finding in findings:
        by_file.setdefault(finding.path, []).append(finding)
    by_label: dict[str, list[Candidate]] = {}
    for candidate in candidates:
        label, image = candidate.pair.sample.label, candidate.pair.image
        by_label.setdefault(label, []).append(candidate)
        if image != label:
            candidate.findings += by_file.get(image, ())
    for label in by_label.keys() & by_file.keys():
        first = by_label[label][0]
        if first.pair.image_name and isinstance(first.facts, ObjectFacts):
            _share_out(by_file[label], by_label[label], first.facts)
        else:
            first.findings += by_file[label]


def _share_out(findings: Sequence[Finding], candidates: Sequence[Candidate], facts: ObjectFacts) -> None:
    """Give each finding about a label of many images to the image that it concerns, if there is one."""
    names_by_place: dict[object, str] = {
        place: name for name, objects in facts.by_image().items() for _, place in objects
    }
    by_name = {name: one for one in candidates for name in (one.pair.image, one.pair.image_name) if name}
    for finding in findings:
        names = (names_by_place.get(place_of(finding)), *finding._files, *finding._offenders)
        if name := next((name for name in names if name in by_name), None):
            by_name[name].findings.append(finding)


def _mark_urgent(candidates: Sequence[Candidate]) -> None:
    """Mark those with a finding that comes of looking at the image, or with an error that most lack."""
    counts = Counter(rule for one in candidates for rule in {finding.rule for finding in one.findings})
    for candidate in candidates:
        candidate.is_urgent = any(
            RULES[one.rule].needs or (one.severity == "error" and 2 * counts[one.rule] <= len(candidates))
            for one in candidate.findings
        )


def _over_faults(candidates: Iterable[Candidate]) -> Iterator[Candidate]:
    """Yield the most doubtful of each rule, and of each kind of misfit, in turn."""
    kinds: dict[tuple[str, object], list[Candidate]] = {}
    for candidate in sorted(candidates, key=most_doubtful_first):
        for rule, turn in dict.fromkeys(
            (one.rule, (one.fits or {}).get("transform")) for one in candidate.findings
        ):
            kinds.setdefault((rule, turn), []).append(candidate)
    return alternating(*kinds.values())


def _over_splits(candidates: Sequence[Candidate]) -> Iterator[Candidate]:
    """Yield samples from all over each split in turn."""
    splits: dict[str | None, list[Candidate]] = {}
    for candidate in candidates:
        splits.setdefault(candidate.pair.sample.split, []).append(candidate)
    orders = []
    for members in splits.values():
        blank = _spread([one for one in members if one.is_blank])
        orders.append(_with_some(_spread([one for one in members if not one.is_blank]), blank))
    return alternating(*orders)


def _spread(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Return the first, the middle one, those at the quarters, and so on."""
    if not candidates:
        return []
    steps = 1 << _SPREAD_BITS
    halving = (int(f"{step:0{_SPREAD_BITS}b}"[::-1], 2) for step in range(steps))
    return [candidates[index] for index in dict.fromkeys(step * len(candidates) // steps for step in halving)]


def _with_some(candidates: Sequence[Candidate], blank: Sequence[Candidate]) -> Iterator[Candidate]:
    """Yield the candidates with a blank one now and then, and at the end the rest of those."""
    rest = iter(blank)
    for number, candidate in enumerate(candidates, 1):
        yield candidate
        if number % _SHOWN_PER_BLANK == 0:
            yield from islice(rest, 1)
    yield from rest
