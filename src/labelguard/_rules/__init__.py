"""The rules. Each is a pure function from a survey to flaws, with its manual beside it."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Literal

from labelguard._base.wording import did_you_mean
from labelguard._model.config import Config
from labelguard._rules.base import Rule
from labelguard._survey import Survey

_Subject = Literal["any", "objects", "trainer", "sketches", "recorded", "diff"]
"""What a survey must have for a rule's check to find anything. The last two have no check of their own."""

# Reports keep this order. Each rule is the RULE of the module with its name.
_SUBJECTS: dict[str, _Subject] = {
    "out-of-range": "any",
    "non-integer": "any",
    "nan-in-image": "recorded",
    "multi-channel": "any",
    "unknown-color": "any",
    "altered-value": "trainer",
    "palette-mismatch": "any",
    "unreadable": "recorded",
    "too-large": "recorded",
    "size-mismatch": "any",
    "grid-mismatch": "any",
    "ambiguous-grid": "any",
    "missing-label": "any",
    "partly-labeled": "any",
    "missing-file": "trainer",
    "config-conflict": "trainer",
    "config-risk": "trainer",
    "stale-path": "recorded",
    "skipped-image": "trainer",
    "ambiguous-pair": "recorded",
    "mask-as-image": "recorded",
    "photo-as-mask": "recorded",
    "single-class": "any",
    "no-objects": "objects",
    "double-remap": "any",
    "converted-twice": "any",
    "mostly-void": "any",
    "shifted-classes": "any",
    "inflated-classes": "any",
    "blank-split": "any",
    "sparse-split": "any",
    "foreground-ignored": "any",
    "inverted-mask": "any",
    "instance-masks": "any",
    "unused-remap": "any",
    "untrained-class": "any",
    "unused-class": "any",
    "all-ignored": "any",
    "empty-mask": "objects",
    "binary-instances": "objects",
    "orphan-label": "any",
    "lossy-format": "any",
    "exif-rotation": "any",
    "junk-file": "any",
    "misaligned-dataset": "sketches",
    "misaligned-mask": "sketches",
    "reused-mask": "sketches",
    "unrelated-mask": "sketches",
    "swapped-classes": "sketches",
    "blended-edges": "any",
    "split-leak": "any",
    "malformed": "trainer",
    "region-order": "recorded",
    "unknown-class": "objects",
    "class-map-mismatch": "any",
    "category-order": "objects",
    "unlisted-images": "recorded",
    "stray-class": "recorded",
    "empty-class": "recorded",
    "conflicting-class": "objects",
    "bad-box": "recorded",
    "box-target": "recorded",
    "bad-polygon": "recorded",
    "not-normalized": "recorded",
    "corner-boxes": "objects",
    "duplicate-id": "recorded",
    "text-id": "recorded",
    "wrong-task": "objects",
    "mixed-geometry": "objects",
    "box-before-outline": "recorded",
    "odd-corners": "recorded",
    "odd-keypoint": "recorded",
    "out-of-bounds": "recorded",
    "tiny-box": "recorded",
    "outline-mismatch": "objects",
    "annotation-field": "recorded",
    "background-id": "objects",
    "filename-mismatch": "objects",
    "zero-id": "recorded",
    "duplicate-row": "recorded",
    "near-duplicate": "recorded",
    "two-class-box": "recorded",
    "byte-order-mark": "recorded",
    "unlabeled-image": "any",
    "similar-names": "objects",
    "incomplete-commit": "recorded",
    "no-class-map": "recorded",
    "bulk-relabel": "diff",
    "bulk-misplace": "diff",
    "class-lost": "diff",
    "split-change": "diff",
    "bulk-removal": "diff",
}
# These say the same whatever the classes are, and however the loader turns stored values into them.
_WITHOUT_A_CLASS_MAP = frozenset(
    [
        *("unreadable", "too-large", "malformed", "byte-order-mark", "junk-file", "lossy-format"),
        *("size-mismatch", "grid-mismatch", "ambiguous-grid", "exif-rotation", "nan-in-image"),
        *("missing-label", "missing-file", "orphan-label", "unlabeled-image", "ambiguous-pair", "split-leak"),
        *("unlisted-images", "stray-class", "empty-class", "conflicting-class", "mask-as-image"),
        *("stale-path", "skipped-image", "incomplete-commit", "duplicate-row", "mixed-geometry"),
        *("bad-box", "bad-polygon", "not-normalized", "corner-boxes", "out-of-bounds", "tiny-box"),
        *("wrong-task", "box-before-outline", "odd-corners", "odd-keypoint"),
        *("near-duplicate", "two-class-box", "box-target"),
    ]
)


class _Rules(Mapping[str, Rule]):
    """Imports a rule when it is asked for, since a scan needs few of them."""

    def __init__(self) -> None:
        self._loaded: dict[str, Rule] = {}

    def __getitem__(self, name: str) -> Rule:
        if name not in self._loaded:
            if _SUBJECTS[name] == "diff":
                self._loaded |= import_module(f"{__name__}.diff_manuals").BY_NAME
            else:
                self._loaded[name] = import_module(f"{__name__}.{name.replace('-', '_')}").RULE
        return self._loaded[name]

    def __iter__(self) -> Iterator[str]:
        return iter(_SUBJECTS)

    def __len__(self) -> int:
        return len(_SUBJECTS)


RULES = _Rules()


def enabled_names(config: Config) -> list[str]:
    names = [name for name in RULES if not config.is_off(name)]
    return names if config.n_classes is not None else [name for name in names if name in _WITHOUT_A_CLASS_MAP]


def enabled_rules(config: Config) -> list[Rule]:
    return [RULES[name] for name in enabled_names(config)]


def runnable_rules(survey: Survey) -> list[Rule]:
    """Return the enabled rules that can find anything in this survey."""
    has = {
        "any": True,
        "objects": bool(survey.object_labels),
        "trainer": bool(survey.config.trainer),
        "sketches": "sketches" in survey.deep,
    }
    return [
        RULES[name]
        for name in enabled_names(survey.config)
        if has.get(_SUBJECTS[name]) or name in survey.flaws
    ]


def no_such_rule(name: str) -> str:
    """Return the message for a name that is no rule's."""
    return f"there is no rule `{name}`.{did_you_mean(name, RULES)} `labelguard rules` lists them."
