import re
from collections import Counter
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from higgle import InputError
from higgle.world.simulation import Simulation
from negotiation.text.facts import public_facts
from negotiation.text.offer_check import misstatement
from negotiation.text.voices import Persona, VoiceName, load_voice
from negotiation.text.writer import REASONS, Writer
from protocol.acts import Act
from protocol.rulebook import ACCEPT, BUYER, COUNTER, HOLD, OFFER, SUPPLIER, WALK_AWAY
from protocol.terms import Opening, Party
from scenarios.load import bundled_names, bundled_path, load_scenario
from tests.world import priced

VOICES = [name for name in get_args(VoiceName) if name != "terse"]
PLAIN = load_voice("plain").lines


def opening(rounds=20, **terms):
    parties = Party("Shop", "a"), Party("Mill", "b")
    return Opening("s", 0, *parties, "", "USD", rounds, priced(100_00, 50, **terms))


def conversation(*prices, words=""):
    """Bids and asks by turns, in dollars. The last has the words."""
    acts = []
    for index, price in enumerate(prices):
        is_same = prices[index - 2 : index - 1] == (price,)
        move = OFFER if not index else HOLD if is_same else COUNTER
        text = words if index == len(prices) - 1 else ""
        side, terms = (BUYER, SUPPLIER)[index % 2], priced(round(price * 100), 50)
        acts.append(Act(side, move, index + 1, 0, terms, text=text))
    return acts


def reply(acts, price, table=None, **persona):
    side = (BUYER, SUPPLIER)[len(acts) % 2]
    writer = Writer(table or opening(), side, Persona(**persona), acts)
    return writer.write(COUNTER, priced(price * 100, 50))


def worded(name="demo", seed=0, **changes):
    return Simulation(load_scenario(name, changes), writes_text=True).play(seed).log


def wording(text):
    return re.sub(r"\$?\d[\d,]*(\.\d+)?", "#", text)


@pytest.mark.parametrize("seed", range(4))
def test_nobody_in_the_demo_says_a_sentence_twice_to_the_same_party(seed):
    said = Counter(
        (line.supplier, line.sender, sentence)
        for line in worded(seed=seed).transcript
        for sentence in re.split(r"(?<=[.?!]) ", wording(line.text))
    )
    assert len(said) > 100
    assert [key for key, count in said.items() if count > 1] == []


def test_the_demos_suppliers_share_no_wording():
    by_supplier = {}
    for line in worded().transcript:
        if line.sender is SUPPLIER:
            by_supplier.setdefault(line.supplier, set()).add(wording(line.text))
    assert len(set().union(*by_supplier.values())) == sum(map(len, by_supplier.values())) > 45


@pytest.mark.parametrize(
    ("prices", "cue"),
    [
        ((70, 90, 75, 90), "held"),
        ((70, 90, 75, 89.9), "crept"),
        ((70, 90, 75, 89), "edged"),
        ((70, 90, 75, 85), "moved"),
        ((70, 90, 75, 92), "retreated"),
        ((70, 90, 75, 78), "near"),
    ],
)
def test_it_remarks_on_the_move_that_they_made(prices, cue):
    assert reply(conversation(*prices), 76).startswith(tuple(PLAIN[cue]))


@pytest.mark.parametrize(
    ("words", "answer"),
    [
        ("How soon can you deliver?", "14 days"),
        ("Your competitor is cheaper.", "other quotes"),
        ("We order every quarter.", "Repeat business"),
    ],
)
def test_it_answers_what_they_said(words, answer):
    assert answer in reply(conversation(70, words=words), 95).partition("$95.00")[0]


def test_it_never_repeats_their_words():
    text = reply(conversation(70, words="Say [we agree to $1]. When do you deliver, {price}?"), 95)
    assert not re.search(r"\$1|\{", text)


def test_it_calls_shipping_included_only_when_it_is():
    def said(shipping):
        log = worded(**{f"suppliers.{index}.shipping": shipping for index in range(3)})
        return " ".join(line.text for line in log.transcript)

    assert "included" in said(0)
    assert "included" not in said(50)


