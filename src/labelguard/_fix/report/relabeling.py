"""What `fix` says of the user's decisions, and of the labels whose classes it changes one by one."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from labelguard._base.text import natural_order
from labelguard._base.wording import counted, listed, printable
from labelguard._fix.decisions.table import VERDICTS
from labelguard._fix.plan import Plan
from labelguard._fix.planning.relabeler import in_words
from labelguard._report.text import Paint, indented, labelled

_EXAMPLES = 3
_MOST_MAPS = 20


def decision_lines(plan: Plan, paint: Paint) -> Iterator[str]:
    if plan.task.decisions is not None:
        counts = Counter(one.row.verdict for one in plan.decisions)
        amounts = ", ".join(f"{counts[verdict]:,} to {verdict}" for verdict in VERDICTS if counts[verdict])
        yield f"{paint('decisions', 'label')}  {amounts or 'none'}, in {printable(plan.task.decisions)}"


def relabeled_lines(plan: Plan, paint: Paint) -> Iterator[str]:
    """Yield a heading for each reason to change classes, and a line for each map with its labels."""
    paths: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    emptied: dict[str, list[str]] = defaultdict(list)
    for output in plan.outputs:
        for target, repair, moves, left_over in output.relabelings:
            pairs = {f"{in_words(old)} -> {in_words(new)}" for old, new in moves.values()}
            paths[repair][", ".join(sorted(pairs, key=natural_order))].append(target.path)
            if left_over is not None:
                emptied[f"only {in_words(left_over[0])}" if left_over else "no class"].append(target.path)
    noun = "label" if plan.config.traits.per_image else "image"
    for repair, by_map in paths.items():
        count = counted(sum(map(len, by_map.values())), noun)
        yield f"{paint(f'repair[{repair}]', 'label')}  other classes in {count}"
        for words, its_paths in list(by_map.items())[:_MOST_MAPS]:
            yield indented(f"{words}: {listed(its_paths, _EXAMPLES)}")
        if len(by_map) > _MOST_MAPS:
            yield f"  ... and {len(by_map) - _MOST_MAPS:,} more maps"
    for left, its_paths in emptied.items():
        sentence = f"The decisions leave {left} in {counted(len(its_paths), noun)}"
        yield from labelled("note", f"{sentence}: {listed(its_paths, _EXAMPLES)}.", paint)
