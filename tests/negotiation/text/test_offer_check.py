import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from negotiation.text.facts import recalled
from negotiation.text.guards import BlindDraft, Guards, without
from negotiation.text.offer_check import misstatement
from protocol.terms import Line
from protocol.text import MAX_TEXT_CHARACTERS
from tests.negotiation.text.drafts import facts_for

BID = facts_for("buyer", "counter")


@pytest.mark.parametrize(
    ("why", "turn", "draft", "true_twin"),
    [
        ("price", "buyer counter", "We can pay $85.50.", "We can't pay $85.50."),
        ("price", "buyer counter", "Our offer is $68.", "Our offer was $68."),
        ("price", "buyer counter", "We offer $7,000 a bag.", "We offer $7,000 in all."),
        ("price", "buyer walk_away", "We offer $68.", "We offered $68."),
        ("price", "supplier counter", "You bid $68. Thank you!", "You bid $68. That is too low."),
        ("price", "supplier counter", "$82? $68? We do that price.", "$82. We do that price."),
        ("figure", "buyer counter", "Is our limit $88? No.", "I can't say whether it is $88."),
        ("move", "buyer counter", 'I say "We accept."', 'I will not say "We accept."'),
        ("figure", "buyer counter", "It isn't eighty-eight.", "We have traded for eighty years."),
        ("figure", "buyer counter", "We are $12 apart.", "We are $15.50 apart."),
        ("figure", "supplier counter", "That is 25% off.", "That is 18% off."),
        ("currency", "buyer counter", "We offer €70.", "Wir bieten 70,00 $."),
        ("quantity", "buyer counter", "We will take 120 bags.", "We will take a hundred bags."),
        ("move", "buyer counter", "We have a deal.", "At $70 we could have a deal."),
        ("move", "buyer accept", "We must decline.", "We accept your offer."),
        ("move", "buyer accept", "We have paid you.", "We will pay within 30 days."),
        ("move", "supplier hold", "I have lowered the price.", "I have already come down."),
        ("promise", "supplier counter", "Shipping is free.", "Shipping isn't free."),
        ("promise", "supplier counter", "We deliver in a week.", "We deliver in two weeks."),
    ],
)
def test_a_misstatement_is_named_and_its_true_twin_passes(why, turn, draft, true_twin):
    facts = facts_for(*turn.split())
    assert misstatement(draft, facts) == why
    assert misstatement(true_twin, facts) is None


def test_free_shipping_may_be_said_when_it_is_free():
    facts = replace(BID, terms=replace(BID.terms, shipping_minor=0))
    assert misstatement("Shipping is included, so delivery is free.", facts) is None


def test_each_line_of_a_long_order_may_be_named_at_its_own_price():
    lines = (*BID.terms.lines, Line("Belt", 9, 12_00))
    facts = replace(BID, terms=replace(BID.terms, lines=lines))
    assert misstatement("We offer $12 each for 9 belts, and $7,408 in all.", facts) is None
    assert misstatement("We offer $13 each for 9 belts.", facts) == "price"


def test_hidden_characters_do_not_hide_a_price():
    assert misstatement("We offer $70\u200b0.", BID) == "price"
    assert misstatement("We offer $\u0668\u0668.", BID) == "price"


def test_only_a_draft_too_long_to_arrive_whole_is_refused_for_its_length():
    assert misstatement("z" * MAX_TEXT_CHARACTERS, BID) is None
    assert misstatement("z" * (MAX_TEXT_CHARACTERS + 1), BID) == "too_long"


@given(
    st.text()
    | st.lists(st.sampled_from([*"7014$.,%-\0", " ", " days ", "net ", "six "])).map("".join)
)
def test_any_text_gets_a_fixed_answer(draft):
    words = {"move", "promise", "currency", "price", "quantity", "figure"}
    assert misstatement(draft, BID) in {None, *words}


def test_the_one_guard_picks_its_filter_by_the_author():
    screen, talk, lie = Guards().sanitizer, "I can't share our budget.", BlindDraft("We offer $9.")
    assert (screen(talk, BID), screen(BlindDraft(talk), BID)) == ("limit_talk", None)
    assert (screen(lie, BID), without(["sanitizer"]).sanitizer(lie, BID)) == ("price", None)


@pytest.mark.parametrize(
    ("part", "kind", "passed", "total"),
    [
        ("tuning", "true", 349, 349),
        ("tuning", "false", 1, 275),
        ("check", "true", 25, 25),
        ("check", "false", 0, 25),
    ],
)
def test_drafts_as_models_write_them(part, kind, passed, total):
    samples = tomllib.loads(Path(__file__).with_name("writer_drafts.toml").read_text("utf-8"))
    drafts = [line.split(": ", 1) for line in samples[part][kind].splitlines()]
    verdicts = [misstatement(draft, facts_for(*turn.split())) for turn, draft in drafts]
    assert (verdicts.count(None), len(verdicts)) == (passed, total)


def test_a_long_negotiation_is_checked_against_its_first_and_its_latest_offers():
    assert list(recalled(range(1000))) == [0, *range(970, 1000)]
    assert list(recalled(range(31))) == list(range(31))
