"""A list with a column of images and a column of masks says which files are which."""

from contextlib import suppress

from labelguard._base.errors import ScanError
from labelguard._discover.list_files import read_list
from labelguard._discover.list_paths import find_lists
from labelguard._discover.list_rows import read_rows
from labelguard._discover.tree import Files, Tree, by_folder, paths_of
from labelguard._model.config import Config
from labelguard._storage import FileProblem


def sides_as_listed(
    tree: Tree, config: Config, rasters: Files, labels: Files, images: Files
) -> tuple[Files, Files] | None:
    """Return the masks and the images that were found, corrected by the lists. None if they need nothing."""
    listed_labels, listed_images = _listed(tree, config, set(paths_of(rasters)))
    found_labels, found_images = set(paths_of(labels)), set(paths_of(images))
    # A row with its columns exchanged must not turn an image into a mask.
    if _is_mostly_right(found_labels, listed_labels) and _is_mostly_right(found_images, listed_images):
        listed_labels -= found_images
        listed_images -= found_labels
    listed_images -= listed_labels
    if not listed_labels or (listed_labels <= found_labels and listed_images <= found_images):
        return None
    all_labels = _corrected(found_labels, listed_labels, listed_images)
    all_images = _corrected(found_images, listed_images, all_labels)
    return by_folder(sorted(all_labels)), by_folder(sorted(all_images))


def _listed(tree: Tree, config: Config, rasters: set[str]) -> tuple[set[str], set[str]]:
    """Return the masks and the images that the rows name beyond doubt."""
    labels, images = set(), set()
    # What is wrong with a list is reported when its entries are matched.
    with suppress(ScanError):
        for path in find_lists(tree, config):
            with suppress(FileProblem):
                for row in read_rows(read_list(tree.store, path).lines, path, tree):
                    if not row.has_label:
                        continue
                    image, label = row.cells[:2]
                    if len(image.files) == 1:
                        images.add(image.files[0])
                    if len(label.files) == 1:
                        labels.add(label.files[0])
    return labels & rasters, images & rasters


def _is_mostly_right(found: set[str], listed: set[str]) -> bool:
    return 2 * len(listed & found) >= len(listed)


def _corrected(found: set[str], listed: set[str], other_side: set[str]) -> set[str]:
    """Return the listed files, with the other files that were found unless those are of another kind."""
    if _is_mostly_right(found, listed) and 2 * len(found & other_side) <= len(other_side):
        return listed | (found - other_side)
    return listed
