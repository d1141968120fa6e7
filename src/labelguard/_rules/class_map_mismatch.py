from collections.abc import Iterator, Mapping
from posixpath import basename

from labelguard._base.wording import listed
from labelguard._model.flaws import Flaw
from labelguard._rules.base import Rule
from labelguard._survey import Survey
from labelguard._survey.naming import class_names, loosely, reference

_Names = Mapping[int, str]
_FEW_NAMES = 4


def check(survey: Survey) -> Iterator[Flaw]:
    config = survey.config
    if config.remap and not config.names_found:
        # The loader's own mapping stands between a file's ids and the config's.
        return
    lists = _class_lists(survey)
    source, ours = _reference_names(survey, lists)
    for path, theirs in lists.items():
        class_id = _first_clash(ours, theirs, from_preset="classes" in config.preset_keys)
        if class_id is not None and not _is_another_task(path, source, ours, theirs):
            name = theirs[class_id]
            message = f"makes class {class_id} `{name}`, and {source} {_expected(ours, name, class_id)}"
            if path in survey.dataset.class_folders:
                message += _other_folders(ours, theirs)
            # The message names only the first clash, and a baseline must see a further one.
            clashes = [f"{i}: {its} against {ours.get(i)}" for i, its in theirs.items() if its != ours.get(i)]
            yield Flaw(path, message, identity=tuple(clashes))


def _other_folders(ours: _Names, theirs: _Names) -> str:
    """Return the sentences to append for class folders, whose ids are their places in sorted order."""
    lacking = sorted(set(ours.values()) - set(theirs.values()))
    further = sorted(set(theirs.values()) - set(ours.values()))
    sentences = [f"It lacks {listed(lacking, 3)}"] if lacking else []
    if further:
        sentences.append(f"Only it has {listed(further, 3)}")
    sentences.append("Each split numbers its own folders in sorted order, so all need the same ones")
    return ". " + ". ".join(sentences)


def _class_lists(survey: Survey) -> dict[str, _Names]:
    """Return the class names by id, for each file that gives any."""
    config = survey.config
    lists: dict[str, _Names] = {}
    for path, names in (*survey.dataset.class_lists.items(), *survey.dataset.class_folders.items()):
        lists[path] = dict(enumerate(names))
    if config.trainer and config.trainer.names and config.unit == "object":
        lists[config.trainer.file] = dict(enumerate(config.trainer.names))
    for sample, facts in survey.object_labels:
        if facts.categories:
            lists[sample.label] = class_names(facts, config)
    return lists


def _reference_names(survey: Survey, lists: Mapping[str, _Names]) -> tuple[str, _Names]:
    """Return the file that the others are compared with, and its class names."""
    config = survey.config
    if not config.names_found:
        declared = {class_id: info.name for class_id, info in config.classes.items() if info.name}
        return config.file or "the config", declared
    if found := reference(survey.object_labels):
        sample, _ = found
        source = sample.label
    else:
        source = next(iter(lists), "")
    return source, lists.get(source, {})


def _first_clash(ours: _Names, theirs: _Names, *, from_preset: bool) -> int | None:
    """Return the lowest class id on which the two lists disagree, or None."""
    known = {loosely(name) for name in ours.values()}
    shared = sum(1 for name in theirs.values() if loosely(name) in known)
    # A few names of a preset's dataset have other spellings. Another dataset shares hardly any.
    allow_other_spellings = from_preset and (len(theirs) < _FEW_NAMES or 2 * shared > len(theirs))
    for class_id, name in sorted(theirs.items()):
        our_name = ours.get(class_id)
        if our_name is not None and loosely(our_name) == loosely(name):
            continue
        if loosely(name) in known:
            return class_id
        # A class that is called by its id has no name to clash with.
        if our_name is not None and not allow_other_spellings and str(class_id) not in (name, our_name):
            return class_id
    return None


def _expected(ours: _Names, name: str, class_id: int) -> str:
    """Return the end of the message: what the reference says about this id or this name."""
    if class_id in ours:
        return f"makes it `{ours[class_id]}`"
    owner = next(our_id for our_id, our_name in ours.items() if loosely(our_name) == loosely(name))
    return f"gives that name to class {owner}"


def _is_another_task(path: str, source: str, ours: _Names, theirs: _Names) -> bool:
    """True for a COCO stuff file beside a things file. Each has classes of its own."""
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
