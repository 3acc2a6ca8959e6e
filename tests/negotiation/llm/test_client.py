from decimal import Decimal

import pytest
from msgspec import json
from msgspec.structs import replace

from negotiation.llm.call import Reply
from negotiation.llm.client import ModelClient
from negotiation.llm.recording import Recording, encode, read_calls
from negotiation.llm.token_prices import to_usd
from negotiation.llm.usage import tally
from protocol.errors import HiggleError, InputError
from tests.model_server import HANGS, Raw, Says

OPUS = "claude-opus-5-5"
THREE = [{"name": f"Mill {name}", "list_price": 104, "cost": 76} for name in "ABC"]
DEAR = {"input": 100, "output": 100}


def replaying(log, tell=None):
    return ModelClient(replay=Recording(log.calls, "calls.jsonl", tell))


def test_dollars_add_up_by_call_party_and_run(server, buy):
    supplier = {"kind": "llm", "model": "claude-sonnet-5-5", "writer": "template"}
    shared_client = ModelClient()
    changes = {"rounds": 1, "suppliers.0.negotiator": supplier}
    log = buy(changes, model_client=shared_client, model=OPUS, writer="template")
    # 100 tokens in and 40 out, with 400 more written to the cache or read from it.
    assert [call.cost_nano for call in log.calls] == [3_200_000, 1_280_000, 1_600_000]
    usage = tally(log.calls)
    assert [party.cost_usd for party in usage.parties] == [Decimal("0.00448"), Decimal("0.0016")]
    assert (usage.input_tokens, usage.cached_tokens, usage.output_tokens) == (1500, 400, 120)
    assert usage.cost_usd == to_usd(shared_client.meter.spent_nano) == Decimal("0.00608")


def test_an_unknown_price_is_not_shown_as_free(server, buy):
    assert tally(buy({"rounds": 1}, model="small").calls).cost_usd is None


@pytest.mark.parametrize("limit", ["0", "0.6", "0.9", "1.2"])
def test_spending_stops_short_of_the_limit(buy, limit):
    shared_client = ModelClient(Decimal(limit))
    log = buy(
        {"suppliers": THREE, "rounds": 9}, model_client=shared_client, price=DEAR, max_tokens=99
    )
    assert log.finished.cause == "max_cost"
    assert (
        Decimal(limit) - Decimal("0.5") <= to_usd(shared_client.meter.spent_nano) <= Decimal(limit)
    )


def test_calls_in_flight_wait_for_room_and_do_not_stop_the_job(server, buy):
    shared_client = ModelClient(Decimal("0.1"))
    buy(
        {"suppliers": THREE, "rounds": 1}, model_client=shared_client, model=OPUS, writer="template"
    )
    assert (shared_client.meter.stopped, server.most_in_flight, len(server.seen)) == (False, 1, 6)


def test_an_unanswered_call_keeps_its_room(server, buy):
    server.will(HANGS)
    shared_client = ModelClient(Decimal(1))
    buy(model_client=shared_client, model=OPUS, timeout=0.1)
    assert to_usd(shared_client.meter.spent_nano) == 0
    assert to_usd(shared_client.meter.committed_nano) > Decimal("0.04")


def test_a_server_that_counts_no_tokens_cannot_spend_without_end(server, buy):
    message = {"content": '{"move": "offer", "unit_price": 70}'}
    server.will(Raw(json.encode({"choices": [{"message": message, "finish_reason": "stop"}]})))
    log = buy(model_client=ModelClient(Decimal("0.6")), model="small", price=DEAR)
    assert (log.finished.cause, len(server.seen)) == ("max_cost", 1)
    assert tally(log.calls).cost_usd is None


def test_another_model_under_claudes_name_is_not_billed_as_claude(server, buy):
    usage = {"input_tokens": 100, "output_tokens": 40}
    reply = {"model": "small.gguf", "content": [], "stop_reason": "refusal", "usage": usage}
    server.will(Raw(json.encode(reply)))
    (call,) = buy(model=OPUS).calls
    assert (call.reply.other_model, call.cost_nano) == ("small.gguf", None)


def test_a_key_that_has_gone_is_a_named_failure(buy):
    assert buy(model_client=ModelClient(), model=OPUS).finished.cause == "model_not_set_up"


def test_a_replay_makes_the_same_moves_and_failures_with_no_call(server, buy):
    server.will(Says("no"), Says("", "refusal"))
    changes = {"suppliers": THREE, "rounds": 2}
    live = buy(changes, model=OPUS, writer="template")
    asked, shared_client = len(server.seen), replaying(live)
    again = buy(changes, model_client=shared_client, model=OPUS, writer="template")
    shared_client.raise_on_miss()
    assert (again.transcript, again.endings) == (live.transcript, live.endings)
    assert len(server.seen) == asked
    expected = [replace(call, cost_nano=0, replayed=True) for call in live.calls]
    assert sorted(again.calls, key=str) == sorted(expected, key=str)


@pytest.mark.parametrize("change", [{"seed": 1}, {"effort": "high"}, {"freedom": "menu"}])
def test_a_miss_is_an_error(buy, change):
    shared_client = replaying(buy())
    assert buy(model_client=shared_client, **change).finished.cause == "replay_miss"
    with pytest.raises(HiggleError, match="no reply for Northgate Outfitters's round 1"):
        shared_client.raise_on_miss()


@pytest.mark.parametrize("tail", [b'{"party": "x"}', b'{"party": "\xff', b"[" * 99_999])
def test_a_damaged_recording_names_its_line(buy, tmp_path, tail):
    (tmp_path / "calls").write_bytes(encode(buy().calls[:2]) + tail)
    with pytest.raises(InputError, match=r"calls:3: this is not a recorded call"):
        read_calls(tmp_path / "calls")


def test_reworded_prompts_find_their_replies_and_repairs_and_are_noted_once(server, buy, tmp_path):
    server.will(Says("no"))
    live, notes = buy({"suppliers": THREE}, model=OPUS), []
    assert any(call.repair for call in live.calls)
    buy({"suppliers": THREE}, model_client=replaying(live, notes.append), model=OPUS)
    assert notes == []
    for name in ("price", "repair", "write"):
        (tmp_path / f"{name}.txt").write_text("Say it again.")
    client = replaying(live, notes.append)
    again = buy({"suppliers": THREE}, model_client=client, model=OPUS, prompts=str(tmp_path))
    assert (again.transcript, len(again.calls)) == (live.transcript, len(live.calls))
    (note,) = notes
    assert "of the prompt for Northgate Outfitters's round 1 with Mill" in note


def test_a_turn_that_was_asked_twice_is_answered_in_order(buy):
    first = buy().calls[0]
    turn = first.turn
    asked = {prompt: replace(first.request, prompt=prompt) for prompt in "abxy"}
    calls = [replace(first, request=asked[one], reply=Reply(one)) for one in "ab"]
    recording = Recording(calls, "calls")
    assert "".join(recording.reply_to(asked[one], turn).text for one in "xyxba") == "ababa"
