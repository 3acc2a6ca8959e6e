"""Ownership, replay, expiry and persistence, as a user of the server meets them."""

import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import pytest

from directory import limits
from directory.content import cid
from directory.listing import NoSuchItem
from protocol.errors import HiggleError

pytestmark = pytest.mark.anyio


async def publish(http, entry):
    return (await http.post("/v1/records", json=entry)).json().get("code", "ok")


async def withdraw(http, record, proof):
    reply = await http.post(f"/v1/records/{cid(record)}/withdrawal", json=proof)
    return reply.json().get("code", "ok")


async def held(http, **query):
    return (await http.get("/v1/records", params=query)).json()["entries"]


async def test_an_update_replaces_a_suppliers_record_even_under_a_new_name(http, client, alder):
    await publish(http, alder.entry())
    update = alder.entry(alder.record(alder.listing("Shirts")) | {"name": "Alder Ltd"})
    assert await publish(http, update) == "ok"
    assert await held(http) == await held(http, item="shirts") == [update]
    assert await held(http, item="Jeans") == []


async def test_nobody_publishes_a_supplier_record_for_anothers_did(http, alder, birch):
    assert await publish(http, birch.entry(alder.record())) == "not_owner"


async def test_only_the_owner_changes_a_record(http, alder, birch):
    record = alder.record() | {"annotations": {}}
    entry = alder.entry(record)
    await publish(http, entry)
    assert await publish(http, birch.entry(record)) == "not_owner"
    assert await withdraw(http, record, birch.proof("withdraw", record)) == "not_owner"
    forged = birch.proof("withdraw", record)
    forged["claim"]["owner"] = alder.identity.did
    assert await withdraw(http, record, forged) == "bad_signature"
    assert await publish(http, birch.entry(record | {"version": "3"})) == "ok"
    assert entry in await held(http)


async def test_a_proof_serves_only_its_own_action_record_and_expiry(http, alder):
    entry = alder.entry()
    await publish(http, entry)
    assert await withdraw(http, entry["record"], entry["proof"]) == "bad_signature"
    cheaper = alder.record(alder.listing(price=1))
    assert await publish(http, entry | {"record": cheaper}) == "bad_signature"
    entry["proof"]["claim"]["expires_at_us"] += 1
    assert await publish(http, entry) == "bad_signature"


async def test_a_retry_succeeds_and_changes_nothing(http, alder):
    entry, proof = alder.entry(), alder.proof("withdraw", alder.record())
    assert [await publish(http, entry) for _ in range(2)] == ["ok", "ok"]
    assert await held(http) == [entry]
    assert [await withdraw(http, alder.record(), proof) for _ in range(2)] == ["ok", "ok"]
    assert await held(http) == []


@pytest.mark.parametrize("wait", [0, 298, 299, 300, 301, 3000])
async def test_a_replay_undoes_no_withdrawal(http, alder, clock, wait):
    entry = alder.entry()
    await publish(http, entry)
    await withdraw(http, alder.record(), alder.proof("withdraw", alder.record(), lifetime=1))
    clock.now += wait
    assert await publish(http, entry) == "stale_proof"


async def test_a_replay_undoes_no_update_even_one_that_has_expired(http, alder, clock):
    old, new = alder.entry(), alder.entry(alder.record(alder.listing(price=1)), lifetime=5)
    await publish(http, old)
    await publish(http, new)
    assert await publish(http, old) == "stale_proof"
    clock.now += 10
    assert await publish(http, old) == "stale_proof"


async def test_a_replayed_withdrawal_leaves_a_republished_record(http, alder):
    await publish(http, alder.entry())
    proof = alder.proof("withdraw", alder.record())
    await withdraw(http, alder.record(), proof)
    assert await publish(http, alder.entry()) == "ok"
    assert await withdraw(http, alder.record(), proof) == "stale_proof"


