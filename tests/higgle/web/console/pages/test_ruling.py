from concurrent.futures import ThreadPoolExecutor

import pytest

from higgle.operations import rulings
from higgle.web.console.roles import Role
from protocol.rulebook import BUYER
from settlement.rulings import Ruling


@pytest.fixture
def result(site):
    return site.buy()


@pytest.fixture
def path(result):
    return f"/deals/{result.deal_id}"


def test_a_ruling_is_kept_under_the_session_not_under_a_name_in_the_form(
    site, visitor, result, path
):
    visitor("one").submit(path, choice="reject", reason="Too dear.", by="two", role="finance")
    (ruling,) = site.approval(result).rulings
    assert (ruling.approve, ruling.by, ruling.role) == (False, "one", "approver")
    assert site.paid_minor(result) == 0


@pytest.mark.parametrize(
    ("name", "fields", "headers", "status"),
    [
        ("guest", {}, {}, 403),
        ("one", {"csrf": ""}, {}, 403),
        ("one", {"csrf": "é"}, {}, 403),
        ("one", {}, {"origin": "http://127.0.0.1:1"}, 403),
        ("one", {}, {"sec-fetch-site": "same-site"}, 403),
        ("one", {"digest": ""}, {}, 409),
        ("one", {"choice": ""}, {}, 400),
        ("one", {"choice": "reject", "reason": " "}, {}, 400),
    ],
)
def test_a_form_that_fails_one_check_records_nothing(
    site, visitor, result, path, name, fields, headers, status
):
    client = visitor(name)
    form = client.hidden(path) | {"choice": "approve", "digest": site.approval(result).digest}
    assert client.post(path, data=form | fields, headers=headers).status_code == status
    assert site.approval(result).rulings == ()


def test_another_sessions_token_is_refused(visitor, path):
    form = visitor("two").hidden(path) | {"choice": "approve"}
    assert visitor("one").post(path, data=form).status_code == 403


def test_an_agents_identity_opens_no_session(site, visitor, result, path):
    with site.store() as store:
        did = store.identity(BUYER, "Northgate").did
    agent = visitor()
    assert agent.submit("/sign-in", name="Northgate", password=did).status_code == 401
    form = {"choice": "approve", "digest": site.approval(result).digest}
    assert agent.post(path, data=form, headers={"authorization": f"Bearer {did}"}).is_client_error
    assert site.approval(result).rulings == ()


def test_resuming_does_not_stand_in_for_approval(site, visitor, result, path):
    visitor("one").submit(path, choice="resume")
    assert (site.approval(result).status, site.paid_minor(result)) == ("pending", 0)


def test_approvals_sent_at_once_pay_once(site, visitor, result, path):
    client = visitor("one")
    form = client.hidden(path) | {"choice": "approve"}
    with ThreadPoolExecutor(3) as threads:
        replies = list(threads.map(lambda _: client.post(path, data=form), range(3)))
    assert [reply.status_code for reply in replies] == [303] * 3
    assert site.paid_minor(result) == 1_600_000


def test_an_expired_request_cannot_be_approved(site, visitor, result, path):
    form = visitor("one").hidden(path) | {"choice": "approve"}
    site.skipped_seconds += 73 * 3600
    client = visitor("one")
    assert client.post(path, data=form | client.hidden("/")).status_code == 409
    assert "Nobody answered" in client.words(path)
    assert "$16,000.00 of budget" in client.words("/", f"#purchase-{result.purchase_id}")
    client.submit(path, choice="resume")
    assert "Nothing is waiting" in client.words("/")


def test_above_the_second_threshold_one_person_twice_is_not_two_people(site, visitor):
    result = site.buy(buyer__second_approval_threshold=15000)
    path, first = f"/deals/{result.deal_id}", visitor("one")
    for _ in range(2):
        first.submit(path, choice="approve")
    assert site.paid_minor(result) == 0
    assert "A second person" in first.words("/")
    assert first.read(path).select("#approve") == []
    visitor("two").submit(path, choice="approve")
    assert site.paid_minor(result) == 1_600_000


def test_a_deal_that_names_a_role_needs_an_approver_who_has_it(site, visitor):
    site.operators.add("three", Role.APPROVER, site.password, ("finance",))
    result = site.buy(buyer__approver_roles="[Finance]")
    path, digest = f"/deals/{result.deal_id}", site.approval(result).digest
    assert "Only an approver with the role Finance" in visitor("one").words(path)
    assert visitor("one").submit(path, choice="approve", digest=digest).status_code == 403
    visitor("three").submit(path, choice="reject", reason="No.")
    assert [(one.by, one.role) for one in site.approval(result).rulings] == [("three", "finance")]


def test_a_live_key_is_explained_and_the_deal_still_waits(site, visitor, result, path, monkeypatch):
    monkeypatch.setenv("STRIPE_SECRET_KEY", "sk_live_x")
    assert "is a live key" in visitor("one").submit(path, choice="approve").text
    assert site.approval(result).status == "pending"


def test_a_deal_approved_just_before_a_crash_can_be_resumed(site, visitor, result, path):
    with site.store() as store:
        rulings.rule(store, result.approval_id, Ruling("approve", "two"))
    client = visitor("one")
    assert client.words(path, "#heading .badge") == "Not yet paid"
    client.submit(path, choice=client.read(path).select_one("#resume")["value"])
    assert client.words(path, "#heading .badge") == "Paid"
