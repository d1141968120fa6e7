"""The pictures of the HTML report: previews of where findings are, and the cards on which to decide."""

from labelguard._preview.cards import make_deck
from labelguard._preview.faults import make_previews

__all__ = ["make_deck", "make_previews"]
