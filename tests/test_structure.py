"""What import-linter cannot hold: where formats and trainers are named, import cycles, and complexity."""

import ast
from graphlib import TopologicalSorter

from support import REPOSITORY, need

from labelguard._config.trainers import TRAINERS
from labelguard._model.label_formats import LABEL_FORMATS

PACKAGE = REPOSITORY / "src" / "labelguard"
SOURCES = sorted(PACKAGE.rglob("*.py"))
MAX_COMPLEXITY = 20


def compared_texts(source):
    for node in ast.walk(ast.parse(source.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Compare):
            for side in (node.left, *node.comparators):
                items = side.elts if isinstance(side, ast.Tuple | ast.List | ast.Set) else [side]
                yield from (item.value for item in items if isinstance(item, ast.Constant))


def test_no_format_or_trainer_is_compared_by_name_outside_its_own_module():
    homes = {name: f"_formats/{entry.module}" for name, entry in LABEL_FORMATS.items()}
    homes |= {module: f"_config/trainers/{module}" for module in TRAINERS}
    compared = {
        (text.lower(), source.relative_to(PACKAGE).as_posix())
        for source in SOURCES
        for text in compared_texts(source)
        if isinstance(text, str) and text.lower() in homes
    }
    assert compared, "a format's own module does compare its name, so the search is broken"
    assert [(name, path) for name, path in compared if not path.startswith(homes[name])] == []


def test_no_modules_import_each_other_in_a_cycle():
    """Imports inside functions and under TYPE_CHECKING count too. A CycleError names the modules."""
    graph = need("grimp").build_graph("labelguard", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    TopologicalSorter(imports).prepare()


def test_no_function_is_too_complex():
    radon = need("radon.complexity")
    complex_ones = [
        (source.name, block.name, block.complexity)
        for source in SOURCES
        for block in radon.cc_visit(source.read_text(encoding="utf-8"))
        if block.complexity > MAX_COMPLEXITY
    ]
    assert complex_ones == []
