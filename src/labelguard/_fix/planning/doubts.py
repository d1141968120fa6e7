"""Finds what a repair would take for granted."""

from collections.abc import Iterable, Iterator

from labelguard._base.wording import inflected, listed
from labelguard._fix.plan import Doubt, Plan
from labelguard._fix.planning.mapped_numbers import as_maps
from labelguard._fix.planning.mapping import NAMES_LAST
from labelguard._fix.planning.merges import mapped_classes
from labelguard._fix.planning.numbering_of_masks import doubts_on_numbering, doubts_on_splits
from labelguard._fix.planning.remaining import classes_after
from labelguard._meaning.erasing import Erasure, erasures
from labelguard._meaning.interpretation import Interpretation
from labelguard._model.choices import Choice
from labelguard._model.fix_task import FOLLOW, KEEP
from labelguard._model.results import Finding
from labelguard._rules import RULES

_OPEN_NUMBERINGS = ("n-classes-too-small", "other-classes", "foreign-split")
"""Under these causes, even a legal value may be another class than the config says."""
_RENUMBERINGS = ("one-based", "id-gaps")
_OF_THE_NUMBERING = ("n_classes", "remap", "reduce_zero_label")
_GENTLER_STEPS = {
    "read_as": ("If the stored values are the classes", "raw"),
    "threshold": ("If every value above 0 is foreground", 0),
}


def value_doubts(plan: Plan, reading: Interpretation) -> Iterator[Doubt]:
    for one in reading.diagnoses:
        choices = [choice for choice in one.choices if not choice.preset]
        if plan.translation:
            choices = list(_for_the_target(choices, plan))
        if plan.mapped.classes and (one.is_doubt or one.cause in _OPEN_NUMBERINGS):
            message = f"--map names a class, and it is not settled how that is stored. {one.message}"
            choices = [choice for choice in choices if one.is_doubt and not choice.maps]
            yield Doubt(message, choices, one.labels, f"To settle that, {NAMES_LAST}")
        elif one.is_doubt and one.cause in _RENUMBERINGS and _moves_a_class(plan):
            # The pairs of a renumbering would mix with the user's, which may be meant in the stored ids.
            advice = "Run `fix` without --map, and then with it on the result. Or map every stored id."
            yield Doubt(one.message, [choice for choice in choices if not choice.maps], one.labels, advice)
        elif one.is_doubt:
            yield Doubt(one.message, choices, one.labels, one.advice, stops_all=False)


def _for_the_target(choices: Iterable[Choice], plan: Plan) -> Iterator[Choice]:
    """Yield the choices in the words of the user's config. They were made in the ids of the source."""
    for choice in choices:
        maps = as_maps(choice.maps, plan)
        if len(maps) == len(choice.maps) and choice.settings.keys().isdisjoint(_OF_THE_NUMBERING):
            yield choice._replace(maps=maps)


def _moves_a_class(plan: Plan) -> bool:
    """True if `--map` takes labels from one class to another by number or by color."""
    trained = set(plan.config.trained_classes())
    moves = mapped_classes(plan).values()
    return bool(plan.mapped.colors) or any(old != new and {old, new} <= trained for old, new in moves)


def repair_doubts(plan: Plan) -> Iterator[Doubt]:
    if (faint := plan.realignment.faint) and plan.task.faint is None:
        message = (
            "# <label is|labels are> too faint to judge alone, in a set whose other labels are out of place."
        )
        choices = [
            Choice("If one step misplaced the whole set", flags=["--faint", FOLLOW]),
            Choice("If these are sound", flags=["--faint", KEEP]),
        ]
        yield Doubt(inflected(message, len(faint)), choices, faint, stops_all=False)
    yield from list(_of_erasures(plan)) or _of_a_merge(plan)
    if plan.task.to_masks and not plan.unconvertible:
        yield from doubts_on_numbering(plan)
        yield from doubts_on_splits(plan)


def _of_erasures(plan: Plan) -> Iterator[Doubt]:
    """Yield a doubt for each step of the loader that would leave masks blank for good."""
    config = plan.config
    if config.unit != "pixel" or config.rules.get("foreground-ignored") == "off":
        return
    rewritten = (output for output in plan.outputs if output.change and not output.change.keeps_values)
    blank = {output.label for output in rewritten if len(classes_after(plan, output)) == 1}
    erased = [one for one in erasures(plan.survey) if one.sample.label in blank] if blank else []
    yield from _of_erased(plan, erased)


def _of_erased(plan: Plan, erased: list[Erasure]) -> Iterator[Doubt]:
    rules = {**plan.config.rules, "foreground-ignored": "off"}
    if filled := [one.sample.label for one in erased if one.fills]:
        message = inflected("# <mask has|masks have> a background that `threshold` would erase.", len(filled))
        choices = [Choice("If these masks are all foreground", settings={"rules": rules})]
        yield Doubt(message, choices, filled, "Otherwise, save them with a background of 0.")
    for step, (condition, value) in _GENTLER_STEPS.items():
        labels = [one.sample.label for one in erased if one.step == step and not one.fills]
        if not labels:
            continue
        message = inflected(f"# <mask has|masks have> a foreground that `{step}` would erase.", len(labels))
        choices = [Choice("If these masks are blank", settings={"rules": rules})]
        if plan.origin.is_merge and plan.translation:
            # A setting on the command line would hold for the other datasets too.
            advice = f"{condition}, set `{step}: {value}` in {plan.translation.file}."
            yield Doubt(message, choices, labels, advice)
        else:
            yield Doubt(message, [Choice(condition, settings={step: value}), *choices], labels)


def _of_a_merge(plan: Plan) -> Iterator[Doubt]:
    """Yield a doubt for each error of a whole source or split, which no scan sees among the others' files."""
    if not plan.origin.is_merge:
        return
    config, roots = plan.config, plan.survey.dataset.roots
    by_rule: dict[str, Finding] = {}
    for finding in plan.remaining:
        rule = finding.rule
        is_raised = RULES[rule].severity != "error" and rule not in (*config.rules, *config.traits.errors)
        if finding.path is None or is_raised:
            by_rule.setdefault(rule, finding)
    for rule, finding in by_rule.items():
        message = f"The merge could hide the error `{rule}` of {listed(roots)}: "
        message += " ".join(filter(None, [finding.path, finding.message]))
        choices = [Choice("If that is intended", settings={"rules": {**config.rules, rule: "warning"}})]
        yield Doubt(f"{message}.", choices, advice=f"Otherwise mend that first. {RULES[rule].remedy}")
