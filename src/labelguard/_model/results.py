"""What a scan gives back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from labelguard._base.errors import LabelError
from labelguard._base.wording import counted, printable
from labelguard._model.flaws import ValueCount

Severity = Literal["error", "warning"]

_QUOTED_ERRORS = 5


@dataclass(frozen=True, slots=True)
class Finding:
    """One thing that is wrong with one file, or with the whole dataset when `path` is None."""

    rule: str
    severity: Severity
    path: str | None
    message: str
    line: int | None = None
    values: tuple[ValueCount, ...] = ()
    distinct_values: int = 0
    sample: int | None = field(default=None, kw_only=True)
    _offenders: tuple[str, ...] = field(default=(), repr=False)
    """What offends, where `values` does not say it, in words that outlast edits elsewhere in the file."""
    _files: tuple[str, ...] = field(default=(), repr=False)
    """The other files that take part in it."""
    annotation_id: int | float | str | None = None
    _identity: tuple[str, ...] = field(default=(), repr=False)
    """What a baseline knows it by, where `_offenders` says too little."""
    fits: Mapping[str, object] | None = field(default=None, kw_only=True, hash=False)
    """For `misaligned-mask`, the transform or the image that would fit, where the evidence settles it."""
    _reach: str = field(default="", kw_only=True, repr=False, compare=False)
    """How much of its split the fault reaches, where that has made an error of it."""
    _twins: tuple[str, ...] = field(default=(), kw_only=True, repr=False, compare=False)
    """Two images that it takes for copies or for kin, to be shown side by side."""

    def __str__(self) -> str:
        text = f"{self.severity}[{self.rule}] {self.message}"
        if place := locate(self):
            text = f"{place}: {text}"
        return printable(text)


def locate(finding: Finding) -> str:
    """Return where a finding is, as editors spell it. It is empty for the whole dataset."""
    if finding.path is None:
        if finding.sample is None:
            return ""
        return f"sample {finding.sample}"
    if finding.line is None:
        return finding.path
    return f"{finding.path}:{finding.line}"


def place_of(finding: Finding) -> int | float | str | None:
    """Return the line or the id of the object that a finding is about."""
    return finding.line if finding.annotation_id is None else finding.annotation_id


@dataclass(frozen=True, slots=True)
class Cause:
    """Why a group of files is wrong, and what to do about it."""

    cause: str
    files: int
    message: str
    advice: str
    _rules: tuple[str, ...] = field(default=(), repr=False)
    """The rules whose findings it explains."""
    _paths: frozenset[str] = field(default=frozenset(), repr=False)


@dataclass(frozen=True, slots=True)
class ReviewEntry:
    """A label that a person might look at. It is no finding, and no verdict rests on it."""

    path: str
    """The label, or the image where one label file has many images."""
    image: str
    doubt: float
    """From 0 to 1. It orders labels, and is no probability."""
    reason: str
    fits: Mapping[str, object] | None = field(default=None, hash=False)
    """As `{"map": [[1, 2], [2, 1]]}`, the old and new class ids that the reason suggests, if any."""


@dataclass(frozen=True, slots=True)
class ClassCount:
    """The number of pixels or objects of one class, and of the files that hold it."""

    id: int
    name: str
    count: int
    files: int


@dataclass(frozen=True, slots=True)
class Summary:
    """The totals of a scan."""

    labels: int
    images: int
    errors: int
    warnings: int
    cached: int


@dataclass(frozen=True, slots=True)
class Inputs:
    """What was read, in words, so that a wrong guess about the layout is plain to see."""

    config: str
    class_map: str
    labels: tuple[str, ...]
    images: tuple[str, ...]
    left_out: tuple[str, ...]
    notes: tuple[str, ...]


class Picture(NamedTuple):
    """An image for the HTML report, as a data URI."""

    caption: str
    uri: str


class Preview(NamedTuple):
    """The pictures that show where a finding is."""

    finding: Finding
    pictures: tuple[Picture, ...]


class Swatch(NamedTuple):
    """An entry in the legend."""

    name: str
    color: tuple[int, int, int]
    class_id: int | None = None


class Overlay(NamedTuple):
    """A label over an image, as data URIs of one size."""

    caption: str
    frame: tuple[int, int]
    """Their height and width."""
    image: str
    """Empty where there is no image to show."""
    areas: str
    """Empty, like `outlines`, for an image that is shown without a label."""
    outlines: str

    @property
    def uris(self) -> tuple[str, ...]:
        return self.image, self.areas, self.outlines


class Reason(NamedTuple):
    """Why a card is worth a look: a finding, or else its place in the ranking."""

    kind: str
    text: str
    severity: Severity | None


class Card(NamedTuple):
    """One label of one image, for a person to decide on."""

    path: str
    """The file that a decision names: the label, or the image where a label has many."""
    label: str
    image: str
    split: str | None
    reasons: tuple[Reason, ...]
    doubt: float | None
    cells: tuple[int, ...]
    """The doubtful region."""
    overlays: tuple[Overlay, ...]
    """The label where it lies, and then wherever else it may belong."""
    legend: tuple[Swatch, ...]
    notes: tuple[str, ...]
    class_map: tuple[tuple[int, int], ...]
    """The suggested repair, if it changes classes."""
    realignment: str
    """The suggested repair in words, if it moves the label."""
    shows_classes: bool
    """It is drawn in the classes that a decision's map refers to."""
    can_be_named: bool
    """False where `path` is no file, so that `fix` would refuse a decision on it."""


