"""Tell a person of each wait by mail, through the server that the quote desk uses."""

import shlex
import smtplib
from collections.abc import Collection, Iterator
from email.errors import HeaderParseError
from email.headerregistry import Address

from anyio import to_thread

from higgle.operations.notifications.channel import ANNOUNCED, DeliveryFailed, Notification
from higgle.operations.waiting import Waiting, WaitKind
from higgle.store.notifications import MAIL
from higgle.world.desk import mail
from protocol.a2cn import timestamp
from protocol.errors import InputError
from protocol.money import format_money
from protocol.text import clean
from settlement.ledger import Approval


class ByMail:
    def __init__(self, recipient: str, sender: str) -> None:
        self.name = MAIL
        self.kinds: Collection[WaitKind] = ANNOUNCED
        self._recipient = _read_address(recipient, "HIGGLE_NOTIFY_TO")
        self._sender = _read_address(sender, "HIGGLE_NOTIFY_FROM", "higgle")
        if (relay := mail.configured_relay()) is None:
            raise InputError(f"HIGGLE_NOTIFY_TO needs a mail server. Set {mail.SMTP_VARIABLE}.")
        self._relay = relay

    async def send(self, notification: Notification, now: int) -> None:
        subject, lines = _subject(notification.wait), _body(notification)
        message = mail.plain(self._sender, self._recipient, subject, notification.id, now, lines)
        # So that no out-of-office reply comes back (RFC 3834).
        message["Auto-Submitted"] = "auto-generated"
        try:
            await to_thread.run_sync(self._relay.send, message, abandon_on_cancel=True)
        except OSError as error:
            raise DeliveryFailed(_problem(error)) from error


def _subject(wait: Waiting) -> str:
    """None of anybody's words, since a header would decode what looks encoded in them."""
    if wait.approval is None:
        return f"A {wait.kind} waits for a person ({wait.id})"
    return f"{_total(wait.approval)} waits for approval ({wait.id})"


def _body(notification: Notification) -> Iterator[str]:
    wait, approval = notification.wait, notification.wait.approval
    facts = {"What": wait.what, "Buyer": wait.buyer, "Supplier": wait.supplier}
    if approval is not None:
        facts |= {"Total": _total(approval), "Expires": timestamp(approval.expires_at)}
    facts["Waits for"] = wait.whom
    # Each on one line, so that a name cannot pass for a link or a command of ours.
    yield from (f"{label}: {clean(fact)}" for label, fact in facts.items())
    yield from ("", "Rule on it in the console:", f"  {notification.url}", "", "Or at a terminal:")
    commands = [wait.command]
    if approval is not None:
        reject = wait.command.replace(" approve ", " reject ", 1)
        commands = [f"higgle approvals show {wait.id}", wait.command, reject]
    yield from (f"  {one} --state {shlex.quote(str(notification.folder))}" for one in commands)


def _total(approval: Approval) -> str:
    return format_money(approval.total_minor, approval.deal.opening.currency)


def _problem(error: OSError) -> str:
    match error:
        case smtplib.SMTPAuthenticationError():
            return f"The mail server refused the user or the password in {mail.SMTP_VARIABLE}."
        case smtplib.SMTPRecipientsRefused():
            return "The mail server refused the address in HIGGLE_NOTIFY_TO."
        case smtplib.SMTPSenderRefused():
            return f"The mail server refused HIGGLE_NOTIFY_FROM, with code {error.smtp_code}."
        case smtplib.SMTPResponseException():
            return f"The mail server answered with code {error.smtp_code}."
        case smtplib.SMTPNotSupportedError():
            return "The mail server does not offer STARTTLS, or does not take a password."
    return f"The mail server could not be reached ({type(error).__name__})."


def _read_address(typed: str, variable: str, name: str = "") -> Address:
    problem = f"To notify by mail, set {variable} to one address, such as buying@example.com."
    try:
        address = Address(name, addr_spec=typed)
    except (ValueError, IndexError, AttributeError, HeaderParseError) as error:
        raise InputError(problem) from error
    if not (typed.isascii() and address.addr_spec == typed and address.domain):
        raise InputError(problem)
    return address
