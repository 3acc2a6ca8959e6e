import json
import re

LOCAL = ("--transport", "local")


def headlines(shown):
    return re.findall(r"^(?:Round \d+\. |The buyer orders).*", shown, re.M)


def test_the_demo_shows_what_decided_it(cli):
    shown = cli("run", "demo", *LOCAL).stdout
    assert headlines(shown)[3:] == [
        "Round 2. Cinder Loom Works now asks the least.",
        "Round 7. Brightwater Denim hears that it is beaten.",
        "Round 7. Alder Mills hears that it is beaten.",
        "Round 8. Cinder Loom Works stops moving.",
        "Round 10. Cinder Loom Works agrees a price, and sets the stock aside.",
        "Round 20. Brightwater Denim makes its last offer.",
        "Round 20. Alder Mills makes its last offer.",
        "The buyer orders from Cinder Loom Works.",
    ]
    messages = re.findall(r"^  [\w ]+, \$[\d.]+: ", shown, re.M)
    assert f"These are {len(messages)} of 103 messages. --transcript shows them all." in shown


def test_the_flag_shows_every_message(cli):
    shown = cli("run", "demo", *LOCAL, "--transcript").stdout
    whole = json.loads(cli("run", "demo", *LOCAL, "--json").stdout)["transcript"]
    assert re.findall(r'^round .*? "(.*)"$', shown, re.M) == [line["text"] for line in whole]
    assert headlines(shown) == []


def test_a_veto_is_a_turning_point(cli):
    shown = cli("run", "demo", *LOCAL, "--set=buyer.hard_cap=72").stdout
    assert len([one for one in headlines(shown) if " is out: " in one and "cap" in one]) == 3


def test_the_last_round_is_told_before_the_buyer_asks_again(cli):
    before, _, after = cli("run", "requisition", *LOCAL).stdout.partition("Asking again")
    assert headlines(before)[-1].startswith("Round 20.")
    assert headlines(after)[0].startswith("Round 1.")
