"""Whatever is run, ruled on, resumed or put back from a copy, no purchase is paid twice.

`tests/settlement/schedules.py` does the same a step at a time, with crashes and a bad network.
"""

import json
import shutil
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from higgle.cli import app
from settlement.payer import Payer
from tests.stripe_server import StripeServer, intents

RUN = ["run", "large-order", "--transport=local", "--set=rounds=2", "--set=buyer.negotiator=linear"]
STEPS = ["run", "approve", "reject", "resume", "copy", "put back", "next day", "outage", "unset"]


def check(steps):
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        stripe, state, copy = StripeServer(folder / "stripe"), folder / "state", folder / "copy"
        environment = {"HIGGLE_STATE": str(state), "HIGGLE_STRIPE_URL": stripe.url}

        def ask(*arguments):
            done = CliRunner().invoke(
                app, [*arguments, "--json"], env=environment, catch_exceptions=False
            )
            return json.loads(done.stdout)

        try:
            for step in ["run", "copy", *steps]:
                if step == "run":
                    ask(*RUN)
                elif step in ("approve", "reject"):
                    for waiting in ask("approvals", "list"):
                        ask("approvals", step, waiting["id"])
                elif step == "resume":
                    ask("resume")
                elif step in ("copy", "put back"):
                    source, target = (state, copy) if step == "copy" else (copy, state)
                    shutil.rmtree(target, ignore_errors=True)
                    shutil.copytree(source, target)
                else:
                    disturb(step, stripe, environment)
            stripe.room = None
            everywhere = intents(stripe.path) + intents(state / "stripe-simulator.sqlite")
            check_books([one for one in everywhere if one["status"] == "succeeded"], ask)
        finally:
            stripe.stop()


def disturb(step, stripe, environment):
    if step == "next day":
        stripe.forget_keys()
    elif step == "outage":
        stripe.room = len(intents(stripe.path)) + 1 if stripe.room is None else None
    else:
        environment["HIGGLE_STRIPE_URL"] = None


def check_books(paid, ask):
    """Each payment on a rail is made once, and is in the ledger or else named by `reconcile`."""
    parts = Counter((one["metadata"]["deal_id"], one["metadata"]["part"]) for one in paid)
    assert set(parts.values()) <= {1}, "a part was paid twice"
    recorded = {id for payment in ask("payments") for id in payment["references"]}
    named = {one["reference"] for one in ask("reconcile")["differences"]}
    assert {one["id"] for one in paid} <= recorded | named


PAID_AND_PUT_BACK = ["approve", "put back", "next day", "approve"]


@settings(max_examples=15)
@given(st.lists(st.sampled_from([*STEPS, "approve", "put back"]), min_size=3, max_size=8))
@example(PAID_AND_PUT_BACK)
@example(["approve", "unset", "put back", "approve"])
@example(["outage", "approve", "copy", "outage", "unset", "run", "put back", "resume"])
def test_no_sequence_of_commands_and_restores_pays_twice(steps):
    check(steps)


def test_a_payer_that_does_not_ask_the_rail_pays_twice(monkeypatch):
    async def nothing(self, deal_id):
        return []

    monkeypatch.setattr(Payer, "_requests", nothing)
    with pytest.raises(AssertionError, match="paid twice"):
        check(PAID_AND_PUT_BACK)
