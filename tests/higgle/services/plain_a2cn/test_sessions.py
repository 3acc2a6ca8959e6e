"""A2CN's own rules, as an initiator with no extension meets them."""

import asyncio
import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from msgspec.structs import replace

from higgle.operations.orders.actions import Instruction
from higgle.operations.orders.upkeep import Upkeep
from higgle.operations.orders.ways_out import carry_out
from protocol.transports.rest.plain.store import FILE_NAME, SessionStore
from supplier_agents.sale import Sale
from tests.higgle.services.plain_a2cn.rig import MARKS, PEER, bid, refusal, terms, until
from tests.serving import ITEM, Processes, supplier_file

pytestmark = MARKS


def test_the_example_buyer_makes_a_deal_that_higgle_verifies(cli, tmp_path):
    with Processes(tmp_path) as processes:
        url = processes.start("supplier", supplier_file(tmp_path, "Mill", negotiator="linear")).url
        line = [sys.executable, "-I", PEER, url, ITEM, "100", "--first", "70", "--most", "100"]
        done = subprocess.run(line, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["record_hash"] in done.stderr
    (tmp_path / "deal.json").write_text(done.stdout)
    assert cli("verify", tmp_path / "deal.json").exit_code == 0


async def test_a_counter_holds_stock_and_sells_it_to_the_buyer_by_name(mill):
    buyer = await mill.buyer(basis="net", subject_reference="PO-7", max_rounds=50)
    assert buyer.ack["session_params_accepted"]["max_rounds"] == 48
    counter = await bid(buyer, terms(70_00, basis="net"))
    assert (counter["terms"]["basis"], mill.stock()) == ("net", [(100, False)])
    rival = await mill.buyer()
    assert await refusal(rival.offer(terms(100_00))) == (403, "DEAL_TYPE_NOT_SUPPORTED")
    assert (await buyer.accept())["state"] == "COMPLETED"
    party = (await mill.sale(buyer)).deal.opening.buyer
    assert (party.name, party.did, mill.stock()) == ("Corner Shop", buyer.me["did"], [(100, True)])
    assert (await buyer.call("/audit"))["record_id"] == buyer.record()["record_id"]


async def test_the_supplier_accepts_the_buyers_own_offer(mill):
    buyer = await mill.buyer()
    assert (await bid(buyer, terms(100_00)))["message_type"] == "acceptance"
    await mill.sale(buyer)
    assert (buyer.record()["agreed_terms"], mill.stock()) == (terms(100_00), [(100, True)])


async def test_an_operator_records_its_payment_so_that_the_sale_does_not_lapse(mill):
    buyer = await mill.buyer()
    await bid(buyer, terms(100_00))
    sale = await mill.sale(buyer)
    paid = await carry_out(Upkeep(mill.store), sale.id, Instruction("pay", "clerk"))
    assert (bool(sale.lapses_at), paid.paid_minor, paid.lapses_at) == (True, 10_000_00, None)


async def test_a_rejection_is_counted_in_the_record_and_kills_the_offer(mill):
    buyer = await mill.buyer()
    counter = await bid(buyer, terms(70_00))
    no = buyer.compose("rejection", rejected_offer_id=counter["message_id"], reason_code="X")
    assert (await buyer.send(no))["current_turn"] == "initiator"
    assert await refusal(buyer.accept()) == (409, "NOT_YOUR_TURN")
    await bid(buyer, terms(72_00))
    await buyer.accept()
    await mill.sale(buyer)
    assert buyer.record()["negotiation_summary"]["total_messages"] == 6


@pytest.mark.parametrize("rounds", [1, 4, 5])
async def test_no_offer_is_under_cost_and_the_last_round_frees_the_stock(mill, rounds):
    buyer = await mill.buyer(max_rounds=rounds)
    while len(buyer.offers) < rounds:
        reply = await bid(buyer, terms(79_99))
        assert reply.get("terms", {}).get("total_value", 8000_00) >= 8000_00
    if reply["message_type"] == "counteroffer":
        assert await refusal(buyer.offer(terms(90_00))) == (422, "ROUND_LIMIT_EXCEEDED")
        no = {"rejected_offer_id": reply["message_id"], "reason_code": "PRICE_TOO_HIGH"}
        await buyer.send(buyer.compose("rejection", **no))
    assert ((await buyer.call())["state"], mill.stock()) == ("REJECTED_FINAL", [])
    assert "MANDATE" not in json.dumps(buyer.log)


async def test_an_unsigned_withdrawal_that_crosses_our_counter_ends_the_session(mill):
    buyer = await mill.buyer()
    await buyer.offer(terms(70_00))
    leaving = buyer.compose("withdrawal", reason_code="OUTSIDE_MANDATE")
    del leaving["withdrawal_signature"]
    assert ((await buyer.send(leaving))["state"], mill.stock()) == ("WITHDRAWN", [])
    assert await refusal(buyer.offer(terms(99_00))) == (409, "SESSION_WRONG_STATE")


async def test_an_offer_expires_and_then_the_session_times_out_and_frees_its_stock(mill):
    buyer = await mill.buyer(round_timeout_seconds=30)
    await bid(buyer, terms(70_00))
    mill.now += 31
    assert await refusal(buyer.accept()) == (422, "OFFER_EXPIRED")
    mill.now += 30
    assert (await buyer.call("/audit"))["session_outcome"] == "TIMED_OUT"
    await until(lambda: not mill.stock())


async def test_a_faulty_message_gets_a2cns_code_and_changes_nothing(mill):
    buyer = await mill.buyer(mandate={"max_commitment_value": 9000_00})
    await bid(buyer, terms(70_00))
    before, (line,) = await buyer.call(), terms(71_00)["line_items"]

    def counter(offer=None, **fields):
        usual = {"terms": offer or terms(71_00), "expires_at": buyer.stamp(9)}
        return buyer.compose("counteroffer", **usual | fields)

    for message, expected in [
        (counter() | {"terms": terms(72_00)}, "INVALID_SIGNATURE"),
        (counter() | {"acceptance_signature": None}, "INVALID_SIGNATURE"),
        (counter(sender_verification_method="did:web:a.example#1"), "INVALID_SIGNATURE"),
        (counter(sequence_number=4), "SEQUENCE_ERROR"),
        (counter(message_id=buyer.log[0]["message_id"]), "SEQUENCE_ERROR"),
        (counter(round_number=2), "SESSION_WRONG_STATE"),
        (counter(message_type="offer"), "WRONG_MESSAGE_TYPE"),
        (counter(expires_at=buyer.stamp(9999)), "INVALID_REQUEST"),
        (counter(terms(71_00, total_value="7100.00")), "INVALID_REQUEST"),
        (counter(terms(71_00, note="x" * 300_000)), "INVALID_REQUEST"),
        (counter(terms(71_00, basis="net")), "SESSION_PARAM_CHANGED"),
        (counter(terms(71_00, currency="EUR")), "SESSION_PARAM_CHANGED"),
        (counter(terms(71_00, basis=None)), "INVALID_BASIS"),
        (counter(terms(71_00, line_items=[line | {"total": 1}])), "INVALID_LINE_ITEM"),
        (counter(terms(91_00)), "MANDATE_INVALID"),
    ]:
        assert (await refusal(buyer.send(message)))[1] == expected
    assert await refusal(buyer.accept()) == (403, "MANDATE_INVALID")
    assert await buyer.call() == before


async def test_only_the_initiator_reads_its_session(mill):
    buyer, other = await mill.buyer(), await mill.buyer()
    other.ack = buyer.ack
    assert await refusal(other.call("/messages")) == (403, "NOT_SESSION_PARTY")
    other.me = buyer.me
    assert await refusal(other.call("/messages")) == (401, "INVALID_JWT")


async def test_a_session_survives_a_restart_and_each_repeat_gets_its_first_answer(mill):
    buyer = await mill.buyer()
    first = await buyer.offer(terms(70_00))
    await buyer.reply()
    await mill.start(stock=150)
    assert await buyer.call("/messages", buyer.log[0]) == first
    ack, buyer.ack = buyer.ack, None
    buyer.ack = await buyer.call(body=buyer.init)
    assert buyer.ack == ack
    await buyer.accept()
    await mill.sale(buyer)


@pytest.mark.parametrize("cents", [70_00, 100_00], ids=["it_accepts", "we_accept"])
async def test_a_deal_that_a_crash_left_in_the_journal_alone_is_finished(mill, monkeypatch, cents):
    buyer, append = await mill.buyer(), SessionStore.append

    def lose_the_acceptance(store, session, entry, now):
        if entry.message["message_type"] == "acceptance":
            raise OSError("The power is off.")
        append(store, session, entry, now)

    with monkeypatch.context() as patch:
        patch.setattr(SessionStore, "append", lose_the_acceptance)
        await buyer.offer(terms(cents))
        if cents < 100_00:
            await buyer.reply()
            assert await refusal(buyer.accept()) == (500, "INTERNAL_ERROR")
        await mill.aclose()
    mill.now += 7200
    await mill.start(stock=150)
    with closing(SessionStore(mill.store.folder)) as sessions:
        await until(lambda: sessions.get(buyer.ack["session_id"]).state(mill.now) == "COMPLETED")
    buyer.log = (await buyer.call("/messages"))["messages"]
    await mill.sale(buyer)
    assert mill.stock() == [(100, True)]


async def test_bargaining_goes_on_after_a_crash_in_the_middle_of_an_acceptance(mill, monkeypatch):
    buyer = await mill.buyer()
    await bid(buyer, terms(70_00))
    with monkeypatch.context() as patch:
        patch.delattr(Sale, "_close")
        assert await refusal(buyer.accept()) == (500, "INTERNAL_ERROR")
        await mill.aclose()
    await mill.start(stock=150)
    await asyncio.wait_for(bid(buyer, terms(71_00)), 20)
    await buyer.accept()
    await mill.sale(buyer)


async def test_messages_restored_a_round_behind_the_journal_sell_at_no_other_total(mill):
    buyer = await mill.buyer()
    await bid(buyer, terms(70_00))
    await bid(buyer, terms(71_00))
    await mill.aclose()
    with closing(sqlite3.connect(mill.store.folder / FILE_NAME)) as older, older:
        older.execute("DELETE FROM messages WHERE place > 2")
    del buyer.log[2:]
    await mill.start(stock=150)
    assert await refusal(buyer.accept()) == (409, "SESSION_WRONG_STATE")
    await until(lambda: not mill.stock())


async def test_sessions_that_say_nothing_and_those_that_bargain_are_both_bounded(unstarted):
    await unstarted.start(limits={"open_sessions": 1})
    buyer = await unstarted.buyer()
    assert await refusal(unstarted.buyer()) == (429, "RATE_LIMITED")
    await buyer.offer(terms(70_00))
    assert await refusal((await unstarted.buyer()).offer(terms(70_00))) == (429, "RATE_LIMITED")


async def test_a_counter_over_the_threshold_waits_for_a_person_and_then_binds(unstarted):
    mill = unstarted
    await mill.start(mandate={"name": "M", "expires": "2099-01-01", "approval_threshold": 100})
    buyer = await mill.buyer()
    await buyer.offer(terms(70_00))
    state = await buyer.call()
    assert (state["state"], state["current_turn"]) == ("NEGOTIATING", "responder")
    assert await refusal(buyer.offer(terms(71_00))) == (409, "NOT_YOUR_TURN")
    asked = mill.store.ledger.last_approval(buyer.ack["session_id"])
    mill.store.ledger.save_approval(replace(asked, status="approved"))
    mill.now += 5
    assert (await buyer.reply())["terms"]["total_value"] == asked.deal.terms.total_minor
    await buyer.accept()
    await mill.sale(buyer)


async def test_a_counter_uses_up_the_mandate_and_the_next_buyer_is_told_no_cause(unstarted):
    await unstarted.start(mandate={"name": "M", "expires": "2099-01-01", "uses": 1})
    await bid(await unstarted.buyer(), terms(70_00))
    reply = await bid(await unstarted.buyer(), terms(70_00))
    assert (reply["message_type"], reply["reason_code"]) == ("withdrawal", "STRATEGY_DECISION")


async def test_a_counter_still_binds_after_the_cost_has_risen_past_it(mill):
    buyer = await mill.buyer(max_rounds=4)
    await bid(buyer, terms(70_00))
    await mill.start(stock=150, list_price=200, cost=150)
    await buyer.accept()
    assert (await mill.sale(buyer)).deal.terms.unit_price_minor <= 100_00
