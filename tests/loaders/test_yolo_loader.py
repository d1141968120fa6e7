"""Ultralytics' own loader and labelguard say the same of random datasets."""

from importlib.util import find_spec

from oracle import ACCEPTED, AGREED, compare
from support import need

# Importing it patches Pillow and OpenCV, so only its absence is left to `need`.
if not find_spec("ultralytics"):
    need("ultralytics")


def test_ultralytics_agrees(tmp_path):
    comparisons = list(compare("yolo", range(250), tmp_path))
    assert [one for one in comparisons if one.outcome not in ACCEPTED] == []
    # A loader that stopped at everything would agree with a scan that did.
    assert sum(one.outcome == AGREED and one.loader.startswith("{") for one in comparisons) > 80
