"""Says whether a PATH holds lists of classes or class folders, and how sure that is."""

from dataclasses import replace
from statistics import median_low

from labelguard._base.wording import listed
from labelguard._discover.describe import describe_left_out
from labelguard._discover.folders import roles_in, split_of_file, without_splits
from labelguard._discover.names import PICTURE_EXTENSIONS, stem_of, stems_of
from labelguard._discover.pairing.candidates import ROUGHNESS_LIMITS
from labelguard._discover.selection import select_own
from labelguard._discover.tree import Files, Tree, by_folder, count, paths_of, peek_text, subtract
from labelguard._formats.claims import NO_CLAIM, Claim, Strength, are_mostly_photos
from labelguard._formats.classification.folders import FolderClaim
from labelguard._formats.classification.layouts import best_layout, is_hidden_or_demo
from labelguard._formats.classification.plausibility import (
    are_surely_classes,
    class_file_of_others,
    expects_other_labels,
    splits_agree,
)
from labelguard._formats.classification.rows import ClassTable, table_of
from labelguard._formats.classification.unlisted import LIST_EXTENSIONS, possible_lists
from labelguard._formats.unsupported import PEEKED_BYTES
from labelguard._formats.unsupported_kinds import kind_of
from labelguard._model.config import Config
from labelguard._model.facts import LookFacts
from labelguard._model.label_formats import CLASS_FOLDERS, CLASSIFICATION, LISTS_OF_NAMES
from labelguard._model.request import Request
from labelguard._model.splits import holds

_LARGER = 4
"""A dataset has so many times the pictures that lie around it."""
_FILES_LOOKED_AT = 9
_MASK_ROUGHNESS, _BLURRED_MASK_ROUGHNESS = ROUGHNESS_LIMITS[0], max(ROUGHNESS_LIMITS)
_NAME_THE_FOLDER = (
    "Give the folder that holds the class folders, or their splits, as PATH or with --labels. "
    "Name a list with --labels."
)


def claim(tree: Tree, config: Config) -> Claim:
    """Claim the lists or else the folders. Unless the format is set, a claim in doubt has no strength."""
    is_set = config.label_format == CLASSIFICATION.name
    pictures = tree.having(PICTURE_EXTENSIONS)
    lists = _claim_lists(tree, config, pictures, is_set=is_set)
    found = lists
    if not lists.strength:
        folders = _claim_folders(tree, config, pictures, is_set=is_set)
        if folders.strength or (not lists.files and (folders.files or folders.error)):
            found = folders
    if is_set and not found.files:
        absence = f"{tree.root} holds no class folders, and no list of images with their classes."
        return replace(found, error=found.error or f"{absence} {_NAME_THE_FOLDER}")
    if is_set:
        return replace(found, strength=Strength.RECOGNIZED)
    if found.strength and expects_other_labels(tree, config):
        return replace(found, strength=Strength.NONE)
    return found


def _claim_lists(tree: Tree, config: Config, pictures: Files, *, is_set: bool) -> Claim:
    named = select_own("labels", config, tree, tree.having(LIST_EXTENSIONS))
    texts = named.files if named else possible_lists(tree)
    tables = _tables_in(tree, texts)
    # A project also holds predictions, and tables of other facts about its images.
    plain = {path: table for path, table in tables.items() if table.is_plain}
    sure = {path: table for path, table in plain.items() if named or not is_hidden_or_demo(path)}
    chosen = tables if named and named.names_files else sure or (tables if is_set else {})
    if not chosen:
        return _hint_at(tree, tables, pictures)
    is_sure = sure and (named or _name_some_of(chosen, pictures))
    paths = sorted({*chosen, *_of_other_splits(list(chosen), texts, config)})
    chosen = {path: tables[path] for path in paths if path in tables}
    reason = f"lists of images with their classes ({listed(list(map(tree.shown, chosen)), 2)})"
    by_kind = {table.has_ids: tree.shown(path) for path, table in chosen.items()}
    error = None
    if len(by_kind) > 1:
        error = f"{by_kind[True]} has class ids, and {by_kind[False]} names. Choose lists with --labels."
    variant = CLASSIFICATION if True in by_kind else LISTS_OF_NAMES
    found = Claim(by_folder(paths), Strength.LAST_RESORT, reason, error=error, variant=variant)
    if is_sure:
        return found
    return replace(found, strength=Strength.NONE, reason=reason + _note_on_unmatched_names(chosen, pictures))


def _of_other_splits(lists: list[str], texts: Files, config: Config) -> list[str]:
    """Return the files named like these lists but for their split. They are lists, however broken."""
    declared = config.unlabeled_splits
    splits = {without_splits(path): split for path in lists if (split := split_of_file(path, declared))}
    found = []
    for path in paths_of(texts):
        split, other = split_of_file(path, declared), splits.get(without_splits(path))
        if split and other and not config.is_unlabeled(split) and not holds(other, split):
            found.append(path)
    return found


def _hint_at(tree: Tree, tables: dict[str, ClassTable], pictures: Files) -> Claim:
    """Return a claim to nothing, whose reason names the tables that the user may have meant."""
    tables = {path: table for path, table in tables.items() if not is_hidden_or_demo(path)}
    if not tables or not pictures:
        return NO_CLAIM
    reason = f"tables that may give images their classes ({listed(list(map(tree.shown, tables)), 2)})"
    return Claim({}, Strength.NONE, reason + _note_on_unmatched_names(tables, pictures))


