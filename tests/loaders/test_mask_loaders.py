"""labelguard against the real loaders of mmsegmentation and nnU-Net."""

from importlib.util import find_spec

import pytest
from oracle import ACCEPTED, compare
from support import need


@pytest.mark.parametrize(
    ("trainer", "package", "seeds"), [("mmsegmentation", "mmseg", 100), ("nnunet", "nnunetv2", 150)]
)
def test_the_loader_agrees(trainer, package, seeds, tmp_path):
    # A trainer changes other libraries when it is imported, so only its absence is left to `need`.
    if not find_spec(package):
        need(package)
    comparisons = list(compare(trainer, range(seeds), tmp_path))
    assert [one for one in comparisons if one.outcome not in ACCEPTED] == []
    # A loader that stopped on everything would agree with any scan that fails.
    assert sum(one.loader.startswith("{") for one in comparisons) > seeds / 4
