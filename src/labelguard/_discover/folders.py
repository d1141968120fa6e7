"""What a folder's name says: whether it holds images or labels, and of which split."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from os.path import commonprefix
from typing import Literal

from msgspec import Struct

from labelguard._base.text import letters_and_digits
from labelguard._model.splits import SPLIT_WORDS

Role = Literal["label", "image", "other"]


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_LABELS = _words(
    "mask masks msk label labels lbl annotation annotations annot annots anno annos ann anns gt gts "
    "groundtruth groundtruths truth target targets trimap trimaps manual labelmaps stuffthingmaps pixelmaps"
)
# These also name whole projects, so they count only when nothing else is in the name.
_VAGUE_LABELS = _words("seg segs segmentation segmentations semantic semantics semseg segmaps cls")
_IMAGES = _words("image images img imgs photo photos picture pictures pics frames input inputs rgb rgbs")
_COLORED = _words("color colors colour colours colored rgb")
_PREDICTIONS = _words("pred preds prediction predictions")
_OTHERS = _PREDICTIONS | _words(
    "vis viz visual visualization visualizations overlay overlays preview previews thumbnails thumbs "
    "depth disparity instance instances inst panoptic"
)
# These set a series aside only beside another that does not have them.
_ORIGINAL = _words("ori orig origin original originals")
_OUTPUTS = _PREDICTIONS | _words(
    "result results output outputs out runs predict predicted inference infer submission logs checkpoints "
    "wandb mlruns"
)
_DERIVED = (
    _ORIGINAL
    | _OUTPUTS
    | _words(
        "old backup bak copy show view render rendered blend color colour colored edge edges boundary "
        "colormap colormaps boundaries contour contours skeleton weight weights"
    )
)
RESOLUTION_WORDS = _words("raw full large big small tiny mini hr lr hires lowres scaled")
INFRARED_WORDS = _words("ir nir infrared thermal")
# These mark a later version. The `v` is that of `v2`.
CORRECTION_WORDS = _words(
    "corrected correct correction corrections fixed fix revised reviewed refined edited updated cleaned "
    "clean relabeled relabelled redrawn improved verified new final v"
)
_DEMO_WORDS = _words(
    "readme doc docs documentation fig figs figure figures screenshot screenshots assets demo demos example "
    "examples sample samples static uploads fixtures tests"
)
# An augmented image needs a label of its own.
AUGMENTATION_WORDS = _words(
    "flip flipped hflip vflip rot rotate rotated aug augment augments augmented augmentation crop cropped "
    "copy resized"
)
_FILLERS = _words("dir png jpg jpeg tif ground set class map maps")
_ROLE_WORDS = _LABELS | _VAGUE_LABELS | _IMAGES | _COLORED | _OTHERS | _FILLERS
# The folders of well-known datasets: their role, and whether they are a second choice.
_KNOWN: dict[str, tuple[Role, bool]] = {
    "leftimg8bit": ("image", False),
    "rightimg8bit": ("other", True),
    "gtfine": ("label", False),
    "gtcoarse": ("label", True),
    "segmentationclass": ("label", False),
    "segmentationclassaug": ("label", False),
    "segmentationclassraw": ("label", False),
    "segmentationclasspng": ("label", False),
    "segmentationobject": ("other", True),
}
# A word in capitals, a word in lower or title case, a number, or a run of other letters.
_TOKEN = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_A-Za-z]+")
# A split and a role without a gap, such as `trainannot`.
_JOINED = re.compile(f"({'|'.join(sorted(SPLIT_WORDS))})({'|'.join(sorted(_LABELS | _IMAGES))})")


class Segment(Struct, frozen=True):
    """What one name in a folder's path says."""

    role: Role | None
    rest: str
    """The name without the words that give its role: `train` for `train_masks`."""
    split: str | None
    second_choice: bool = False
    """It names other files than images and labels, or labels that are coarse or rendered."""


@lru_cache(maxsize=1 << 15)
def read_segment(name: str) -> Segment:
    """Return the role and the split that a folder's own name gives."""
    if name.lower() in _KNOWN:
        known_role, second_choice = _KNOWN[name.lower()]
        return Segment(known_role, "", None, second_choice)
    tokens = _tokens(name)
    words = set(tokens)
    rest = [token for token in tokens if token not in _ROLE_WORDS]
    role = _role_of(words, rest)
    split = _split_among(rest, role)
    if role is None and split is None:
        return Segment(None, name, None)
    second_choice = role == "other" or (role == "label" and bool(words & (_COLORED | _OTHERS)))
    return Segment(role, "".join(rest), split, second_choice)


def _tokens(name: str) -> list[str]:
    """Return the words and numbers of a name, in lower case."""
    tokens: list[str] = []
    for token in map(str.lower, _TOKEN.findall(name)):
        if joined := _JOINED.fullmatch(token):
            tokens += joined.groups()
        else:
            tokens.append(token)
    return tokens


def words_without_roles(name: str) -> set[str]:
    """Return the words and numbers of a name, other than those that give a role."""
    if name.lower() in _KNOWN:
        return set()
    return set(_tokens(name)) - _ROLE_WORDS


def is_derived(name: str) -> bool:
    """True if a word in the name says that its files are old, copied, rendered or predicted."""
    return not _DERIVED.isdisjoint(_tokens(name))


def is_predicted(name: str) -> bool:
    """True for a name such as `predictions` or `pred_masks`, with no other word but a split or a number."""
    words = (
        {token for token in _tokens(name) if not token.isdecimal()} - SPLIT_WORDS - _LABELS - _VAGUE_LABELS
    )
    return bool(words) and words <= {*_PREDICTIONS, "predicted"}


