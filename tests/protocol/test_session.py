import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from protocol.errors import LocalRuleError, PeerError
from protocol.rulebook import (
    ACCEPT,
    BUYER,
    COUNTER,
    HOLD,
    MAX_WIRE_OFFERS,
    MAX_WIRE_ROUNDS,
    OFFER,
    OFFER_LIFETIME_SECONDS,
    SUPPLIER,
    WALK_AWAY,
    Move,
    Side,
    State,
)
from protocol.session import Session
from protocol.terms import Opening, Party
from tests.world import priced

LIST_TERMS = priced(104_00, 100)


class Pair:
    """Both parties' sessions, fed the same acts."""

    def __init__(self, *moves, rounds=3):
        parties = Party("Shop", "shop"), Party("Mill", "mill")
        opening = Opening("s", 0, *parties, "mill", "USD", rounds, LIST_TERMS)
        self.sessions = {side: Session(opening, side) for side in Side}
        for move in moves:
            self.play(*move)

    def compose(self, side, move, price=None, now=0):
        terms = None if price is None else LIST_TERMS.at_price(price)
        return self.sessions[side].compose(move, terms, now)

    def play(self, *move):
        act = self.compose(*move)
        for session in self.sessions.values():
            session.apply(act)

    @property
    def state(self):
        (state,) = {session.state for session in self.sessions.values()}
        return state


OPENED = [(BUYER, OFFER, 70), (SUPPLIER, COUNTER, 90)]
FIRM = [*OPENED, (BUYER, ACCEPT, 90), (SUPPLIER, ACCEPT, 90)]


def test_a_buyers_accept_binds_only_once_the_offer_is_firm():
    assert Pair(*FIRM[:3]).state is State.CONFIRMING
    assert Pair(*FIRM).state is State.FIRM
    assert Pair(*FIRM, (BUYER, ACCEPT)).state is State.COMMITTED


def test_the_suppliers_last_offer_is_firm_and_ends_the_bargaining():
    pair = Pair(*OPENED, rounds=1)
    assert pair.sessions[BUYER].acts[-1].firm
    with pytest.raises(LocalRuleError):
        pair.play(BUYER, COUNTER, 80)


@pytest.mark.parametrize(
    ("before", "move", "changes", "code"),
    [
        ([], (SUPPLIER, COUNTER, 90), {}, "out_of_turn"),
        (OPENED, (BUYER, OFFER, 71), {}, "out_of_turn"),
        (OPENED, (BUYER, COUNTER, 71), {"sequence": 1}, "wrong_sequence"),
        (OPENED, (BUYER, COUNTER, 0), {}, "invalid_terms"),
        (OPENED, (BUYER, COUNTER, 10**13), {}, "invalid_terms"),
        (OPENED, (BUYER, COUNTER, 71), {"terms": priced(71, 101)}, "invalid_terms"),
        (OPENED, (BUYER, COUNTER, 71), {"firm": True}, "invalid_terms"),
        (OPENED, (BUYER, COUNTER, 71), {"expires_at": 10**9}, "invalid_terms"),
        (OPENED, (BUYER, HOLD, 71), {}, "invalid_terms"),
        (OPENED, (BUYER, ACCEPT, 89), {}, "invalid_terms"),
        (OPENED, (BUYER, ACCEPT), {}, "invalid_terms"),
        (FIRM[:3], (SUPPLIER, ACCEPT, 91), {}, "invalid_terms"),
        (FIRM[:3], (SUPPLIER, COUNTER, 91), {}, "out_of_turn"),
        (FIRM, (BUYER, ACCEPT, 90), {}, "stale_offer"),
        (FIRM, (BUYER, ACCEPT, None, OFFER_LIFETIME_SECONDS + 1), {}, "offer_expired"),
        ([*FIRM, (BUYER, ACCEPT)], (BUYER, WALK_AWAY), {}, "out_of_turn"),
    ],
)
def test_a_broken_rule_is_the_senders_fault_and_changes_nothing(before, move, changes, code):
    pair = Pair(*before)
    state, act = pair.state, replace(pair.compose(*move), **changes)
    receiver = SUPPLIER if act.sender is BUYER else BUYER
    with pytest.raises(LocalRuleError):
        pair.sessions[act.sender].apply(act)
    with pytest.raises(PeerError) as caught:
        pair.sessions[receiver].apply(act)
    assert caught.value.code == code
    assert (pair.state, len(pair.sessions[receiver].acts)) == (state, len(before))


def test_an_acceptance_of_an_earlier_version_fails_once_the_offer_is_renewed():
    pair = Pair(*FIRM)
    stale = pair.compose(BUYER, ACCEPT)
    pair.play(BUYER, HOLD, 90, 5)
    pair.play(SUPPLIER, ACCEPT, 90, 5)
    with pytest.raises(PeerError, match="latest offer"):
        pair.sessions[SUPPLIER].apply(replace(stale, sequence=7))


def test_the_longest_wire_session_has_room_for_exactly_one_renewal():
    holds = [(BUYER, HOLD, 70), (SUPPLIER, HOLD, 90)] * (MAX_WIRE_ROUNDS - 1)
    renewal = [(BUYER, HOLD, 90), (SUPPLIER, ACCEPT, 90)]
    pair = Pair(*OPENED, *holds, *renewal, rounds=MAX_WIRE_ROUNDS)
    assert len(pair.sessions[BUYER].acts) == MAX_WIRE_OFFERS
    with pytest.raises(LocalRuleError):
        pair.play(*renewal[0])


any_move = st.tuples(st.sampled_from(Side), st.sampled_from(Move), st.sampled_from([None, 70, 90]))


@given(st.lists(any_move, max_size=200))
def test_both_parties_reach_the_same_verdict_on_every_act(moves):
    pair = Pair(OPENED[0])
    for side, move, price in moves:
        act, verdicts = pair.compose(side, HOLD if move is WALK_AWAY else move, price), set()
        for session in pair.sessions.values():
            try:
                session.apply(act)
                verdicts.add("taken")
            except (LocalRuleError, PeerError):
                verdicts.add("refused")
        assert len(verdicts) == 1
        assert pair.sessions[BUYER].round == pair.sessions[SUPPLIER].round <= 3
