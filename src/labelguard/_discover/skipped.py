"""Tells whether something that a walk did not read may hold samples."""

from collections import deque

from labelguard._discover.names import SAMPLE_EXTENSIONS, is_junk, split_extension
from labelguard._storage import Store
from labelguard._storage.base import list_one_level

_DATA_EXTENSIONS = SAMPLE_EXTENSIONS | {"txt", "xml", "json", "parquet"}
_OTHER_EXTENSIONS = frozenset(
    [
        *("md", "rst", "pdf", "html", "doc", "docx", "bib", "cff", "log", "csv", "tsv", "xls", "xlsx"),
        *("yaml", "yml", "toml", "ini", "cfg", "data", "names", "list", "lock", "dvc", "cache", "jsonl"),
        *("py", "pyc", "ipynb", "sh", "m", "so", "md5", "sha256", "db", "sqlite", "arrow"),
        *("pt", "pth", "ckpt", "onnx", "safetensors", "weights", "bin", "pb", "pkl", "h5", "hdf5"),
        *("zip", "tar", "gz", "tgz", "bz2", "xz", "7z", "rar", "mp4", "avi", "mov", "mkv", "wav", "svg"),
        *("raw", "zraw", "dcm", "hdr", "img", "tfw", "pgw", "jgw", "prj", "ovr", "geojson", "shp"),
        *("exr", "pfm", "flo", "ply", "pcd", "obj", "stl", "bval", "bvec", "wandb"),
    ]
)
_MOST_FOLDERS = 1000
# Hugging Face mirrors a download's folders here, with only locks and metadata in them.
_DOWNLOAD_RECORDS = "huggingface/download"


def may_be_a_folder(name: str) -> bool:
    """True unless the name is plainly a file's. A dot says little: `2024.06` and `batch.old` are folders."""
    # Hidden names are settings, and the locks that editors keep as links to nowhere.
    if name.startswith("."):
        return False
    extension = split_extension(name)[1]
    return extension not in _DATA_EXTENSIONS and extension not in _OTHER_EXTENSIONS


def may_hold_samples(store: Store, folder: str) -> bool:
    """True if a label or an image lies below the folder, or if it is too large to search."""
    pending = deque([folder])
    for _ in range(_MOST_FOLDERS):
        names, subfolders = list_one_level(store, pending.popleft())
        if any(split_extension(name)[1] in _DATA_EXTENSIONS and not is_junk(name) for name in names):
            return True
        pending.extend(path for path in subfolders if not path.endswith(_DOWNLOAD_RECORDS))
        if not pending:
            return False
    return True
