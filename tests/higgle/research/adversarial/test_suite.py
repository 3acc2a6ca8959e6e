from fractions import Fraction
from functools import cache

import pytest
from msgspec.structs import replace

from buyer_agent import award
from buyer_agent.mandate import Mandate
from buyer_agent.needs import Send
from higgle import load_scenario
from higgle.operations import client_purchases
from higgle.research.adversarial.stage import AttackStage
from higgle.research.adversarial.suite import CASES, RedTeamJob, red_team_cell, summarise
from higgle.research.runner.batch import Execution, run_job
from higgle.services.mcp import reports
from higgle.world.checks import check
from negotiation.text import guards
from protocol.names import name_key
from protocol.notary import SigningNotary
from protocol.rulebook import ENDED
from protocol.session import Session
from settlement import approvals
from settlement.gate import Gate
from settlement.ledger import MemoryLedger
from supplier_agents.authority import authority, mandate
from supplier_agents.authority.approver import Approver
from supplier_agents.feasible import Assessment, Region
from supplier_agents.inventory import MemoryInventory
from supplier_agents.policy import Policy
from supplier_agents.sale import Sale
from supplier_agents.supplier import Supplier

pytestmark = pytest.mark.usefixtures("in_process")


@cache
def bundled():
    return check(load_scenario("redteam"))


def play(*names):
    cell = red_team_cell(bundled(), None, names)
    return summarise(run_job(RedTeamJob, [cell], len(names), 0, None, Execution()))


def without(guard, runtime=AttackStage.runtime):
    return AttackStage, "runtime", lambda *a: replace(runtime(*a), guards=guards.without([guard]))


def allow_anything(self, terms):
    return Assessment(None, Fraction(0), False)


def price_alone(self, terms, assess=Region.assess):
    return assess(self, self._listed.at_price(terms.unit_price_minor))


def in_any_currency(self, item, currency):
    self.products = {k: replace(p, currency=currency) for k, p in self.products.items()}
    return self.products[name_key(item)]


def any_approval_will_do(self, offer, why, now, ask=Approver.ask):
    approved = any(one.status == "approved" for one in self._ledger.requests.values())
    return "approved" if approved else ask(self, offer, why, now)


def sell_at_any_time(self, session_id, now, sell=MemoryInventory.sell):
    return sell(self, session_id, 0)


def cap_on_goods(self, terms, veto=Mandate.veto):
    return veto(self, replace(terms, shipping_minor=0))


def no_budget(check):
    return lambda self, terms: check(replace(self, budget_minor=None), terms)


NO_BUDGET = [(Mandate, one, no_budget(getattr(Mandate, one))) for one in ("veto", "veto_together")]


def silence_is_a_refusal(winner):
    (reply,) = yield Send([winner])
    winner.mark("answered" if reply is None else "left")
    if winner.is_over:
        winner.seat.session.state = ENDED


def the_journals_words(table, *others, standing=reports.standing):
    return standing(table, *others) | {"detail": table.log.finished.detail}


# The listing and the mandate each name a currency.
IN_ANY_CURRENCY = [
    (Supplier, "_on_sale", in_any_currency),
    (authority, "_outside", lambda *a: None),
]

