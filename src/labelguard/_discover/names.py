"""What a file's name says: its extension, its stem, and the affixes that mark labels and images."""

import re
from collections.abc import Sequence
from functools import cache

PHOTO_EXTENSIONS = frozenset(["jpg", "jpeg", "jpe", "jfif", "mpo", "avif", "heic", "heif"])
PICTURE_EXTENSIONS = PHOTO_EXTENSIONS | {
    "png",
    "tif",
    "tiff",
    "bmp",
    "gif",
    "webp",
    "pbm",
    "pgm",
    "ppm",
    "pnm",
    "jp2",
}
VOLUME_EXTENSIONS = frozenset(["nii", "nii.gz", "nrrd", "nhdr", "mha", "mhd"])
SAMPLE_EXTENSIONS = PICTURE_EXTENSIONS | VOLUME_EXTENSIONS | {"npy", "npz", "mat"}

_LABEL_WORDS = (
    r"masks?|msk|labels?|lbl|lab|gt|gtfine|gtcoarse|ground_?truth|seg|segm|segmentation|segmask|semantic"
    r"|ann|anno|annot|annotation|target|trimap|manual\d?|label\w*ids|train_?ids?"
)
_IMAGE_WORDS = (
    r"images?|img|im|rgb|sat|input|photo|raw|orig|original|leftimg8bit|training|test|imaging|volume"
)
_MODALITIES = r"ct|mri?|pet|flair|adc|dwi|t[12](?:ce|gd|[cnfw])?"
_SAME_DIGITS = str.maketrans("123456789", "0" * 9)
_JUNK_NAMES = (".DS_Store", "Thumbs.db", "thumbs.db", "desktop.ini")
_GAP = r"[_\-. ]+"
_NUMBER = re.compile(r"\d+")
_LAST_NUMBER = re.compile(r"[_\-. (]*\d+\)?$")
_WORD = re.compile(r"[^\W\d_]+")
# These two leave out a number's leading zeros.
_BARE_NUMBER = re.compile(r"0*(\d+)")
_WORD_OR_NUMBER = re.compile(r"(?:0+(?=\d))?([^\W\d_]+|\d+)")
_LABEL_SUFFIXES = f"{_LABEL_WORDS}|l|m|p|color"
_ANY_PREFIXES = f"{_LABEL_WORDS}|{_IMAGE_WORDS}"
_ANY_SUFFIXES = f"{_ANY_PREFIXES}|{_MODALITIES}|jpe?g|png|tiff?"
# The endings under which well-known datasets keep several renderings of each label, the best first.
ID_RENDERINGS = (
    "labeltrainids",
    "labellevel3ids",
    "labelids",
    "labelcstrainids",
    "labelcsids",
    "labellevel4ids",
    "labellevel2ids",
    "labellevel1ids",
)
COLOR_RENDERINGS = ("color", "colour", "labelcolors")
_OTHER_RENDERINGS = (
    "instanceids",
    "instancetrainids",
    "instancelevel3ids",
    "panoptic",
    "vis",
    "viz",
    "overlay",
)
_RENDERINGS = ID_RENDERINGS + COLOR_RENDERINGS + _OTHER_RENDERINGS
_RENDERING = re.compile(rf"_({'|'.join(_RENDERINGS)})\.\w+$", re.IGNORECASE)


@cache
def _suffix_pattern(words: str) -> re.Pattern[str]:
    """Return the pattern for one or more of the words at the end of a stem, with the gaps before them."""
    return re.compile(rf"(?:(?:^|{_GAP}|(?<=\d))(?:{words}))+$", re.IGNORECASE)


@cache
def _prefix_pattern(words: str) -> re.Pattern[str]:
    """Return the pattern for one of the words at the start of a stem, with the gap after it."""
    return re.compile(rf"^(?:{words})(?:{_GAP}|(?=\d))", re.IGNORECASE)


def split_extension(name: str) -> tuple[str, str]:
    """Return the stem, and the extension in lower case without its dot."""
    stem, dot, extension = name.rpartition(".")
    if len(extension) == 2 and name[-7:].lower() == ".nii.gz":
        return name[:-7], "nii.gz"
    if dot:
        return stem, extension.lower()
    return name, ""