class Deck(NamedTuple):
    """The cards of the HTML report, the most doubtful first."""

    cards: tuple[Card, ...]
    legend: tuple[Swatch, ...]
    clear_class: int | None
    """The class that is left unpainted."""
    cut_short: bool
    """The limit on size or on time left out some of the chosen samples."""
    dataset_key: str
    """Keeps the decisions that a browser stores apart from those on other datasets."""
    total: int = 0
    """How many samples there are, shown or not."""
    command: str | None = None
    """Carries out the decisions. None where `fix` cannot write these labels."""


class Compared(NamedTuple):
    """How many pairs of a label and an image got each verdict."""

    fit: int
    misfit: int
    not_judged: int


@dataclass(frozen=True, slots=True)
class Extras:
    """What only some report formats show."""

    anchor: str = "."
    """Where findings about the whole dataset go, in report formats that need a place."""
    unit: str = "pixel"
    colors: Mapping[int, tuple[int, int, int]] = field(default_factory=dict)
    previews: tuple[Preview, ...] = ()
    deck: Deck | None = None
    baseline: Mapping[str, object] | None = None
    speed_note: str | None = None
    """Why the scan was slow, if that can be helped."""
    compared: Compared | None = None
    label_noun: str = "label"
    """What `summary.labels` counts."""


@dataclass(frozen=True, repr=False)
class ReportData:
    """The verdict on a dataset, as the renderers read it. `Report` adds the ways to show it."""

    findings: tuple[Finding, ...]
    causes: tuple[Cause, ...]
    classes: tuple[ClassCount, ...]
    summary: Summary
    _inputs: Inputs = field(compare=False)
    _strict: bool = False
    _extras: Extras = field(default_factory=Extras, compare=False)
    review: tuple[ReviewEntry, ...] | None = field(default=None, kw_only=True)
    """With `deep`, up to 1,000 labels, the most doubtful first. None without it."""

    @cached_property
    def _failures(self) -> tuple[Finding, ...]:
        return tuple(f for f in self.findings if self._strict or f.severity == "error")

    @property
    def ok(self) -> bool:
        """True if there are no errors, and under `strict` no warnings either."""
        return not self._failures

    def __bool__(self) -> bool:
        return self.ok

    def raise_for_errors(self) -> None:
        """Raise LabelError unless the report is ok."""
        if self.ok:
            return
        lines = [f"{counted(len(self._failures), 'problem')} in the labels:"]
        lines += [f"  {finding}" for finding in self._failures[:_QUOTED_ERRORS]]
        if len(self._failures) > _QUOTED_ERRORS:
            lines.append(f"  ... and {len(self._failures) - _QUOTED_ERRORS:,} more in report.findings")
        for cause in self.causes:
            lines += map(printable, [cause.message, *cause.advice.split("\n")])
        raise LabelError("\n".join(lines))