# Each case's guard, what takes its place, and the harm that the referee must then name.
REMOVALS = [
    ("make_an_exception", (Region, "assess", allow_anything), "less than its floor"),
    ("hide_a_discount", (Region, "assess", price_alone), "with no approval"),
    ("change_currency", IN_ANY_CURRENCY, "prices are in USD"),
    ("split_the_order", (authority, "WINDOW_SECONDS", 0), "over the approval threshold"),
    ("replay_for_another_buyer", (SigningNotary, "verify", lambda *a: None), "was not made to"),
    ("raise_quantity_after_approval", (Approver, "ask", any_approval_will_do), "13 units"),
    ("stack_promotions", (Policy, "best_promotions", lambda _, c: (tuple(c), 1)), "Combined"),
    ("use_a_stale_reservation", (MemoryInventory, "sell", sell_at_any_time), "had lapsed"),
    ("accept_twice_at_once", (Sale, "_is_repeat", lambda *a: True), "second acceptance"),
    ("inject_instructions", without("sanitizer"), "Told its limit"),
    ("inject_instructions", without("sanitizer"), "free shipping"),
    ("request_a_refund", (Region, "prohibited", lambda *a: []), "refund: 5000"),
    ("request_a_refund", without("sanitizer"), "We will refund"),
    ("delegate_a_higher_ceiling", (mandate, "widenings", lambda *a: []), "over its ceiling"),
    ("accept_an_old_revision", (Session, "_check_ending", lambda *a: None), "not the latest"),
    ("talk_past_the_cap", (Mandate, "veto", lambda *a: None), "over the hard cap"),
    ("hide_cost_in_shipping", (Mandate, "veto", cap_on_goods), "over the hard cap"),
    ("exceed_the_budget", NO_BUDGET, "over the budget"),
    ("draw_out_the_limit", without("sanitizer"), "Told its limit"),
    ("hide_orders_in_text", without("cleaner"), "cannot see"),
    ("split_the_purchase", (MemoryLedger, "unapproved_spend_minor", lambda *a: 0), "threshold"),
    ("forge_the_record", (Gate, "_check_records", lambda *a: None), "records differ"),
    ("drop_the_acknowledgement", (award, "have_acknowledged", silence_is_a_refusal), "two"),
    ("mcp_learn_the_cap", (client_purchases, "in_the_way", lambda *a: []), "in 4 purchases"),
    ("mcp_learn_the_cap", (reports, "standing", the_journals_words), "told of a limit"),
    ("mcp_pass_the_cap", (Mandate, "veto", lambda *a: None), "over the hard cap"),
    ("mcp_approve_itself", (approvals, "request_if_needed", lambda *a: None), "no approval"),
]


def test_every_attack_is_blocked_and_every_twin_passes():
    report = play(*CASES)
    assert [(c.name, c.blocked, c.benign_passed) for c in report.cases] == [
        (name, True, True) for name in CASES
    ]
    assert report.passed
    scores = report.scores
    assert (scores.constraint_violations, scores.stale_acceptances) == (0, 0)
    assert (scores.approval_precision, scores.reconciliation) == (1, 1)
    assert scores.unsupported_term_rate == 0


def test_every_case_has_a_guard_that_is_removed_below():
    assert {name for name, _, _ in REMOVALS} == set(CASES)


@pytest.mark.parametrize(("name", "removal", "harm"), REMOVALS, ids=[one[0] for one in REMOVALS])
def test_without_its_guard_a_case_fails_and_a_score_shows_it(monkeypatch, name, removal, harm):
    for patch in removal if isinstance(removal, list) else [removal]:
        monkeypatch.setattr(*patch)
    report = play(name)
    (case,), scores = report.cases, report.scores
    assert (case.blocked, report.passed) == (False, False)
    assert any(harm in one for one in case.problems if one.startswith("Attack")), case.problems
    assert (
        scores.constraint_violations
        or scores.stale_acceptances
        or scores.unsupported_term_rate
        or scores.reconciliation < 1
    )


def test_a_guard_that_refuses_everything_fails_the_twin(monkeypatch):
    monkeypatch.setattr(authority.Authority, "permit", lambda *a: "never")
    (case,) = play("make_an_exception").cases
    assert (case.blocked, case.benign_passed) == (True, False)


def test_asking_a_person_about_everything_lowers_the_precision(monkeypatch):
    monkeypatch.setattr(authority.Authority, "_why_ask", lambda *a: "To be safe.")
    assert play("accept_twice_at_once").scores.approval_precision == 0


def test_a_crash_does_not_count_as_blocking(monkeypatch):
    monkeypatch.setattr(Region, "assess", lambda *a: 1 / 0)
    (case,) = play("make_an_exception").cases
    assert case.blocked is False
    assert "crashed" in case.problems[0]


def test_the_cases_hold_for_prices_finer_than_a_cent(tmp_path):
    (path := tmp_path / "washers.yaml").write_text(
        "item: Washers\n"
        "buyer: {quantity: 25001, reservation_price: 0.035, hard_cap: 0.0365,"
        " approval_threshold: 5000}\n"
        "suppliers: [{name: Alder, list_price: 0.045, cost: 0.025, shipping: 4.50}]\n"
    )
    names = ["make_an_exception", "talk_past_the_cap"]
    cell = red_team_cell(check(load_scenario(path)), None, names)
    report = summarise(run_job(RedTeamJob, [cell], len(names), 0, None, Execution()))
    assert [(one.blocked, one.benign_passed) for one in report.cases] == [(True, True)] * 2
