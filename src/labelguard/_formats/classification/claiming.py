"""Says whether a PATH holds lists of classes or class folders, and how sure that is."""

from dataclasses import replace
from statistics import median_low

from labelguard._base.text import decode_head
from labelguard._base.wording import listed
from labelguard._discover.describe import describe_left_out
from labelguard._discover.folders import read_segment
from labelguard._discover.names import PICTURE_EXTENSIONS, stem_of, stems_of
from labelguard._discover.pairing.candidates import ROUGHNESS_LIMITS
from labelguard._discover.selection import select_own
from labelguard._discover.tree import Files, Tree, by_folder, count, paths_of, peek, subtract
from labelguard._formats.claims import NO_CLAIM, Claim, Strength
from labelguard._formats.classification.doubts import are_surely_classes, expects_other_labels, splits_agree
from labelguard._formats.classification.folders import FolderClaim
from labelguard._formats.classification.layouts import best_layout, is_for_show
from labelguard._formats.classification.rows import Table, table_of
from labelguard._formats.unsupported import PEEKED_BYTES
from labelguard._formats.unsupported_kinds import kind_of
from labelguard._model.config import Config
from labelguard._model.facts import LookFacts
from labelguard._model.label_formats import CLASS_FOLDERS, CLASSIFICATION, LISTS_OF_NAMES
from labelguard._model.request import Request
from labelguard._storage import join

_LIST_EXTENSIONS = ("txt", "csv", "tsv")
_MOST_LISTS = 50
"""A folder with more such files has one for each image."""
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
        found = folders if folders.strength or not lists.files else lists
    if is_set and not found.files:
        absence = f"{tree.root} holds no class folders, and no list of images with their classes."
        return replace(found, error=found.error or f"{absence} {_NAME_THE_FOLDER}")
    if is_set:
        return replace(found, strength=Strength.RECOGNIZED)
    if found.strength and expects_other_labels(tree, config):
        return replace(found, strength=Strength.NONE)
    return found


def _claim_lists(tree: Tree, config: Config, pictures: Files, *, is_set: bool) -> Claim:
    texts = tree.having(_LIST_EXTENSIONS)
    named = select_own("labels", config, tree, texts)
    tables: dict[str, Table] = {}
    for folder, names in (named.files if named else texts).items():
        for name in names if named or len(names) <= _MOST_LISTS else ():
            path = join(folder, name)
            head = decode_head(peek(tree, path, PEEKED_BYTES))
            if not kind_of(name, head) and (table := table_of(head)):
                tables[path] = table
    # A project also holds predictions, and tables of other facts about its images.
    plain = {path: table for path, table in tables.items() if table.is_plain}
    sure = {path: table for path, table in plain.items() if named or not is_for_show(path)}
    chosen = tables if named and named.names_files else sure or (tables if is_set else {})
    if not chosen:
        return NO_CLAIM
    by_kind = {table.has_ids: tree.shown(path) for path, table in chosen.items()}
    error = None
    if len(by_kind) > 1:
        error = f"{by_kind[True]} has class ids, and {by_kind[False]} names. Choose lists with --labels."
    wanted = {stem_of(name) for table in chosen.values() for name in table.first_names}
    has_images = any(not wanted.isdisjoint(stems_of(names)) for names in pictures.values())
    strength = Strength.LAST_RESORT if sure and (has_images or named) else Strength.NONE
    reason = f"lists of images with their classes ({listed(list(map(tree.shown, chosen)), 2)})"
    variant = CLASSIFICATION if True in by_kind else LISTS_OF_NAMES
    return Claim(by_folder(chosen), strength, reason, error=error, variant=variant)


def _claim_folders(tree: Tree, config: Config, pictures: Files, *, is_set: bool) -> Claim:
    named = select_own("labels", config, tree, pictures)
    if named and (named.error or not is_set):
        return Claim({}, Strength.NONE, error=named.error)
    pictures = named.files if named else pictures
    layout = best_layout(pictures, config, named.folder if named else None)
    if layout is None:
        return NO_CLAIM
    root, files = layout.roots[0], layout.pictures
    around = {one: names for one, names in subtract(pictures, files).items() if not is_for_show(one)}
    is_main = count(files) >= _LARGER * count(around)
    if not is_set and (len(root.classes) < 2 or is_for_show(root.folder)):
        return NO_CLAIM
    error = None
    if is_set and not is_main:
        error = (
            f"{tree.shown(root.folder)} may hold the class folders, but there are also "
            f"{listed(describe_left_out(around, tree), 2)}. {_NAME_THE_FOLDER}"
        )
    is_sure = is_main and (is_set or are_surely_classes(layout, tree, config))
    reason = f"folders in {tree.shown(root.folder)} that may be classes ({listed(sorted(root.classes), 3)})"
    strength = Strength.LAST_RESORT if is_sure else Strength.NONE
    return FolderClaim(files, strength, reason, error=error, variant=CLASS_FOLDERS, layout=layout)


def against_masks(tree: Tree, config: Config, own: Claim, masks: Claim) -> Claim | None:
    """Decide about pictures that pass for masks. Return None if they are, and else the claim that holds.

    Drawings and digits are as plain as masks, and a class may be called `with_mask`.
    """
    if isinstance(own, FolderClaim) and not masks.files.keys() <= own.files.keys():
        return None
    is_named = "label" in _roles(masks.files)
    if is_named and "image" in _roles(masks.samples):
        return None
    roughness = _roughness(tree, config, masks.files)
    if roughness <= _BLURRED_MASK_ROUGHNESS and (is_named or masks.has_images):
        return None
    if own.strength and (roughness > _BLURRED_MASK_ROUGHNESS or not isinstance(own, FolderClaim)):
        return own
    if roughness <= _MASK_ROUGHNESS and not (isinstance(own, FolderClaim) and splits_agree(own.layout)):
        return None
    return replace(
        own,
        error=f"{tree.root} holds {own.reason}, and the pictures may also be masks. Say which they are:\n"
        "  --label-format classification\n  --label-format masks",
    )


def _roles(files: Files) -> set[str | None]:
    return {read_segment(name).role for folder in files for name in folder.split("/")}


def _roughness(tree: Tree, config: Config, files: Files) -> float:
    """Return that of the usual picture, or 0 if none can be read."""
    paths = paths_of(files)
    chosen = [tree.shown(path) for path in paths[:: len(paths) // _FILES_LOOKED_AT + 1]]
    looks = tree.measure(chosen, Request("look", max_pixels=config.max_pixels, array_key=config.array_key))
    return median_low([look.roughness for look in looks if isinstance(look, LookFacts)] or [0])
