def test_a_deals_page_links_to_its_papers(site, visitor):
    client, deal_id = visitor("guest"), site.buy(buyer__approval_threshold=20000).deal_id
    links = client.read(f"/deals/{deal_id}").select("#papers a")
    order, comparison = (client.get(link["href"]) for link in links)
    assert "$16,000.00" in order.text
    assert order.headers["content-disposition"].endswith(f"''{deal_id}-Alder.html")
    assert comparison.content.startswith(b"PK")


def test_a_deal_that_waits_has_only_a_comparison(site, visitor):
    client, path = visitor("guest"), f"/deals/{site.buy().deal_id}"
    assert [one["href"] for one in client.read(path).select("#papers a")] == [f"{path}/comparison"]
    assert client.get(f"{path}/purchase-order").status_code == 404
