import json

from typer.testing import CliRunner

from higgle.cli import app


def chat(*lines):
    typed = "".join(f"{line}\n" for line in lines)
    return CliRunner().invoke(app, ["chat"], input=typed, catch_exceptions=False).output


def test_a_vendor_in_the_terminal_leaves_comes_back_and_is_paid(cli):
    assert "higgle chat" in cli("run", "vendor-rates", "--transport", "local").output
    first = chat("Why is the markdown so high?", "x" * 2001, "We can do 97", "confirm")
    assert "Source: Vendor terms: markdown" in first
    assert "over 2,000 characters" in first
    assert "Send this offer? Unit price $97.00, Digital accrual 1%" in first

    (listed,) = json.loads(cli("conversations", "list", "--json").stdout)
    assert listed["standing"] == "The person's turn"
    link = json.loads(cli("conversations", "link", "--json").stdout)
    assert link["url"].startswith(f"http://127.0.0.1:8704/#{listed['id']}.")

    assert "The deal is done and paid." in chat("Deal", "confirm")
    assert [one["status"] for one in json.loads(cli("payments", "--json").stdout)] == ["paid"]
    assert "No conversation is open" in chat()


def test_with_several_conversations_one_must_be_named(cli):
    cli("run", "demo", "--transport", "local", "--set", "buyer.negotiator=person")
    refusal = cli("chat")
    assert (refusal.exit_code, refusal.output.count("chat_")) == (2, 3)
    assert cli("chat", "chat_0").exit_code == 2


def test_simulated_vendors_are_labelled_and_repeat_with_their_seed(cli, in_process):
    line = ("conversations", "simulate", "--runs", "12")
    report = json.loads(cli(*line, "--json").stdout)
    assert report == json.loads(cli(*line, "--json").stdout)
    assert report["simulated"] is True
    assert 0 < report["completion_rate"]["value"] <= 1 - report["escalation_rate"]["value"] + 1e-9
    assert report["value_gained"]["low"] > 0
    assert "SIMULATED" in cli(*line).output
    assert cli("conversations", "simulate", "demo").exit_code == 2


def test_a_link_needs_a_well_formed_address(cli):
    done = cli("conversations", "link", "--url", "http://a b")
    assert done.exit_code == 2
    assert "--url: 'http://a b' is not a service's URL" in done.stderr
