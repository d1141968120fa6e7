"""Infers the classes of masks that mark them by color, in RGB or through palettes."""

from collections import Counter

from labelguard._base.errors import ScanError
from labelguard._base.wording import listed, spelled
from labelguard._diagnose.causes.color_mask import rgb_values
from labelguard._diagnose.evidence import Case, Evidence, count_files, files_by_value, ordered
from labelguard._model.config import ClassInfo, Color
from labelguard._model.value_map import pack, unpack
from labelguard._pipeline.draft.document import Draft
from labelguard._survey.groups import gray_levels
from labelguard._survey.palettes import shown_colors

_MAX_COLORS = 256
_VOID_INDEX = 255


def cases_in_color(evidence: Evidence) -> list[Case]:
    """Return the RGB and palette masks if their colors, and not their stored values, tell the classes."""
    rgb = [case for case in evidence.multi_channel if case.group.channels > 2 and not gray_levels(case.group)]
    paletted = [case for case in evidence.cases if shown_colors(case.group)]
    needs_colors = rgb or evidence.survey.palette_conflicts
    if needs_colors and count_files(rgb + paletted) > count_files(evidence.cases) / 2:
        return rgb + paletted
    return []


def settings_from_colors(
    draft: Draft, evidence: Evidence, cases: list[Case], known: list[ClassInfo]
) -> dict[str, object]:
    """Return the settings for such masks. The known classes are used only if each has a color."""
    indices = _usual_indices(cases)
    is_known = bool(known) and all(info.color for info in known)
    infos, void = _split_off_void(
        known if is_known else _classes_from_colors(draft, evidence, cases), indices
    )
    # Where palettes disagree, a class file knows better than the majority.
    disagree = bool(evidence.survey.palette_conflicts)
    if not (is_known and disagree):
        infos = _in_palette_order(infos, indices)
    all_placed = all(pack(info.color) in indices for info in infos if info.color)
    if not is_known and (disagree or not all_placed):
        draft.notes.append(
            "The masks are in color, and the order of the classes is a guess. Give them your ids."
        )
    draft.notes.append(
        "A loader needs ids, and `labelguard fix` turns the colors into them. Only if your loader looks the "
        "colors up itself, add `read_as: color`."
    )
    settings: dict[str, object] = {"n_classes": len(infos), "classes": dict(enumerate(infos))}
    if void:
        settings |= {"ignore_index": (_VOID_INDEX,), "ignore_colors": tuple(void)}
    return settings


def _split_off_void(infos: list[ClassInfo], indices: dict[int, int]) -> tuple[list[ClassInfo], list[Color]]:
    """Return the real classes, and the colors that the palettes give the usual void index."""
    void = [info.color for info in infos if info.color and indices.get(pack(info.color)) == _VOID_INDEX]
    return [info for info in infos if info.color not in void], void


def _usual_indices(cases: list[Case]) -> dict[int, int]:
    """Return each packed color's index in the palette masks. The best attested pairs win, one to one."""
    votes: Counter[tuple[int, int]] = Counter()
    for case in cases:
        for color, index in zip(shown_colors(case.group) or (), case.group.stored):
            votes[color, int(index)] += case.n_files
    indices: dict[int, int] = {}
    for (color, index), _ in votes.most_common():
        if color not in indices and index not in indices.values():
            indices[color] = index
    return indices


def _in_palette_order(infos: list[ClassInfo], indices: dict[int, int]) -> list[ClassInfo]:
    """Put each class at the index that its color has in the palettes, and the others in the free places."""
    placed: dict[int, ClassInfo] = {}
    rest = []
    for info in infos:
        index = indices.get(pack(info.color or (0, 0, 0)), len(infos))
        if index < len(infos) and index not in placed:
            placed[index] = info
        else:
            rest.append(info)
    return [placed.get(index) or rest.pop(0) for index in range(len(infos))]


def _classes_from_colors(draft: Draft, evidence: Evidence, cases: list[Case]) -> list[ClassInfo]:
    """Return an unnamed class for each color that is common in these masks."""
    for case in cases:
        evidence.replace_values(case, shown_colors(case.group) or rgb_values(case), cause="")
    files = files_by_value(cases)
    common, rare = [], []
    for color in ordered(files):
        red, green, blue = unpack(int(color))
        if files[color] > evidence.few_files and not evidence.is_speck(cases, [color]):
            common.append((red, green, blue))
        else:
            rare.append((red, green, blue))
    if not 2 <= len(common) <= _MAX_COLORS:
        raise ScanError(f"the files under {draft.root} do not look like masks. Name the masks with --labels.")
    if rare:
        examples = listed([spelled(color) for color in rare])
        draft.notes.append(f"Rare colors are left out, so a scan reports them: {examples}.")
    return [ClassInfo(None, color) for color in common]
