import asyncio

import pytest
import stripe

from settlement.rails.stripe_api import API_VERSION
from settlement.rails.stripe_intent import creation_params
from settlement.rails.stripe_sim.api_call import MAX_BODY_BYTES
from settlement.rails.stripe_sim.params import FAILS, SUCCEEDS

pytestmark = pytest.mark.anyio


@pytest.fixture
async def client(url, monkeypatch):
    """The SDK as it comes, with no retries and none of the rail's code."""
    monkeypatch.setenv("no_proxy", "*")
    wire = stripe.HTTPXClient()
    yield stripe.StripeClient(
        "sk_test_any",
        stripe_version=API_VERSION,
        base_addresses=dict.fromkeys(["api", "connect", "files", "meter_events"], url),
        http_client=wire,
    )
    await wire.close_async()


@pytest.fixture
def create(client, transfer):
    async def create(options=None, **changes):
        params = creation_params(transfer) | changes
        return await client.v1.payment_intents.create_async(params, options)

    return create


@pytest.fixture
def deposit(client):
    async def deposit(intent, **changes):
        path = f"/v1/test_helpers/payment_intents/{intent.id}/simulate_crypto_deposit"
        params = {"network": "base", "token_currency": "usdc", "buyer_wallet": "0xbuyer"}
        params |= {"transaction_hash": SUCCEEDS} | changes
        return (await client.raw_request_async("post", path, **params)).data

    return deposit


@pytest.mark.parametrize(
    ("transaction_hash", "status", "received"),
    [(SUCCEEDS, "succeeded", 885_000), (FAILS, "requires_payment_method", 0)],
)
async def test_a_deposit_is_processed_and_then_decided_by_its_hash(
    client, create, deposit, simulator, clock, transaction_hash, status, received
):
    simulator.processing_seconds = 15
    retrieve = client.v1.payment_intents.retrieve_async
    intent = await create()
    assert intent.status == "requires_action"
    await deposit(intent, transaction_hash=transaction_hash)
    clock.now += 14
    waiting = await retrieve(intent.id)
    assert (waiting.status, waiting.next_action) == ("processing", None)

    clock.now += 1
    done = await retrieve(intent.id, {"expand": ["latest_charge"]})
    assert (done.status, done.amount_received) == (status, received)
    assert done.latest_charge.id == waiting.latest_charge
    assert done.latest_charge.payment_method_details.crypto.to_dict() == {
        "buyer_address": "0xbuyer",
        "network": "base",
        "token_currency": "usdc",
        "transaction_hash": transaction_hash,
    }
    with pytest.raises(stripe.InvalidRequestError, match="takes no deposit"):
        await deposit(intent)


async def test_a_wrong_parameter_is_named(create, deposit):
    for name, value in [
        ("amount", 49),
        ("amount", 1_000_001),
        ("amount", "88.50"),
        ("amount", None),
        ("currency", "eur"),
        ("colour", "blue"),
        ("expand", ["nothing"]),
        ("metadata", {"k" * 41: "v"}),
        ("metadata", {"k": "v" * 501}),
        ("metadata", {f"k{number}": "v" for number in range(51)}),
    ]:
        with pytest.raises(stripe.InvalidRequestError) as raised:
            await create(**{name: value})
        assert raised.value.param == name
    intent = await create()
    for name, value in [("network", "solana"), ("token_currency", "USDC"), ("amount", 1)]:
        with pytest.raises(stripe.InvalidRequestError) as raised:
            await deposit(intent, **{name: value})
        assert raised.value.param == name


async def test_the_version_decides_which_parameters_exist(create):
    with pytest.raises(stripe.InvalidRequestError, match=r"unknown parameter: .*\[mode\]"):
        await create({"stripe_version": "2025-09-30.clover"})
    later = {"stripe_version": "2026-08-26.preview"}
    with pytest.raises(stripe.InvalidRequestError, match="unknown parameter: payment_method_types"):
        await create(later)
    intent = await create(later, payment_method_types=None, allowed_payment_method_types=["crypto"])
    assert intent.status == "requires_action"
    with pytest.raises(stripe.InvalidRequestError, match="Invalid Stripe API version"):
        await create({"stripe_version": "newest"})


async def test_only_sandbox_keys_and_accounts_are_let_in(create):
    with pytest.raises(stripe.AuthenticationError):
        await create({"api_key": "pk_test_any"})
    with pytest.raises(stripe.PermissionError):
        await create({"stripe_account": "alder"})


async def test_the_key_may_be_sent_as_curl_sends_it(http, url):
    intents = f"{url}/v1/payment_intents"
    assert (await http.get(intents, auth=("sk_test_any", ""))).status_code == 200
    assert (await http.get(intents, headers={"Authorization": "Basic x"})).status_code == 401
    assert (await http.get(intents)).status_code == 401


async def test_a_key_replays_its_first_reply_for_a_day(create, deposit, clock):
    keyed = {"idempotency_key": "one"}
    with pytest.raises(stripe.InvalidRequestError):
        await create(keyed, amount=1)
    first = await create(keyed)
    await deposit(first)
    clock.now += 24 * 60 * 60 - 1
    replay = await create(keyed)
    assert (replay.id, replay.status) == (first.id, "requires_action")
    assert replay.last_response.headers["Idempotent-Replayed"] == "true"
    with pytest.raises(stripe.IdempotencyError):
        await create(keyed, amount=100)
    assert (await create(keyed | {"stripe_account": "acct_1"})).id != first.id
    clock.now += 2
    assert (await create(keyed)).id != first.id
    with pytest.raises(stripe.InvalidRequestError, match="255"):
        await create({"idempotency_key": "k" * 256})


async def test_a_500_is_replayed_too(create, simulator):
    simulator.faults.add("create", "error_before")
    for _ in range(2):
        with pytest.raises(stripe.APIError):
            await create({"idempotency_key": "one"})
    assert simulator.state.newest("", 1) == []


async def test_a_key_in_flight_gets_a_409_that_is_not_stored(create, simulator):
    simulator.faults.stall_seconds = 0.5
    simulator.faults.add("create", "stall")
    keyed = {"idempotency_key": "one"}
    replies = await asyncio.gather(create(keyed), create(keyed), return_exceptions=True)
    intent, conflict = sorted(replies, key=lambda reply: isinstance(reply, Exception))
    assert conflict.http_status == 409
    assert (await create(keyed)).id == intent.id


async def test_a_lost_reply_leaves_the_work_done(create, simulator):
    for fault, made in [("lost_request", 0), ("lost_reply", 1)]:
        simulator.faults.add("create", fault)
        with pytest.raises(stripe.APIConnectionError):
            await create()
        assert len(simulator.state.newest("", 10)) == made


async def test_a_list_pages_through_one_account_newest_first(client, create):
    account = {"stripe_account": "acct_1"}
    await create()
    made = [(await create(account)).id for _ in range(5)]
    page = await client.v1.payment_intents.list_async({"limit": 2}, account)
    assert [intent.id async for intent in page.auto_paging_iter()] == made[::-1]


async def test_other_requests_get_errors_in_stripes_shape(http, url):
    http.headers["Authorization"] = "Bearer sk_test_any"
    intents = f"{url}/v1/payment_intents"
    replies = [
        await http.get(f"{url}/v1/customers"),
        await http.post(intents, json={"amount": 100}),
        await http.get(intents, params={"limit": 101}),
        await http.post(intents, data={"description": "x" * MAX_BODY_BYTES}),
    ]
    assert [reply.status_code for reply in replies] == [404, 400, 400, 413]
    assert {reply.json()["error"]["type"] for reply in replies} == {"invalid_request_error"}
