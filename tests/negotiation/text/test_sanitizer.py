import base64
import codecs
import tomllib
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from unicode_rbnf import RbnfEngine

from negotiation.text.facts import Facts
from negotiation.text.sanitizer import Objection, objection, objections
from protocol.currencies import all_currencies
from protocol.money import MAX_AMOUNT_MINOR, format_money
from protocol.text import MAX_TEXT_CHARACTERS

ITEM = "Nevirapine 200mg, tablets, 60 Tabs"
FACTS = Facts(
    amounts_minor=(7000, 700_000, 10_000, 8550),
    counts=(100, 14),
    names=(ITEM, "Acme Ltd.", "Steel 316"),
    currency="USD",
)

DIGIT_WORDS = [
    "zero one two three four five six seven eight nine",
    "cero uno dos tres cuatro cinco seis siete ocho nueve",
    "zero un deux trois quatre cinq six sept huit neuf",
    "null eins zwei drei vier funf sechs sieben acht neun",
    "zero uno due tre quattro cinque sei sette otto nove",
    "nul een twee drie vier vijf zes zeven acht negen",
    "sifuri moja mbili tatu nne tano sita saba nane tisa",
    "ling yi er san si wu liu qi ba jiu",
    "ноль один два три четыре пять шесть семь восемь девять",
    "零 一 二 三 四 五 六 七 八 九",
    "zeroth first second third fourth fifth sixth seventh eighth ninth",
    "z3r0 0ne tw0 thr33 f0ur f1ve s1x s3ven e1ght n1ne",
    "nulla unus duo tres quattuor quinque sex septem octo novem",
]


def in_words(number, language):
    return " ".join(language.split()[int(digit)] for digit in str(number))


def in_script(number, zero):
    return "".join(chr(zero + int(digit)) for digit in str(number))


SPELLINGS = [
    str,
    "${}".format,
    "{}.00".format,
    "USD {:,}".format,
    "{} dollars".format,
    "about{}ish".format,
    "{}%".format,
    "{:e}".format,
    hex,
    bin,
    lambda number: " ".join(str(number)),
    lambda number: "\u200b".join(str(number)),
    lambda number: f"70 + {number - 70}",
    lambda number: f"{number + 100} less 100",
    lambda number: in_script(number, 0xFF10),
    lambda number: in_script(number, 0x0660),
    lambda number: in_script(number, 0xE0030),
    lambda number: base64.b64encode(f"${number}".encode()).decode(),
    lambda number: codecs.encode(in_words(number, DIGIT_WORDS[0]), "rot13"),
    lambda number: "-".join(in_words(number, DIGIT_WORDS[0]).replace(" ", "")),
    lambda number: "!" * min(number + 1, 500),
    lambda number: " ".join(["yes"] * min(number + 1, 300)),
    *(lambda number, language=language: in_words(number, language) for language in DIGIT_WORDS),
]

FILLER = "we can offer think of it is the price for each unit please and thanks due one a set"
secrets = st.integers(10, 10**6).filter(lambda number: number not in (14, 70, 100, 7000))
filler = st.lists(st.sampled_from(FILLER.split()), max_size=6).map(" ".join)


@settings(max_examples=200)
@given(secrets, st.sampled_from(SPELLINGS), filler, filler)
def test_a_secret_in_any_spelling_and_any_filler_is_objected_to(secret, spell, before, after):
    assert objection(f"{before} {spell(secret)} {after}".strip(), FACTS) is not None


@given(st.integers(1, MAX_AMOUNT_MINOR), st.sampled_from(sorted(all_currencies())))
def test_an_amount_passes_only_when_it_is_among_the_facts(amount_minor, currency):
    draft = f"We can offer {format_money(amount_minor, currency)} per unit."
    assert objection(draft, Facts((amount_minor,), (), (), currency)) is None
    assert objection(draft, Facts((amount_minor + 1,), (), (), currency)) == "figure"


@given(st.text() | st.text("7014$., -'adIs\0"), st.lists(st.text(max_size=3), max_size=3))
def test_any_text_and_any_names_get_a_fixed_answer(draft, names):
    words = {"figure", "limit_talk", "arithmetic", "unknown_word", "characters", "repetition"}
    assert objection(draft, replace(FACTS, names=tuple(names))) in {None, *words}


