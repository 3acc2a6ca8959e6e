"""The finalists of ANL 2024 as negotiators. A made-up package stands in where any agent will do."""

import random
import re
import sys
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest

from negotiation.registry import find_negotiator
from negotiation.strategies import negmas_agents
from negotiation.strategies.negmas_adapter import Negmas
from negotiation.strategies.negmas_agents import FINALISTS, INSTALL_FINALISTS, NEEDS_TENSORFLOW
from negotiation.strategies.time_based import Boulware, Conceder
from protocol.errors import InputError
from tests.negotiation.strategies import table
from tests.negotiation.strategies.table import price_paid, watched
from tests.world import causes

negmas = pytest.importorskip("negmas", reason="pip install 'higgle[negmas]'")
needs_finalists = pytest.mark.skipif(not find_spec("anl_agents"), reason=INSTALL_FINALISTS)

LIGHT = [name for name in FINALISTS if name != NEEDS_TENSORFLOW]
# The outcomes at a list price of 104.00.
PRICES = [62_40 + 41_60 * step // 100 for step in range(101)]
SHOCHAN = partial(Negmas, "shochan")
haggle = partial(table.haggle, target=PRICES[0])
MADE_UP = """
import random, warnings
import numpy as np
from negmas import ResponseType, SAONegotiator, SAOResponse

class Shochan(SAONegotiator):
    seen = []

    def __call__(self, state, dest=None):
        self.seen.append(state.current_offer)
        return SAOResponse(ResponseType.REJECT_OFFER, ({outcome},))
"""


@pytest.fixture
def made_up(tmp_path, monkeypatch):
    """Put in Shochan's place an agent that offers the outcome that an expression gives."""

    def install(outcome):
        team = tmp_path / "anl_agents/anl2024/takafam"
        team.mkdir(parents=True)
        (team / "shochan.py").write_text(MADE_UP.format(outcome=outcome))
        for heavy in ("anl_agents/__init__.py", team / "__init__.py"):
            (tmp_path / heavy).write_text("raise SystemExit('This imports every agent.')")
        (tmp_path / "anl.py").touch()
        monkeypatch.setitem(sys.modules, "anl", ModuleType("anl"))
        monkeypatch.syspath_prepend(tmp_path)

    def forget():
        negmas_agents._finalist.cache_clear()
        sys.modules.pop("higgle_anl2024_takafam.shochan", None)

    forget()
    yield install
    forget()


def prices(turns):
    return [decision.unit_price_minor for _, decision in turns]


def test_an_unknown_agent_is_refused_with_the_names():
    with pytest.raises(InputError, match=r"market.yaml:9: .*'Shohan'.*micro, Shochan, UOAgent"):
        find_negotiator("negmas", {"agent": "Shohan"}, "market.yaml:9")


def test_without_the_package_the_scenario_is_refused_with_the_fix(made_up, monkeypatch):
    monkeypatch.setitem(sys.modules, "anl_agents", None)
    with pytest.raises(InputError, match=f"market.yaml:9: Shochan needs .*{INSTALL_FINALISTS}"):
        find_negotiator("negmas", {"agent": "SHOCHAN"}, "market.yaml:9")


def test_the_one_that_needs_tensorflow_says_so(made_up, monkeypatch):
    made_up("0")
    monkeypatch.setitem(sys.modules, "tensorflow", None)
    with pytest.raises(InputError, match="pip install tensorflow"):
        Negmas(NEEDS_TENSORFLOW)


def test_a_crash_is_a_failure_that_names_the_agent_and_the_line(made_up):
    made_up("1 // 0")
    log, _ = haggle(SHOCHAN, (80_00, Boulware))
    (ending,) = log.endings.values()
    assert ending.cause == "negotiator_error"
    assert "Shochan failed: ZeroDivisionError" in ending.detail
    assert "shochan.py:11" in ending.detail


def test_what_it_prints_is_dropped(made_up, capsys, recwarn):
    made_up("print('Thinking') or warnings.warn('No fit') or 0")
    assert prices(haggle(SHOCHAN, (80_00, Boulware), rounds=2)[1])[:2] == [62_40, 62_40]
    assert capsys.readouterr() == ("", "")
    assert "No fit" not in [str(warning.message) for warning in recwarn]


def test_its_draws_follow_the_seed_and_leave_both_global_generators_alone(made_up):
    made_up("random.randrange(20) + int(np.random.randint(20))")
    before = random.getstate(), np.random.get_state()[1].tolist(), np.random.get_state()[2]
    first = prices(haggle(SHOCHAN, (80_00, Boulware), rounds=8)[1])
    assert before == (
        random.getstate(),
        np.random.get_state()[1].tolist(),
        np.random.get_state()[2],
    )
    random.random(), np.random.random()
    assert prices(haggle(SHOCHAN, (80_00, Boulware), rounds=8)[1]) == first
    assert len(set(first)) > 3


def test_it_learns_nothing_from_another_negotiation(made_up):
    made_up("len(self.seen)")
    _, turns = haggle(SHOCHAN, (80_00, Boulware), (80_00, Boulware), rounds=2)
    assert prices(turns)[:4] == [PRICES[1], PRICES[1], PRICES[2], PRICES[2]]


@pytest.mark.parametrize(("buyer", "reservation"), [(Boulware, 70_00), (Conceder, 85_00)])
def test_what_a_supplier_knows_is_the_same_whatever_the_buyers_limit(made_up, buyer, reservation):
    made_up("100 - round(10 * self.ufun.reserved_value + 10 * self.opponent_ufun(None))")
    turns = []
    haggle(buyer, (83_20, watched(SHOCHAN, turns)), reservation=reservation, rounds=3)
    assert prices(turns) == [PRICES[95]] * 3


def test_a_supplier_that_would_go_back_on_an_ask_holds_it_until_its_last(made_up):
    made_up("80 + 10 * (state.step % 2 == 0)")
    turns = []
    log, _ = haggle(Boulware, (80_00, watched(SHOCHAN, turns)), rounds=8)
    assert prices(turns) == [PRICES[80]] * 7 + [PRICES[90]]
    assert "trust" not in causes(log).values()


def test_a_new_negotiation_with_the_same_party_starts_afresh(made_up):
    made_up("state.step")
    turns, negotiator = haggle(SHOCHAN, (80_00, Boulware), rounds=4)[1], SHOCHAN()
    assert [negotiator.decide(turns[at][0]) for at in (3, 1)] == [turns[3][1], turns[1][1]]


def natively(buyer, supplier, limit, cost, rounds):
    """The prices offered after the list price, and the one agreed, in NegMAS's own mechanism."""
    space = negmas.make_os([negmas.make_issue(len(PRICES), "price")])

    def utility(worst, reserved_at=None):
        values = [abs(price - worst) / 41_60 for price in PRICES]
        return negmas.LinearAdditiveUtilityFunction(
            [negmas.preferences.TableFun(dict(enumerate(values)))],
            outcome_space=space,
            reserved_value=abs((reserved_at or worst) - worst) / 41_60,
        )

    mechanism = negmas.SAOMechanism(outcome_space=space, n_steps=rounds + 1)
    for name, worst, at, other in ((supplier, 62_40, cost, 104_00), (buyer, 104_00, limit, 62_40)):
        known = {"opponent_ufun": utility(other)}
        mechanism.add(negmas_agents.new_finalist(name, ufun=utility(worst, at), private_info=known))
    with negmas_agents.contained(0):
        agreed = mechanism.run().agreement
    offers = [PRICES[outcome] for (outcome,) in mechanism.offers[1 : 2 * rounds + 1]]
    return offers, agreed and PRICES[agreed[0]]


def through_higgle(buyer, supplier, limit, cost, rounds):
    turns = []
    buying, selling = (watched(partial(Negmas, name), turns) for name in (buyer, supplier))
    log, _ = haggle(buying, (cost, selling), reservation=limit, rounds=rounds)
    return [price for price in prices(turns) if price], price_paid(log)


@needs_finalists
@pytest.mark.parametrize(
    ("buyer", "supplier"),
    dict.fromkeys(pair for name in LIGHT for pair in ((name, "UOAgent"), ("UOAgent", name))),
)
def test_a_pair_makes_the_moves_that_it_makes_in_negmas(buyer, supplier, monkeypatch):
    # The two take their draws in different orders.
    monkeypatch.setattr(random, "choice", lambda among: among[len(among) // 2])
    monkeypatch.setattr(random, "uniform", lambda low, high: (low + high) / 2)
    monkeypatch.setattr(np.random, "uniform", lambda low, high: (low + high) / 2)
    monkeypatch.setattr(np.random, "randint", lambda low, high: (low + high) // 2)
    offers, agreed = natively(buyer, supplier, 92_00, 75_00, 8)
    moves, paid = through_higgle(buyer, supplier, 92_00, 75_00, 8)
    assert (moves[: len(offers)], paid) == (offers, agreed)


@needs_finalists
def test_the_finalists_are_those_that_the_package_lists():
    source = Path(find_spec("anl_agents").origin).with_name("agents.py").read_text()
    listed = source.split('("advantage",) and finalists_only:')[1].split(")")[0]
    assert re.findall(r"(\w+),", listed) == list(FINALISTS)
