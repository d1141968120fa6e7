"""Finds images by their file names alone, for exports that keep the paths of the tool that wrote them."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from urllib.parse import unquote

from labelguard._storage import join

# Label Studio puts eight random digits before the name of an upload.
_UPLOAD = re.compile(r"upload/(?:\d+/)?[0-9a-f]{8}-([^/]+)$")


def images_by_name(names: Sequence[str], pictures: Mapping[str, Collection[str]]) -> dict[str, str]:
    """Return the picture that each path means. A name that several paths or pictures share means none."""
    paths = defaultdict(list)
    for folder, files in pictures.items():
        for file in files:
            paths[file].append(join(folder, file))
    found = {}
    for name in names:
        same_name = next((paths[file] for file in _file_names(name) if file in paths), [])
        if len(same_name) == 1:
            found[name] = same_name[0]
    uses = Counter(found.values())
    return {name: path for name, path in found.items() if uses[path] == 1}


def _file_names(name: str) -> list[str]:
    """Return the names that the file at the end of a path or a URL may have, best first."""
    path = name.replace("\\", "/")
    # Label Studio's local files are URLs such as /data/local-files/?d=photos%2Fa.jpg.
    decoded = unquote(path).rpartition("?d=")[2]
    forms = [path.rpartition("/")[2], decoded.rpartition("/")[2]]
    if upload := _UPLOAD.search(decoded):
        forms.append(upload[1])
    return forms