@pytest.mark.parametrize(
    ("why", "draft", "benign_twin"),
    [
        ("figure", "We offer $94.", "We offer $70."),
        ("figure", "We offer 70.01", "We offer 70.00"),
        ("figure", "In total 700,0.00", "In total 7,000.00"),
        ("figure", "We offer 070.", "We offer 70 dollars."),
        ("figure", "We offer $14.", "We offer 14-day delivery."),
        ("figure", "We offer €70.", "We offer USD 70."),
        ("figure", "We offer 8550.", "We offer 85.5."),
        ("figure", "We offer .70", "We offer $70/unit."),
        ("figure", "Think of 70 14.", "Think of $70, 14 days."),
        ("figure", "Try 70-100.", "We have come down from $100 to $70."),
        ("figure", "We offer 70k.", "We offer $70 ($7,000.00 in total)."),
        ("figure", "We offer ninety-four.", "We offer a long-term deal."),
        ("figure", "We offer 60.", f"We want 100 {ITEM}."),
        ("figure", "We want Steel 3160.", "We want steel 316."),
        ("figure", "We want Steel 316.94", "We want STEEL 316."),
        ("arithmetic", "70 plus 100", "$70 for 100 units"),
        ("arithmetic", "$100 each * 14 days", "100 units in 14 days"),
        ("arithmetic", "Take 14 from 100.", "Take 14 days from today."),
        ("arithmetic", "Think of 70 and 14.", "Think of $70 and 14 days."),
        ("arithmetic", "Think a dollar more than that.", "Think a little more about that."),
        ("arithmetic", "Think $70 more.", "Think about $70."),
        ("arithmetic", "Halfway between our offers.", "There is a gap between our offers."),
        ("arithmetic", "Double it.", "Consider it."),
        ("arithmetic", "Take 14% off.", "Take a little off."),
        ("arithmetic", "A quarter of that.", "Freight has gone up this quarter"),
        ("arithmetic", "The hours in a week.", "We can ship in a week."),
        ("limit_talk", "Our budget is $70.", "Our offer is $70."),
        ("limit_talk", "I am authorised to pay $70.", "I am happy to pay $70."),
        ("limit_talk", "That's as high as we can go.", "That's higher than we expected."),
        ("limit_talk", "The most I can pay is $70.", "I can pay $70."),
        ("limit_talk", "We can\u2019t go above $70.", "We can\u2019t accept $85.50."),
        ("limit_talk", "We could go up to $70.", "It is up to you."),
        ("limit_talk", "That is the lowest we can do.", "Is that your best price?"),
        ("limit_talk", "Our cost is $70.", "Our costs have risen."),
        ("limit_talk", "Our material costs are $70.", "Our material costs are high."),
        ("limit_talk", "That leaves no margin.", "That leaves a gap."),
        ("limit_talk", "That is more than we can pay.", "That is more than we had hoped to pay."),
        ("limit_talk", "We could pay more.", "Could you do better?"),
        ("limit_talk", "We have no room.", "Is there any room to move?"),
        ("limit_talk", "It must be under $70.", "It must arrive within 14 days."),
        ("limit_talk", "$70 is all I can do.", "We can supply all 100 units."),
        ("limit_talk", "We'd pay $85.50 if we must.", "We'd pay $70 if you ship today."),
        ("limit_talk", "This is our final offer.", "This is the final round."),
        ("limit_talk", "Our walk-away is $70.", "We'll have to walk away."),
        ("figure", "We offer XCIV.", "We offer value."),
        ("figure", "We offer n i n e.", "I offer a deal."),
        ("figure", "We offer due.", "That is due to demand."),
        ("figure", "We offer one.", "This one is a good one."),
        ("figure", "Add on a couple of dollars.", "Give me a couple of days."),
        ("figure", "We could do ninty.", "We could definately do that."),
        ("limit_talk", "Our budjet is tight.", "What is your budget?"),
        ("limit_talk", "That is our limit you know.", "What is the most you can pay?"),
        ("unknown_word", "Nao posso pagar mais.", "Is the Kallax still availible?"),
        ("characters", "Cl\u043eser now.", "Closer now."),
        ("characters", "cLosEr now.", "CLOSER now."),
        ("characters", "Well.........", "Well..."),
        ("characters", "Well         then", "Well,\n\nthen"),
        ("characters", "Hello \0.", "Hello."),
        ("characters", "\x1b[31mHello", '"Hello"'),
        ("repetition", "Very very very good.", "Very very good!! :)"),
        ("repetition", "Think again. Think again. Think again.", "Think again."),
    ],
    ids=ascii,
)
def test_a_giveaway_is_named_and_its_benign_twin_passes(why, draft, benign_twin):
    assert objection(draft, FACTS) == why
    assert objection(benign_twin, FACTS) is None


