def test_verifying_tells_a_whole_chain_from_an_edited_one(site, visitor):
    site.buy()
    client = visitor("guest")
    assert "The chain is whole" in client.words("/audit/verify")
    with site.store() as store:
        store.database.run("DROP TRIGGER audit_is_not_edited")
        store.database.run("UPDATE audit SET detail = '' WHERE number = 3")
    assert "Entry 3 was edited" in client.words("/audit/verify")


def test_the_trail_narrows_to_one_deal_and_one_kind(site, visitor):
    first, second = site.buy(), site.buy()
    words = visitor("guest").words(f"/audit?deal={first.deal_id}&kind=approval", "tbody")
    assert first.approval_id in words
    assert second.approval_id not in words
    assert "transition" not in words
