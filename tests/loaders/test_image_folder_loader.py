"""labelguard and torchvision's `ImageFolder` agree on random class folders."""

from image_folder import TORCHVISION
from oracle import ACCEPTED, compare
from support import need


def test_a_scan_fails_where_image_folder_does_and_counts_as_it_does(tmp_path):
    # It imports only after `image_folder` has prepared PyTorch, so only its absence is left to `need`.
    if not TORCHVISION.is_dir():
        need("torchvision")
    comparisons = compare("image_folder", range(60), tmp_path)
    assert [one for one in comparisons if one.outcome not in ACCEPTED] == []
