"""Label formats that can be recognized but not checked, so that users are told so."""

from typing import NamedTuple

from labelguard._base.text import decode_head
from labelguard._discover.names import split_extension
from labelguard._discover.tree import Files, Tree, peek
from labelguard._storage import join

PEEKED_BYTES = 1 << 16
_PEEKED_FOLDERS = 20
_PEEKED_FILES = 3
_BY_EXTENSION = {
    "h5": "HDF5",
    "hdf5": "HDF5",
    "dcm": "DICOM",
    "hdr": "an Analyze or ENVI header",
    "b2nd": "Blosc2",
    "mgz": "a FreeSurfer volume",
    "geojson": "GeoJSON",
    "shp": "a shapefile",
}


class Unsupported(NamedTuple):
    """A kind of file that is not checked."""

    name: str
    accompanies_masks: bool = False
    """Datasets keep it beside their masks, so it casts no doubt on those."""

    def sentence(self, path: str) -> str:
        return f"{path} is {self.name}, which labelguard does not check."


_PANOPTIC = Unsupported("COCO panoptic")
_JSON_SIGNS = {
    _PANOPTIC: ('"segments_info"',),
    Unsupported("Cityscapes polygon JSON", accompanies_masks=True): ('"imgHeight"', '"objects"'),
}


def json_kind(path: str, head: str) -> Unsupported | None:
    """Return what a JSON file is, going by its name and its first text, if that is not checked."""
    name = path.rpartition("/")[2]
    if head.lstrip().startswith("[") and '"image_id"' in head:
        return Unsupported("COCO results")
    for kind, signs in _JSON_SIGNS.items():
        if all(sign in head for sign in signs):
            return kind
    # In COCO's own files the annotations come megabytes later, so only then does the name count.
    if '"images"' in head and '"category_id"' not in head:
        if name.startswith("panoptic"):
            return _PANOPTIC
        if name.startswith("captions"):
            return Unsupported("COCO captions")
    return None


def unsupported_json(tree: Tree) -> tuple[str, Unsupported] | None:
    """Return the first JSON file under the root that is of such a kind."""
    for folder, names in list(tree.having(["json"]).items())[:_PEEKED_FOLDERS]:
        for name in names[:_PEEKED_FILES]:
            path = join(folder, name)
            if kind := json_kind(path, decode_head(peek(tree, path, PEEKED_BYTES))):
                return tree.shown(path), kind
    return None


def unsupported_file(tree: Tree) -> tuple[str, Unsupported] | None:
    """Return any file under the root that is of such a kind."""
    if found := unsupported_json(tree):
        return found
    for folder, names in tree.having(_BY_EXTENSION).items():
        return tree.shown(join(folder, names[0])), Unsupported(_BY_EXTENSION[split_extension(names[0])[1]])
    return None


def unsupported_beside(labels: Files, tree: Tree) -> Files:
    """Return the files of unsupported types in the labels' folders."""
    return {folder: names for folder, names in tree.having(_BY_EXTENSION).items() if folder in labels}
