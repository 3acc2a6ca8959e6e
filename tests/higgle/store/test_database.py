import shutil
import stat

import pytest

from higgle.store import database, migrations
from higgle.store.database import DATABASE_FILE, StoreError
from higgle.store.store import Store
from tests.settlement.shop import buy

CURRENT = len(migrations.MIGRATIONS)


def later_version(monkeypatch, migration):
    monkeypatch.setattr(database, "MIGRATIONS", [*migrations.MIGRATIONS, migration])


def test_an_older_store_is_migrated_once_and_keeps_its_deals(store, monkeypatch):
    waiting = buy(store)
    later_version(monkeypatch, "CREATE TABLE notes (text); INSERT INTO notes VALUES ('a; b');")
    for _ in range(2):
        with Store(store.folder) as newer:
            assert newer.database.run("SELECT * FROM notes") == [("a; b",)]
            assert newer.database.run("PRAGMA user_version") == [(CURRENT + 1,)]
            assert newer.unfinished() == [waiting.purchase_id]


def test_a_migration_that_fails_midway_changes_nothing(store, monkeypatch):
    later_version(monkeypatch, "DROP TABLE approvals; INSERT INTO nowhere VALUES (1)")
    with pytest.raises(StoreError, match="nowhere"):
        Store(store.folder)
    assert store.ledger.approvals() == []
    assert store.database.run("PRAGMA user_version") == [(CURRENT,)]


def test_a_newer_format_is_refused(store, cli):
    store.database.run("PRAGMA user_version = 99")
    done = cli("payments")
    assert done.exit_code == 1
    assert "has format 99" in done.stderr
    assert "Upgrade higgle" in done.stderr


def test_a_file_that_is_no_database_is_named_and_left_alone(tmp_path):
    (tmp_path / DATABASE_FILE).write_text("notes " * 100)
    with pytest.raises(StoreError, match=f"{DATABASE_FILE}: file is not a database"):
        Store(tmp_path)
    assert (tmp_path / DATABASE_FILE).read_text() == "notes " * 100


def test_a_damaged_row_is_an_error_for_a_person(store):
    buy(store)
    store.database.run("UPDATE approvals SET body = '{'")
    with pytest.raises(StoreError, match="is damaged"):
        store.ledger.approvals()


def test_only_the_owner_can_read_the_keys_even_in_a_copy(store, tmp_path):
    buy(store)
    copy = shutil.copytree(store.folder, tmp_path / "copy")
    files = [f"{DATABASE_FILE}{suffix}" for suffix in ("", "-wal", "-shm")]
    for name in files:
        (copy / name).chmod(0o644)
    with Store(copy):
        modes = [
            (folder / name).stat().st_mode for folder in (store.folder, copy) for name in files
        ]
    assert set(map(stat.S_IMODE, modes)) == {0o600}
