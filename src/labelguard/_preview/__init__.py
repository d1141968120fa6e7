"""The pictures of the HTML report: previews of where findings are, and a grid of labels over their images."""

from labelguard._preview.faults import make_previews
from labelguard._preview.grid import make_grid

__all__ = ["make_grid", "make_previews"]
