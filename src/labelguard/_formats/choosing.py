"""Decides which label format a PATH holds, by ranking the formats' claims."""

from collections.abc import Iterable
from dataclasses import replace

from msgspec import Struct

from labelguard._base.errors import ScanError
from labelguard._discover.names import SAMPLE_EXTENSIONS, split_extension
from labelguard._discover.tree import Files, Tree, count, subtract
from labelguard._formats import module_of
from labelguard._formats.claims import NO_CLAIM, Claim, Strength, are_photos
from labelguard._model.config import Config
from labelguard._model.label_formats import CLASSIFICATION, LABEL_FORMATS, MASKS, LabelFormat

EXAMPLE_RATIO = 4
"""Labels are an example beside a dataset with so many times their samples."""

Claims = dict[LabelFormat, Claim]


class Winner(Struct, frozen=True):
    """The format to check, and the other formats whose files are there too."""

    label_format: LabelFormat
    claim: Claim
    others: Claims


def choose(tree: Tree, config: Config) -> Winner:
    """Return the format that the user has set or, without one, that with the strongest claim."""
    if config.label_format is None:
        return _or_classification(tree, config, _among_all(tree, config))
    wanted = config.traits
    claims = _gather(tree, config, [wanted])
    # Other formats may take doubtful files, explain why there are none, or deserve a note.
    if claims[wanted].doubtful or not claims[wanted].files or (config.trainer and wanted.unit == "object"):
        others = [one for one in LABEL_FORMATS.values() if one is not wanted and one.unit == "object"]
        claims = _without_contested_files(claims | _gather(tree, replace(config, label_format=None), others))
    # A preset's class map also serves other formats of the same unit.
    substitutes = {one: claim for one, claim in claims.items() if one.unit == wanted.unit and claim.files}
    if "label_format" in config.preset_keys and not claims[wanted].files and substitutes:
        return _strongest(tree, substitutes)
    return _winner(wanted, claims)


def _among_all(tree: Tree, config: Config) -> Winner:
    """Return the strongest claim. Pictures are opened only if they could be the dataset's masks."""
    objects = _claims(
        tree, config, [one for one in LABEL_FORMATS.values() if one not in (MASKS, CLASSIFICATION)]
    )
    rasters = tree.having(SAMPLE_EXTENSIONS)
    enough = Strength.SOURCE if are_photos(rasters) else Strength.RECOGNIZED
    sizes = [count(claim.samples) for claim in objects.values() if claim.strength >= enough]
    if sizes and EXAMPLE_RATIO * max(sizes) > count(rasters):
        by_names = _claims(tree.unread(), config, [MASKS])
        if by_names[MASKS].strength < enough:
            return _strongest(tree, _without_contested_files(by_names | objects))
    return _strongest(tree, _without_contested_files(_claims(tree, config, [MASKS]) | objects))


def _or_classification(tree: Tree, config: Config, winner: Winner) -> Winner:
    """Return the classes of whole images in the winner's place, if there are no other labels."""
    masks = winner.claim
    if winner.others or (masks.files and winner.label_format is not MASKS):
        return winner
    if masks.files and (config.labels or config.trainer or config.preset):
        return winner
    # Photos may pair by chance, and Ultralytics keeps decoded copies of them as arrays.
    if masks.pictures and not are_photos(subtract(masks.files, tree.having(["npy"]))):
        return winner
    from labelguard._formats.classification.claiming import against_masks, claim

    own: Claim | None = claim(tree, config)
    if own and own.files and masks.files:
        own = against_masks(tree, config, own, masks)
    if not own or not (own.files or (own.reason and not masks.files)):
        return winner
    if own.strength or own.error:
        return Winner(own.variant or CLASSIFICATION, own, {})
    return Winner(winner.label_format, masks, {CLASSIFICATION: own})


def formats_of_files(tree: Tree, config: Config) -> set[LabelFormat]:
    """Return the formats of files that the user named. Each is a label, however broken it is."""
    if config.is_given("label_format"):
        if config.unit == "image":
            return {_variant_of_files(tree, config)}
        return {config.traits} if tree.files else set()
    formats = set()
    for extension in {split_extension(name)[1] for names in tree.files.values() for name in names}:
        candidates = [one for one in LABEL_FORMATS.values() if extension in one.extensions] or [MASKS]
        if len(candidates) > 1:
            claims = _gather(tree, replace(config, label_format=None), candidates)
            candidates = [one for one, claim in claims.items() if claim.files] or candidates[:1]
        formats.update(candidates)
    return formats


