import time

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


@pytest.mark.anyio
async def test_events_settle_a_payment_whose_answer_was_lost(site, url, visitor, monkeypatch):
    fund = StripeRail.fund

    async def fund_and_lose_the_answer(*arguments):
        await fund(*arguments)
        raise RailError("Stripe did not answer.")

    monkeypatch.setenv("STRIPE_WEBHOOK_SECRET", SECRET)
    result, client = site.buy(buyer__quantity=100, buyer__approval_threshold=5000), visitor("one")
    path = f"/deals/{result.deal_id}"
    with monkeypatch.context() as patch:
        patch.setattr(StripeRail, "fund", fund_and_lose_the_answer)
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
