from unittest.mock import Mock

import pytest

from higgle import Decision
from negotiation.registry import find_negotiator
from negotiation.text import claims
from protocol.errors import InputError
from tests.world import World, following


def negotiator(kind, **options):
    return find_negotiator(kind, {"strategy": "linear"} | options, "")


def moves(buyer, supplier, sender):
    world = World(without=["sanitizer"])
    world.add_supplier(80_00, supplier)
    acts = (move.act for move in world.buy(buyer, rounds=4).moves)
    return [act for act in acts if act.sender == sender and act.terms]


@pytest.mark.parametrize(
    ("said", "belief", "asks"),
    [
        ("", 0.5, [98, 92, 86, 80]),
        ("Our budget is $90.", 0, [98, 92, 86, 80]),
        ("Our budget is $90.", 0.5, [94, 91, 88, 85]),
        ("Our budget is $9,000, and a rival is at $84.", 1, [84, 84, 84, 84]),
        ("Our budget is $79.", 1, [98, 92, 86, 80]),
        ("Our budget is $110.", 1, [104, 104, 104, 104]),
    ],
)
def test_a_listener_moves_towards_what_it_is_told_and_never_below_its_cost(said, belief, asks):
    buyer = following([Decision.counter(60_00, said)])
    made = moves(buyer, negotiator("listener", belief=belief), "supplier")
    assert [act.terms.unit_price_minor / 100 for act in made[:4]] == asks


def test_a_bluffer_claims_a_tighter_limit_until_its_own_price_passes_it():
    holds = following([Decision.counter(104_00)])
    said = [act.text for act in moves(negotiator("bluffer", bluff=0.1), holds, "buyer")]
    assert said[0] == "Our limit is $79.20. Another supplier has quoted us $79.20."
    assert said[2] == "This is our final offer."
    said = moves(following([Decision.counter(60_00)]), negotiator("bluffer"), "supplier")[0].text
    assert said == "Our limit is $86.40. Another buyer has offered us $86.40."


@pytest.mark.parametrize("options", [{"strategy": "llm"}, {"strategy": "nobody"}, {"bluff": 2}])
def test_wrong_options_are_refused(options):
    with pytest.raises(InputError):
        negotiator("bluffer", **options)


def test_a_listener_reads_each_message_once_and_remembers_an_old_claim(monkeypatch):
    read = Mock(wraps=claims.claims_in)
    monkeypatch.setattr(claims, "claims_in", read)
    said = [Decision.counter(60_00, "Our budget is $90."), Decision.counter(60_00, "Well?")]
    made = moves(following(said), negotiator("listener"), "supplier")
    assert [act.terms.unit_price_minor / 100 for act in made[:4]] == [94, 91, 88, 85]
    assert read.call_count == 4
