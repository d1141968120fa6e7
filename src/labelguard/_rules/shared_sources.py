"""Finds the pictures of one source in several splits, from their names alone."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from labelguard._base.wording import counted, listed
from labelguard._discover.folders import without_splits
from labelguard._discover.names import stem_of, without_label_suffix
from labelguard._discover.patterns import compile_pattern
from labelguard._model.flaws import Flaw
from labelguard._model.splits import is_training
from labelguard._rules.copy_names import Families, augmented_copies, exported_copies
from labelguard._survey import Survey
from labelguard._survey.splits import is_most


class _Names(NamedTuple):
    """Parallel lists, with an entry for each picture in a split that should share none."""

    paths: list[str]
    stems: list[str]
    splits: list[str]


_Leaks = dict[int, int]
"""For the position of each picture that leaks, that of one from its source in another split."""


def source_flaws(survey: Survey, apart: set[str]) -> Iterator[Flaw]:
    """Yield one flaw for all the groups that reach into several splits, and one for all the copies."""
    names = _names_in(survey, apart)
    in_groups: _Leaks = {}
    if pattern := survey.config.group:
        groups = _groups(names, pattern)
        in_groups = _leaks(names, list(groups.values()))
        if in_groups:
            yield _of_groups(names, groups, in_groups)
        yield from _of_ungrouped_splits(names, groups, pattern)
    copies = _leaks(names, _of_one_picture(names, augmented_copies(names.stems))) | _exported_leaks(names)
    if copies.keys() - in_groups.keys():
        yield _of_copies(names, copies)


def _names_in(survey: Survey, apart: set[str]) -> _Names:
    """Name each picture by its image or, where that is not here, by what its label says."""
    per_image = survey.config.traits.per_image
    samples = [one for one in survey.dataset.samples if one.split in apart and not one.is_unused]
    if per_image:
        paths = [one.images[0] if one.images else one.label for one in samples]
        stems = [
            stem_of(path) if one.images else without_label_suffix(stem_of(path))
            for one, path in zip(samples, paths)
        ]
        return _Names(paths, stems, [one.split or "" for one in samples])
    named = {
        sample.label: [image.name for image in facts.images]
        for sample, facts in survey.object_labels
        if not sample.images
    }
    pictures = [(path, one.split or "") for one in samples for path in one.images or named.get(one.label, ())]
    paths = [path for path, _ in pictures]
    return _Names(paths, list(map(stem_of, paths)), [split for _, split in pictures])


def _groups(names: _Names, pattern: str) -> dict[str, list[int]]:
    """Return the pictures of each group. A pattern with slashes also takes in their folders."""
    fits, n_folders = compile_pattern(pattern).fullmatch, pattern.count("/")
    groups = defaultdict(list)
    for position, (path, name) in enumerate(zip(names.paths, names.stems)):
        if n_folders:
            name = "/".join([*path.split("/")[-1 - n_folders : -1], name])
        if match := fits(name):
            groups[match["group"]].append(position)
    return groups


def _leaks(names: _Names, families: Families) -> _Leaks:
    """Return the pictures outside their source's first split. Training comes first."""
    splits, leaks = names.splits, {}
    ranks = {split: (not is_training(split), split) for split in set(splits)}
    for family in families:
        if len({splits[position] for position in family}) > 1:
            first = min(family, key=lambda position: (ranks[splits[position]], names.paths[position]))
            leaks.update({position: first for position in family if splits[position] != splits[first]})
    return leaks


def _of_one_picture(names: _Names, families: Families) -> Families:
    """Return the families that no name is in twice. Where one is, each folder counts from 1 again."""

    def has_repeats(family: Sequence[int]) -> bool:
        return len({names.stems[position] for position in family}) < len(family)

    if not any(map(has_repeats, families)):
        return families
    folders = {folder: without_splits(folder) for folder in set(map(posixpath.dirname, names.paths))}
    by_folder = defaultdict(list)
    for number, family in enumerate(families):
        for position in family:
            by_folder[number, folders[posixpath.dirname(names.paths[position])]].append(position)
    return [family for family in by_folder.values() if not has_repeats(family)]


