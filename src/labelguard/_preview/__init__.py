"""The pictures of the HTML report: previews of where findings are, and the cards on which to decide."""

from collections.abc import Sequence

from labelguard._measure.meter import Options
from labelguard._model.results import Deck, Finding, Preview
from labelguard._preview.cards import make_deck
from labelguard._preview.choosing import candidates_of, choose
from labelguard._preview.faults import make_previews, pick
from labelguard._preview.objects import ObjectReader
from labelguard._storage import Storage
from labelguard._survey import Survey


def draw(
    store: Storage, survey: Survey, findings: Sequence[Finding], command: str | None, options: Options
) -> tuple[tuple[Preview, ...], Deck]:
    """Return the previews and the cards. `command` carries out the decisions."""
    candidates, total = candidates_of(survey, findings)
    picked, chosen = pick(candidates), choose(candidates, survey)
    reader = ObjectReader(store, survey, [*(one.pair for one, _ in picked), *(one.pair for one in chosen)])
    previews = tuple(make_previews(reader, findings, picked))
    return previews, make_deck(reader, findings, chosen, options)._replace(total=total, command=command)
