"""What a dataset's values mean, as far as the stages of `interpret` have found out."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cache

from msgspec.structs import replace as replace_fields

from labelguard._base.wording import inflected
from labelguard._formats.class_files import is_class_file
from labelguard._meaning.parts import Part, count_files, label_paths
from labelguard._model.choices import Assumption, Choice
from labelguard._model.config import Config
from labelguard._model.explainable import VALUE_RULES
from labelguard._model.trainer import HIGH_BYTE
from labelguard._model.value_map import UNDECLARED, Status, Value
from labelguard._survey import Survey
from labelguard._survey.groups import Group, few_files_among

CRASH = "The loss crashes on them."
MAPPED = "--map"
_SAFELY_DECODED_DTYPES = ("uint8", "bool", "text")


@dataclass(frozen=True)
class Diagnosis:
    """Why some labels are wrong, and what the user can do."""

    cause: str
    labels: frozenset[str]
    message: str
    choices: Sequence[Choice] = ()
    advice: str = ""
    """What to do where no command helps."""
    rules: tuple[str, ...] = (*VALUE_RULES, "multi-channel", "palette-mismatch")
    """The rules whose findings it explains."""
    is_doubt: bool = False
    """Several readings are left, so `fix` asks."""
    has_sequel: bool = False
    """Its labels have a further fault, whose diagnosis says what to do."""


class Interpretation:
    """Without `n_classes`, nothing but 0 and 1 is known to be a class."""

    def __init__(
        self, survey: Survey, reported_rules: Collection[str], assumed: Collection[Assumption]
    ) -> None:
        self.survey = survey
        self.config = config = survey.config
        self.reported_rules = reported_rules
        self.assumed = assumed
        self.n_classes = config.n_classes or 0
        self.of_masks = config.unit == "pixel"
        self.loader_keeps_values = _loader_keeps_values(config)
        self.apply = cache(replace_fields(survey.value_map, n_classes=self.n_classes or 2).apply)
        self.diagnoses: list[Diagnosis] = []
        self.applies_config = False
        """`fix` is to store what the loss receives."""
        self.mapped_colors: Mapping[int, int] = {}
        """The user's value for each packed color. It takes the place of any declared one."""
        self.used_maps: set[Value] = set()
        """The values that the user's mapping has applied to."""
        self.held_classes: set[int] = set()
        """If the user's mapping names classes: all that the labels held before it."""
        self.renumbering: Mapping[Value, int] = {}
        """A repair of the whole numbering, which also covers ids that no label holds."""
        self.is_numbered = False
        """Some values have been given classes, so no other numbering can hold for the rest."""
        self.renaming: tuple[str, str] | None = None
        """For repaired files: a pattern in their names, and its replacement."""
        self.oriented: set[str] = set()
        """The labels of which `--assume` says whether they are inverted. No swap is undone in them."""
        self.parts = list(map(self._new_part, survey.groups))
        self.few_files = few_files_among(count_files(self.parts))
        """So many files, or fewer, are an exception in this dataset."""

    def _new_part(self, group: Group) -> Part:
        part = Part(group, {}, dict(zip(group.stored, group.pixels())))
        if group.has_ids:
            part.values = dict(zip(group.stored, group.decoded))
            part.in_color = self.config.read_as == "color"
            if self.of_masks and (part.in_color or group.decoded != group.stored):
                part.view = "color" if part.in_color else "gray"
            # Where decoding clips or truncates, the decoded values say little about the file.
            if group.decoded == group.stored or part.facts.dtype in _SAFELY_DECODED_DTYPES:
                self.recount(part)
        return part

    def recount(self, part: Part) -> None:
        """Work out the part's unexplained and illegal values anew."""
        part.unexplained = {}
        for key, value in part.values.items():
            if key not in part.decided and value != UNDECLARED and part.pixels[key]:
                part.unexplained[value] = part.unexplained.get(value, 0) + part.pixels[key]
        is_unread = part.in_color and self.config.read_as != "color"
        part.illegal = {value for value in part.unexplained if is_unread or not self.is_legal(value)}

    @property
    def faulty(self) -> list[Part]:
        """The parts with illegal values that no cause has taken."""
        return [part for part in self.parts if part.illegal]

    @property
    def sound(self) -> list[Part]:
        """The parts that are legal, and take part in training."""
        legal = (part for part in self.parts if part.unexplained and not part.illegal)
        return [part for part in legal if not part.group.is_unlabeled(self.config)]

    @property
    def with_channels(self) -> list[Part]:
        """The parts with several channels that no cause has taken."""
        unread = (part for part in self.parts if not part.values and not part.is_left)
        return [part for part in unread if part.group.stored and not part.facts.narrowed]

    def received(self, value: Value) -> Value:
        """Return what the loss receives for a decoded value."""
        return self.apply(value)[0]

    def is_legal(self, value: Value) -> bool:
        """True if a decoded value reaches the loss as a class, or is ignored."""
        return self.apply(value)[1] <= Status.IGNORED

    def outcome_of(self, part: Part, key: Value) -> tuple[Value, Status]:
        """Return what the loss receives for one of a part's keys once it is repaired."""
        # An id in place of a color needs no looking up, as long as the output is read without that step.
        if self.applies_config and (part.true_ids or key in part.decided):
            return self.survey.id_map.apply(part.values[key])
        return self.apply(part.values[key])

    def take_values(self, part: Part, values: Iterable[Value], step: str | None) -> None:
        """Give each of the part's keys a new value. Later stages may still change them."""
        part.values = dict(zip(part.pixels, values))
        part.steps += [step] if step else []
        self.recount(part)

    def repair(self, parts: Iterable[Part], table: Mapping[Value, Value], step: str) -> None:
        """Map the values through the table. No later stage changes those that it covers."""
        for part in parts:
            keys = [key for key, value in part.values.items() if value in table and key not in part.decided]
            new_values = {key: table[part.values[key]] for key in keys}
            if any(part.values[key] != value for key, value in new_values.items()):
                part.steps.append(step)
            part.values |= new_values
            part.decided.update(keys)
            self.set_aside([part], table)

    def set_aside(self, parts: Iterable[Part], values: Collection[Value]) -> None:
        """Keep later stages from explaining these values."""
        for part in parts:
            part.unexplained = {value: n for value, n in part.unexplained.items() if value not in values}
            part.illegal &= part.unexplained.keys()

    def leave(self, parts: Iterable[Part]) -> None:
        """Keep these labels as they are, and out of the later stages."""
        for part in parts:
            part.is_left = True
            part.unexplained, part.illegal = {}, set()

    def split_off(self, part: Part, labels: Collection[str]) -> Part:
        """Return a part of these labels alone, of which there must be some. The others stay in this one."""
        chosen = [sample.label in labels for sample in part.group.members.samples]
        if all(chosen):
            return part
        new = replace(part, values=copy(part.values), decided=copy(part.decided), steps=copy(part.steps))
        members = part.group.members
        for one, wanted in ((new, True), (part, False)):
            one.group = replace_fields(one.group, members=members.where(its == wanted for its in chosen))
        self.parts.append(new)
        return new

    def report(
        self,
        cause: str,
        parts: Iterable[Part],
        message: str,
        choices: Sequence[Choice] = (),
        advice: str = "",
        *,
        is_doubt: bool = False,
        rules: tuple[str, ...] = (),
    ) -> None:
        """Note a diagnosis. The labels of a doubt stay as they are."""
        parts = list(parts)
        labels = frozenset(label_paths(parts))
        if labels:
            all_rules = (*Diagnosis.rules, *rules)
            choices = list(map(self._with_class_count, choices))
            self.diagnoses.append(Diagnosis(cause, labels, message, choices, advice, all_rules, is_doubt))
        if is_doubt:
            self.leave(parts)

    def _with_class_count(self, choice: Choice) -> Choice:
        """Under a loader that renumbers, a class file may no longer give the classes."""
        renumbers = choice.settings.get("remap") or choice.settings.get("reduce_zero_label")
        if renumbers and is_class_file(self.config.classes_file):
            return choice._replace(settings={"n_classes": self.n_classes, **choice.settings})
        return choice

    @property
    def noun(self) -> str:
        """The word for one label in messages."""
        if self.survey.dataset.probed:
            return "target"
        return "mask" if self.of_masks else "label"

    def subject(self, parts: Iterable[Part], verb: str = "<holds|hold>") -> str:
        """Return the opening of a message, such as `3 masks hold` or `All 3 masks hold`."""
        count = count_files(parts)
        opening = inflected(f"# {self.noun}<|s> {verb}", count)
        return f"All {opening}" if 1 < count == len(self.survey.facts) else opening

    def stored_for(self, wanted: int) -> int | None:
        """Return a value to store so that `wanted` reaches the loss, or None if none is found."""
        candidates = (wanted, wanted + 1, *self.config.remap, 255)
        return next((value for value in candidates if self.survey.id_map.apply(value)[0] == wanted), None)

    def void_value(self) -> int | None:
        """Return a value to store for pixels that are to be ignored, preferring one that fits a byte."""
        found = [value for value in map(self.stored_for, self.config.ignore_index) if value is not None]
        return min(found, key=lambda value: value not in range(256), default=None)


def _loader_keeps_values(config: Config) -> bool:
    """True if the loader hands decoded values to the loss as they are."""
    if config.remap or config.reduce_zero_label or config.read_as == "color":
        return False
    if config.threshold is not None or config.remap_default is not None:
        return False
    if config.habits.kept_byte == HIGH_BYTE:
        return False
    if config.traits.classes_by == "category":
        return config.category_ids == "raw"
    return config.traits.classes_by == "id"
