"""At the command line, what is sent is what its approver saw, and never worse than before."""

import random
from decimal import Decimal

import pytest


@pytest.fixture
def overridden(terminal):
    """Sent at $30,800.00, which is more off than the pricer may ever give."""
    quote = terminal.rule(terminal.quote(discount="30%"), "override", "--discount", "30%")
    return terminal.rule(quote, "approve")


def test_the_approver_is_shown_the_recipient_the_sender_and_the_subject(terminal):
    quote = terminal.quote()
    shown = terminal.cli("quotes", "show", quote["id"]).stdout
    terminal.rule(quote, "approve")
    [message] = terminal.mail()
    rows = [line.split(None, 1) for line in shown.splitlines()]
    assert [name for name in ("To", "From", "Subject") if [name, message[name]] not in rows] == []


def test_an_approval_is_refused_if_someone_repriced_the_quote_since_it_was_read(terminal):
    quote = terminal.quote()
    terminal.rule(quote, "reprice", "--discount", "18%", "--by", "a colleague")
    assert "is now at $36,080.00, 18% off" in terminal.rule(quote, "approve")["error"]
    assert terminal.mail() == []
    terminal.cli("quotes", "show", quote["id"])
    assert terminal.rule(quote, "approve", "--by", "the owner")["status"] == "sent"


@pytest.mark.parametrize("login", ["the one that was shown it", "another"])
@pytest.mark.parametrize(
    ("keys", "ruling"),
    [
        ({"discount": "30%"}, ["override", "--discount", "39%"]),
        ({"payment_terms": "net 90"}, ["strike"]),
        ({"route": "Santos to Lisbon"}, ["correct", "--rfq", "container-freight"]),
    ],
)
def test_after_any_ruling_an_approver_must_be_shown_the_quote(
    terminal, monkeypatch, login, keys, ruling
):
    monkeypatch.setenv("LOGNAME", "the one that was shown it")
    quote = terminal.rule(terminal.quote(**keys), *ruling, "--by", "a colleague")
    monkeypatch.setenv("LOGNAME", login)
    assert "has changed" in terminal.rule(quote, "approve", "--by", "the owner")["error"]
    assert terminal.mail() == []
    terminal.cli("quotes", "show", quote["id"])
    assert terminal.rule(quote, "approve", "--by", "the owner")["status"] == "sent"


def test_the_suggested_command_approves_only_the_letter_above_it(terminal):
    quote = terminal.quote()
    shown = terminal.cli("quotes", "show", quote["id"]).stdout
    [line] = [line for line in shown.splitlines() if " approve --role" in line]
    terminal.rule(quote, "reprice", "--discount", "18%")
    assert terminal.cli(*line.split()[1:]).exit_code == 2
    assert terminal.mail() == []


def test_a_correction_that_names_another_desk_is_refused_and_not_ignored(terminal):
    quote = terminal.quote(route="Santos to Lisbon")
    terminal.edit_desk("Santos to Antwerp", "Santos to Lisbon")
    assert "not the desk" in terminal.rule(quote, "correct", "--rfq", "rfq.yaml")["error"]


def test_a_reason_is_never_cut_short(terminal):
    assert (
        "Shorten it" in terminal.rule(terminal.quote(), "reject", "--reason", "x" * 2001)["error"]
    )


def test_a_counter_after_an_override_cannot_go_out_at_a_higher_price(terminal, overridden):
    quote = terminal.counter(overridden, "35%")
    assert (quote["cause"], quote["total"]) == ("no_better_price", None)
    assert "error" in terminal.rule(quote, "approve")
    assert (
        "already sent at $30,800.00"
        in terminal.rule(quote, "override", "--discount", "29%")["error"]
    )
    quote = terminal.rule(quote, "override", "--discount", "32%")
    assert "$880.00 less than the quote already sent" in quote["notes"][0]
    assert "worse for the customer" in terminal.rule(quote, "reprice", "--discount", "15%")["error"]
    assert [one["total"] for one in terminal.rule(quote, "approve")["sent"]] == [
        "30800.00",
        "29920.00",
    ]


def test_the_critics_reprices_stop_at_the_price_that_was_sent(terminal):
    sent = terminal.rule(terminal.quote(discount="19.2%"), "approve")
    quote = terminal.counter(sent, "20%")
    assert (quote["status"], quote["discount"]) == ("pricing_escalation", "0.1950")


def test_a_revision_cannot_strike_the_terms_that_were_sent(terminal):
    quote = terminal.rule(terminal.quote(payment_terms="net 90"), "approve")
    quote = terminal.counter(terminal.rule(quote, "approve"), "15%")
    assert quote["choices"] == ["approve", "retry", "reject"]