async def test_a_claim_may_not_come_from_the_future_or_last_for_ever(http, alder, clock):
    endless = alder.entry(lifetime=limits.MAX_LIFETIME_SECONDS + 1)
    assert await publish(http, endless) == "bad_request"
    early = alder.entry()
    clock.now -= 301
    assert await publish(http, early) == "stale_proof"


async def test_a_record_expires_unless_it_is_renewed(http, client, alder, clock):
    record_cid = await client.publish(alder.record(), alder.identity, 60)
    clock.now += 59
    await client.publish(alder.record(), alder.identity, 60)
    clock.now += 59
    assert await client.find("Jeans", "USD") == [alder.listing()]
    clock.now += 1
    assert (await http.get(f"/v1/records/{record_cid}")).status_code == 404
    with pytest.raises(NoSuchItem, match="No listed item"):
        await client.find("Jean", "USD")


@pytest.mark.parametrize(("limit", "value"), [("MAX_RECORDS", 1), ("MAX_STORED_BYTES", 2000)])
async def test_a_full_directory_takes_only_updates_until_room_is_freed(
    http, alder, birch, clock, monkeypatch, limit, value
):
    monkeypatch.setattr(limits, limit, value)
    await publish(http, alder.entry())
    assert await publish(http, birch.entry()) == "directory_full"
    update = alder.entry(alder.record(alder.listing(price=1)))
    assert await publish(http, update) == "ok"
    assert await held(http, item="Jeans") == [update]
    clock.now += 3601
    assert await publish(http, birch.entry()) == "ok"


async def test_a_refused_update_leaves_the_old_record(http, alder, monkeypatch):
    monkeypatch.setattr(limits, "MAX_STORED_BYTES", 2000)
    entry = alder.entry()
    await publish(http, entry)
    larger = alder.entry(alder.record() | {"description": "x" * 2000})
    assert await publish(http, larger) == "directory_full"
    assert await held(http, item="Jeans", name="alder*") == [entry]


async def test_records_and_withdrawals_outlast_a_restart(connect, tmp_path, alder, birch):
    path = tmp_path / "state" / "directory.db"
    before, kept, gone = connect(path), alder.entry(), birch.entry()
    await publish(before, kept)
    await publish(before, gone)
    await withdraw(before, birch.record(), birch.proof("withdraw", birch.record()))
    after = connect(path)
    assert await publish(after, gone) == "stale_proof"
    assert await held(after, item="Jeans") == [kept]


@pytest.mark.parametrize(
    ("change", "fault"), [("user_version = 2", "format 2"), ("application_id = 0", "another kind")]
)
def test_a_database_of_another_format_is_refused(connect, tmp_path, change, fault):
    connect(tmp_path / "d.db")
    with closing(sqlite3.connect(tmp_path / "d.db")) as db:
        db.execute(f"PRAGMA {change}")
    with pytest.raises(HiggleError, match=fault):
        connect(tmp_path / "d.db")


def test_a_file_that_is_no_database_is_refused_and_left_alone(connect, tmp_path):
    path = tmp_path / "notes.txt"
    path.write_text("Call Alder on Monday.")
    with pytest.raises(HiggleError, match=r"notes\.txt"):
        connect(path)
    assert path.read_text() == "Call Alder on Monday."


async def test_a_file_of_format_1_keeps_its_records_and_its_withdrawals(
    connect, tmp_path, alder, birch
):
    with closing(sqlite3.connect(tmp_path / "d.db")) as db:
        db.executescript(Path(__file__).with_name("format-1.sql").read_text())
    # The file was made by publishing both of these, and withdrawing the second.
    http, kept, gone = connect(tmp_path / "d.db"), alder.entry(), birch.entry()
    (found,) = await held(http, item="Jeans", name="alder*")
    assert (found["record"], found["proof"]["claim"]) == (kept["record"], kept["proof"]["claim"])
    assert await publish(http, gone) == "stale_proof"
    birch.clock.now += 60
    assert await publish(http, birch.entry()) == "ok"
    assert len(await held(http, item="Jeans")) == 2
    assert stat.S_IMODE((tmp_path / "d.db").stat().st_mode) == 0o600