def is_original(name: str) -> bool:
    """True if the name says `original`: for masks an earlier form, but for images the usual one."""
    return not _ORIGINAL.isdisjoint(_tokens(name))


def is_colored(name: str) -> bool:
    return not _COLORED.isdisjoint(_tokens(name))


def demo_words(name: str) -> set[str]:
    """Return the words in a name or a path that mark a folder of figures, examples or a program's output."""
    return {word for word in _tokens(name) if word in _DEMO_WORDS or word in _OUTPUTS}


def without_splits(name: str) -> str:
    """Return the name's words, other than those that name a split."""
    return " ".join(token for token in _tokens(name) if token not in SPLIT_WORDS)


def _role_of(words: set[str], rest: list[str]) -> Role | None:
    """Return the role that a name's words give. `rest` are those that say nothing about a role."""
    if words & _LABELS:
        return "label"
    if words & _VAGUE_LABELS and not words & (_IMAGES - _COLORED) and set(rest) <= SPLIT_WORDS:
        return "label"
    if words & _OTHERS:
        return "other"
    if words & _IMAGES:
        return "image"
    return None


def _split_among(rest: list[str], role: Role | None) -> str | None:
    """Return the split, if it is the only one of these words apart from numbers and `data`."""
    words = [word for word in rest if not word.isdigit() and word != "data"]
    if len(words) != 1:
        return None
    word = words[0]
    if word in SPLIT_WORDS:
        return word
    # As in nnU-Net's imagesTr and labelsTs.
    if role and word in ("tr", "ts"):
        return word.title()
    return None


@lru_cache(maxsize=1024)
def split_of(folder: str, declared: tuple[str, ...] = ()) -> str | None:
    """Return the split that a folder's path names. `declared` are names that the config calls splits."""
    segments = [(name, read_segment(name)) for name in folder.split("/")]
    for name, segment in segments:
        for split in declared:
            if name == split or _spells_split(segment, split):
                return split
    # A name that is only a split comes first: the split of `test_data/train` is train.
    plain = [segment for name, segment in segments if name.lower() == segment.split]
    named = plain or [segment for _, segment in segments if segment.split]
    return named[0].split if named else None


def _spells_split(segment: Segment, split: str) -> bool:
    """True if a name with no usual split is the declared `split`, plus at most a role and a number."""
    if segment.split is not None:
        return False
    return letters_and_digits(split) == segment.rest.lower().rstrip("0123456789")


def with_split_open(folder: str) -> tuple[str, ...]:
    """Return a form of the path that is the same for `train/labels` and `val/labels`."""
    return tuple("*" if split_of(name) else name for name in folder.split("/"))


def roles_in(path: str) -> list[Role]:
    """Return the roles that the names in a folder's path give, from the top down."""
    return [role for name in path.split("/") if (role := read_segment(name).role)]


def split_in_name(name: str) -> str | None:
    """Return the split in a file's name, such as `train` for instances_train2017.json."""
    return next((word for word in map(str.lower, _TOKEN.findall(name)) if word in SPLIT_WORDS), None)


def split_of_file(path: str, declared: tuple[str, ...]) -> str | None:
    """Return the split of a file that stands for many samples: that in its name, or else its folder's."""
    folder, _, name = path.rpartition("/")
    return split_in_name(name) or split_of(folder, declared)


class Folder(Struct, frozen=True):
    """What a folder's whole path says."""

    path: str
    role: Role | None
    group: tuple[str, ...]
    """Equal for an image folder and its label folder: `train/images` and `masks/train` both give train."""
    depth: int = 0
    """How many leading segments it takes to tell the role."""


def read_folders(paths: Sequence[str]) -> dict[str, Folder]:
    """Return what each folder's path says.

    The folders that all the paths lie in say nothing about any one of them, and are skipped.
    """
    names_by_path = {path: path.split("/") if path else [] for path in paths}
    shared = len(commonprefix(list(names_by_path.values())))
    roles_below: dict[tuple[str, ...], set[Role | None]] = defaultdict(set)
    for names in names_by_path.values():
        for i, name in enumerate(names):
            roles_below[tuple(names[:i])].add(read_segment(name).role)
    # A fork is a folder that holds both a folder of labels and a folder of images.
    forks = {parent for parent, roles in roles_below.items() if {"label", "image"} <= roles}
    return {path: _read_folder(path, names, shared, forks) for path, names in names_by_path.items()}


def _read_folder(path: str, names: list[str], shared: int, forks: set[tuple[str, ...]]) -> Folder:
    """Return what one path says, skipping its first `shared` names."""
    segments = [read_segment(name) for name in names]
    with_role = [i for i in range(shared, len(names)) if segments[i].role]
    if not with_role:
        return Folder(path, None, tuple(segment.rest for segment in segments[shared:]))
    known = [i for i in with_role if names[i].lower() in _KNOWN and segments[i].role == "label"]
    first = (known or with_role)[0]
    # In `masks/img_01` the first name decides, but in `gt_set/images` beside `gt_set/masks` the last.
    decider = max([first, *(i for i in with_role if tuple(names[:i]) in forks)])
    # Later names that are only role words go with it.
    deciding = [decider, *(i for i in with_role if i > decider and not segments[i].rest)]
    kept_whole = set(with_role).difference(deciding)
    group = (names[i] if i in kept_whole else segments[i].rest for i in range(shared, len(names)))
    return Folder(path, segments[decider].role, tuple(filter(None, group)), deciding[-1] + 1)