def _variant_of_files(tree: Tree, config: Config) -> LabelFormat:
    if tree.has_any(SAMPLE_EXTENSIONS):
        raise ScanError("an image's class id depends on the folders around it. Name the dataset's folder.")
    return module_of(config.traits).claim(tree, config).variant or config.traits


def _gather(tree: Tree, config: Config, formats: Iterable[LabelFormat]) -> Claims:
    return _without_contested_files(_claims(tree, config, formats))


def _claims(tree: Tree, config: Config, formats: Iterable[LabelFormat]) -> Claims:
    """Return each format's claim. A format's module is imported only if files of its extensions are there."""
    claims = {}
    for label_format in formats:
        is_set = label_format.name == config.label_format
        if is_set or not label_format.extensions or tree.has_any(label_format.extensions):
            claims[label_format] = module_of(label_format).claim(tree, config)
    return claims


def _without_contested_files(claims: Claims) -> Claims:
    """Take from each claim the doubtful files that another format accounts for."""
    settled = {}
    for label_format, claim in claims.items():
        rivals = [other for other in claims.values() if other is not claim]
        if claim.doubtful and _are_images_of_sources(claim, rivals):
            claim = NO_CLAIM
        elif claim.doubtful:
            unchallenged = subtract(claim.doubtful, *(subtract(r.files, r.doubtful) for r in rivals))
            files = subtract(claim.files, subtract(claim.doubtful, unchallenged))
            claim = replace(claim, files=files, doubtful=unchallenged) if files else NO_CLAIM
        settled[label_format] = claim
    return settled


def _are_images_of_sources(claim: Claim, rivals: list[Claim]) -> bool:
    """True if all the claimed files are doubtful, and a tool has saved its own files for most of them."""
    if count(claim.doubtful) < count(claim.files):
        return False
    # Photos without partners are images wherever they lie. Other pictures are only beside the tool's files.
    anywhere = not claim.has_images and are_photos(claim.files)
    for rival in rivals:
        if rival.strength is Strength.SOURCE:
            shared = _stems(claim.files, anywhere) & _stems(subtract(rival.files, claim.files), anywhere)
            if 2 * len(shared) >= min(count(claim.files), count(rival.files)):
                return True
    return False


def _stems(files: Files, anywhere: bool) -> set[tuple[str, str]]:
    return {
        ("" if anywhere else folder, split_extension(name)[0])
        for folder, names in files.items()
        for name in names
    }


def _is_example(claim: Claim, claims: Iterable[Claim]) -> bool:
    """True for a few samples beside a much larger dataset of other samples."""
    size = count(claim.samples)
    for other in claims:
        if other.strength >= Strength.SOURCE and count(other.samples) >= EXAMPLE_RATIO * size > 0:
            shared = _stems(claim.samples, anywhere=True) & _stems(other.samples, anywhere=True)
            if 2 * len(shared) <= size:
                return True
    return False


def _strongest(tree: Tree, claims: Claims) -> Winner:
    proper = {one: claim for one, claim in claims.items() if not _is_example(claim, claims.values())}
    top = max(claim.strength for claim in proper.values())
    best = {label_format: claim for label_format, claim in proper.items() if claim.strength is top}
    if len(best) > 1 and top is not Strength.NONE:
        lines = "\n".join(
            f"  label_format: {label_format.name}  # {claim.reason}: {count(claim.files):,}"
            for label_format, claim in best.items()
        )
        raise ScanError(
            f"{tree.root} holds labels in {len(best)} formats. Put one of these lines in the config, or "
            f"pass its value to --label-format:\n{lines}"
        )
    return _winner(next(iter(best)), claims)


def _winner(chosen: LabelFormat, claims: Claims) -> Winner:
    others = {
        label_format: claim
        for label_format, claim in claims.items()
        if label_format is not chosen and claim.strength in (Strength.SOURCE, Strength.RECOGNIZED)
    }
    return Winner(claims[chosen].variant or chosen, claims[chosen], others)
