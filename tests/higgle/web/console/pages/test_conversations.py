import pytest
from bs4 import BeautifulSoup

from higgle.operations.conversations import room, turns
from higgle.operations.conversations.transcript import transcript_of
from negotiation.people.supervisor import Say


def vendor_says(site, *texts):
    with site.store() as store:
        (found,) = room.current(store)
        for text in texts:
            turns.take(store, found.place, Say(text))
            turns.carry_on(store, found.place)
        return room.enter(store, found.place)


def confirm(client, path, asked):
    page = BeautifulSoup(asked.text, "html.parser")
    fields = {one["name"]: one["value"] for one in page.select("#confirming [type=hidden]")}
    return client.post(path, data=fields)


@pytest.fixture
def path(site):
    """Alder is a person, who has asked for a human and then for $79.00."""
    site.buy(suppliers__0__negotiator="person", suppliers__0__cost=60)
    texts = ("Let me speak to a human", "We can do 79", "confirm", "<b>Hello</b>")
    return f"/conversations/{vendor_says(site, *texts).place.id}"


@pytest.fixture
def one(visitor, path):
    """The approver who has taken it over."""
    client = visitor("one")
    client.submit(path, choice="take_over")
    return client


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


@pytest.mark.parametrize("price", ["7500", "750", "7.50", "0.75", "175"])
def test_an_operators_typo_is_refused_and_the_seat_is_kept(site, one, path, price):
    refusal = one.submit(path, choice="counter", price=price)
    assert (refusal.status_code, "Check the figure" in refusal.text) == (400, True)
    assert vendor_says(site).table.step == 2
    assert one.submit(path, choice="counter", price="75").is_redirect


def test_a_move_over_the_cap_is_refused_and_the_vendor_sees_nothing(site, one, path):
    one.submit(path, choice="counter", price="75")
    before = vendor_says(site, "We can do 91", "no", "91", "confirm")
    for fields in ({"choice": "accept"}, {"choice": "counter", "price": "90.50"}):
        assert "over our hard cap" in one.submit(path, **fields).text
    assert vendor_says(site) == before


@pytest.mark.parametrize(
    ("fields", "shown", "stage"),
    [
        ({"choice": "walk_away"}, "Walk away for good?", "ended"),
        ({"choice": "accept"}, "$15,800.00", "agreed"),
        ({"choice": "counter", "price": "84"}, "Accept these terms?", "agreed"),
    ],
)
def test_what_cannot_be_undone_is_shown_and_confirmed(site, one, path, fields, shown, stage):
    asked = one.submit(path, **fields)
    assert (shown in asked.text, vendor_says(site).table.step) == (True, 2)
    assert confirm(one, path, asked).is_redirect
    assert vendor_says(site).table.stage == stage


def test_a_confirmation_is_void_once_the_vendor_has_added_something(site, one, path):
    asked = one.submit(path, choice="accept")
    vendor_says(site, "They have no buttons")
    assert "They also wrote \u201cThey have no buttons" in confirm(one, path, asked).text
    assert vendor_says(site).table.step == 2


@pytest.mark.parametrize("pending", [[], ["We can do 78"]])
def test_a_yes_to_an_operators_question_moves_nothing(site, one, path, pending):
    one.submit(path, choice="counter", price="75")
    vendor_says(site, *pending)
    assert one.submit(path, choice="write", text="Are you still there?").is_redirect
    assert vendor_says(site, "yes", "yes", "Sure, that works", "ok").table.step == 3


def test_a_condition_keeps_the_agent_out_and_is_ruled_on_before_any_deal(site, one, path):
    one.submit(path, choice="counter", price="75")
    assert vendor_says(site, "Deal, but they are B-grade", "Deal", "confirm").table.step == 3
    assert one.submit(path, choice="hand_back").status_code == 400
    assert confirm(one, path, one.submit(path, choice="agree")).is_redirect
    assert one.submit(path, choice="hand_back").status_code == 400
    assert vendor_says(site, "Deal", "confirm").table.stage == "agreed"
    assert "B-grade\u201d. Agreed to." in one.words(path, "#summary")


def test_the_approver_is_shown_a_condition_that_an_operator_agreed_to(site, one, path, cli):
    one.submit(path, choice="counter", price="75")
    vendor_says(site, "Deal, but they are B-grade")
    confirm(one, path, one.submit(path, choice="agree"))
    deal_id = vendor_says(site, "Deal", "confirm").purchase.id
    assert "B-grade" in one.words(f"/deals/{deal_id}", "#conditions")
    with site.store() as store:
        id = store.ledger.last_approval(deal_id).id
    for command in ("show", "approve"):
        assert "B-grade" in cli("approvals", command, id, "--state", site.folder).stdout