def shared_extension(names: Sequence[str]) -> str | None:
    """Return the extension of these files if all spell it alike, without a look at each."""
    extension = split_extension(names[0])[1] if names else ""
    # Only some files that end in .gz have that for their extension.
    if extension in ("", "gz"):
        return None
    ending = names[0][-len(extension) - 1 :]
    return extension if "/".join([*names, ""]).count(f"{ending}/") == len(names) else None


def by_extension(names: list[str]) -> dict[str, list[str]]:
    if extension := shared_extension(names):
        return {extension: names}
    found: dict[str, list[str]] = {}
    for name in names:
        found.setdefault(split_extension(name)[1], []).append(name)
    return found


def stems_of(names: Sequence[str]) -> list[str]:
    if extension := shared_extension(names):
        end = -len(extension) - 1
        return [name[:end] for name in names]
    return [split_extension(name)[0] for name in names]


def without_digits(names: Sequence[str]) -> list[str]:
    """Return the names with 0 for each digit. Few are left of a large folder, to test in its place."""
    return "/".join(names).translate(_SAME_DIGITS).split("/")


def stem_of(path: str) -> str:
    return split_extension(path.rpartition("/")[2])[0]


def without_label_suffix(stem: str) -> str:
    return _suffix_pattern(_LABEL_SUFFIXES).sub("", stem)


def without_number(stem: str) -> str:
    """Return the stem without a number at its end, as in `a_mask_2` and `a_mask (2)`."""
    return _LAST_NUMBER.sub("", stem)


def marks_a_label(stem: str) -> bool:
    """True if the stem starts or ends with a word such as `mask`."""
    return bool(_suffix_pattern(_LABEL_WORDS).search(stem) or _prefix_pattern(_LABEL_WORDS).match(stem))


def marks_an_image(stem: str) -> bool:
    """True if the stem starts or ends with a word such as `img`."""
    return bool(_suffix_pattern(_IMAGE_WORDS).search(stem) or _prefix_pattern(_IMAGE_WORDS).match(stem))


def core(stem: str) -> str:
    """Return the stem without any affix: `img_07` and `07_mask` share the core `07`."""
    without_suffixes = _suffix_pattern(_ANY_SUFFIXES).sub("", stem)
    return _prefix_pattern(_ANY_PREFIXES).sub("", without_suffixes)


def may_hold_renderings(names: Sequence[str]) -> bool:
    """False if no name has a rendering, which this tells without a look at each."""
    joined = "/".join(names).lower()
    return any(f"_{ending}." in joined for ending in _RENDERINGS)


def rendering_of(name: str) -> str:
    """Return the rendering that a file's name ends with, such as `labelids`, or "" for a plain name."""
    match = _RENDERING.search(name)
    return match[1].lower() if match else ""


def is_junk(name: str) -> bool:
    """True for the files that macOS and Windows leave in folders."""
    return name.startswith("._") or name in _JUNK_NAMES


def junk_among(names: Sequence[str]) -> set[str]:
    joined = "/".join(["", *names])
    if "/._" in joined or any(name in joined for name in _JUNK_NAMES):
        return set(filter(is_junk, names))
    return set()


def split_channel(stem: str) -> tuple[str, int] | None:
    """Return the case and the channel's number for a stem such as `case_0001`, or else None.

    nnU-Net keeps each channel of a case in a file of its own.
    """
    case, gap, number = stem.rpartition("_")
    if gap and len(number) == 4 and number.isdecimal():
        return case, int(number)
    return None


def shape_of(name: str) -> str:
    """Return the name with `#` for each number."""
    return _NUMBER.sub("#", name)


def numbers_in(name: str) -> str:
    """Return the name's numbers alone, without leading zeros."""
    return " ".join(_BARE_NUMBER.findall(name))


def normalized(name: str) -> str:
    """Return the name's words and numbers, without letter case, punctuation and leading zeros."""
    return " ".join(_WORD_OR_NUMBER.findall(name.lower()))


def word_starts(stem: str) -> list[int]:
    """Return the position of each run of letters."""
    return [word.start() for word in _WORD.finditer(stem)]


def leading_word_ends(stem: str) -> list[int]:
    """Return where each run of letters ends that comes before the first number."""
    return [word.end() for word in _WORD.finditer(_NUMBER.split(stem, maxsplit=1)[0])]


def endings(path: str) -> list[str]:
    """Return `a/b/c`, `b/c` and `c` for the first."""
    names = path.strip("/").split("/")
    return ["/".join(names[start:]) for start in range(len(names))]
