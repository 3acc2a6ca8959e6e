"""Where the buyer's negotiator may overrule code: whom to talk to, and which agreed offer to take.

It only picks among what it is shown. Whatever it picks still meets the mandate and the gate.
"""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from buyer_agent.brief import Brief
from buyer_agent.needs import Pick, Steps
from buyer_agent.negotiation import Negotiation
from buyer_agent.sellers import Seller, Sellers
from negotiation.hooks import Errand
from negotiation.journal import Consulted
from negotiation.seat import Runtime
from negotiation.view import NegotiatorFailure
from protocol.seeds import derive_seed


class Picks:
    """Each method raises the negotiator's failure. `wants_nobody` means that it picked none."""

    def __init__(self, purchase_id: str, brief: Brief, runtime: Runtime, seed: int) -> None:
        self.wants_nobody = False
        self._purchase_id = purchase_id
        self._brief = brief
        self._runtime = runtime
        self._seed = seed

    def shortlist(self, sellers: Sellers) -> Steps[list[Seller]]:
        """The order in which to ask them. A listing is of one item, so of no longer order."""
        if len(self._brief.lines) > 1 or not sellers.all:
            return sellers.ranked
        listings = [one.contact for one in sellers.all]
        picked = yield from self._ask(Pick("shortlist", listings, self._errand))
        if picked is NotImplemented:
            return sellers.ranked
        self.wants_nobody = not picked
        by_name = {(one.contact.did, one.contact.supplier): one for one in sellers.all}
        return list(dict.fromkeys([by_name[one.did, one.supplier] for one in picked]))

    def choose(self, agreed: Sequence[Negotiation]) -> Steps[Sequence[Negotiation]]:
        """Those that may still win: its choice, none of them, or all if it leaves that to code."""
        offers = [one.seat.their_offers[-1] for one in agreed]
        picked = yield from self._ask(Pick("choose", offers, self._errand))
        if picked is NotImplemented:
            return agreed
        self.wants_nobody = picked is None
        return [] if picked is None else [agreed[offers.index(picked)]]

    def _ask(self, need: Pick) -> Steps[Any]:
        (answer,) = yield need
        if isinstance(answer, NegotiatorFailure):
            raise answer
        return answer

    def _errand(self) -> Errand:
        brief, runtime, seed = self._brief, self._runtime, derive_seed(self._seed, "buyer")
        first = replace(brief.lines[0], unit_price_minor=brief.drawn_minor(seed))
        return Errand(
            brief.buyer,
            (first, *brief.lines[1:]),
            brief.currency,
            brief.shortlist,
            seed,
            runtime.guards,
            runtime.model_client,
            lambda call: runtime.journal.append(self._purchase_id, Consulted(call)),
        )
