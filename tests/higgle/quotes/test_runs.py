import asyncio
from concurrent.futures import ThreadPoolExecutor
from email import message_from_bytes, policy
from functools import partial
from itertools import count

import pytest
from msgspec.structs import replace

from higgle.store.database import StoreError
from higgle.store.quotes import StoredQuotes
from higgle.store.store import Store
from higgle.world.desk import mail
from higgle.world.desk.desk_runner import DeskRunner
from protocol.errors import InputError
from settlement.rulings import Ruling, RulingRefused
from supplier_agents.quote_desk.quote import Change
from supplier_agents.quote_desk.rulings import rule
from tests.quote_desk import desk, rfq

ID = "quote_0123456789ab"
APPROVE = partial(rule, ruling=Ruling("approve", "someone", ("sales-owner",)))


class Crash(BaseException):
    pass


def do(folder, act, *arguments):
    """Each call opens the store afresh, as a new process would."""
    with Store(folder) as store:
        return asyncio.run(act(DeskRunner(store), *arguments))


def submit(folder, own=None, **fields):
    return do(folder, DeskRunner.submit, own or desk(), rfq(**fields), "someone", ID)


def trail(folder):
    with Store(folder) as store:
        assert list(store.audit.problems()) == []
        return [(one.actor, one.detail.rpartition("-> ")[2]) for one in store.audit.entries()]


def outbox(folder):
    files = sorted(folder.glob("outbox/*.eml"))
    return [message_from_bytes(file.read_bytes(), policy=policy.default) for file in files]


def test_every_step_is_audited_and_only_the_approval_sends(tmp_path):
    submit(tmp_path)
    assert outbox(tmp_path) == []
    do(tmp_path, DeskRunner.carry_on, ID, APPROVE)
    [message] = outbox(tmp_path)
    assert message["To"] == "buying@northgate.example"
    assert "Total: $38,720.00" in message.get_content()
    assert "margin" not in message.get_content()
    assert trail(tmp_path) == [
        ("someone", "validating"),
        ("validator", "pricing"),
        ("pricer", "price_sanity_check"),
        ("price_critic", "drafting_contract"),
        ("drafter", "contract_sanity_check"),
        ("contract_critic", "pending_sales_approval"),
        ("someone", "sending"),
        ("dispatcher", "sending"),
        ("dispatcher", "sent"),
    ]


def crash_at(patch, wanted, is_stored):
    saves, save = count(1), StoredQuotes.save

    def crashing(book, change):
        if next(saves) != wanted:
            return save(book, change)
        if is_stored:
            save(book, change)
        raise Crash

    patch.setattr(StoredQuotes, "save", crashing)


def test_a_crash_at_any_step_changes_neither_the_quote_nor_its_trail(tmp_path, monkeypatch):
    whole = submit(tmp_path / "whole", discount="0.2")
    for step in range(1, whole.revision + 1):
        folder = tmp_path / str(step)
        with monkeypatch.context() as patch:
            crash_at(patch, step, is_stored=True)
            with pytest.raises(Crash):
                submit(folder, discount="0.2")
        do(folder, DeskRunner.resume_all)
        with Store(folder) as store:
            assert StoredQuotes(store).get(ID) == whole
        assert trail(folder) == trail(tmp_path / "whole")


@pytest.mark.parametrize(
    ("by_smtp", "save", "is_stored", "status", "messages"),
    [
        (False, 1, True, "sent", 1),
        (False, 2, True, "send_unconfirmed", 0),
        (False, 3, False, "sent", 1),
        (True, 1, True, "sent", 1),
        (True, 2, True, "send_unconfirmed", 0),
        (True, 3, False, "send_unconfirmed", 1),
        (True, 3, True, "sent", 1),
    ],
)
def test_a_crash_around_the_send_never_repeats_it(
    tmp_path, monkeypatch, request, by_smtp, save, is_stored, status, messages
):
    relayed = request.getfixturevalue("smtp").messages if by_smtp else []
    submit(tmp_path)
    with monkeypatch.context() as patch:
        crash_at(patch, save, is_stored)
        with pytest.raises(Crash):
            do(tmp_path, DeskRunner.carry_on, ID, APPROVE)
    assert [do(tmp_path, DeskRunner.carry_on, ID).status for _ in range(2)] == [status] * 2
    assert len(relayed + outbox(tmp_path)) == messages


