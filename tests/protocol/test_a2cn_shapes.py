"""Our signed acts and records, against another implementation's."""

import json

import pytest

from protocol import a2cn
from protocol.record import verify_record
from protocol.signing import hash_json
from tests.world import World


def outline(value):
    if not isinstance(value, dict):
        return None
    free = ("agreed_terms", "terms", "basis", "protocol_version")
    return {key: outline(item) for key, item in value.items() if key not in free}


@pytest.fixture
def deal():
    world = World([80_00], signed=True)
    log = world.buy()
    acts = [event.act for event in world.journal.read(log.winner) if hasattr(event, "act")]
    return log.matched, [act.proof.message for act in acts]


def test_the_two_sides_derive_one_record_that_verifies_and_covers_every_offer(deal):
    matched, messages = deal
    assert matched.ours == matched.theirs
    assert matched.ours is not matched.theirs
    verify_record(matched.ours)
    hashes = [a2cn.digest_of(message) for message in messages[:-1]]
    assert matched.ours["offer_chain_hash"] == hash_json(hashes)


def test_records_and_acts_have_the_fields_of_upstreams(deal, public_data):
    matched, ours = deal
    folder = public_data / "a2cn" / "deal"
    assert outline(matched.ours) == outline(json.loads((folder / "record.json").read_text()))
    theirs = json.loads((folder / "messages.json").read_text())
    assert [outline(m) for m in (ours[0], ours[1], ours[-1])] == [outline(m) for m in theirs]


def test_our_hash_of_upstreams_offers_is_upstreams(public_data):
    offers = json.loads((public_data / "a2cn/deal/messages.json").read_text())[:2]
    offers.append(json.loads((public_data / "a2cn/offer-0.3/offer.json").read_text()))
    assert [a2cn.digest_of(offer) for offer in offers] == [o["protocol_act_hash"] for o in offers]
