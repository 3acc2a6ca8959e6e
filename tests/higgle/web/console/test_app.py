import httpx
import pytest

from higgle.web.console.app import MAX_BODY_BYTES, ROUTES
from higgle.web.console.signed_in import IDLE_SECONDS, LIFETIME_SECONDS

OPEN_TO_ALL = {"/sign-in", "/sign-out", "/webhooks/stripe"}


def test_every_route_but_three_needs_a_session(site, visitor):
    stranger, deal_id = visitor(), site.buy().deal_id
    for route in ROUTES:
        if route.path not in OPEN_TO_ALL:
            method = "POST" if "POST" in route.methods else "GET"
            reply = stranger.request(method, route.path.replace("{id}", deal_id))
            assert reply.status_code == 401 or reply.headers["location"].startswith("/sign-in")


@pytest.mark.parametrize(("host", "status"), [("localhost:1", 200), ("rebound.example", 400)])
def test_only_the_consoles_own_host_names_are_answered(visitor, host, status):
    assert visitor().get("/sign-in", headers={"host": host}).status_code == status


def test_behind_https_only_the_public_name_is_answered_and_cookies_are_secure(start_console):
    url = start_console("https://approvals.example")
    with httpx.Client(base_url=url, trust_env=False) as client:
        assert client.get("/sign-in").status_code == 400
        cookie = client.get("/sign-in", headers={"host": "approvals.example"}).headers["set-cookie"]
    assert cookie.startswith("__Host-")
    assert {"Secure", "HttpOnly", "SameSite=lax"} <= set(cookie.split("; "))


@pytest.mark.parametrize("path", ["/", "/sign-in", "/nowhere", "/static/console.js"])
def test_every_reply_has_a_strict_policy(visitor, path):
    policy = visitor("guest").get(path).headers["content-security-policy"]
    assert policy.startswith("default-src 'none'")
    assert "frame-ancestors 'none'" in policy
    assert {word for rule in policy.split("; ") for word in rule.split()[1:]} == {
        "'none'",
        "'self'",
    }


def test_pages_are_never_cached(visitor):
    assert visitor("guest").get("/").headers["cache-control"] == "no-store"


def test_a_huge_form_is_refused(visitor):
    assert visitor().submit("/sign-in", name="x" * MAX_BODY_BYTES).status_code == 413


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/deals/deal_0", 404),
        ("/audit?before=x", 400),
        ("/audit?before=" + "9" * 30, 400),
        ("/audit?kind=x", 400),
        ("/payments?before=x", 200),
        ("/?after=x", 200),
        ("/?kind=x", 400),
        ("/orders/deal_0", 404),
        ("/orders?before=x", 200),
        ("/orders?status=x", 400),
        ("/orders.csv?from=soon", 400),
    ],
)
def test_a_mistyped_address_gets_a_page(visitor, path, status):
    reply = visitor("guest").get(path)
    assert (reply.status_code, "<h1>" in reply.text) == (status, True)


def test_a_page_that_refreshes_itself_does_not_keep_a_session_alive(site, visitor):
    client, refresh = visitor("one"), {"x-refresh": "1"}
    site.skipped_seconds += IDLE_SECONDS - 100
    assert client.get("/changes", headers=refresh).status_code == 200
    site.skipped_seconds += 200
    assert client.get("/changes", headers=refresh).status_code == 401


def test_a_busy_session_still_ends(site, visitor):
    client = visitor("one")
    while client.get("/changes").is_success:
        site.skipped_seconds += IDLE_SECONDS // 2
        assert site.skipped_seconds <= LIFETIME_SECONDS + IDLE_SECONDS
    assert site.skipped_seconds >= LIFETIME_SECONDS


def test_removal_or_a_new_password_signs_an_operator_out_at_once(site, visitor):
    clients = [visitor(name) for name in ("one", "two", "guest")]
    site.operators.remove("one")
    site.operators.set_password("two", "another long password")
    assert [client.get("/").status_code for client in clients] == [303, 303, 200]


def test_a_stranger_is_not_told_where_the_state_is_kept(site, visitor):
    site.open_store.database.run("UPDATE operators SET body = '{'")
    reply = visitor().get("/sign-in")
    assert (reply.status_code, str(site.folder) in reply.text) == (500, False)
