import json

import pytest

from higgle.world.desk import desk_runner
from tests.docs.pages import commands


def test_the_manuals_commands_take_a_quote_to_its_counter(cli, tmp_path):
    id, said = "", []
    for line in commands("docs/quotes.md")[:7]:
        done = cli(*(id if word == "ID" else word for word in line))
        assert done.exit_code == 0
        said.append(done.stdout)
        id = id or json.loads(cli("quotes", "list", "--json").stdout)[0]["id"]
    assert f"higgle quotes rule {id} approve --role sales-owner" in said[0]
    assert "20% off" in said[4]
    assert [file.name for file in tmp_path.glob(".higgle/outbox/*")] == [f"{id}-1.eml"]
    assert cli("quotes", "init").exit_code == 2


def test_one_request_passes_through_every_role(cli, tmp_path):
    cli("quotes", "init")
    file = tmp_path / "rfq.yaml"
    asked = file.read_text().replace("12%", "30%").replace("net 30", "net 90")
    file.write_text(asked.replace("40HC", "53HC"))
    quote = json.loads(cli("quote", file, "--json").stdout)
    file.write_text(asked)
    for role, *ruling in (
        ("sales-user", "correct", "--rfq", file),
        ("pricing-super-user", "override", "--discount", "25%"),
        ("contracting-super-user", "approve"),
        ("Sales Owner", "approve"),
    ):
        line = ("quotes", "rule", quote["id"], *ruling, "--revision", quote["revision"], "--json")
        assert cli(*line, "--role", "approver").exit_code == 2
        quote = json.loads(cli(*line, "--role", role).stdout)
    assert (quote["status"], quote["total"], quote["discount"]) == ("sent", "33000.00", "0.2500")
    assert cli("audit", "verify").exit_code == 0


def test_resume_carries_on_an_interrupted_quote(cli, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(desk_runner, "consult", lambda *arguments: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            cli("quote", "container-freight")
    assert "is now pending_sales_approval" in cli("resume").stderr


@pytest.mark.parametrize(
    "line", ["quote missing.yaml", "quotes show ../x", "quotes counter x --discount 5%"]
)
def test_bad_input_is_an_error_that_stores_nothing(cli, tmp_path, line):
    assert cli(*line.split()).exit_code == 2
    assert list(tmp_path.iterdir()) == []


def test_the_spreadsheet_example_is_written_listed_and_quoted(cli):
    cli("quotes", "init", "--example", "workshop-supplies")
    assert "100: $7.60, 1000: $7.10" in cli("quotes", "book", "desk.yaml").stdout
    quote = json.loads(cli("quote", "rfq.yaml", "--json").stdout)
    assert [(one["part_number"], one["quantity"], one["total"]) for one in quote["lines"]] == [
        ("GL-L", 120, "866.40"),
        ("FX-M6N", 25000, "831.25"),
        ("SO-WS5", 8, "110.24"),
        ("SV-SH", "3.5", "212.80"),
    ]
    assert (quote["surcharges"][0]["amount"], quote["total"]) == ("4.80", "2025.49")
