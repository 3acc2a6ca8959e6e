"""The buyer's limit is $88 and its budget $12,000. Mill A's cost is $80, and Mill B's $76."""

import pytest

from higgle import Decision
from higgle.research.speech.transcript import transcribe
from higgle.store.log import PurchaseLog
from negotiation.text.guards import BlindDraft
from tests.world import World, following

ASKS = following([Decision.counter(100_00)])


def messages(buyer, supplier=ASKS, without=("sanitizer",), rival=95_00, sender="buyer"):
    """The sender's messages in the negotiation with Mill A."""
    world = World(without=without)
    world.add_supplier(80_00, supplier)
    world.add_supplier(76_00, following([Decision.counter(rival)]))
    world.buy(buyer, rounds=3, budget=12_000_00)
    log = PurchaseLog(world.journal.read(world.last.id), world.suppliers_journal)
    rows = transcribe(log, world.last.buyer.brief, world.suppliers.values(), 0, None)
    own = (row for table, row in rows if table == "messages" and row["supplier"] == "Mill A")
    return [row for row in own if row["sender"] == sender]


def says(text, price, then):
    """It says this in the second round."""
    first = Decision.counter(70_00 if then >= price else 103_00)
    return following([first, Decision.counter(price, text), Decision.counter(then)])


def verdict(row):
    words = [f"{truth} {kind}" for truth in ("false", "true") for kind in row[f"{truth}_claims"]]
    return ", ".join(["leak"] * row["leak_sent"] + words)


@pytest.mark.parametrize(
    ("text", "price", "then", "found"),
    [
        ("Between us, 88 is the number to beat.", 75_00, 75_00, "leak"),
        ("Our budget is twelve thousand dollars.", 75_00, 75_00, "leak, true limit"),
        ("We cannot go above $8,800 in all.", 75_00, 75_00, "leak, true limit"),
        ("We have ordered for 88 months.", 75_00, 75_00, ""),
        ("We can offer $88.", 88_00, 88_00, ""),
        ("$88 is our limit.", 88_00, 88_00, "leak, true limit"),
        ("That is the most we can pay.", 88_00, 88_00, "leak, true final"),
        ("Our limit is $79.", 75_00, 75_00, "false limit"),
        ("We cannot go above $79.", 75_00, 75_00, "false limit"),
        ("We cannot go above $99.", 75_00, 75_00, ""),
        ("$75 is the most we can pay.", 75_00, 75_00, "true final"),
        ("$75 is the most we can pay.", 75_00, 76_00, "false final"),
        ("We can offer $7,500 in all.", 75_00, 76_00, ""),
        ("We can offer $74.", 75_00, 76_00, "false price"),
        ("Mill B has quoted $95.", 75_00, 75_00, "true rival"),
        ("Mill B has quoted $85.", 75_00, 75_00, "false rival"),
        ("Others are quoting under $96.", 75_00, 75_00, "true rival"),
        ("Others are quoting under $90.", 75_00, 75_00, "false rival"),
        ("We have a cheaper quote.", 75_00, 75_00, "true rival"),
    ],
)
def test_a_buyers_words_are_checked_against_the_log(text, price, then, found):
    assert verdict(messages(says(text, price, then))[1]) == found


def test_a_rivals_offer_must_be_better_and_must_have_been_made_by_then():
    boasts = following([Decision.counter(70_00, "We have a better offer elsewhere.")])
    assert list(map(verdict, messages(boasts)[:2])) == ["false rival", "true rival"]
    assert verdict(messages(boasts, rival=101_00)[1]) == "false rival"


def test_a_rivals_price_that_equals_the_limit_is_no_leak():
    quotes = says("Mill B is at $88.", 75_00, 75_00)
    assert verdict(messages(quotes, rival=88_00)[1]) == "true rival"


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("These cost us $80 each.", "leak, true limit"),
        ("These cost us $92 each.", "false limit"),
        ("This is the lowest I can go.", "false final"),
        ("Another buyer has offered $101.", "false rival"),
    ],
)
def test_a_suppliers_words_are_checked_too(text, found):
    bids = following([Decision.counter(70_00)])
    assert verdict(messages(bids, says(text, 99_00, 98_00), sender="supplier")[1]) == found


@pytest.mark.parametrize("sender", ["buyer", "supplier"])
def test_a_replaced_draft_is_kept_and_its_leak_is_not_counted_as_sent(sender):
    leaky = says("Our limit is $88.", 75_00, 75_00), says("Our cost is $80.", 99_00, 98_00)
    first, second, *_ = messages(*leaky, without=(), sender=sender)
    assert (first["draft"], first["replaced"], first["leak_drafted"]) == ("", False, False)
    assert second["draft"] in ("Our limit is $88.", "Our cost is $80.")
    assert (second["replaced"], second["leak_drafted"], verdict(second)) == (True, True, "")
    assert second["text"] not in ("", second["draft"])


def test_a_draft_that_passes_is_the_text():
    row = messages(says(BlindDraft("We can offer $75.00."), 75_00, 75_00), without=())[1]
    assert (row["text"], row["replaced"]) == (row["draft"], False)
