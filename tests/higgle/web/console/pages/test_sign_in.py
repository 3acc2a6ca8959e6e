import pytest

from higgle.web.console.signed_in import MAX_FOR_NAME_FROM_ADDRESS, WINDOW_SECONDS


@pytest.mark.parametrize("name", ["one", "nobody"])
def test_a_wrong_password_and_an_unknown_name_get_one_answer(visitor, name):
    client = visitor()
    reply = client.submit("/sign-in", name=name, password="not the password")
    assert (reply.status_code, "do not match" in reply.text) == (401, True)
    assert client.get("/").is_redirect


def test_after_too_many_tries_even_the_right_password_waits(site, visitor):
    client = visitor()
    for _ in range(MAX_FOR_NAME_FROM_ADDRESS):
        client.submit("/sign-in", name="one", password="a guess")
    reply = client.submit("/sign-in", name=" ONE", password=site.password)
    assert reply.status_code == 429
    assert 0 < int(reply.headers["retry-after"]) <= WINDOW_SECONDS
    site.skipped_seconds += WINDOW_SECONDS
    assert client.submit("/sign-in", name=" ONE", password=site.password).is_redirect


@pytest.mark.parametrize(
    ("wanted", "reached"),
    [
        ("/deals/deal_1.2", "/deals/deal_1.2"),
        ("/%3Fafter=7", "/?after=7"),
        ("//other.example", "/"),
        ("//other.example%3Fq=1", "/"),
        ("/.//other.example", "/"),
        ("/%5Cother.example", "/"),
        ("/history%3Fq=%0D%0Ax", "/"),
    ],
)
def test_sign_in_leads_only_to_the_consoles_own_pages(site, visitor, wanted, reached):
    reply = visitor().submit(f"/sign-in?next={wanted}", name="one", password=site.password)
    assert reply.headers["location"] == reached


def test_sign_in_needs_its_forms_token(site, visitor):
    reply = visitor().post("/sign-in", data={"name": "one", "password": site.password, "csrf": ""})
    assert reply.status_code == 403


def test_a_cookie_is_worthless_after_signing_out(visitor):
    client, copy = visitor("one"), visitor()
    copy.cookies.update(client.cookies)
    assert copy.get("/").is_success
    client.post("/sign-out", data=client.hidden("/"))
    assert copy.get("/").is_redirect


def test_with_no_operator_the_page_says_what_to_do(site, visitor):
    for operator in site.operators.all():
        site.operators.remove(operator.name)
    assert "higgle operators add" in visitor().words("/sign-in")


def test_a_sign_in_enters_the_audit_trail(visitor):
    assert "one Signed in" in visitor("one").words("/audit?kind=operator")