def test_eight_who_approve_and_resume_at_once_send_one_message(tmp_path, smtp):
    submit(tmp_path)
    with ThreadPoolExecutor(8) as pool:
        pairs = [
            (
                pool.submit(do, tmp_path, DeskRunner.carry_on, ID, APPROVE),
                pool.submit(do, tmp_path, DeskRunner.resume_all),
            )
            for _ in range(4)
        ]
    assert sum(isinstance(ruling.exception(), RulingRefused) for ruling, _ in pairs) == 3
    assert {quote.status for _, resumed in pairs for quote in resumed.result()} <= {"sent"}
    assert (len(smtp.messages), outbox(tmp_path)) == (1, [])
    assert b"rcpt to:<buying@northgate.example>" in smtp.commands
    assert any(line.startswith(b"auth plain") for line in smtp.commands)


def test_after_an_unconfirmed_send_only_a_new_approval_sends_again(tmp_path, smtp):
    submit(tmp_path)
    smtp.hangs_up = True
    assert do(tmp_path, DeskRunner.carry_on, ID, APPROVE).status == "send_unconfirmed"
    smtp.hangs_up = False
    assert (do(tmp_path, DeskRunner.resume_all), len(smtp.messages)) == ([], 1)
    assert (do(tmp_path, DeskRunner.carry_on, ID, APPROVE).status, len(smtp.messages)) == (
        "sent",
        2,
    )


def test_beyond_loopback_nothing_is_sent_without_tls(tmp_path, smtp, monkeypatch):
    monkeypatch.setattr(mail, "is_loopback", lambda host: False)
    submit(tmp_path)
    assert "STARTTLS" in do(tmp_path, DeskRunner.carry_on, ID, APPROVE).findings[0]
    assert [line[:4] for line in smtp.commands] == [b"ehlo"]


def test_a_mistyped_smtp_setting_keeps_the_hand_off_and_its_password(tmp_path, monkeypatch):
    submit(tmp_path)
    monkeypatch.setenv("HIGGLE_SMTP_URL", "smtp://desk:dummy@127.0.0.1:port")
    with pytest.raises(InputError, match="HIGGLE_SMTP_URL") as error:
        do(tmp_path, DeskRunner.carry_on, ID, APPROVE)
    assert "dummy" not in str(error.value)
    assert do(tmp_path, DeskRunner.carry_on, ID).status == "pending_sales_approval"


def test_names_stay_text_in_a_message(tmp_path):
    name = 'Müller, "A" <b@c.example> =?utf-8?q?=0D=0ABcc:_d@e.example?= {seller}'
    submit(tmp_path, replace(desk(), name=name), customer=name)
    do(tmp_path, DeskRunner.carry_on, ID, APPROVE)
    [message] = outbox(tmp_path)
    assert message["Bcc"] is None
    assert [one.addr_spec for one in message["From"].addresses] == ["quotes@meridian.example"]
    assert f"Payment. {name} pays {name} on" in message.get_content()


def test_what_the_approver_cannot_see_is_not_sent(tmp_path):
    submit(tmp_path, commodity="Den\u202eim\U000e0041")
    do(tmp_path, DeskRunner.carry_on, ID, APPROVE)
    assert "Commodity: Denim" in outbox(tmp_path)[0].get_content().splitlines()


def test_a_change_to_an_old_revision_is_not_stored(tmp_path):
    stale = replace(submit(tmp_path), revision=2)
    with Store(tmp_path) as store, pytest.raises(StoreError, match="Another process"):
        StoredQuotes(store).save(Change(stale, "ruling", "someone", ""))
    assert len(trail(tmp_path)) == 6
