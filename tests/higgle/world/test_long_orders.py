"""Orders of many lines, on each transport and in the store."""

import json
from decimal import Decimal

import pytest
from msgspec.structs import replace

import higgle
from higgle.store.database import Database
from higgle.store.journal import StoredJournal
from negotiation.journal import Moved, Opened
from protocol import a2cn, handshake
from protocol.errors import PeerError
from protocol.notary import SigningNotary
from protocol.options import MAX_LINES
from protocol.rulebook import BUYER, OFFER
from protocol.session import Session
from protocol.signing import Identity
from protocol.terms import Enquiry, Line, Opening, Party, Terms
from protocol.transports.a2a import rpc
from protocol.transports.messages import MAX_MESSAGE_BYTES, Envelope
from scenarios.limits import MAX_ITEM_LENGTH

ME = Identity.generate()
NOTARY = SigningNotary(ME)
LINES = (Line("Twine", 5, 900), Line("Hex nuts", 2000, Decimal("3.5")))


def first_offer(lines=LINES):
    parties = Party("Shop", ME.did), Party("Mill", "did:key:mill")
    session = Session(Opening("s", 0, *parties, "payee", "USD", 4, Terms(lines)), BUYER)
    return session, NOTARY.sign(session, session.compose(OFFER, session.ladder[800], 0))


def test_a_long_order_settles_alike_on_every_transport(program, tmp_path):
    program("mosquitto", "sudo apt install mosquitto")
    first, *others = [f"{number} {'手套' * 240}" for number in range(60)]
    wanted = {"quantity": 100, "reservation_price": "0.095", "hard_cap": "0.1"}
    sold = {"list_price": "0.1", "cost": "0.06", "stock": 100}
    scenario = {
        "item": first,
        "rounds": 2,
        "buyer": wanted
        | {"approval_threshold": 999, "lines": [wanted | {"item": i} for i in others]},
        "suppliers": [sold | {"name": "Mill", "lines": [sold | {"item": i} for i in others]}],
    }
    (path := tmp_path / "long.yaml").write_text(json.dumps(scenario))
    runs = [higgle.run(path, transport=one) for one in ("local", "a2a", "a2cn", "mqtt")]
    assert {(one.outcome, one.records_match) for one in runs} == {("settled", True)}
    (total,) = {one.total for one in runs}
    assert 360 <= total <= 570


def test_the_longest_order_fits_a_message_and_one_more_line_is_refused():
    lines = (Line("\U0001f9e4" * MAX_ITEM_LENGTH, 10**8, Decimal("900.0001")),) * MAX_LINES
    session, act = first_offer(lines)
    message = a2cn.message_of(act)
    assert len(rpc.write_request(Envelope(message))) < MAX_MESSAGE_BYTES
    NOTARY.verify(session, a2cn.read_act(message, BUYER))
    longer = Enquiry("e", session.opening.buyer, (*lines, lines[0]), "USD", 4)
    with pytest.raises(PeerError, match="length <= 999"):
        handshake.read_enquiry(handshake.write_enquiry(longer))


def test_an_offer_is_stored_without_its_items_and_read_back_with_a_signature_that_holds():
    session, act = first_offer()
    events = [Opened(session.opening), Moved("s", 1, act, "why")]
    journal = StoredJournal(database := Database(None), ME.did)
    for event in events:
        journal.append("purchase", event)
        journal.read("purchase")
    assert ["Hex nuts" in row for (row,) in database.run("SELECT event FROM journal")] == [
        True,
        False,
    ]
    database.journals.clear()
    read = journal.read("purchase")
    assert read == events
    message = a2cn.message_of(read[1].act)
    assert message["terms"]["line_items"][1] == {
        "description": "Hex nuts",
        "quantity": 2000,
        "unit_price_minor": 3,
        "total_minor": 6222,
    }
    NOTARY.verify(session, a2cn.read_act(message, BUYER))


def test_the_signature_covers_lines_that_a_kept_act_holds_only_in_its_terms():
    session, act = first_offer()
    lines = (act.terms.lines[0], replace(act.terms.lines[1], item="Gold nuts"))
    with pytest.raises(PeerError, match="covers other content"):
        NOTARY.verify(session, replace(act, terms=replace(act.terms, lines=lines)))