def test_an_offer_cannot_be_taken_once_its_condition_is_declined(site, one, path):
    vendor_says(site, "only if you take 500")
    assert "decline them first" in one.submit(path, choice="accept").text
    assert one.submit(path, choice="decline").is_redirect
    assert [one.submit(path, choice=c).status_code for c in ("accept", "hand_back")] == [400, 400]
    one.submit(path, choice="hold")
    assert one.submit(path, choice="hand_back").is_redirect


def test_a_remark_after_an_offer_keeps_the_agent_out_until_it_is_settled(site, one, path):
    vendor_says(site, "They are chipped and have no boxes")
    assert "set a condition" in one.words(path, "#talk")
    assert "have not said whether" in one.submit(path, choice="hand_back").text
    assert vendor_says(site, "no").table.step == 2
    assert one.submit(path, choice="hand_back").is_redirect
    assert vendor_says(site).table.step > 2


def test_a_no_to_an_operator_settles_no_remark(site, one, path):
    vendor_says(site, "They are chipped and have no boxes")
    one.submit(path, choice="write", text="Are you still there?")
    vendor_says(site, "no")
    assert one.submit(path, choice="hand_back").status_code == 400


def test_a_remark_that_beats_the_agents_answer_keeps_it_waiting(site):
    site.buy(suppliers__0__negotiator="person", suppliers__0__cost=60)
    with site.store() as store:
        (found,) = room.current(store)
        for text in ("We can do 79", "confirm", "They are chipped"):
            turns.take(store, found.place, Say(text))
        turns.carry_on(store, found.place)
    waiting = vendor_says(site)
    assert (waiting.table.step, waiting.needs_operator) == (2, True)
    assert vendor_says(site, "no").table.step > 2


def test_agreeing_to_a_condition_shows_the_vendor_their_own_price(site, one, path):
    one.submit(path, choice="counter", price="75")
    vendor_says(site, "78, you arrange the trucking")
    confirm(one, path, one.submit(path, choice="agree"))
    assert "That settles no price" in one.words(path, "#talk")
    table = vendor_says(site, "Deal", "yes").table
    assert (table.stage, table.offers[-1].unit_price_minor) == ("bargaining", 78_00)


@pytest.mark.parametrize("is_declined", [False, True])
def test_an_offer_can_be_taken_once_its_condition_is_withdrawn(site, one, path, is_declined):
    vendor_says(site, "only if you take 500")
    if is_declined:
        one.submit(path, choice="decline")
    vendor_says(site, "I withdraw my condition")
    assert "$79.00 each" in one.words(path, "#talk").rpartition("Do you withdraw")[2]
    assert one.submit(path, choice="accept").status_code == 400
    vendor_says(site, "confirm")
    assert confirm(one, path, one.submit(path, choice="accept")).is_redirect
    assert "withdrew a condition" in one.words("/audit")


def test_a_condition_that_an_operator_made_an_offer_on_cannot_be_withdrawn(site, one, path):
    vendor_says(site, "only if you take 500")
    confirm(one, path, one.submit(path, choice="agree"))
    confirm(one, path, one.submit(path, choice="counter", price="75"))
    assert vendor_says(site, "I withdraw my condition", "confirm").conversation.conditions


def test_a_hand_off_is_in_the_queue_until_it_is_handed_back(site, visitor):
    site.buy(suppliers__0__negotiator="person", suppliers__0__cost=60)
    path = f"/conversations/{vendor_says(site, 'Let me speak to a human').place.id}"
    client = visitor("one")
    assert client.read("/").select_one(".row-link")["href"] == path
    assert "They asked for a human. 200 of stock Answer itapprover" in client.words("/")
    client.submit(path, choice="take_over")
    assert "It was taken over. 200 of stock Answer itone" in client.words("/")
    client.submit(path, choice="hand_back")
    assert client.words("/", "tbody .badge") == "Purchase"


def test_an_operator_overrules_the_sanitizer_for_one_text_and_on_the_record(site, one, path):
    draft = "We could do 77.25 for you."
    typed = draft.replace(" for", "\r\nfor")
    page = BeautifulSoup(one.submit(path, choice="write", text=typed).text, "html.parser")
    assert "77.25" in page.select_one("#warning").text
    assert page.select_one("#text").text == draft
    seen = page.select_one("#overrule")["value"]
    assert not one.submit(path, choice="write", text=f"{draft} Really.", seen=seen).is_redirect
    assert "77.25" not in one.words(path, "#talk")

    assert one.submit(path, choice="write", text=draft, seen=seen).is_redirect
    assert "one overruled the sanitizer on \u201c77.25" in one.words(path, "#summary")
    assert "overruled the sanitizer on \u201c77.25" in one.words("/audit")
    shown = transcript_of(vendor_says(site))
    assert shown.lines[-1].text == draft
    assert "overrul" not in str(shown)
