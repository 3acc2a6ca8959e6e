"""The broker: one that the user names, or a private Mosquitto that lives as long as the run."""

import asyncio
import getpass
import hashlib
import os
import secrets
import shutil
import socket
import sys
from base64 import b64encode
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE
from tempfile import TemporaryDirectory
from urllib.parse import unquote, urlsplit

from msgspec import Struct

from protocol.errors import HiggleError, InputError
from protocol.urls import LOOPBACK
from protocol.withheld import withhold

_DEFAULT_PORTS = {"mqtt": 1883, "mqtts": 8883}
# Debian and Homebrew put it in folders that are often not on a user's PATH.
_SYSTEM_FOLDERS = ("/usr/sbin", "/usr/local/sbin", "/opt/homebrew/sbin")
_BROKER_PROCESS = Path(__file__).with_name("broker_process.py")
_START_SECONDS = 20
_HASH_ROUNDS = 101  # Mosquitto's own. The password is random, so more would add nothing.


class BrokerError(HiggleError):
    """There is no broker to talk through."""


class Broker(Struct, frozen=True):
    host: str
    port: int
    tls: bool = False
    username: str | None = None
    password: str | None = None

    def __repr__(self) -> str:
        """Its URL, without the credentials."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'mqtts' if self.tls else 'mqtt'}://{host}:{self.port}"


def parse_broker(url: str) -> Broker:
    url = url.strip()
    with suppress(ValueError):
        parts = urlsplit(url if "://" in url else f"mqtt://{url}")
        bare = parts.path in ("", "/") and not (parts.query or parts.fragment)
        if parts.scheme in _DEFAULT_PORTS and parts.hostname and parts.port != 0 and bare:
            return Broker(
                parts.hostname.encode("idna").decode(),
                parts.port or _DEFAULT_PORTS[parts.scheme],
                parts.scheme == "mqtts",
                parts.username and unquote(parts.username),
                parts.password and unquote(parts.password),
            )
    # The URL is not quoted, as it may hold a password.
    raise InputError(
        "Write the broker as mqtt://HOST:PORT, or mqtts://HOST:PORT for TLS. "
        "USER:PASSWORD@ may come before the host, percent-encoded."
    )


def named_broker() -> Broker | None:
    url = os.environ.get("HIGGLE_BROKER")
    return parse_broker(url) if url else None


def find_mosquitto() -> str:
    folders = os.pathsep.join((*os.get_exec_path(), *_SYSTEM_FOLDERS))
    program = shutil.which("mosquitto", path=folders)
    if program is None:
        raise BrokerError(
            "MQTT needs a broker, and Mosquitto is not installed. Install it with "
            "`sudo apt install mosquitto` or `brew install mosquitto`, or name a running broker "
            "with --broker or HIGGLE_BROKER."
        )
    return program


@asynccontextmanager
async def private_broker() -> AsyncIterator[Broker]:
    """It has a password, because a subscriber could read every party's offers."""
    with socket.create_server((LOOPBACK, 0)) as probe:
        port = probe.getsockname()[1]
    broker = Broker(LOOPBACK, port, False, "higgle", secrets.token_hex(16))
    async with run_mosquitto(broker):
        yield broker


@asynccontextmanager
async def run_mosquitto(broker: Broker) -> AsyncIterator[None]:
    """Serve the broker's port and credentials, on loopback alone."""
    program = find_mosquitto()
    folder = TemporaryDirectory(prefix="higgle-mqtt-")
    with folder as path:
        command = (
            sys.executable,
            "-IS",
            _BROKER_PROCESS,
            program,
            "-c",
            _configure(broker, Path(path)),
        )
        withhold()
        # In a session of its own it does not see Ctrl-C, so the agents can still sign off.
        process = await asyncio.create_subprocess_exec(
            *command, stdin=PIPE, stdout=DEVNULL, stderr=PIPE, start_new_session=True
        )
        try:
            await _await_start(process.stderr)
            # It has read its files, and a run that is killed later could not remove them.
            folder.cleanup()
            yield
        finally:
            if process.stdin is not None:
                process.stdin.close()
            await process.communicate()


def _configure(broker: Broker, folder: Path) -> Path:
    salt, password = secrets.token_bytes(12), (broker.password or "").encode()
    digest = hashlib.pbkdf2_hmac("sha512", password, salt, _HASH_ROUNDS)
    hashed = f"$7${_HASH_ROUNDS}${b64encode(salt).decode()}${b64encode(digest).decode()}"
    passwords, settings = folder / "passwords", folder / "mosquitto.conf"
    passwords.touch(0o600)
    passwords.write_text(f"{broker.username}:{hashed}\n")
    lines = (
        f"listener {broker.port} {LOOPBACK}",
        f"password_file {passwords}",
        # Started by root, it would become another user, who cannot read this folder.
        f"user {getpass.getuser()}",
        "set_tcp_nodelay true",
        # From version 2.1 its default is too little for the longest order. Each client has a limit.
        "max_packet_size 100000000",
        "log_type error",
        "log_type information",
        "log_timestamp false",
    )
    settings.write_text("\n".join(lines) + "\n")
    return settings


async def _await_start(log: asyncio.StreamReader | None) -> None:
    """Its own word, not an open port, shows that the listener is ours."""
    last = b"it said nothing"
    with suppress(TimeoutError):
        async with asyncio.timeout(_START_SECONDS):
            while log is not None and (line := await log.readline()):
                last = line.strip()
                if last.endswith(b" running"):
                    return
    raise BrokerError(
        f"Mosquitto did not start ({last.decode(errors='replace')}). It must be version 2 or "
        "later. Try again, or name a running broker with --broker or HIGGLE_BROKER."
    )
