"""The rules. Each is a pure function from a survey to flaws, with its manual beside it."""

from importlib import import_module

from labelguard._base.wording import did_you_mean
from labelguard._model.config import Config
from labelguard._rules import diff_manuals
from labelguard._rules.base import Rule
from labelguard._survey import Survey

# Reports keep this order.
_MODULES = (
    "out_of_range",
    "non_integer",
    "nan_in_image",
    "multi_channel",
    "unknown_color",
    "altered_value",
    "palette_mismatch",
    "unreadable",
    "too_large",
    "size_mismatch",
    "grid_mismatch",
    "ambiguous_grid",
    "missing_label",
    "partly_labeled",
    "missing_file",
    "config_conflict",
    "config_risk",
    "stale_path",
    "skipped_image",
    "ambiguous_pair",
    "single_class",
    "no_objects",
    "double_remap",
    "converted_twice",
    "mostly_void",
    "shifted_classes",
    "inflated_classes",
    "blank_split",
    "sparse_split",
    "foreground_ignored",
    "instance_masks",
    "unused_remap",
    "untrained_class",
    "unused_class",
    "all_ignored",
    "empty_mask",
    "binary_instances",
    "orphan_label",
    "lossy_format",
    "exif_rotation",
    "junk_file",
    "misaligned_dataset",
    "misaligned_mask",
    "reused_mask",
    "unrelated_mask",
    "swapped_classes",
    "blended_edges",
    "split_leak",
    "malformed",
    "region_order",
    "unknown_class",
    "class_map_mismatch",
    "category_order",
    "unlisted_images",
    "stray_class",
    "empty_class",
    "conflicting_class",
    "bad_box",
    "box_target",
    "bad_polygon",
    "not_normalized",
    "corner_boxes",
    "duplicate_id",
    "text_id",
    "wrong_task",
    "mixed_geometry",
    "box_before_outline",
    "odd_corners",
    "odd_keypoint",
    "out_of_bounds",
    "tiny_box",
    "outline_mismatch",
    "annotation_field",
    "background_id",
    "filename_mismatch",
    "zero_id",
    "duplicate_row",
    "near_duplicate",
    "two_class_box",
    "byte_order_mark",
    "unlabeled_image",
    "similar_names",
    "incomplete_commit",
    "no_class_map",
)
# These say the same whatever the classes are, and however the loader turns stored values into them.
_WITHOUT_A_CLASS_MAP = frozenset(
    [
        *("unreadable", "too-large", "malformed", "byte-order-mark", "junk-file", "lossy-format"),
        *("size-mismatch", "grid-mismatch", "ambiguous-grid", "exif-rotation", "nan-in-image"),
        *("missing-label", "missing-file", "orphan-label", "unlabeled-image", "ambiguous-pair", "split-leak"),
        *("unlisted-images", "stray-class", "empty-class", "conflicting-class"),
        *("stale-path", "skipped-image", "incomplete-commit", "duplicate-row", "mixed-geometry"),
        *("bad-box", "bad-polygon", "not-normalized", "corner-boxes", "out-of-bounds", "tiny-box"),
        *("wrong-task", "box-before-outline", "odd-corners", "odd-keypoint"),
        *("near-duplicate", "two-class-box", "box-target"),
    ]
)

_SCAN_RULES = [import_module(f"{__name__}.{module}").RULE for module in _MODULES]
RULES: dict[str, Rule] = {rule.name: rule for rule in (*_SCAN_RULES, *diff_manuals.RULES)}


def enabled_rules(config: Config) -> list[Rule]:
    rules = [rule for rule in RULES.values() if not config.is_off(rule.name)]
    if config.n_classes is None:
        return [rule for rule in rules if rule.name in _WITHOUT_A_CLASS_MAP]
    return rules


def runnable_rules(survey: Survey) -> list[Rule]:
    """Return the enabled rules that can find anything with the measurements that were made."""
    return [rule for rule in enabled_rules(survey.config) if rule.runs_in_part or has_needs(rule, survey)]


def has_needs(rule: Rule, survey: Survey) -> bool:
    return survey.deep.keys() >= set(rule.needs)


def no_such_rule(name: str) -> str:
    """Return the message for a name that is no rule's."""
    return f"there is no rule `{name}`.{did_you_mean(name, RULES)} `labelguard rules` lists them."
