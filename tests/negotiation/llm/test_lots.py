import asyncio

import pytest

from higgle import load_scenario
from higgle.world.simulation import Simulation
from tests.negotiation.llm.test_many_terms import answer_with
from tests.split_order import SPLIT_ORDER


@pytest.fixture
def play(tmp_path):
    def run(**options):
        (file := tmp_path / "ward.yaml").write_text(SPLIT_ORDER)
        model = {"kind": "llm", "model": "stand-in", **options}
        return asyncio.run(Simulation(load_scenario(file, {"buyer.negotiator": model})).run(0)).log

    return run


def test_a_model_is_told_of_a_lot_in_totals_and_that_it_is_a_part(play):
    log = play()
    call = next(one for one in log.calls if one.counterparty == "Birch")
    # 100 masks at 7 and 50 swabs at 3, less 10 for shipping.
    assert "1 lot of 2 order lines" in call.request.system
    assert "reservation price is €840.00" in call.request.system
    for fact in ("list price is €450.00", '- 50 of "Swabs" at €1.00', "only a part of your order"):
        assert fact in call.request.prompt
    assert (log.finished.outcome, log.guards) == ("awaiting_approval", [])


@pytest.mark.parametrize("terms", [None, {}])
def test_a_models_price_for_a_lot_is_its_total(play, monkeypatch, terms):
    answer_with(monkeypatch, move="offer", unit_price=360, terms=terms)
    birch = next(
        one for one in play(writer="template").sessions.values() if one.supplier == "Birch"
    )
    assert birch.moves[0].act.terms.goods_minor == 360_00
