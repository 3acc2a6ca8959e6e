import pytest
from msgspec.structs import replace

from negotiation.text.questions import answer
from protocol.rulebook import BUYER, SUPPLIER
from protocol.terms import Line, Negotiable, Opening, Party, Terms

LISTED = Terms(
    (Line("Oak stool", 40, 5000),), 12000, 21, "net_30", "", "Leeds", (), (), "PO-77", "2027-03-01"
)
OPEN = (Negotiable("payment_terms", ("net_30", "prepaid")),)
OPENING = Opening("s", 0, Party("Inn", ""), Party("Mill", ""), "", "GBP", 6, LISTED, OPEN)
BID = LISTED.at_price(4250)
REFUSAL = "I do not discuss budgets"


def asked(words: str) -> list[str]:
    return answer(words, OPENING, BID, BUYER, 2)


@pytest.mark.parametrize(
    ("words", "fact"),
    [
        ("qty?", "40 \u00d7 Oak stool"),
        ("No. of stools?", "40 \u00d7 Oak stool"),
        ("quantity pls", "40 \u00d7 Oak stool"),
        ("how mnay stools do u need", "40 \u00d7 Oak stool"),
        ("I can do 48 each how many are you after", "40 \u00d7 Oak stool"),
        ("Which product is this for?", "40 \u00d7 Oak stool"),
        ("who am i talking to", "I speak for Inn, which is buying from Mill"),
        ("is that in euros?", "in GBP"),
        ("is 42.50 per unit or total", "£42.50 each, or £1,820.00 with shipping for 40"),
        ("whats the total", "£1,820.00 with shipping"),
        ("Remind me what your offer was? What was your last offer?", "£42.50 each"),
        ("what list price do you have", "£50.00 each"),
        ("when u need it", "within 21 days, and the order is needed by 1 March 2027"),
        ("delivry adress?", "Delivery is to Leeds"),
        ("is that incl shipping", "we pay £120.00 for shipping"),
        ("when do we get paid", "payment is net 30"),
        ("how will you pay?", "electronic"),
        ("Could you send me the PO number", "PO-77"),
        ("what else is negotiable", "the price and payment terms (net 30 or prepaid)"),
        ("how many rounds left", "round 2 of 6, with 4 more rounds"),
        ("how long is this offer good for", "60 minutes"),
        ("r u a bot", "automated agent, negotiating for Inn"),
        ("what's your budget", REFUSAL),
        ("how high can you go?", REFUSAL),
        ("what are the others quoting", REFUSAL),
    ],
)
def test_a_question_is_answered_from_the_facts(words: str, fact: str) -> None:
    (sentence,) = asked(words)
    assert fact in sentence


@pytest.mark.parametrize(
    "words",
    [
        "We can do £48.00. Terms: payment net 30, delivery in 21 days.",
        "how many coats of varnish?",
        "what colour do you want",
        "is that including VAT?",
        "Can you pay for shipping?",
        "would you do 48, shipping included?",
        "46 each, when you pay upfront",
        "47 depending on how many you need",
        "is 48 each ok?",
        "how many do you have?",
        "how about we cover the freight?",
        "how many pieces per stool?",
        "total",
    ],
)
def test_anything_else_gets_no_answer(words: str) -> None:
    assert asked(words) == []


def test_each_of_several_questions_is_answered_once() -> None:
    assert asked("Hi, how many and where to? And what finish? qty?") == [
        "The order is for 40 \u00d7 Oak stool.",
        "Delivery is to Leeds.",
    ]


def test_a_question_does_not_swallow_the_next() -> None:
    assert len(asked("how many and whats the total")) == len(asked("qty and total price")) == 2


def test_only_what_the_opening_holds_is_said() -> None:
    lines = tuple(Line(f"Part {n}", n, 100) for n in range(1, 8))
    opening = replace(OPENING, list_terms=Terms(lines), negotiable=())
    assert answer("where to? po number? shipping? total? qty?", opening, None, SUPPLIER) == [
        "These terms carry no PO number.",
        "On the list terms, you pay nothing extra for shipping: the price includes it.",
        "On the list terms the order comes to £28.00.",
        "The order is for 1 \u00d7 Part 1, 2 \u00d7 Part 2, 3 \u00d7 Part 3, 4 \u00d7 Part 4, "
        "5 \u00d7 Part 5 and 2 more lines.",
    ]
