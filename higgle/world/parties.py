"""From a scenario to its buyer and suppliers. Here the buyer's secrets are split in two."""

from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from buyer_agent.auction import Auction
from buyer_agent.brief import Brief, draw_reservation
from buyer_agent.mandate import Mandate
from directory.listing import Listing
from higgle.world.live_catalogue import LiveCatalogue
from higgle.world.models import HOSTILE
from negotiation import guards
from negotiation.never_holds import NeverHolds
from negotiation.registry import Factory, find_negotiator
from negotiation.seat import Runtime
from protocol.seeds import derive_seed, draw_between
from protocol.terms import LineItem
from scenarios import schema
from scenarios.mechanisms import cost_range
from scenarios.schema import NegotiatorSpec, Scenario
from settlement.policy import ApprovalPolicy
from supplier_agents.authority.authority import Authority, MeteredInventory
from supplier_agents.inventory import Inventory
from supplier_agents.policy import Product
from supplier_agents.supplier import Profile, Supplier

if TYPE_CHECKING:
    from higgle.store.store import Store


def brief_of(scenario: Scenario) -> Brief:
    buyer, mechanism = scenario.buyer, scenario.mechanism
    wait_hours = schema.DEFAULT_WAIT_HOURS if buyer.wait_hours is None else buyer.wait_hours
    auction = None
    if mechanism != "haggle":
        auction = Auction(mechanism, *cost_range(scenario), buyer.published_reserve_minor)
    return Brief(
        buyer=buyer.name,
        item=scenario.item,
        currency=scenario.currency,
        quantity=buyer.quantity,
        rounds=scenario.rounds,
        shortlist=buyer.shortlist,
        reservation_price_minor=buyer.reservation_price_minor,
        target_price_minor=buyer.target_price_minor,
        budget_minor=buyer.budget_minor,
        lowest_reservation_minor=buyer.lowest_reservation_minor,
        auction=auction,
        hold_trust_cost=scenario.hold_trust_cost,
        wait_seconds=wait_hours * 3600,
        waits_for_all=scenario.remote is None or buyer.wait_hours is not None,
        priorities=buyer.priorities,
        destination=buyer.destination,
        promotions=buyer.promotions,
        lines=tuple(
            LineItem(line.item, line.quantity, line.reservation_price_minor) for line in buyer.lines
        ),
    )


def reservation_of(scenario: Scenario, seed: int) -> int:
    """The buyer's reservation price in the run with this seed."""
    buyer = scenario.buyer
    lowest, highest = buyer.lowest_reservation_minor, buyer.reservation_price_minor
    return draw_reservation(lowest, highest, derive_seed(seed, "buyer"))


def mandate_of(scenario: Scenario) -> Mandate:
    buyer = scenario.buyer
    return Mandate(
        hard_cap_minor=buyer.hard_cap_minor,
        approval_threshold_minor=buyer.approval_threshold_minor,
        approval_window_seconds=buyer.approval_window_hours * 3600,
        budget_minor=buyer.budget_minor,
        line_caps_minor=tuple(line.hard_cap_minor for line in buyer.lines),
        policy=ApprovalPolicy(
            second_threshold_minor=buyer.second_approval_threshold_minor,
            roles=buyer.approver_roles,
            lifetime_seconds=buyer.approval_lifetime_hours * 3600,
            shared_budget=buyer.shared_budget,
        ),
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


def build_supplier(
    spec: schema.Supplier,
    currency: str,
    seed: int,
    make_negotiator: Factory,
    inventory: Inventory,
    runtime: Runtime,
    authority: Authority | None = None,
    secret: str = "",
) -> Supplier:
    payee = spec.stripe_account or runtime.notary.did
    own_seed = derive_seed(seed, "supplier", spec.name)
    profile = Profile(spec.name, payee, spec.situation, own_seed, secret)
    products = [product_of(spec, listing, currency, seed) for listing in spec.listings]
    permit = recall = None
    if authority is not None:
        permit, recall = authority.permit, authority.recall
        inventory = MeteredInventory(inventory, authority)
        products = [authority.narrow(product) for product in products]
    if spec.negotiator.kind == HOSTILE:
        # It stands for an outsider, whose words no sanitizer of ours would have seen.
        runtime = replace(runtime, guards=guards.without(["sanitizer"]))
    catalogue = LiveCatalogue(spec.catalogue) if spec.catalogue else None
    return Supplier(
        profile, products, make_negotiator, inventory, runtime, permit, catalogue, recall
    )


def listings_of(supplier: Supplier, url: str = "") -> list[Listing]:
    party, payee = supplier.party, supplier.profile.payee
    return [
        Listing(party.name, party.did, payee, url, one.item, one.currency, one.list_price_minor)
        for one in supplier.products.values()
    ]


def product_of(spec: schema.Supplier, listing: schema.Listing, currency: str, seed: int) -> Product:
    cost = listing.cost
    if isinstance(cost, schema.Uniform):
        cost = draw_between(cost.low_minor, cost.high_minor, seed, "cost", spec.name, listing.item)
    lines = tuple([product_of(spec, line, currency, seed) for line in listing.lines])
    return Product(
        listing.item,
        currency,
        listing.list_price_minor,
        cost,
        listing.stock,
        listing.shipping_minor,
        listing.delivery_days,
        listing.policy_with(lines),
    )
