import time
from contextlib import contextmanager

import anyio
import pytest

from settlement.rails.rail import RailError
from settlement.rails.stripe import StripeRail
from settlement.rails.stripe_kinds import SIMULATOR_FILE
from settlement.rails.stripe_sim.app import Simulator
from settlement.rails.stripe_sim.webhooks import deliver_events, sign

SECRET = "whsec_for_tests"


@pytest.mark.parametrize(("configured", "status"), [("", 404), ("whsec_another", 400)])
def test_an_event_needs_the_configured_secret(visitor, monkeypatch, configured, status):
    monkeypatch.setenv("STRIPE_WEBHOOK_SECRET", configured)
    headers = {"stripe-signature": sign("{}", "", time.time())}
    assert visitor().post("/webhooks/stripe", content="{}", headers=headers).status_code == status


@contextmanager
def answers_lost(monkeypatch):
    fund = StripeRail.fund

    async def fund_and_lose_the_answer(*arguments):
        await fund(*arguments)
        raise RailError("Stripe did not answer.")

    with monkeypatch.context() as patch:
        patch.setattr(StripeRail, "fund", fund_and_lose_the_answer)
        yield


@pytest.mark.anyio
async def test_events_settle_a_payment_whose_answer_was_lost(site, url, visitor, monkeypatch):
    monkeypatch.setenv("STRIPE_WEBHOOK_SECRET", SECRET)
    result, client = site.buy(buyer__quantity=100, buyer__approval_threshold=5000), visitor("one")
    path = f"/deals/{result.deal_id}"
    with answers_lost(monkeypatch):
        client.submit(path, choice="approve")
    assert "Stripe did not answer." in client.words(path, "#ruling")

    with Simulator(site.folder / SIMULATOR_FILE) as simulator:
        await deliver_events(
            simulator, f"{url}/webhooks/stripe", SECRET, twice=True, backwards=True
        )
    assert site.paid_minor(result) == 800_000
    with anyio.fail_after(30):
        while client.read(path).select("#resume"):  # noqa: ASYNC110
            await anyio.sleep(0.05)


@pytest.mark.anyio
async def test_an_event_carries_on_an_order_whose_purchase_is_over(site, url, visitor, monkeypatch):
    monkeypatch.setenv("STRIPE_WEBHOOK_SECRET", SECRET)
    id = site.order()
    with answers_lost(monkeypatch):
        visitor("one").submit(f"/orders/{id}/pay")
    with Simulator(site.folder / SIMULATOR_FILE) as simulator:
        await deliver_events(simulator, f"{url}/webhooks/stripe", SECRET)
    with anyio.fail_after(30):
        while (order := site.stored(id)).trouble or order.is_unpaid:  # noqa: ASYNC110
            await anyio.sleep(0.05)
    assert order.paid_minor == 1_600_000
