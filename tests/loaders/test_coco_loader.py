"""labelguard and pycocotools agree on random datasets."""

import sys

import pytest
from oracle import ACCEPTED, compare
from support import need


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux, to limit the loader's memory")
def test_a_scan_fails_where_pycocotools_does_and_counts_as_it_does(tmp_path):
    need("pycocotools")
    comparisons = compare("coco", range(80), tmp_path)
    assert [one for one in comparisons if one.outcome not in ACCEPTED] == []
