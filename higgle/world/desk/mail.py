"""Plain mail, and its ways out: an `.eml` file in the outbox, or an SMTP server."""

import os
import smtplib
import ssl
from collections.abc import Iterable
from contextlib import closing, suppress
from datetime import UTC, datetime
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP
from pathlib import Path
from urllib.parse import unquote, urlsplit

from msgspec import Struct

from protocol.errors import InputError
from protocol.urls import is_loopback
from supplier_agents.quote_desk.letter import envelope, letter
from supplier_agents.quote_desk.quote import Quote

SMTP_VARIABLE = "HIGGLE_SMTP_URL"

_PORTS = {"smtp": 587, "smtps": 465}
_TIMEOUT_SECONDS = 30


def compose(quote: Quote, now: int) -> EmailMessage:
    """Of the customer's words, only the checked address goes into a header."""
    head = envelope(quote)
    sender, to = Address(head.sender_name, addr_spec=head.sender), Address(addr_spec=head.recipient)
    return plain(sender, to, head.subject, f"{quote.id}.{quote.sends}", now, letter(quote))


def plain(
    sender: Address, recipient: Address, subject: str, id: str, now: int, lines: Iterable[str]
) -> EmailMessage:
    message = EmailMessage(SMTP)
    message["From"] = sender
    message["To"] = recipient
    message["Subject"] = subject
    message["Date"] = datetime.fromtimestamp(now, UTC)
    message["Message-ID"] = f"<{id}@{sender.domain}>"
    message.set_content("\n".join(lines), cte="quoted-printable")
    return message


def outbox(state: Path) -> Path:
    return state / "outbox"


def outbox_file(state: Path, quote: Quote) -> Path:
    return outbox(state) / f"{quote.id}-{quote.sends}.eml"


def write(message: EmailMessage, path: Path) -> None:
    """The file appears whole, or not at all."""
    path.parent.mkdir(mode=0o700, exist_ok=True)
    unfinished = path.with_suffix(".part")
    with unfinished.open("wb") as file:
        file.write(message.as_bytes())
        file.flush()
        os.fsync(file.fileno())
    unfinished.replace(path)


class Relay(Struct, frozen=True):
    host: str
    port: int
    is_implicit_tls: bool
    user: str
    password: str

    def send(self, message: EmailMessage) -> None:
        """Raises `OSError`, as all of smtplib's errors are."""
        with closing(self._connect()) as server:
            if not self.is_implicit_tls and not is_loopback(self.host):
                server.starttls(context=ssl.create_default_context())
            if self.user:
                server.login(self.user, self.password)
            server.send_message(message)
            # The server has taken the message, so a failed goodbye changes nothing.
            with suppress(OSError):
                server.quit()

    def _connect(self) -> smtplib.SMTP:
        if self.is_implicit_tls:
            context = ssl.create_default_context()
            return smtplib.SMTP_SSL(self.host, self.port, timeout=_TIMEOUT_SECONDS, context=context)
        return smtplib.SMTP(self.host, self.port, timeout=_TIMEOUT_SECONDS)


def configured_relay() -> Relay | None:
    if not (url := os.environ.get(SMTP_VARIABLE, "").strip()):
        return None
    with suppress(ValueError):
        parts = urlsplit(url)
        user, password = unquote(parts.username or ""), unquote(parts.password or "")
        if parts.scheme in _PORTS and parts.hostname and (user + password).isascii():
            host, port = parts.hostname.encode("idna").decode(), parts.port or _PORTS[parts.scheme]
            return Relay(host, port, parts.scheme == "smtps", user, password)
    # The value is not repeated, since it may hold a password.
    raise InputError(
        f"Write {SMTP_VARIABLE} as smtp://user:password@host:587 or smtps://..., in ASCII. "
        "Without it, quotes are written as .eml files."
    )
