"""A negotiator whose kind is drawn from the run's seed, for a population that varies by run."""

from functools import lru_cache

from msgspec import Struct

from negotiation.strategies.reciprocal import Micro, TitForTat
from negotiation.strategies.time_based import Boulware, Holder, TimeBased, Walker
from negotiation.view import Decision, View
from protocol.seeds import draw_between

_PANEL = (Boulware(), TimeBased(), TitForTat(), Micro(), Holder(), Walker())


class Mixed(Struct, forbid_unknown_fields=True):
    """Plays boulware, linear, tit-for-tat, micro, holder or walker, each as likely as the rest."""

    def decide(self, view: View) -> Decision:
        return _PANEL[_draw(view.seed)].decide(view)


@lru_cache(maxsize=256)
def _draw(seed: int) -> int:
    return draw_between(0, len(_PANEL) - 1, seed, "kind")
