import asyncio

import pytest
from msgspec import json

from higgle import load_scenario
from higgle.world.simulation import Simulation
from negotiation.llm.backends.stand_in import StandIn
from negotiation.llm.call import Reply, Tokens


def run(side="buyer", **options):
    model = {"kind": "llm", "model": "stand-in", **options}
    scenario = load_scenario("compressor", {f"{side}.negotiator": model, "rounds": 8})
    return asyncio.run(Simulation(scenario).run(0))


def answer_with(monkeypatch, **answer):
    async def complete(self, request, timeout_seconds):
        return Reply(json.encode(answer).decode(), Tokens(1, 1))

    monkeypatch.setattr(StandIn, "complete", complete)


@pytest.mark.parametrize("side", ["buyer", "suppliers.0"])
@pytest.mark.parametrize("freedom", ["price", "menu", "words"])
def test_a_model_closes_a_deal_of_many_terms_and_its_writer_sees_no_value(side, freedom):
    played = run(side, freedom=freedom, **({"strategy": "linear"} if freedom == "words" else {}))
    assert played.finished.outcome == "settled"
    for call in played.log.calls:
        assert ("- payment_terms: net_30" in call.request.prompt) == (call.purpose == "decide")


def test_a_model_names_the_terms_that_go_with_its_price(monkeypatch):
    answer_with(monkeypatch, move="offer", unit_price=3500, terms={"payment_terms": "net_15"})
    played = run(writer="template")
    terms = next(event.act.terms for event in played.events if hasattr(event, "act"))
    assert (terms.unit_price_minor, terms.payment_terms) == (3500_00, "net_15")


def test_a_model_cannot_invent_a_term(monkeypatch):
    answer_with(monkeypatch, move="counter", unit_price=3900, terms={"warranty": "5_years"})
    calls = run("suppliers.0", writer="template").log.calls
    assert [call.reply.detail for call in calls] == ['"terms" may name only payment_terms.'] * 2
