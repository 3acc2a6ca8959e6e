import csv
import io
import json

import pytest

from higgle.operations import rulings
from higgle.store.database import StoreError
from settlement.rulings import Ruling
from tests.settlement.shop import buy, carry_on


@pytest.fixture
def paid(store):
    waiting = buy(store)
    rulings.rule(store, waiting.approval_id, Ruling("approve", "first", ("finance",), reason="Due"))
    return carry_on(store, waiting.purchase_id)


def tamper(store, *statements):
    for statement in ("DROP TRIGGER audit_is_not_edited", "DROP TRIGGER audit_is_not_cut"):
        store.database.run(statement)
    for statement in statements:
        store.database.run(statement)


def test_the_trail_tells_of_moves_rulings_books_and_payments(store, paid, cli):
    entries = store.audit.page(subject=paid.deal_id, limit=-1)
    kinds = {"transition", "approval", "ruling", "books", "order", "payment"}
    assert {one.kind for one in entries} == kinds
    (ruling,) = store.audit.page(kind="ruling")
    assert ruling.actor == "first"
    assert ruling.detail.endswith(
        f"{store.ledger.approval(paid.approval_id).digest} as finance. Due"
    )
    assert store.audit.page(before=ruling.number, limit=1)[0].number == ruling.number - 1
    assert json.loads(cli("audit", "verify", "--json").stdout)["valid"]


def test_a_veto_and_a_sanitized_text_are_in_the_trail(store, cli, tmp_path):
    (tmp_path / "blurts.py").write_text(
        "from higgle import Decision\n"
        "class Blurts:\n"
        "    def decide(self, view):\n"
        "        return Decision.counter(6000 * view.round, text='My limit is 88.')\n"
    )
    cli("run", "--transport", "local", "--set", "buyer.negotiator=blurts.py:Blurts", "--json")
    details = " ".join(one.detail for one in store.audit.page(kind="guard"))
    assert "sanitizer" in details
    assert "hard_cap" in details


@pytest.mark.parametrize("statement", ["UPDATE audit SET actor = ''", "DELETE FROM audit"])
def test_the_trail_is_append_only(store, paid, statement):
    with pytest.raises(StoreError, match="append-only"):
        store.database.run(statement)


@pytest.mark.parametrize(
    ("statement", "problem"),
    [
        *[
            (f"UPDATE audit SET {column} = '7' WHERE number = 5", "Entry 5 was edited")
            for column in ("at", "kind", "subject", "actor", "detail", "event", "hash")
        ],
        ("DELETE FROM audit WHERE number = 1", "Entry 1 is missing"),
        ("DELETE FROM audit WHERE number IN (5, 6)", "Entries 5 to 6 are missing"),
        ("DELETE FROM audit WHERE number > 20", "Entries 21 to"),
        ("DELETE FROM audit_head", "not the head that was stored"),
        ("UPDATE audit SET detail = x'ff' WHERE number = 5", "Entry 5 was edited"),
        ("UPDATE journal SET event = event || ' ' WHERE position = 5", "event of entry 5"),
        ("DELETE FROM journal WHERE position = 5", "event of entry 5"),
        ("INSERT INTO journal VALUES (NULL, '', '', '{}')", "no entry tells of: 1"),
    ],
)
def test_verify_names_what_was_edited_or_is_missing(store, cli, statement, problem):
    buy(store)
    tamper(store, statement)
    done = cli("audit", "verify")
    assert done.exit_code == 1
    assert problem in done.stdout


def test_a_trail_cut_with_its_head_is_found_by_a_head_kept_elsewhere(store, cli):
    buy(store)
    earlier = store.audit.head()
    store.audit.append("operator", "", "first", "Signed in.")
    latest = store.audit.head()
    assert cli("audit", "verify", "--head", earlier.hash).exit_code == 0
    tamper(
        store,
        f"DELETE FROM audit WHERE number = {latest.number}",
        f"UPDATE audit_head SET number = {earlier.number}, hash = '{earlier.hash}'",
    )
    assert cli("audit", "verify").exit_code == 0
    assert cli("audit", "verify", "--head", latest.hash).exit_code == 1


@pytest.mark.parametrize("delimiter", [",", ";"])
def test_no_exported_cell_can_become_a_formula(store, cli, delimiter):
    texts = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\uff1d1", "a;=1", 'a;"=1', 'a",=1', "a\n=1"]
    for text in texts:
        store.audit.append("operator", text, text, text)
    rows = list(csv.reader(io.StringIO(cli("audit", "export").stdout), delimiter=delimiter))
    assert len(rows) == len(texts) + 1
    assert [cell for row in rows for cell in row if cell.lstrip()[:1] in tuple("=+-@\uff1d")] == []


def test_export_keeps_names_whole_and_overwrites_nothing(store, cli, tmp_path):
    buy(store, supplier="Ålder, Söhne")
    assert cli("audit", "export", "--out", "trail.csv").exit_code == 0
    with (tmp_path / "trail.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert "Ålder, Söhne" in {row["actor"] for row in rows}
    assert rows[-1]["hash"] == store.audit.head().hash
    assert cli("audit", "export", "--out", "trail.csv").exit_code == 2
