"""Label formats that can be recognized but not checked, so that users are told so."""

from labelguard._base.text import decode_head
from labelguard._discover.names import split_extension
from labelguard._discover.tree import Files, Tree, peek
from labelguard._storage import join

_PEEKED_FOLDERS = 20
_BY_EXTENSION = {"h5": "HDF5", "hdf5": "HDF5", "dcm": "DICOM", "hdr": "an Analyze or ENVI header"}
_BY_EXTENSION |= {"b2nd": "Blosc2", "mgz": "a FreeSurfer volume", "geojson": "GeoJSON", "shp": "a shapefile"}
_JSON_SIGNS = {
    "LabelMe JSON": ('"shapes"', '"flags"'),
    "COCO panoptic": ('"segments_info"',),
    "Cityscapes polygon JSON": ('"imgHeight"', '"objects"'),
}


def json_kind(path: str, head: str) -> str | None:
    """From a file's name and its first text. In COCO's own files, the annotations come megabytes later."""
    name = path.rpartition("/")[2]
    if head.lstrip().startswith("[") and '"image_id"' in head:
        return "COCO results"
    if '"images"' in head and name.startswith(("panoptic", "captions")):
        return "COCO panoptic" if name.startswith("panoptic") else "COCO captions"
    return next((kind for kind, signs in _JSON_SIGNS.items() if all(sign in head for sign in signs)), None)


def unsupported_format(tree: Tree) -> str | None:
    """A sentence that names such a format under the root, if there is one."""
    for folder, names in list(tree.having(["json"]).items())[:_PEEKED_FOLDERS]:
        for path in (join(folder, name) for name in names[:3]):
            if kind := json_kind(path, decode_head(peek(tree, path, 65536))):
                return f"{tree.shown(path)} is {kind}, which labelguard does not check."
    return None


def unsupported_files(tree: Tree) -> str | None:
    """The same by extension, for when no labels were found."""
    for folder, names in tree.having(_BY_EXTENSION).items():
        kind = _BY_EXTENSION[split_extension(names[0])[1]]
        return f"{tree.shown(join(folder, names[0]))} is {kind}, which labelguard does not check."
    return None


def unsupported_beside(labels: Files, tree: Tree) -> Files:
    return {folder: names for folder, names in tree.having(_BY_EXTENSION).items() if folder in labels}
