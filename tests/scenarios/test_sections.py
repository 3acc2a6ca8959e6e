from decimal import Decimal
from pathlib import Path
from typing import Annotated, Literal

import pytest
from msgspec import Meta, Struct

from higgle.world.mandates import approver_of
from scenarios.document import read_document
from scenarios.load import load_scenario
from scenarios.reader import FileValue
from scenarios.schema import Scenario, substance
from scenarios.sections import section

STORED = Path(__file__).parent / "stored"


class Fee(Struct):
    share: Decimal
    waived: bool = False


class Deposit(Struct):
    amount_minor: int
    """What is paid
    before delivery."""
    days: Annotated[int, Meta(ge=1, le=30)] = 7
    held_by: Literal["bank", "supplier"] = "bank"
    banks: tuple[str, ...] = ()
    fee: Fee | None = None


def read(text):
    return section(Deposit).load(FileValue(read_document(text, "d.yaml:{}".format)))


def test_a_field_is_all_that_a_key_needs():
    typed = "Amount: $1,200.50\nHeld By: Supplier\nbanks: First\nfee: {share: 2.5%, waived: yes}"
    assert read(typed) == Deposit(1200_50, 7, "supplier", ("First",), Fee(Decimal("0.025"), True))


def test_each_problem_names_its_line_and_its_fix(refusal):
    assert refusal(read, "days: 31\nwaived: no\nfee:\n  share: 2").splitlines() == [
        "d.yaml:2: unknown key 'waived'. It belongs under 'fee': indent it there.",
        "d.yaml:1: amount: a value is required. Add 'amount: ...'.",
        "d.yaml:1: days: '31' is not a whole number from 1 to 30.",
        "d.yaml:4: fee.share: '2' is not a percentage under 100%, such as 8% or 2.5%.",
    ]


def test_a_fields_docstring_and_default_reach_the_json_schema():
    schema = section(Deposit).schema()
    assert schema["required"] == ["amount"]
    assert schema["properties"]["amount"]["description"] == "What is paid before delivery."
    assert schema["properties"]["days"]["default"] == 7


@pytest.mark.parametrize("read", [load_scenario, lambda _: stored()], ids=["file", "store"])
def test_a_scenario_means_what_it_did_in_version_0_1(read):
    scenario = read(STORED / "full.yaml")
    assert substance(scenario) == substance(stored())
    assert approver_of(scenario.suppliers[0], None)._version == "rd4w10T6IfRD"


def stored():
    """What version 0.1 stored for full.yaml."""
    return Scenario.model_validate_json((STORED / "full.json").read_bytes())
