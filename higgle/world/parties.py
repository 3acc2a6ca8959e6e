"""From a scenario to its buyer and suppliers. Here the buyer's secrets are split in two."""

from datetime import date
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING

from buyer_agent.brief import Brief, draw_reservation
from buyer_agent.mandate import Mandate
from directory.listing import Listing
from negotiation.never_holds import NeverHolds
from negotiation.people.seats import PERSON
from negotiation.registry import Factory, find_negotiator
from negotiation.strategies import bidders
from negotiation.text.voices import TERSE, Persona, voice_for
from protocol.money import Price
from protocol.seeds import derive_seed, draw_price
from protocol.terms import Line
from scenarios import schema
from scenarios.mechanisms import cost_range
from scenarios.schema import NegotiatorSpec, Scenario
from settlement.deal import ApprovalPolicy
from supplier_agents.policy import Product
from supplier_agents.supplier import Supplier

if TYPE_CHECKING:
    from higgle.store.store import Store


def brief_of(scenario: Scenario, today: date | None = None, *, explains: bool = False) -> Brief:
    buyer, need_by = scenario.buyer, scenario.buyer.need_by
    wait_hours = schema.DEFAULT_WAIT_HOURS if buyer.wait_hours is None else buyer.wait_hours
    return Brief(
        buyer=buyer.name,
        lines=tuple([Line(n.item, n.quantity, n.reservation_price_minor) for n in scenario.order]),
        currency=scenario.currency,
        rounds=scenario.rounds,
        shortlist=buyer.shortlist,
        target_price_minor=buyer.target_price_minor,
        budget_minor=buyer.budget_minor,
        lowest_reservation_minor=buyer.lowest_reservation_minor,
        mechanism=scenario.mechanism_type(*cost_range(scenario), buyer.published_reserve_minor),
        hold_trust_cost=scenario.hold_trust_cost,
        wait_seconds=wait_hours * 3600,
        waits_for_all=scenario.remote is None or buyer.wait_hours is not None,
        priorities=buyer.priorities,
        destination=buyer.destination,
        promotions=buyer.promotions,
        po_number=buyer.po_number,
        need_by=need_by.isoformat() if need_by else "",
        within_days=(need_by - (today or date.today())).days if need_by else None,
        max_suppliers=buyer.max_suppliers,
        max_share=Fraction(buyer.award.max_share),
        explains=explains,
        persona=persona_of(buyer),
        must_buy=buyer.must_buy,
    )


def persona_of(party: schema.BuyerSpec | schema.SupplierSpec) -> Persona:
    """Code adds no remarks to a person's move, a desk's quote or a bid at auction."""
    kind = party.negotiator.kind
    if kind in (PERSON, "desk") or kind.startswith(bidders.__name__):
        usual = TERSE
    else:
        usual = "plain" if isinstance(party, schema.BuyerSpec) else voice_for(party.name)
    return Persona(party.voice or usual, party.talking_points)


def reservation_of(scenario: Scenario, seed: int) -> Price:
    """The buyer's reservation price in the run with this seed."""
    lowest, highest = (
        scenario.buyer.lowest_reservation_minor,
        scenario.buyer.reservation_price_minor,
    )
    return draw_reservation(lowest, highest, derive_seed(seed, "buyer"))


def mandate_of(scenario: Scenario) -> Mandate:
    buyer = scenario.buyer
    return Mandate(
        caps=tuple([Line(n.item, n.quantity, n.hard_cap_minor) for n in scenario.order]),
        approval_threshold_minor=buyer.approval_threshold_minor,
        approval_window_seconds=buyer.approval_window_hours * 3600,
        budget_minor=buyer.budget_minor,
        policy=ApprovalPolicy(
            second_threshold_minor=buyer.second_approval_threshold_minor,
            roles=buyer.approver_roles,
            lifetime_seconds=buyer.approval_lifetime_hours * 3600,
            shared_budget=buyer.shared_budget,
        ),
        exchange_rate=scenario.exchange_rate,
    )


def resolve(spec: NegotiatorSpec, store: "Store | None" = None, isolated: bool = False) -> Factory:
    """What builds the negotiator. A quote desk keeps its quotes in the `store`.

    A plugin is isolated wherever there is a store, since a person or a buyer waits for it there.
    """
    if spec.kind == "desk":
        from higgle.world.desk.negotiator import desk_factory

        return desk_factory(spec, store)
    isolated = isolated or store is not None
    factory = find_negotiator(spec.kind, spec.options, spec.where, isolated=isolated)
    return factory if spec.may_hold else partial(NeverHolds, factory)


def on_demand(spec: NegotiatorSpec, store: "Store | None" = None) -> Factory:
    """Paying an approved deal needs no negotiator, so a plugin's file may be gone by then."""
    return lambda: resolve(spec, store)()


def listings_of(supplier: Supplier, url: str = "") -> list[Listing]:
    party, is_live = supplier.party, supplier.shop.catalogue is not None
    seller = (party.name, party.did, supplier.payee, url)
    return [listing_of(one, *seller, is_live=is_live) for one in supplier.products.values()]


def listing_of(
    one: Product, supplier: str, did: str = "", payee: str = "", url: str = "", *, is_live: bool
) -> Listing:
    """What is public of a product. Where a catalogue `is_live`, only it knows days and stock."""
    ways = one.policy.shipping.values() if one.policy else ()
    shipping = one.shipping_minor + min([way.charge_minor for way in ways], default=0)
    days, stock = (None, None) if is_live else (one.soonest_days, one.stock)
    offer = (one.list_price_minor, shipping, days, one.tariff, stock)
    return Listing(supplier, did, payee, url, one.item, one.currency, *offer)


def product_of(
    spec: schema.SupplierSpec, listing: schema.ListingSpec, currency: str, seed: int
) -> Product:
    given = listing.cost
    if isinstance(given, schema.Uniform):
        cost = draw_price(given.low_minor, given.high_minor, seed, "cost", spec.name, listing.item)
    else:
        cost = given
    return Product(
        listing.item,
        currency,
        listing.list_price_minor,
        cost,
        listing.stock,
        listing.shipping_minor,
        listing.delivery_days,
        listing.whole_policy,
        listing.tariff,
        listing.cost_follows_breaks,
        listing.cost_is_price,
    )
