"""Where a service listens, and the URL by which others know it."""

import socket
import ssl
from ipaddress import ip_address
from pathlib import Path

from msgspec import Struct

from protocol.errors import HiggleError, InputError
from protocol.urls import LOOPBACK, check_url, is_loopback

_BACKLOG = 2048


class Endpoint(Struct, frozen=True):
    """Port 0 is any free port. `public_url` is for a service behind a proxy or a DNS name."""

    host: str = LOOPBACK
    port: int = 0
    public_url: str | None = None
    tls_cert: Path | None = None
    tls_key: Path | None = None

    @property
    def is_loopback(self) -> bool:
        return is_loopback(self.host)

    @property
    def is_nameless(self) -> bool:
        """Whether it listens on every address, and no public URL says which is its own."""
        try:
            is_wildcard = ip_address(self.host).is_unspecified
        except ValueError:
            is_wildcard = not self.host
        return is_wildcard and self.public_url is None

    def __post_init__(self) -> None:
        if self.public_url is not None:
            check_url(self.public_url, "--public-url")
        if self.tls_cert is None and self.tls_key is None:
            return
        if self.tls_cert is None or self.tls_key is None:
            raise InputError("Give --tls-cert and --tls-key together.")
        try:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(self.tls_cert, self.tls_key, password="")
        except OSError as error:
            raise InputError(
                f"Cannot use {self.tls_cert} and {self.tls_key} for TLS: {error.strerror}. "
                "Give a PEM certificate and its unencrypted PEM key."
            ) from error

    def listen(self) -> socket.socket:
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        # asyncio turns Nagle's algorithm off only on sockets that say they are TCP.
        listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
        try:
            # A restarted service must get its port back while old connections linger.
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            listener.bind((self.host, self.port))
            listener.listen(_BACKLOG)
        except (OSError, TypeError) as error:
            listener.close()
            raise HiggleError(
                f"Cannot listen on {self.host!r}, port {self.port}: {error}. "
                "Check --host, or choose another --port; 0 takes any free one."
            ) from error
        return listener

    def url(self, listener: socket.socket) -> str:
        """The base URL, with no slash at its end."""
        if self.public_url is not None:
            return check_url(self.public_url, "--public-url")
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'https' if self.tls_cert else 'http'}://{host}:{listener.getsockname()[1]}"
