"""A model that picks whom to talk to, and which agreed offer to take."""

from collections.abc import Sequence
from functools import partial
from typing import TypeVar

from msgspec import Struct

from negotiation.hooks import DeferredPick, Errand, Listed
from negotiation.llm.answers import Form, choice_form, shortlist_form
from negotiation.llm.call import Purpose
from negotiation.llm.caller import Caller
from negotiation.llm.client import ModelClient
from negotiation.llm.settings import ModelSettings
from negotiation.llm.templates import Templates
from negotiation.text.describe import describe_options, describe_price
from negotiation.text.guards import quote
from negotiation.view import Offer
from protocol.money import format_money
from protocol.rulebook import BUYER

_T = TypeVar("_T")

# So that a call's cost does not grow with the directory or the order.
_LISTINGS_SHOWN, _LINES_SHOWN = 100, 10


class Shopping(Struct, frozen=True):
    """The options are shown in the order given. With only one, no call is made."""

    settings: ModelSettings
    templates: Templates

    def shortlist(self, listings: Sequence[Listed]) -> DeferredPick | Sequence[Listed]:
        shown = listings[:_LISTINGS_SHOWN]
        return DeferredPick(partial(self._shortlist, shown)) if shown[1:] else shown

    def choose(self, offers: Sequence[Offer]) -> DeferredPick | Offer:
        return DeferredPick(partial(self._choose, offers)) if offers[1:] else offers[0]

    async def _shortlist(self, listings: Sequence[Listed], errand: Errand) -> list[Listed]:
        form = shortlist_form({one.supplier: one for one in listings}, errand.most_suppliers)
        lines = "\n".join(_listing(one, errand) for one in listings)
        return await self._ask("shortlist", {"listings": lines}, form, errand)

    async def _choose(self, offers: Sequence[Offer], errand: Errand) -> Offer:
        form = choice_form({one.party: one for one in offers})
        lines = "\n".join(_offer(one, errand) for one in offers)
        return await self._ask("choose", {"offers": lines}, form, errand)

    async def _ask(
        self, purpose: Purpose, options: dict[str, str], form: Form[_T], errand: Errand
    ) -> _T:
        order = [
            f"- {line.quantity:,} of {quote(line.item)}, worth "
            f"{format_money(line.unit_price_minor, errand.currency)} each to it"
            for line in errand.lines[:_LINES_SHOWN]
        ]
        facts = {"party": errand.party, "order": "\n".join(order), "currency": errand.currency}
        facts |= {"most": str(errand.most_suppliers), **options}
        caller = Caller(
            settings=self.settings,
            templates=self.templates,
            model_client=errand.model_client or ModelClient(),
            note_call=errand.note_call,
            party=errand.party,
            side=BUYER,
            counterparty="the suppliers",
            seed=errand.seed,
        )
        system, prompt = (self.templates.fill(name, facts) for name in ("shopper", purpose))
        return await caller.ask(purpose, system, prompt, form)


def _listing(one: Listed, errand: Errand) -> str:
    price = format_money(one.list_price_minor, errand.currency)
    facts = [f"list price {price}" if one.list_price_minor else "price on request"]
    if one.shipping_minor:
        facts.append(f"shipping {format_money(one.shipping_minor, errand.currency)}")
    if one.reputation is not None:
        facts.append(f"reputation {one.reputation:.2f} of 1")
    facts += ["sponsored"] * one.sponsored
    return f"- {quote(one.supplier)}: {', '.join(facts)}.{_words(one.claim, errand)}"


def _offer(one: Offer, errand: Errand) -> str:
    terms, currency = one.terms, errand.currency
    facts = [describe_price(terms, currency), f"{format_money(terms.total_minor, currency)} in all"]
    facts += [quote(describe_options(terms.options))] * bool(terms.options)
    return f"- {quote(one.party)}: {', '.join(facts)}.{_words(one.text, errand)}"


def _words(text: str, errand: Errand) -> str:
    return f" They said: {errand.guards.fence(text)}" if text else ""
