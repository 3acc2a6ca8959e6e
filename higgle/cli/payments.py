"""`higgle payments`."""

from higgle.cli import options
from higgle.cli.output import say, say_json, say_table


def payments(state: options.State = options.DEFAULT_STATE, json: options.Json = False) -> None:
    """List the payments, one for each deal."""
    from higgle.store.store import Store
    from higgle.summary import read_payment

    with Store(state) as store:
        read = [
            read_payment(store, deal_id)
            for deal_id in store.ledger.deals_with_attempts(limit=-1)[::-1]
        ]
    found = [payment for payment in read if payment is not None]
    if json:
        say_json(found)
    elif found:
        rows = [(p.deal_id, p.supplier, f"{p.total:,}", p.status, p.rail) for p in found]
        say_table([("deal", "supplier", "total", "status", "rail"), *rows])
    else:
        say(f"There are no payments in {state}.")