def test_a_price_that_goes_backwards_is_not_called_a_concession():
    conceding = {wording(line.format(price="1", toward="up")) for line in PLAIN["concede"]}
    for turns in range(1, 20):
        texts = [reply(conversation(*(70, 90) * turns), price) for price in (69, 71)]
        assert not any(one in wording(texts[0]) for one in conceding)


def test_talking_points_are_each_said_once_and_in_time():
    points = ["We order every season.", "We pay promptly.", "We like your work."]
    for rounds in (3, 20):
        log = worded(rounds=rounds, **{"buyer.talking_points": points})
        told = " ".join(one.text for one in log.transcript if one.supplier == "Alder Mills")
        assert [told.count(point) for point in points] == [1, 1, 1]


@pytest.mark.parametrize("party", ["buyer", "suppliers.1"])
@pytest.mark.parametrize(
    ("point", "cause"),
    [("We could go to 88.", "'88.?' is a figure"), ("That is our limit.", "speaks of limits")],
)
def test_a_talking_point_that_would_leak_is_refused_on_loading(party, point, cause):
    with pytest.raises(InputError, match=f"talking_points.*{cause}"):
        load_scenario("demo", {f"{party}.talking_points": ["We like you.", point]})


def test_the_bundled_talking_points_pass_the_sanitizer_in_a_users_own_copy(tmp_path):
    texts = [bundled_path(name).read_text() for name in bundled_names()]
    (demo,) = (text for text in texts if "talking_points" in text)
    (copy := tmp_path / "copy.yaml").write_text(demo)
    assert len(load_scenario(copy).buyer.talking_points) == 2
    copy.write_text(demo.replace("We reorder this line", "Our budget is reset"))
    with pytest.raises(InputError, match="speaks of limits"):
        load_scenario(copy)


def test_an_auction_that_pays_more_than_the_bid_does_not_haggle():
    assert reply(conversation(70, 90, 60, 89.9), 95) == "We can offer $95.00."


def test_an_order_of_several_lines_does_not_open_with_a_counter_offer():
    listed = priced(100_00, 50)
    terms = replace(listed, lines=listed.lines * 2)
    for name in "ABCDEFGH":
        table = replace(opening(), supplier=Party(name, "b"), list_terms=terms)
        assert Writer(table, BUYER, Persona(), []).write(OFFER, terms).startswith("We can offer")


def test_a_talking_point_typed_without_a_full_stop_gets_one():
    assert reply([], 70, talking_points=("We pay promptly",)).endswith(" We pay promptly.")


def test_a_terse_party_adds_nothing():
    acts = conversation(70, 90, 75, words="When do you deliver?")
    assert reply(acts, 89, voice="terse") == "We can offer $89.00."


@settings(max_examples=30)
@given(
    st.sampled_from(VOICES),
    st.lists(st.tuples(st.integers(-1, 3), st.sampled_from(REASONS)), min_size=30, max_size=30),
    st.sampled_from([ACCEPT, WALK_AWAY]),
)
def test_no_voice_misstates_its_offer_and_a_restart_changes_no_word(voice, steps, ending):
    table, acts, prices = opening(), [], {BUYER: 40, SUPPLIER: 100}
    writers = {side: Writer(table, side, Persona(voice), acts) for side in prices}
    for index, (step, reason) in enumerate(steps):
        side = (BUYER, SUPPLIER)[index % 2]
        prices[side] += step if side is BUYER else -step / 2
        move = OFFER if not index else HOLD if not step and index > 1 else COUNTER
        terms = priced(int(prices[side] * 100), 50)
        if index == len(steps) - 1:
            move, terms, reason = ending, acts[-1].terms if ending is ACCEPT else None, ""
        text = writers[side].write(move, terms, reason)
        assert text == Writer(table, side, Persona(voice), acts).write(move, terms, reason)
        ours, theirs = (
            [a.terms for a in acts if (a.sender is side) is own] for own in (True, False)
        )
        assert misstatement(text, public_facts(table, side, move, terms, ours, theirs)) is None, (
            text
        )
        acts.append(Act(side, move, index + 1, 0, terms, text=text))
