import json
import time

import pytest
from starlette.requests import Request
from starlette.responses import Response

from protocol.http.server import serve
from settlement.rails.rail import RailError
from settlement.rails.stripe_api import read_event
from settlement.rails.stripe_sim.webhooks import deliver_events, sign

SECRET = "whsec_endpoint"
EVENT = json.dumps({"type": "payment_intent.succeeded", "data": {"object": {"id": "pi_1"}}})


@pytest.mark.anyio
async def test_repeated_and_reversed_events_all_lead_to_the_present(rail, simulator, transfer):
    reference = await rail.open(transfer)
    await rail.fund(transfer, reference)
    types, found = [], set()

    async def endpoint(scope, receive, send):
        request = Request(scope, receive)
        intent_id = read_event(await request.body(), request.headers["Stripe-Signature"], SECRET)
        types.append((await request.json())["type"].removeprefix("payment_intent."))
        found.add((intent_id, (await rail.look_up(intent_id, transfer.payee)).status))
        await Response()(scope, receive, send)

    async with serve(Response(status_code=503)) as down:
        assert await deliver_events(simulator, down, SECRET) == 0
    async with serve(endpoint) as url:
        assert await deliver_events(simulator, url, SECRET, twice=True, backwards=True) == 4
        assert await deliver_events(simulator, url, SECRET) == 0
    assert types == ["succeeded", "processing", "requires_action", "created"] * 2
    assert found == {(reference, "paid")}


def test_an_edited_stale_or_unsigned_event_is_refused():
    now = time.time()
    signature = sign(EVENT, SECRET, now)
    assert read_event(EVENT.encode(), signature, SECRET) == "pi_1"
    for payload, header in [
        (EVENT.replace("pi_1", "pi_2").encode(), signature),
        (EVENT.encode(), sign(EVENT, SECRET, now - 302)),
        (EVENT.encode(), sign(EVENT, "whsec_other", now)),
        (EVENT.encode(), None),
        (EVENT.encode(), "t=1,v1=é"),
        (b"\xff", signature),
    ]:
        with pytest.raises(RailError, match="signed with this secret"):
            read_event(payload, header, SECRET)


def test_an_event_about_something_else_names_no_intent():
    payload = json.dumps({"type": "balance.available", "data": {"object": {}}})
    assert read_event(payload.encode(), sign(payload, SECRET, time.time()), SECRET) is None
