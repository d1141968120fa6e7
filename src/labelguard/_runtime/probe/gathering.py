"""Gathers what a loader yields into a survey, as if each array of classes were a file named `sample N`."""

from labelguard._base.wording import counted, listed
from labelguard._measure.lanes import Lanes
from labelguard._model.config import Config
from labelguard._model.dataset import Dataset, Sample, Scope
from labelguard._model.facts import Facts, Failure
from labelguard._model.flaws import Flaw
from labelguard._runtime.boxes import Boxes, BoxFormat, judge_boxes
from labelguard._runtime.containers import Route, dotted, is_sequence
from labelguard._runtime.probe.pairs import LoadedPairs
from labelguard._runtime.probe.samples import LoadedSample
from labelguard._runtime.probe.targets import MeasuredTarget, measure_target
from labelguard._runtime.structure import ClassArray, key_of, read_target
from labelguard._survey import Survey

_PREFIX = "sample "
_BEFORE_PART = ", "


def sample_and_part(path: str) -> tuple[int, str]:
    """Return the sample that a path stands for, and the part of its target. The first part is ""."""
    number, _, part = path.removeprefix(_PREFIX).partition(_BEFORE_PART)
    return int(number), part


class Gathering:
    """Measures samples as they come, and keeps only their facts."""

    def __init__(self, config: Config, lanes: Lanes) -> None:
        self._config = config
        self._samples: list[Sample] = []
        self._measured: list[MeasuredTarget] = []
        self._pairs = LoadedPairs(lanes)
        self._flaws: list[Flaw] = []
        self._unread: set[str] = set()
        self._doubts: dict[str, str] = {}
        self.count = 0
        self.has_masks = False
        self.has_objects = False
        self.has_background = False
        """The objects may be meant for a detector whose class 0 is the background."""

    def add(self, loaded: LoadedSample, route: Route) -> None:
        """Take in one sample, whose target was found at `route`."""
        self.count += 1
        path = f"{_PREFIX}{loaded.index}"
        if loaded.problem:
            self._add_measured(path, MeasuredTarget(Failure("unreadable", loaded.problem)), None)
            return
        target = read_target(loaded.target, route)
        self._unread.update(map(key_of, target.unread))
        for boxes in target.boxes:
            self._add_boxes(path, boxes)
        parts = target.classes
        if not parts:
            is_empty = is_sequence(loaded.target) and not loaded.target
            parts = [ClassArray(route, () if is_empty or target.boxes else loaded.target)]
        for position, part in enumerate(parts):
            self.has_objects |= part.is_of_objects
            # Further scales and crops do not have the image's size or content.
            image = None if position else loaded.image
            its_path = f"{path}{_BEFORE_PART}{dotted(part.route)}" if position else path
            self._add_measured(its_path, measure_target(part, image, self._config), image)

    def _add_boxes(self, path: str, boxes: Boxes) -> None:
        self.has_objects = True
        self.has_background |= boxes.layout in (BoxFormat.CORNERS, BoxFormat.LIKE_TORCHVISION)
        for rule, (fault, doubt, refusal) in judge_boxes(boxes, self._config.ignore_index).items():
            if refusal and not fault:
                fault = f"{refusal}. For another model, turn `{rule}` off"
            if fault:
                self._flaws.append(Flaw(path, fault, rule=rule))
            elif doubt:
                name = key_of(boxes.route)
                self._doubts.setdefault(f"{name} {rule}", f"not fully checked: `{name}` of {path} {doubt}")

    def _add_measured(self, path: str, measured: MeasuredTarget, image: object) -> None:
        self.has_masks |= measured.is_mask
        self._measured.append(measured)
        self._samples.append(Sample(path, ".", (f"the image of {path}",) if measured.image else ()))
        if measured.image:
            self._pairs.add(self._samples[-1], measured.edges.sketch if measured.edges else None, image)

    def notes(self) -> list[str]:
        """Return what the report must say about how the targets were read."""
        notes = list(self._doubts.values())
        if unread := [f"`{name}`" for name in sorted(self._unread) if name]:
            notes.append(f"not checked: {listed(unread, len(unread))}")
        if one_hot := sum(one.is_one_hot for one in self._measured):
            notes.append(
                f"{counted(one_hot, 'one-hot target')}, checked as class ids. "
                "A loss that takes class ids needs their argmax"
            )
        return notes

    def survey(self) -> Survey:
        pairs = list(zip(self._samples, self._measured))
        by_path = {sample.label: one for sample, one in pairs}
        survey = Survey(
            self._config,
            Dataset(self._samples, self._flaws, scope=Scope.LOADER),
            [one.facts for one in self._measured],
            {sample.images[0]: one.image for sample, one in pairs if one.image},
            measure_again=lambda labels, _: [by_path[path].areas or by_path[path].facts for path in labels],
        )
        # As in a scan, a mask with illegal values has its finding already.
        legal = (sample.label for group in survey.groups if group.legal for sample, _ in group.members)
        edges: dict[str, Facts] = {path: found for path in legal if (found := by_path[path].edges)}
        survey.deep = {"edges": edges, "sketches": {}}
        survey.alignment = self._pairs.alignment()
        return survey
