"""Chooses the samples of the grid. Any first few of its choice are a fair choice too, should time run out."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from labelguard._model.alignment import Pair
from labelguard._model.facts import ROW_FLAG_BITS, LabelFacts, ObjectFacts
from labelguard._model.results import Finding, Verdict
from labelguard._preview.paint import is_drawable
from labelguard._survey import Survey
from labelguard._survey.pairs import Pairs

MAX_SAMPLES = 48
_SPREAD_BITS = 6
# Of so many samples that show something, one more may be blank.
_SHOWN_PER_BLANK = 5


class Candidate(NamedTuple):
    """A label with one image. The pair of a label that was not compared has no score, and maybe no image."""

    pair: Pair
    facts: LabelFacts
    verdict: Verdict
    is_blank: bool
    """It has one value, or no objects."""


class Choice(NamedTuple):
    """The samples to draw, and how many there are of each verdict."""

    chosen: list[Candidate]
    totals: Counter[Verdict]


def choose(survey: Survey, findings: Sequence[Finding]) -> Choice:
    """Choose the worst samples of each verdict. Where there are enough, half of them are misaligned."""
    totals: Counter[Verdict] = Counter()
    by_verdict: dict[Verdict, list[Candidate]] = {verdict: [] for verdict in Verdict}
    for candidate in _candidates(survey):
        totals[candidate.verdict] += 1
        if isinstance(candidate.facts, ObjectFacts) or is_drawable(candidate.facts):
            by_verdict[candidate.verdict].append(candidate)
    misaligned = _misaligned(by_verdict[Verdict.MISALIGNED], findings)
    not_judged = sorted(by_verdict[Verdict.NOT_JUDGED], key=worst_first)
    scored = [one for one in not_judged if one.pair.score is not None]
    others = _alternating(
        _with_some(scored, _spread([one for one in not_judged if one.pair.score is None])),
        sorted(by_verdict[Verdict.FITS], key=worst_first),
        _over_splits(by_verdict[Verdict.NOT_COMPARED]),
    )
    return Choice(list(islice(_alternating(misaligned, others), MAX_SAMPLES)), totals)


def worst_first(candidate: Candidate) -> tuple[bool, bool, float, str, str]:
    """Return the key that orders the samples of one verdict: copies, then by score, then by name."""
    pair = candidate.pair
    return not pair.reuses, pair.score is None, pair.score or 0, pair.sample.label, pair.image_name


def _candidates(survey: Survey) -> Iterator[Candidate]:
    """Yield a candidate for each image of each label that could be read."""
    compared = {(pair.sample.label, pair.image_name): pair for pair in survey.alignment.pairs}
    labels: Pairs[LabelFacts] = survey.masks or survey.object_labels
    for sample, facts in labels:
        paths = dict(zip(sample.image_names or [""], sample.images))
        for name, is_blank in _images_of(facts, survey).items():
            if pair := compared.get((sample.label, name)):
                yield Candidate(pair, facts, _verdict(pair), is_blank)
            else:
                yield Candidate(
                    Pair(sample, paths.get(name, ""), name), facts, Verdict.NOT_COMPARED, is_blank
                )


def _images_of(facts: LabelFacts, survey: Survey) -> dict[str, bool]:
    """Return whether the label is blank on each image, by the name that it gives the image."""
    if not isinstance(facts, ObjectFacts):
        return {"": len(facts.stored) == 1}
    if survey.config.traits.per_image:
        return {"": not facts.stored}
    with_objects = {mark >> ROW_FLAG_BITS for _, _, mark in facts.objects()}
    return {image.name: number not in with_objects for number, image in enumerate(facts.images, 1)}


def _verdict(pair: Pair) -> Verdict:
    if pair.misfit:
        return Verdict.MISALIGNED
    if pair.judged:
        return Verdict.FITS
    return Verdict.NOT_JUDGED


def _misaligned(candidates: Sequence[Candidate], findings: Sequence[Finding]) -> Iterator[Candidate]:
    """Yield the worst of each kind of misfit in turn. Those that a baseline hides come last."""
    reported = [finding for finding in findings if finding.rule == "misaligned-mask"]
    known_by = {(finding.path, name) for finding in reported for name in ("", *finding._offenders)}
    kinds: dict[object, list[Candidate]] = {}
    hidden = []
    for candidate in sorted(candidates, key=worst_first):
        pair = candidate.pair
        if pair.misfit and (pair.sample.label, pair.image_name) in known_by:
            remedy = pair.misfit.remedies[0]
            kinds.setdefault((remedy.turn, remedy.image is None), []).append(candidate)
        else:
            hidden.append(candidate)
    return chain(_alternating(*kinds.values()), hidden)


def _over_splits(candidates: Sequence[Candidate]) -> Iterator[Candidate]:
    """Yield samples from all over each split in turn."""
    splits: dict[str | None, list[Candidate]] = {}
    for candidate in candidates:
        splits.setdefault(candidate.pair.sample.split, []).append(candidate)
    orders = []
    for members in splits.values():
        blank = _spread([one for one in members if one.is_blank])
        orders.append(_with_some(_spread([one for one in members if not one.is_blank]), blank))
    return _alternating(*orders)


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


def _alternating(*orders: Iterable[Candidate]) -> Iterator[Candidate]:
    return filter(None, chain.from_iterable(zip_longest(*orders)))
