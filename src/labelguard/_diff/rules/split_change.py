from collections import defaultdict
from collections.abc import Iterator

from labelguard._base.wording import inflected
from labelguard._diff.comparison import Comparison
from labelguard._model.flaws import Flaw


def compare(comparison: Comparison) -> Iterator[Flaw]:
    places: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for difference in comparison.differences:
        if not difference.new:
            continue
        target = difference.new.sample.split
        for verb, origin in (("moved", difference.old), ("<was|were> copied", difference.copy_of)):
            source = origin and origin.sample.split
            if source and target and source != target and not _is_renaming(source, target, comparison):
                places[verb, source, target].append(difference.new.place)
    for (verb, source, target), found in sorted(places.items()):
        samples = inflected(f"# <sample|samples> {verb}", len(found))
        example = inflected("<:|, such as>", len(found))
        yield Flaw(None, f"{samples} from {source} to {target}{example} {found[0]}")


def _is_renaming(source: str, target: str, comparison: Comparison) -> bool:
    """True where a whole split is only spelled otherwise, as `valid` for `val`."""
    is_whole = not comparison.new.sizes[source] and not comparison.old.sizes[target]
    return is_whole and source[:3].lower() == target[:3].lower()