def _exported_leaks(names: _Names) -> _Leaks:
    """Return the leaks among an export's copies. Different pictures may have had the same name."""
    families = exported_copies(names.stems)
    leaks = _leaks(names, _of_one_picture(names, families))
    if not leaks:
        return {}
    copies: dict[str, Counter[int]] = defaultdict(Counter)
    for family in families:
        for split, count in Counter(names.splits[position] for position in family).items():
            copies[split][count] += 1
    # Without a second copy in any split nothing was augmented, and the names are merely equal.
    if all(counts.keys() == {1} for counts in copies.values()):
        return {}
    # An export makes as many copies of each picture. More than usual show that some pictures share a name,
    # and then a few shared between splits are chance.
    if all(counts[max(counts)] == max(counts.values()) for counts in copies.values()):
        return leaks
    sizes, leaked = Counter(names.splits), Counter(names.splits[position] for position in leaks)
    spoiled = {split for split, count in leaked.items() if is_most(count, sizes[split])}
    return {position: first for position, first in leaks.items() if names.splits[position] in spoiled}


def _shares(names: _Names, leaks: _Leaks) -> str:
    """Return words such as `4 of 10 images in val`."""
    sizes, leaked = Counter(names.splits), Counter(names.splits[position] for position in leaks)
    return " and ".join(
        f"{leaked[split]:,} of {counted(sizes[split], 'image')} in {split}" for split in sorted(leaked)
    )


def _flaw(names: _Names, leaks: _Leaks, message: str) -> Flaw:
    example = min(leaks, key=names.paths.__getitem__)
    files = tuple(sorted({names.paths[position] for position in leaks}))
    return Flaw(None, message, files=files, twins=(names.paths[example], names.paths[leaks[example]]))


def _first_splits(names: _Names, leaks: _Leaks) -> str:
    return " or ".join(sorted({names.splits[first] for first in leaks.values()}))


def _of_groups(names: _Names, groups: dict[str, list[int]], leaks: _Leaks) -> Flaw:
    shared = sorted(group for group, family in groups.items() if not leaks.keys().isdisjoint(family))
    message = (
        f"{_shares(names, leaks)} {'is' if len(leaks) == 1 else 'are'} from a group that is also in "
        f"{_first_splits(names, leaks)}: {listed(shared)}. Keep each group in one split"
    )
    return _flaw(names, leaks, message)


def _of_ungrouped_splits(names: _Names, groups: dict[str, list[int]], pattern: str) -> Iterator[Flaw]:
    grouped = {names.splits[position] for family in groups.values() for position in family}
    missed = sorted(set(names.splits) - grouped)
    if not missed:
        return
    example = names.stems[names.splits.index(missed[0])]
    if grouped:
        message = (
            f"`group: {pattern}` fits no name in {' or '.join(missed)}, such as {example}, so no group was "
            "checked there. Write a pattern that fits the names of every split"
        )
        yield Flaw(None, message, offenders=tuple(f"no group in {split}" for split in missed))
    else:
        message = (
            f"`group: {pattern}` fits no name, such as {example}, so no group was checked. Write it without "
            "the extension"
        )
        yield Flaw(None, message, offenders=("no group",))


def _of_copies(names: _Names, leaks: _Leaks) -> Flaw:
    example = min(leaks, key=names.paths.__getitem__)
    message = (
        f"by their names, {_shares(names, leaks)} {'has' if len(leaks) == 1 else 'have'} a copy "
        f"in {_first_splits(names, leaks)}, such as {names.paths[example]} and "
        f"{names.paths[leaks[example]]}. If those show one picture, split the originals first, then "
        "augment or copy"
    )
    return _flaw(names, leaks, message)
