import random
import sys
from functools import partial
from importlib.util import find_spec

import pytest

from negotiation.registry import find_negotiator
from negotiation.strategies.adaptive import Adaptive
from negotiation.strategies.negmas_adapter import Negmas
from negotiation.strategies.time_based import Boulware, TimeBased
from protocol.errors import InputError
from tests.negotiation.strategies.table import haggle, price_paid

needs_negmas = pytest.mark.skipif(not find_spec("negmas"), reason="pip install 'higgle[negmas]'")


def test_without_negmas_the_scenario_is_refused_with_the_fix(monkeypatch):
    monkeypatch.setitem(sys.modules, "negmas", None)
    with pytest.raises(InputError, match=r"market.yaml:9: .*pip install 'higgle\[negmas\]'"):
        find_negotiator("negmas", {}, "market.yaml:9")


@needs_negmas
def test_its_linear_supplier_comes_down_to_about_its_cost_by_the_deadline():
    log, _ = haggle(Adaptive, (80_00, partial(Negmas, "linear")))
    assert 80_00 <= price_paid(log) < 81_00


@needs_negmas
@pytest.mark.parametrize("agent", ["boulware", "conceder", "hybrid", "linear", "micro"])
def test_each_of_its_buyers_concedes(agent):
    _, turns = haggle(partial(Negmas, agent), (92_00, TimeBased))
    assert turns[-2][1].unit_price_minor > turns[0][1].unit_price_minor + 1_00


@needs_negmas
def test_its_random_choices_follow_the_seed_and_leave_the_global_generator_alone():
    Negmas()  # Importing NegMAS may draw.
    before = random.getstate()
    first = haggle(partial(Negmas, "micro"), (80_00, Boulware))[1]
    assert random.getstate() == before
    random.random()
    assert haggle(partial(Negmas, "micro"), (80_00, Boulware))[1] == first


@needs_negmas
def test_a_fresh_negotiator_takes_up_a_resumed_negotiation():
    view, decision = haggle(partial(Negmas, "micro"), (80_00, Boulware))[1][12]
    assert Negmas("micro").decide(view) == decision
