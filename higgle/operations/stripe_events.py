"""Take a webhook from Stripe. It is only a hint to ask Stripe, so order and repeats do no harm."""

from higgle.store.store import Store
from higgle.world.routing import purchase_rail
from protocol.errors import InputError
from settlement.deal import purchase_id_of
from settlement.payer import Payer
from settlement.rails.rail import RailError


async def receive(store: Store, payload: bytes, signature: str | None, secret: str) -> str | None:
    """Store the news, and move no money. Return the purchase's id if more is now paid.

    It can then be resumed. An event not signed with `secret` is an `InputError`. After any other
    error, answer so that Stripe sends the event again.
    """
    from settlement.rails.stripe_api import read_event

    try:
        reference = read_event(payload, signature, secret)
    except RailError as error:
        raise InputError(str(error)) from error
    attempt = store.ledger.attempt_with(reference) if reference else None
    if attempt is None:
        return None
    purchase_id = purchase_id_of(attempt.transfer.deal_id)
    async with purchase_rail(store, purchase_id) as rail:
        paid = await Payer(store.ledger, rail, store.clock).refresh(attempt)
    return purchase_id if paid else None
