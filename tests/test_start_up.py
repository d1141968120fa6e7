"""A scan loads no more than it needs, and leaves the caller's garbage collector as it was."""

import gc

from support import python, stripes, write, write_pairs

import labelguard

SCAN = """
import sys, labelguard, labelguard._storage.local as local
local.SETTLED_SECONDS = -1
assert not labelguard.scan("data", n_classes=2).findings
print(sorted({"labelguard._meaning", "labelguard._measure.workers"} & set(sys.modules)))
"""


def test_a_clean_scan_loads_no_causes_and_a_cached_one_no_workers():
    write_pairs(stripes([0, 1]))
    assert python(SCAN) == "['labelguard._measure.workers']\n"
    assert python(SCAN) == "[]\n"


def test_a_config_in_ascii_loads_no_chardet():
    write_pairs(stripes([0, 1]))
    write("labelguard.yaml", "root: data\nn_classes: 2\n")
    assert (
        python("import sys, labelguard; print(labelguard.scan().ok, 'chardet' in sys.modules)")
        == "True False\n"
    )


def test_the_reader_of_masks_loads_nothing_to_find_them_with():
    source = (
        "import sys; from labelguard._formats.masks import read; print('labelguard._discover' in sys.modules)"
    )
    assert python(source) == "False\n"


def test_the_library_leaves_the_collector_alone():
    write_pairs(stripes([0, 1]))
    gc.set_threshold(700)
    labelguard.scan("data", n_classes=2)
    assert (gc.isenabled(), gc.get_threshold()[0]) == (True, 700)


def test_the_collector_runs_again_after_the_command_line_has_loaded(project):
    assert project.run("--help").status == 0
    assert gc.isenabled()


def test_a_scan_of_masks_loads_no_rules_of_objects_or_trainers():
    write_pairs(stripes([0, 1]))
    unneeded = {
        f"labelguard._rules.{name}" for name in ("bad_box", "corner_boxes", "config_risk", "reused_mask")
    }
    source = (
        f"import sys, labelguard; labelguard.scan('data', n_classes=2); print({unneeded} & set(sys.modules))"
    )
    assert python(source) == "set()\n"
