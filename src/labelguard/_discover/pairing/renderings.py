"""Picks the class-id files where a dataset keeps several renderings of each label side by side."""

from collections.abc import Sequence

from labelguard._discover.names import COLOR_RENDERINGS, ID_RENDERINGS, rendering_of
from labelguard._discover.pairing.candidates import ROUGHNESS_LIMITS, Candidate
from labelguard._discover.pairing.roles import looks_like_masks
from labelguard._model.config import Config


def without_renderings(candidates: Sequence[Candidate], config: Config) -> list[Candidate]:
    """Return the series, less the renderings of masks that suit the config less than another does."""
    if not any(_rendering(one) for one in candidates):
        return list(candidates)
    masks = [
        one for one in candidates if one.declared != "image" and looks_like_masks(one, ROUGHNESS_LIMITS[0])
    ]
    present = set(map(_rendering, masks))
    best = next((rendering for rendering in _preferred(config) if rendering in present), None)
    if best is None:
        # Cityscapes has files of class ids, so its other renderings are never the labels.
        dropped = set(filter(_is_cityscapes, masks))
    else:
        dropped = {
            one for one in masks if _rendering(one) != best and (_rendering(one) or _is_converted(one, best))
        }
    return [one for one in candidates if one not in dropped]


def _rendering(one: Candidate) -> str:
    return rendering_of(one.entries[0].name)


def _preferred(config: Config) -> list[str]:
    """Return the renderings that can be labels, best first. "" stands for plain names."""
    preferred = []
    if config.labels:
        named = rendering_of(config.labels)
        names_files = "." in config.labels.rpartition("/")[2]
        if named or names_files:
            preferred.append(named)
    if config.read_as == "color":
        preferred += COLOR_RENDERINGS
    return [*preferred, *ID_RENDERINGS, ""]


def _is_cityscapes(one: Candidate) -> bool:
    return any(mark in one.entries[0].name for mark in ("_gtFine_", "_gtCoarse_"))


def _is_converted(plain: Candidate, best: str) -> bool:
    """True if files with plain names have copies in the best rendering beside them."""
    copies = [entry for one in plain.siblings if _rendering(one) == best for entry in one.entries]
    originals = {entry.stem.rpartition("_")[0] for entry in copies}
    return any(entry.stem in originals for entry in plain.entries)
