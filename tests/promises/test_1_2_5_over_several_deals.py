"""The limits, the invisible cap and the demand, for an order of many lines that may be split."""

from collections import Counter
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from buyer_agent.allotter import Allotter, Plan
from buyer_agent.estimates import Estimates
from buyer_agent.mandate import Mandate
from buyer_agent.negotiation import Negotiation
from higgle import Decision
from negotiation.strategies.adaptive import Adaptive
from negotiation.strategies.time_based import TimeBased
from protocol.errors import PeerError
from supplier_agents.inventory import MemoryInventory
from tests.orders import Market, bought, generated, product
from tests.world import Tap, accepts_anything, playing

seeds = st.integers(0, 10**6)
negotiators = st.sampled_from([Adaptive, TimeBased, accepts_anything])
quick = settings(max_examples=25)


def capped(lines, seed):
    """Caps from well under each reservation price to just over it."""
    draw = Random(seed)
    return [(*line, round(line[2] * draw.uniform(0.8, 1.05))) for line in lines]


def check_limits(market, lines, negotiator, budget, **rules):
    market.split(*lines, negotiator=negotiator, budget=budget, **rules)
    caps, deals = {item: cap for item, _, _, cap in lines}, market.bound()
    for terms in deals:
        for line in terms.lines:
            assert line.unit_price_minor * terms.total_minor <= caps[line.item] * terms.goods_minor
    assert sum(market.paid()) == sum(terms.total_minor for terms in deals) <= budget


@quick
@given(seeds, negotiators, st.floats(0.7, 1.2))
def test_no_line_is_over_its_cap_and_the_deals_together_keep_the_budget(seed, negotiator, part):
    market, lines, rules = generated(seed, most_lines=8)
    budget = round(part * sum(count * price for _, count, price in lines))
    check_limits(market, capped(lines, seed), negotiator, budget, **rules)


def two_halves():
    market = Market()
    market.stock("A", product("Gloves", 8_00, stock=50))
    market.stock("B", product("Gloves", 8_00, stock=50))
    return market, [("Gloves", 100, 9_00, 9_00)], accepts_anything, 700_00


def test_with_each_deal_judged_alone_a_split_overspends_the_budget(monkeypatch):
    check_limits(*two_halves())
    monkeypatch.setattr(Mandate, "veto_together", lambda self, deals: self.veto(deals[0]))
    with pytest.raises(AssertionError):
        check_limits(*two_halves())


class Listener(Tap):
    async def open(self, enquiry):
        self.received.append(enquiry)
        return await super().open(enquiry)


def observe(make_market, lines, negotiator, leaving=(), **rules):
    """All that was shown and said, and where vetoes fell. At `leaving`, the negotiator walks."""
    market, views, decisions = make_market(), [], 0
    inner = negotiator()

    def decide(view):
        views.append(view)
        return Decision.walk_away() if len(views) in leaving else inner.decide(view)

    vetoes, follow = [], Negotiation.follow

    def noting(self, decided):
        nonlocal decisions
        decisions += 1
        failure = follow(self, decided)
        vetoes.extend([decisions] * (self.cause == "hard_cap"))
        return failure

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Negotiation, "follow", noting)
        market.split(*lines, negotiator=playing(decide), **rules)
    return (views, [tap.received for tap in market.taps.values()]), vetoes


def check_invisible(make_market, lines, negotiator, **rules):
    """A buyer with caps cannot be told from one with none, whose negotiator chose to leave."""
    seen, vetoes = observe(make_market, lines, negotiator, **rules)
    uncapped = [line[:3] for line in lines]
    assert observe(make_market, uncapped, negotiator, vetoes, **rules) == (seen, [])
    return vetoes


@quick
@given(seeds, negotiators)
def test_a_cap_shows_in_no_view_enquiry_or_bid(seed, negotiator):
    _, lines, rules = generated(seed, most_lines=6)
    check_invisible(
        lambda: generated(seed, most_lines=6, tap=Listener)[0],
        capped(lines, seed),
        negotiator,
        **rules,
    )


def test_planning_the_split_by_the_caps_gives_them_away(monkeypatch):
    def market():
        one = Market()
        one.stock("A", product("Gloves", 8_00), product("Masks", 5_50), tap=Listener)
        one.stock("B", product("Gloves", 10_00), product("Masks", 4_00), tap=Listener)
        return one

    lines = [("Gloves", 100, 12_00, 7_99), ("Masks", 100, 6_00, 6_00)]
    assert check_invisible(market, lines, TimeBased)
    caps, init, quotes = [], Mandate.veto, Estimates.quotes

    def remembering(self, terms):
        caps[:] = self.caps
        return init(self, terms)

    def under_the_caps(self, demand, *rest, **named):
        def affordable(lot):
            return not caps or lot.prices[0][1] <= caps[lot.line].unit_price_minor

        found = quotes(self, demand, *rest, **named)
        return [replace(one, lots=tuple(filter(affordable, one.lots))) for one in found]

    monkeypatch.setattr(Mandate, "veto", remembering)
    monkeypatch.setattr(Estimates, "quotes", under_the_caps)
    with pytest.raises(AssertionError):
        check_invisible(market, lines, TimeBased)


def unreliable(seed):
    """A channel that loses some replies, after the supplier has acted on the message."""
    draw = Random(seed)

    class Lossy(Tap):
        async def send(self, session_id, act):
            reply = await super().send(session_id, act)
            if draw.random() < (0.6 if act.accepts else 0.02):
                raise PeerError("timeout")
            return reply

    return Lossy


class Gone(MemoryInventory):
    def sell(self, session_id, now):
        return False


def check_demand(market, lines, negotiator, reneging, **rules):
    for name in reneging & market.suppliers.keys():
        market.suppliers[name].shop.inventory = Gone()
    market.order(*lines, negotiator=negotiator, **rules)
    for _ in range(4):
        log = market.carry_on()
        deals = market.bound()
        assert bought(deals) <= Counter({item: count for item, count, *_ in lines})
        assert len({one.supplier for one in log.winners}) <= rules["max_suppliers"]
        assert sum(market.paid()) <= sum(terms.total_minor for terms in deals)
    if (log.finished.outcome, log.finished.cause) == ("settled", ""):
        assert bought(deals) == {item: count for item, count, *_ in lines}
    for supplier in market.suppliers.values():
        inventory = supplier.shop.inventory
        assert all(
            (inventory.left(one, market.now) or 0) >= 0 for one in supplier.products.values()
        )


@quick
@given(seeds, negotiators, st.sets(st.sampled_from("ABCD"), max_size=2))
def test_never_more_than_the_demand_whatever_falls_through(seed, negotiator, reneging):
    market, lines, rules = generated(seed, most_lines=6, tap=unreliable(seed))
    check_demand(market, lines, negotiator, reneging, **rules)


def test_forgetting_the_closed_deals_after_a_fall_buys_too_much(monkeypatch):
    def case():
        market = Market()
        market.stock("A", product("Gloves", 8_00, stock=60))
        market.stock("B", product("Gloves", 9_00, stock=40))
        market.stock("C", product("Gloves", 10_00))
        check_demand(market, [("Gloves", 100, 12_00)], Adaptive, {"B"}, max_suppliers=2)

    case()
    split = Allotter._split

    def forgetful(self, agreed, closed):
        whole = [one for one in agreed if not one.part]
        return Plan(whole) if closed and whole else split(self, agreed, closed)

    monkeypatch.setattr(Allotter, "_split", forgetful)
    case()  # The gate still stops it.
    monkeypatch.setattr(Mandate, "veto_together", lambda self, deals: None)
    with pytest.raises(AssertionError):
        case()