def test_a_rejected_counter_leaves_the_quote_as_it_was_sent(terminal):
    sent = terminal.rule(terminal.quote(), "approve")
    quote = terminal.rule(terminal.counter(sent, "15%"), "reject", "--reason", "Too deep.")
    for key in ("status", "total", "discount", "lines", "letter"):
        assert quote[key] == sent[key]
    assert quote["findings"] == ["The counter for 15% off was declined: Too deep."]
    assert "sent at $38,720.00, 12% off, stands" in quote["steps"][-1]["detail"]
    assert terminal.json("quotes", "list", "--all")[0]["total"] == "38720.00"
    assert "Revised" not in terminal.cli("quotes", "show", quote["id"]).stdout
    terminal.rule(terminal.counter(quote, "13%"), "approve")
    assert [one["Subject"].split()[0] for one in terminal.mail()] == ["Quote", "Revised"]


def test_an_owners_reprice_is_not_reported_as_the_customers_wish(terminal):
    quote = terminal.rule(terminal.quote(), "reprice", "--discount", "20%")
    shown = " ".join(terminal.cli("quotes", "show", quote["id"]).stdout.split())
    assert "Discount asked 12% Sent back for 20% Discount quoted 19%" in shown
    assert quote["notes"] == ["It gives 19% off, not the 20% that the sales owner asked."]


def test_an_escalation_says_that_its_discount_is_not_the_one_asked(terminal):
    quote = terminal.rule(terminal.quote(), "reprice", "--discount", "30%")
    assert (quote["status"], "approve" in quote["choices"]) == ("pricing_escalation", True)
    assert quote["notes"] == ["It gives 19.73% off, not the 30% that the sales owner asked."]


def test_rejecting_an_unconfirmed_send_says_that_the_customer_may_have_it(terminal, tmp_path):
    quote = terminal.quote()
    (tmp_path / ".higgle" / "outbox").touch()
    quote = terminal.rule(terminal.rule(quote, "approve"), "reject", "--reason", "Too late.")
    assert "may have the unconfirmed $38,720.00" in quote["findings"][-1]


def test_an_account_with_no_login_name_can_read_and_is_asked_who_rules(terminal, monkeypatch):
    quote = terminal.quote()
    for name in ("LOGNAME", "USER", "LNAME", "USERNAME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("pwd.getpwuid", {}.__getitem__)
    assert terminal.json("quotes", "show", quote["id"])["id"] == quote["id"]
    assert "no login name" in terminal.rule(quote, "approve")["error"]
    assert terminal.rule(quote, "approve", "--by", "the owner")["status"] == "sent"


@pytest.mark.parametrize("seed", range(4))
def test_whatever_two_people_do_each_mail_is_what_its_approver_last_saw(terminal, seed):
    draw = random.Random(seed)
    quote = terminal.quote(discount=f"{draw.randint(5, 25)}%")
    seen = {"one": quote["letter"], "two": quote["letter"]}
    approved = []
    for _ in range(40):
        name, discount = draw.choice(list(seen)), f"{draw.randint(5, 35)}%"
        needs = {"reject": ["--reason", "No."], "approve": [], "retry": []}
        choices = [one for one in quote["choices"] if one != "reject" or quote["sent"]]
        if not choices:
            after = terminal.counter(quote, discount, "--by", name)
        else:
            choice = draw.choice(choices)
            words = needs.get(choice, ["--discount", discount])
            after = terminal.rule(quote, choice, *words, "--by", name)
        if "error" not in after:
            if len(after["sent"]) > len(quote["sent"]):
                approved.append(seen[name])
            quote, seen[name] = after, after["letter"]
    mailed = ["\n".join(one.get_content().splitlines()) for one in terminal.mail()]
    assert mailed == approved != []
    totals = [Decimal(one["total"]) for one in quote["sent"]]
    assert totals == sorted(totals, reverse=True)


def test_quotes_stored_by_the_first_release_open_and_are_held_to_the_same_rules(
    terminal, first_release
):
    declined, worse, escalated = terminal.json("quotes", "list", "--all")
    assert (declined["status"], declined["total"]) == ("sent", "30800.00")
    assert len(terminal.json("quotes", "show", declined["id"])["steps"]) == declined["revision"]
    assert terminal.counter(declined, "33%")["status"] == "pricing_escalation"
    assert "worse for the customer" in terminal.rule(worse, "approve")["error"]
    terminal.rule(terminal.rule(escalated, "approve"), "approve")
    [message] = terminal.mail()
    assert "Dangerous goods" in message.get_content()
    assert terminal.cli("audit", "verify").exit_code == 0
