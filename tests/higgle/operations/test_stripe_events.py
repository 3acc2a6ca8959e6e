import time

import pytest
from starlette.responses import Response
from starlette.routing import Route, Router

from higgle.operations import purchases, stripe_events
from higgle.store.purchases import read_payment
from higgle.store.store import Store
from protocol.errors import InputError
from protocol.http.client import http_client
from protocol.http.server import serve
from settlement.rails.stripe import StripeRail
from settlement.rails.stripe_kinds import SIMULATOR_KEY
from settlement.rails.stripe_sim.app import Simulator
from settlement.rails.stripe_sim.webhooks import deliver_events, sign
from tests.settlement.shop import scenario

pytestmark = pytest.mark.anyio

SECRET = "whsec_test"


async def test_events_that_come_twice_and_backwards_post_a_slow_payment_once(tmp_path, monkeypatch):
    now, to_resume = [time.time()], []

    async def endpoint(request):
        signature = request.headers["Stripe-Signature"]
        to_resume.append(
            await stripe_events.receive(store, await request.body(), signature, SECRET)
        )
        return Response()

    with Simulator(tmp_path / "stripe", 9, lambda: now[0]) as stripe, Store(tmp_path) as store:
        hooks = Router([Route("/", endpoint, methods=["POST"])])
        async with serve(stripe.app) as url, serve(hooks) as hook_url, http_client() as http:
            monkeypatch.setenv("HIGGLE_STRIPE_URL", url)
            order = store.add_purchase(scenario(quantity=100), 0, "local")
            impatient = StripeRail(http, SIMULATOR_KEY, url, deadline_seconds=0)
            assert (
                await purchases.run_purchase(store, order, impatient)
            ).payment.status == "processing"
            now[0] += 9
            await deliver_events(stripe, hook_url, SECRET, twice=True, backwards=True)
            assert len(to_resume) >= 6
            assert [id for id in to_resume if id] == [order.id]
            assert read_payment(store, order.id).status == "paid"
            assert [one.phase for one in store.ledger.postings(order.id)] == ["pending", "posted"]
            assert (await purchases.resume(store, order.id)).outcome == "settled"


async def test_an_event_signed_with_another_secret_is_refused(tmp_path):
    with Store(tmp_path) as store, pytest.raises(InputError, match="signing secret"):
        await stripe_events.receive(store, b"{}", sign("{}", "other", time.time()), SECRET)
