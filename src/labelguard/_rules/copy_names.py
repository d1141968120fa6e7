"""Tells from their names alone which pictures are copies of one source."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

_EXPORT_MARK = ".rf."
"""Roboflow puts it between a picture's name and a hash that differs for each copy."""
_EXPORT_ENDING = re.compile(r"(?:_jpe?g|_png|_bmp|_webp|_tiff?)*\.rf\.[^/]*")
_TURNS = r"[hv]?flip(?:ped)?(?:[_-]?(?:lr|ud|tb|[hvxy]|horizontal|vertical))?|mirrored|rotated?|rotation"
_OTHER_CHANGES = (
    r"aug(?:mented|mentation)?|rot|mirror|blur(?:red)?|nois[ey]|bright(?:ness|er)?|darker|contrast|gamma"
    r"|shear(?:ed)?|zoom(?:ed)?|elastic|hsv|(?:90|180|270)deg"
)
# One of these is in each of the words above. A search for plain text is many times quicker than a pattern.
_HINTS = (
    *("flip", "mirror", "rot", "aug", "blur", "nois", "bright", "darker", "contrast", "gamma", "shear"),
    *("zoom", "elastic", "hsv", "0deg", "copy"),
)
_GAP = r"[_\-. ]"
_CHANGE = rf"(?:{_TURNS}|{_OTHER_CHANGES})"
_AMOUNT = rf"{_GAP}?-?\d+(?:\.\d+)?"
_ENDING = re.compile(rf"(?:{_GAP}|(?<=\d))(?:{_CHANGE}|copy)({_AMOUNT})?$")
# What file managers add to a copy. A bare `(1)` also numbers different files that were given one name.
_COPY_MARK = re.compile(r"^copy (?:\(\d+\) )?of (?=.)|(?<=.)(?: - copy(?: \(\d+\))?| \(copy(?: \d+)?\))$")
# In `blur_001` the word may name a class, and in `aug_001` the number may count the copies.
_OPENING = re.compile(rf"(?:{_TURNS}){_GAP}|{_CHANGE}(?:{_AMOUNT})?{_GAP}(?=[^\W\d_].*\d)")
_RIGHT_ANGLES = frozenset(["0", "90", "180", "270", "360"])
_ANGLE_HINTS = ("_r90/", "_r180/", "_r270/", "_180/")
_MOST_CHANGES = 4
_MOST_COPIES = 64
"""More files under one name are numbered pictures of one subject."""
_DIGIT = re.compile(r"\d")

Families = list[list[int]]
"""For each source, the positions of its copies among the names."""


def augmented_copies(stems: Sequence[str]) -> Families:
    """Return the names that differ only in words such as `flip` and `r90`."""
    text = "/".join([*stems, ""]).lower()
    if _EXPORT_MARK in text:
        text = _EXPORT_ENDING.sub("", text)
    hints = [hint for hint in _HINTS if hint in text]
    has_angles = any(hint in text for hint in _ANGLE_HINTS)
    if not hints and not has_angles:
        return []
    sources = names = text.split("/")[:-1]
    for mark in _marks_of_angles(sources) if has_angles else ():
        sources = [_without_angle(name, mark) for name in sources]
    if hints:
        has_hint = re.compile("|".join(hints)).search
        sources = [_without_changes(name) if has_hint(name) else name for name in sources]
    altered = {source for source, name in zip(sources, names) if source != name}
    families = defaultdict(list)
    for position, source in enumerate(sources):
        if source in altered:
            families[source].append(position)
    return [family for family in families.values() if 1 < len(family) <= _MOST_COPIES]


def _marks_of_angles(names: Sequence[str]) -> Iterator[str]:
    """Yield `_r` and `_` if only right angles follow them. Other numbers show rows, offsets or a count."""
    endings = {ending for name in names if (ending := _ending_after_a_number(name))}
    for mark in ("r", ""):
        numbers = {ending[len(mark) :] for ending in endings if ending.startswith(mark)}
        numbers = set(filter(str.isdecimal, numbers))
        if numbers and numbers <= _RIGHT_ANGLES and (mark or numbers >= {"90", "180"}):
            yield f"_{mark}"


def _ending_after_a_number(name: str) -> str:
    start, _, ending = name.rpartition("_")
    return ending if _DIGIT.search(start) else ""


def _without_angle(name: str, mark: str) -> str:
    start, _, angle = name.rpartition(mark)
    return start if angle in _RIGHT_ANGLES and _DIGIT.search(start) else name


def _without_changes(name: str) -> str:
    for _ in range(_MOST_CHANGES):
        ending = _ENDING.search(name)
        if _COPY_MARK.search(name):
            name = _COPY_MARK.sub("", name)
        # In `apple_rot_12`, only the number tells the pictures apart.
        elif ending and ending.start() and (not ending[1] or _DIGIT.search(name, 0, ending.start())):
            name = name[: ending.start()]
        elif (opening := _OPENING.match(name)) and opening.end() < len(name):
            name = name[opening.end() :]
        else:
            break
    return name


def exported_copies(stems: Sequence[str]) -> Families:
    """Return the names that differ only in an export's hash, with those that have no copy."""
    families = defaultdict(list)
    for position, stem in enumerate(stems):
        if _EXPORT_MARK in stem:
            families[stem.partition(_EXPORT_MARK)[0]].append(position)
    return list(families.values())
