from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from protocol.errors import HiggleError, InputError
from protocol.terms import Line, Terms
from settlement.books import Balance
from settlement.orders import life, waits
from settlement.orders.order import DAY, Note, place
from tests.settlement.shop import START, deal


def ordered(terms="net_30", shipping=0):
    lines = (Line("Jeans", 100, 80_00), Line("Belts", 50, 10_00))
    whole = replace(deal(), terms=Terms(lines, shipping, payment_terms=terms))
    return place(whole, "hash", START, "shop")


def on_day(day):
    return Note(START + day * DAY, "stores", "Why")


def paid(order, day):
    return replace(order, paid_minor=order.paid_minor + order.due_minor(START + day * DAY))


def test_nothing_falls_due_on_credit_until_it_is_delivered():
    order = ordered()
    assert (life.status(order, START + 999 * DAY), order.payable_at) == ("ordered", None)
    assert order.due_at == START + 30 * DAY


def test_each_delivery_falls_due_by_itself_and_not_a_second_early():
    order = life.receive(life.receive(ordered(), (60, 0), on_day(5)), (40, 50), on_day(10))
    due = [order.due_minor(START + at) for at in (35 * DAY - 1, 35 * DAY, 40 * DAY)]
    assert due == [0, 4800_00, 8500_00]
    assert [life.status(order, START + day * DAY) for day in (34, 35)] == ["received", "due"]
    assert paid(order, 35).payable_at == START + 40 * DAY


def test_a_short_delivery_bears_its_share_of_the_shipping():
    order = life.receive(ordered(shipping=850_00), (50, 25), on_day(1), final=True)
    assert order.balance == Balance(payable_minor=4675_00)


def test_a_prepaid_order_that_comes_short_asks_for_the_difference():
    order = life.receive(paid(ordered("prepaid"), 0), (100, 20), on_day(3), final=True)
    assert order.request.total_minor == 300_00


def test_paying_early_pays_for_what_has_arrived_or_else_for_it_all():
    now, some = START + DAY, life.receive(ordered(), (10, 0), on_day(1))
    assert life.advance(some, on_day(1)).due_minor(now) == 800_00
    assert life.advance(ordered(), on_day(1)).due_minor(now) == 8500_00


def test_a_refund_is_never_paid_again():
    order = paid(life.receive(ordered("cod"), (100, 50), on_day(1)), 1)
    order = replace(life.grant(order, 500_00, on_day(2)), refunded_minor=500_00)
    assert (order.due_minor(START + 99 * DAY), order.balance) == (0, Balance(0, 8000_00))


def test_cancelling_leaves_what_has_arrived_owed_unless_it_is_disputed():
    some = life.receive(ordered(), (10, 0), on_day(1))
    assert life.cancel(some, on_day(2)).balance == Balance(payable_minor=800_00)
    assert life.cancel(life.dispute(some, on_day(2)), on_day(2)).balance == Balance()


def test_terms_that_name_no_day_wait_for_a_person():
    order = life.receive(ordered("letter_of_credit"), (100, 50), on_day(1))
    assert order.due_minor(START + 999 * DAY) == 0
    assert [one.ways_out[0] for one in waits.waits(order)] == ["pay"]


@pytest.mark.parametrize("quantities", [(101, 0), (0, 0), (-1, 1)])
def test_an_impossible_delivery_is_refused(quantities):
    with pytest.raises(InputError):
        life.receive(ordered(), quantities, on_day(1))


STEPS = {
    "receive": lambda order, note, n: life.receive(order, (n, n // 3), note, final=n % 5 == 0),
    "pay": lambda order, note, n: life.advance(order, note),
    "dispute": lambda order, note, n: life.dispute(order, note),
    "resolve": lambda order, note, n: life.resolve(order, note, ""),
    "cancel": lambda order, note, n: life.cancel(order, note),
    "write off": lambda order, note, n: life.written_off(order, note),
    "rail pays": lambda order, note, n: paid(order, (note.at - START) // DAY),
    "rail refunds": lambda order, note, n: replace(order, refunded_minor=order.granted_minor),
    "supplier grants": lambda order, note, n: life.grant(order, n * 100_00, note),
}


@given(
    st.sampled_from(["prepaid", "net_30", "cod"]),
    st.lists(st.tuples(st.sampled_from(list(STEPS)), st.integers(1, 100)), max_size=12),
)
def test_the_postings_always_add_up_to_the_balance_and_stay_within_the_total(terms, steps):
    order = ordered(terms, shipping=33_33)
    booked, day = Balance(order.deal.payable_minor), 0
    for name, number in steps:
        before, day = order, day + number // 4
        with suppress(HiggleError):
            order = STEPS[name](order, on_day(day), number)
        for posting in order.postings_since(before):
            booked = booked.after(posting, 1)
        assert booked == order.balance
        assert min(booked.pending_minor, booked.payable_minor, booked.posted_minor) >= 0
        assert booked.committed_minor <= order.deal.payable_minor
