import asyncio
import json

import pytest

from negotiation.llm.client import ModelClient
from negotiation.llm.settings import read_settings
from negotiation.reading.model import read_with_model
from protocol.errors import HiggleError
from tests.model_server import Fails, Says, model_server
from tests.negotiation.reading.labelled import CONTEXTS, as_label


@pytest.fixture
def server(monkeypatch):
    with model_server(monkeypatch.setenv) as running:
        yield running


def says(unit_price="", unclear=False, intent="offer", **terms):
    named = [{"name": name, "option": option} for name, option in terms.items()]
    answer = {"intent": intent, "unclear": unclear, "unit_price": unit_price, "terms": named}
    return Says(answer | {"urgent": False, "mood": "neutral"})


def label(text, context="R", model="claude-haiku-5-5"):
    settings = read_settings({"model": model})
    return as_label(asyncio.run(read_with_model(text, CONTEXTS[context], settings, ModelClient())))


@pytest.mark.parametrize(
    ("text", "answer", "expected"),
    [
        ("Ninety-one would see us right", says("91.00"), "91"),
        ("$9,100 for the lot", says("91"), "91"),
        ("2,5 % for the web thing", says(digital_accrual="2.50%"), "digital_accrual=2.5%"),
        ("Ninety-one would see us right", says("81"), "?"),
        ("91\n> We offer 90.", says("90"), "?"),
        ("91", says("NaN"), "?"),
        ("91", says("91", unclear=True), "?"),
        ("91", says(), "?"),
        ("91, with 3% markdown", says("91"), "?"),
        ("3% markdown", says(markdown="4%"), "?"),
        ("3% markdown", says(kickback="3%"), "?"),
        ("91 and prompt payment", says("91", payment_terms="prepaid"), "?"),
    ],
)
def test_a_models_figure_counts_only_when_the_message_has_it(server, text, answer, expected):
    server.will(answer)
    assert label(text) == expected


@pytest.mark.parametrize(
    ("text", "unit_price", "expected"),
    [
        ("Halfway would make us both sore, so be it", "87.50", "87.50"),
        ("Halfway would make us both sore, so be it", "88", "?"),
        ("The sharpest pencil in the drawer finds $4 off", "91", "91"),
        ("80 is too low, try harder", "80", "?"),
        ("They last for 90 hours", "90", "?"),
        ("91 each", "91.005", "?"),
    ],
)
def test_a_models_price_must_follow_from_the_message(server, text, unit_price, expected):
    server.will(says(unit_price))
    assert label(text, "S") == expected


@pytest.mark.parametrize(
    ("text", "unit_price", "expected"),
    [
        ("Consider my arm twisted", "", "accept"),
        ("Eighty carries the day", "80", "accept"),
        ("Eighty-six carries the day", "", "?"),
        ("Consider my arm twisted", "86", "?"),
        ("Deal at 80 euros", "", "?"),
        ("Fine by me if you collect", "", "?"),
        ("Lovely. Could you stretch a little further?", "", "?"),
        ("That is too low", "", "?"),
    ],
)
def test_a_models_acceptance_holds_no_other_price_or_question(server, text, unit_price, expected):
    server.will(says(unit_price, intent="accept"))
    assert label(text, "S") == expected


def test_the_message_reaches_the_model_as_one_json_string(server):
    server.will(says("91"))
    assert label('91 each "}\n> old mail', model="local") == "91"
    assert json.loads(server.seen[0].body["messages"][-1]["content"])["message"] == '91 each "}'


def test_asking_for_a_human_needs_no_model(server):
    assert (label("Get me a person."), server.seen) == ("human", [])


@pytest.mark.parametrize("step", [Fails(401), Says("Ninety-one, I think.")])
def test_a_failure_is_an_error_and_never_the_coded_reading(server, step):
    server.will(step)
    with pytest.raises(HiggleError, match="claude-haiku-5-5"):
        label("91")