def _note_on_unmatched_names(tables: dict[str, ClassTable], pictures: Files) -> str:
    """Return the words to append if the tables name none of the pictures."""
    name = next((name for table in tables.values() for name in table.first_names), None)
    if name is None or not pictures or _name_some_of(tables, pictures):
        return ""
    example = pictures[max(pictures, key=lambda folder: len(pictures[folder]))][0]
    return f", but no image is called `{name}`. Put file names such as {example} into that column, and then"


def _tables_in(tree: Tree, texts: Files) -> dict[str, ClassTable]:
    tables = {}
    for path in paths_of(texts):
        head = peek_text(tree, path, PEEKED_BYTES)
        if not kind_of(path.rpartition("/")[2], head) and (table := table_of(head)):
            tables[path] = table
    return tables


def _name_some_of(tables: dict[str, ClassTable], pictures: Files) -> bool:
    wanted = {stem_of(name) for table in tables.values() for name in table.first_names}
    return any(not wanted.isdisjoint(stems_of(names)) for names in pictures.values())


def _claim_folders(tree: Tree, config: Config, pictures: Files, *, is_set: bool) -> Claim:
    named = select_own("labels", config, tree, pictures)
    if named and (named.error or not is_set):
        return Claim({}, Strength.NONE, error=named.error)
    pictures = named.files if named else pictures
    layout = best_layout(pictures, config, named.folder if named else None)
    if layout is None:
        return NO_CLAIM
    root, files = layout.roots[0], layout.pictures
    around = {one: names for one, names in subtract(pictures, files).items() if not is_hidden_or_demo(one)}
    is_main = count(files) >= _LARGER * count(around)
    if not is_set and (len(root.classes) < 2 or is_hidden_or_demo(root.folder)):
        return NO_CLAIM
    error = None
    if is_set and not is_main:
        error = (
            f"{tree.shown(root.folder)} may hold the class folders, but there are also "
            f"{listed(describe_left_out(around, tree), 2)}. {_NAME_THE_FOLDER}"
        )
    is_sure = is_main and (is_set or are_surely_classes(layout, tree, config))
    reason = f"folders in {tree.shown(root.folder)} that may be classes ({listed(sorted(root.classes), 3)})"
    if is_sure and not is_set and (class_file := class_file_of_others(root, tree)):
        is_sure = False
        reason += f", though {class_file} names none of them"
    strength = Strength.LAST_RESORT if is_sure else Strength.NONE
    return FolderClaim(files, strength, reason, error=error, variant=CLASS_FOLDERS, layout=layout)


def against_masks(tree: Tree, config: Config, own: Claim, masks: Claim) -> Claim | None:
    """Decide about pictures that pass for masks. Return None if they are, and else the claim that holds.

    Drawings and digits are as plain as masks, and a class may be called `with_mask`.
    """
    files = masks.files
    if isinstance(own, FolderClaim):
        files = {folder: names for folder, names in files.items() if folder in own.files}
        # A project's plots are plain too, and pair with nothing.
        if files != masks.files and masks.strength is not Strength.LAST_RESORT:
            return None
        if not files and (own.strength or not are_mostly_photos(masks.files)):
            return own if own.strength else None
        files = files or masks.files
    elif masks.has_images and _LARGER * count(files) > count(tree.having(PICTURE_EXTENSIONS)):
        return None
    return _by_names_and_looks(tree, config, own, masks, files)


def _by_names_and_looks(tree: Tree, config: Config, own: Claim, masks: Claim, files: Files) -> Claim | None:
    """Decide about these of the files that pass for masks."""
    are_paired = bool(masks.pictures)
    is_named = "label" in _roles(files)
    roughness = _roughness(tree, config, files)
    are_rough = roughness > _BLURRED_MASK_ROUGHNESS
    if (is_named and "image" in _roles(masks.samples)) or (not are_rough and (is_named or are_paired)):
        return None
    layout = own.layout if isinstance(own, FolderClaim) else None
    # Masks are hardly ever kept as JPEG files under no telling name and without images.
    if own.strength and not are_paired and (are_rough or layout is None or are_mostly_photos(files)):
        return own
    if roughness <= _MASK_ROUGHNESS and not (layout and splits_agree(layout)):
        return None
    return replace(
        own,
        error=f"{tree.root} holds {own.reason}, and the pictures may also be masks. Say which they are:\n"
        "  --label-format classification\n  --label-format masks",
    )


def _roles(files: Files) -> set[str]:
    return {role for folder in files for role in roles_in(folder)}


def _roughness(tree: Tree, config: Config, files: Files) -> float:
    """Return that of the usual picture, or 0 if none can be read."""
    paths = paths_of(files)
    chosen = [tree.shown(path) for path in paths[:: len(paths) // _FILES_LOOKED_AT + 1]]
    looks = tree.measure(chosen, Request("look", max_pixels=config.max_pixels, array_key=config.array_key))
    return median_low([look.roughness for look in looks if isinstance(look, LookFacts)] or [0])
