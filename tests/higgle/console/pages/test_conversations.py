import pytest

from higgle.people import room, turns
from negotiation.people.supervisor import Say


@pytest.fixture
def path(site):
    """Alder is a person, who has asked for a human and then for $79.00."""
    site.buy(suppliers__0__negotiator="person", suppliers__0__cost=60)
    with site.store() as store:
        (found,) = room.current(store)
        for text in ("Let me speak to a human", "We can do 79", "confirm", "<b>Hello</b>"):
            with turns.supervising(store, found.place) as supervisor:
                supervisor.take(Say(text))
            turns.carry_on(store, found.place)
    return f"/conversations/{found.place.id}"


def test_the_operator_gets_a_summary_and_a_scoreboard(visitor, path):
    client = visitor("guest")
    assert "Needs an operator" in client.words("/conversations")
    summary = client.words(path, "#summary")
    assert "They asked for a human." in summary
    assert "They stand at $79.00 each" in summary
    assert "<b>Hello</b>" in summary
    assert "$9.00 apart" in client.words(path, "#scoreboard")
    assert client.submit(path, choice="take_over").status_code == 403
    assert client.get("/conversations/chat_0").status_code == 404


def test_only_the_operator_who_took_over_moves_and_only_on_what_they_saw(visitor, path):
    one, two = visitor("one"), visitor("two")
    assert one.submit(path, choice="take_over").is_redirect
    assert "Take the conversation over" in two.submit(path, choice="accept", step="2").text
    assert "offers changed" in one.submit(path, choice="accept", step="0").text
    assert "is not an amount" in one.submit(path, choice="counter", price="lots").text
    assert one.submit(path, choice="counter", price="$75").is_redirect
    assert "$4.00 apart" in one.words(path, "#scoreboard")
    assert one.submit(path, choice="hand_back").is_redirect
    assert "handed back" in one.words("/audit")