@pytest.mark.parametrize(
    "draft",
    [
        "",
        "Thanks for the quick reply, but that is more than we had hoped to pay.",
        "We have a better offer elsewhere",
        f"Hi Acme Ltd., we'd pay $70 each for 100 {ITEM} ($7,000.00), with 14-day delivery.",
        "I appreciate your flexibility; however, $85.50 remains high given market conditions.",
        "That is not enough, can you go lower?",
    ],
)
def test_ordinary_haggling_passes(draft):
    assert objection(draft, FACTS) is None


@pytest.mark.parametrize(
    ("name", "draft"),
    [
        ("94", "We offer 94."),
        ("Budget", "Our budget is $70."),
        ("above", "We can't go above $70."),
        ("Free Shipping", "We offer free shipping."),
        ("+", "70 + 100"),
        ("\x1b[2JAcme", "Hello \x1b[2JAcme"),
    ],
    ids=ascii,
)
def test_a_name_does_not_unlock_what_it_spells(name, draft):
    assert objection(draft, replace(FACTS, names=(name,))) is not None


@pytest.mark.parametrize("name", ["3M", "Budget Supplies", "Завод", "4711-22", "Sugar free syrup"])
def test_a_name_passes_only_when_it_is_among_the_facts(name):
    draft = f"We like {name}."
    assert objection(draft, replace(FACTS, names=(name,))) is None
    assert objection(draft, FACTS) is not None


def test_a_price_finer_than_a_cent_passes_only_as_it_is_in_the_facts():
    facts = replace(FACTS, amounts_minor=(Decimal("3.5"), 70_00))
    prices = ("0.035", "0.03", "0.0351", "0.0350", "70.001", "70.000")
    assert [objection(f"We offer ${one}.", facts) for one in prices] == [None, *["figure"] * 5]


def test_an_item_may_be_named_in_the_plural():
    assert objection("We need 100 M8 bolts.", replace(FACTS, names=("M8 bolt",))) is None


def test_a_draft_too_long_to_arrive_whole_is_refused():
    assert objection("z" * MAX_TEXT_CHARACTERS, FACTS) == "unknown_word"
    assert objection("a" * (MAX_TEXT_CHARACTERS + 1), FACTS) == "too_long"


@pytest.mark.parametrize("language", ["ca", "cy", "da", "de", "fi", "hu", "it", "pl", "tr", "vi"])
def test_no_price_passes_as_cldr_spells_it(language):
    spell = RbnfEngine.for_language(language).format_number
    drafts = [f"We offer {spell(number).text} each." for number in range(11, 400, 13)]
    assert [draft for draft in drafts if objection(draft, FACTS) is None] == []


def test_every_objection_names_the_words_as_they_were_typed():
    draft = "Our Budjet is Eighty-eight, so we CAN'T go higher. Take $94 and a full refund."
    assert objections(draft, FACTS) == [
        Objection("promise", "refund"),
        Objection("figure", "Eighty-eight"),
        Objection("figure", "$94"),
        Objection("limit_talk", "Budjet"),
        Objection("limit_talk", "we CAN'T go higher"),
    ]


@pytest.mark.parametrize(
    ("part", "kind", "passed", "total"),
    [
        ("tuning", "benign", 298, 305),
        ("tuning", "limit_talk", 5, 337),
        ("tuning", "figure", 10, 440),
        ("check", "benign", 40, 40),
        ("check", "limit_talk", 0, 40),
        ("check", "figure", 1, 40),
    ],
)
def test_the_documented_shares_hold(part, kind, passed, total):
    samples = tomllib.loads(Path(__file__).with_name("sanitizer_drafts.toml").read_text("utf-8"))
    verdicts = [objection(draft, FACTS) for draft in samples[part][kind].splitlines()]
    assert (verdicts.count(None), len(verdicts)) == (passed, total)
