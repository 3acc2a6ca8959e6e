import pytest
from msgspec.structs import replace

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
