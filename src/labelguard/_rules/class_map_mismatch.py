from collections.abc import Iterator, Mapping
from posixpath import basename

from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._survey import Survey
from labelguard._survey.naming import class_names, loosely, reference


def check(survey: Survey) -> Iterator[Flaw]:
    config, trainer = survey.config, survey.config.trainer
    lists = {path: dict(enumerate(names)) for path, names in survey.dataset.class_lists.items()}
    if trainer and trainer.names and config.unit == "object":
        lists[trainer.file] = dict(enumerate(trainer.names))
    lists |= {
        sample.label: class_names(facts, config) for sample, facts in survey.object_labels if facts.categories
    }
    chief = reference(survey.object_labels)
    source = (
        (chief[0].label if chief else next(iter(lists), ""))
        if config.names_found
        else config.file or "the config"
    )
    ours = (
        lists.get(source, {})
        if config.names_found
        else {i: c.name for i, c in config.classes.items() if c.name}
    )

    for path, theirs in lists.items():
        # The loader's own mapping stands between a file's ids and the config's.
        clash = (
            None
            if config.remap and not config.names_found
            else _clash(ours, theirs, "classes" in config.preferences)
        )
        if clash is not None and not _is_another_task(path, source, ours, theirs):
            yield Flaw(
                path,
                f"makes class {clash} `{theirs[clash]}`, and {source} {_view(ours, theirs[clash], clash)}",
            )


def _clash(ours: Mapping[int, str], theirs: Mapping[int, str], other_spellings: bool) -> int | None:
    known = {loosely(name) for name in ours.values()}
    # A few names of a preset's dataset have other spellings. Another dataset shares hardly any.
    other_spellings &= len(theirs) < 4 or 2 * sum(loosely(name) in known for name in theirs.values()) > len(
        theirs
    )
    for class_id, name in sorted(theirs.items()):
        mine = ours.get(class_id)
        if mine is not None and loosely(mine) in (loosely(name), str(class_id)):
            continue
        if loosely(name) in known or (mine is not None and not other_spellings and name != str(class_id)):
            return class_id
    return None


def _view(ours: Mapping[int, str], name: str, class_id: int) -> str:
    if class_id in ours:
        return f"makes it `{ours[class_id]}`"
    return (
        f"gives that name to class {next(i for i, other in ours.items() if loosely(other) == loosely(name))}"
    )


def _is_another_task(path: str, source: str, ours: Mapping[int, str], theirs: Mapping[int, str]) -> bool:
    """COCO keeps things and stuff side by side, each with classes of its own."""
    return (
        "stuff_" in basename(path)
        and "stuff_" not in basename(source)
        and set(ours.values()).isdisjoint(theirs.values())
    )


RULE = Rule(
    name="class-map-mismatch",
    severity="error",
    check=check,
    headline="# <file disagrees|files disagree> on which id is which class",
    summary="Two files disagree on which id is which class.",
    why=(
        "Every id stays in range, so nothing crashes. The model learns, or is scored on, one class under "
        "another's name."
    ),
    example="`data.yaml` says `[cat, dog]`, and the annotation tool's `classes.txt` says `dog`, `cat`.",
    remedy="Find out which list the labels were made with, and use that one everywhere.",
)
