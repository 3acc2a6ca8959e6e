import pytest
from msgspec.structs import replace

from higgle.operations.notifications.notifier import Notifier
from higgle.store import notifications
from higgle.web.console.visit import PAGE_ROWS


@pytest.mark.parametrize("path", ["/", "/history"])
def test_paging_reaches_every_request_once(site, visitor, path):
    first = site.approval(site.buy())
    ids = [f"apr_{number}" for number in range(2 * PAGE_ROWS - 1)]
    with site.store() as store, store.ledger.transaction():
        for id in ids:
            store.ledger.save_approval(replace(first, id=id))
    client = visitor("guest")
    one = client.read(path)
    two = client.read(path + one.select_one("#more")["href"])
    shown = [link["id"] for page in (one, two) for link in page.select(".row-link")]
    assert sorted(shown) == sorted([first.id, *ids])
    assert two.select("#more") == []


def test_a_hold_is_listed_by_its_kind_and_released(site, visitor):
    opening = site.approval(site.buy()).deal.opening
    # Without the buyer's half, the session is as a served supplier keeps it.
    query = "DELETE FROM sessions WHERE id = ? AND owner = ?"
    site.open_store.database.run(query, opening.session_id, opening.buyer.did)
    client = visitor("one")
    (link,) = client.read("/?kind=hold").select(".row-link")
    assert "200 of stock Release it" in client.words("/?kind=hold")
    assert visitor("guest").read("/?kind=hold").select(".row-link") == []
    form = client.hidden(link["href"]) | {"reason": "Needed elsewhere"}
    assert [client.post(link["href"], data=form).status_code for _ in range(2)] == [303, 404]
    assert "Nothing of this kind" in client.words("/?kind=hold")


class Channel:
    name, kinds = "webhook", ("approval",)

    def __init__(self):
        self.sent = []

    async def send(self, notification, now):
        self.sent.append(notification.id)


@pytest.mark.parametrize("has_channel", [True, False])
def test_a_failed_notification_is_tried_again_if_the_console_has_its_channel(
    site, start_console, visitor, has_channel
):
    id, store, channel = site.buy().approval_id, site.open_store, Channel()
    notifications.claim(store, id, "webhook", True)
    notifications.note_failed(store, id, "webhook", "It answered 500.")
    store.database.run("UPDATE notifications SET next_try_at = next_try_at + 3600")
    url = start_console(receiver=Notifier([channel]) if has_channel else None)
    client = visitor("one", url)
    assert "It answered 500. Nothing Try again" in client.words("/")
    reply = client.submit("/")
    assert (reply.status_code, channel.sent) == ((303, [id]) if has_channel else (400, []))
    assert ("It answered 500." in client.words("/")) != has_channel
