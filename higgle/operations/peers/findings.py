"""What a check found. Every word of the peer's in it has been cleaned, and cut to length."""

import json
from collections.abc import Sequence
from decimal import Decimal
from typing import Literal

from a2a.types import AgentCard
from msgspec import Struct

from directory.listing import Listing
from protocol.errors import PeerError
from protocol.text import clean
from protocol.transports.a2a.logins import describe, wanted_scheme
from scenarios.schema import Remote

Kind = Literal["native", "plain", "a2cn", "directory", "broker", "unknown"]

_MOST_SHOWN = 20
_MAX_CHARACTERS = 200
_ITS_FAULT = "Ask whoever runs it to mend that."
_FIXES = {
    "unreachable": "If it is running, check the port and the scheme: http, https, mqtt or mqtts.",
    "broker_down": "If it is running, check the login, the port and the scheme: mqtt or mqtts. "
    "An agent's is http or https.",
    "redirect": "Give the address that it leads to, since no redirect is followed.",
    "timeout": "Try a longer --timeout, and give the scenario as much in `timeout_seconds`.",
    "no_card": "Give the agent's base address, or the full address of its card.",
    "no_interface": "Ask whoever runs it to offer JSON-RPC or HTTP+JSON as well.",
    "host_not_allowed": "If you trust that host, add it to `allowed_hosts` (here, --allow-host).",
    "needs_login": "Name the variable with the right secret as `token_env` (here, --token-env). "
    "It is sent only over TLS or loopback.",
    "no_payee": "Get its Stripe account from its people, and name that as `payee` (here, --payee).",
    "not_sold": "Ask for an item and a currency that it sells.",
    "out_of_stock": "Ask for fewer.",
    "minimums": "Ask for a quantity that meets its minimum and its pack size.",
    "unclear": "Check that it is a seller of this item. It must name a price per unit.",
    "busy": "Try again later.",
    "rate_limited": "Try again later.",
    "no_extension": "Ask whoever runs it for an A2A agent.",
    "no_record": "Ask whoever runs it to publish a signed record, and name that directory.",
}


class Obstacle(Struct, frozen=True):
    """Something that would stop a purchase."""

    code: str
    problem: str
    fix: str


class Interface(Struct, frozen=True):
    binding: str
    version: str
    url: str


class Seller(Struct, frozen=True):
    """A supplier whose signed record was verified. `items` are the first of `item_count`."""

    name: str
    did: str
    payee: str
    url: str
    currencies: list[str]
    item_count: int
    items: list[str]
    record_verified: bool = True


class Quote(Struct, frozen=True):
    """The answer to an enquiry. `said` is a plain agent's own words."""

    supplier: str
    item: str
    quantity: int
    unit_price: Decimal
    total: Decimal
    currency: str
    said: str


class Findings(Struct):
    """`ok` means that there is no obstacle. `scenario` has the lines to paste into one."""

    address: str
    ok: bool = True
    kind: Kind = "unknown"
    name: str | None = None
    interfaces: list[Interface] = []
    streaming: bool | None = None
    login: str | None = None
    skills: list[str] = []
    a2cn_version: str | None = None
    suppliers: list[Seller] = []
    enquiries: list[Quote] = []
    obstacles: list[Obstacle] = []
    notes: list[str] = []
    scenario: str | None = None

    def stop(self, error: PeerError, fix: str = "") -> None:
        self.ok, fix = False, fix or _FIXES.get(error.code, _ITS_FAULT)
        if (found := Obstacle(error.code, clean(str(error)), fix)) not in self.obstacles:
            self.obstacles.append(found)

    def note(self, remark: str) -> None:
        self.notes.append(clean(remark))

    def take_card(self, card: AgentCard) -> None:
        self.name, self.streaming = short(card.name), card.capabilities.streaming
        self.interfaces = [
            Interface(short(one.protocol_binding), short(one.protocol_version), short(one.url))
            for one in card.supported_interfaces[:_MOST_SHOWN]
        ]
        self.skills = [short(one.name or one.id) for one in card.skills[:_MOST_SHOWN]]
        try:
            self.login = describe(wanted[0]) if (wanted := wanted_scheme(card)) else None
        except PeerError as error:
            self.login = "mutual TLS, or several at once"
            self.stop(error, "Ask whoever runs it for a login that takes one key or token.")

    def take_listings(self, listings: Sequence[Listing]) -> None:
        by_did: dict[str, list[Listing]] = {}
        for one in listings:
            by_did.setdefault(one.did, []).append(one)
        for own in by_did.values():
            first, items = own[0], list(dict.fromkeys(one.item for one in own))
            who = map(short, (first.supplier, first.did, first.payee, first.url))
            sold = sorted({one.currency for one in own}), len(items)
            name, did, payee, url = who
            shown = list(map(short, items[:_MOST_SHOWN]))
            self.suppliers.append(Seller(name, did, payee, url, *sold, shown))

    def write_scenario(self, remote: Remote) -> None:
        """Only what the user typed goes in, so no peer can write itself a host or a payee."""
        lines = [f"directory: {_scalar(remote.directory)}"] if remote.directory else ["urls:"]
        for peer in remote.peers:
            lines.append(f"  - url: {_scalar(peer.url)}")
            if self.kind == "plain":
                lines.append(f"    payee: {peer.payee or 'acct_...  # its Stripe account'}")
            if peer.token_env:
                lines.append(f"    token_env: {peer.token_env}")
        if remote.allowed_hosts:
            lines.append(f"allowed_hosts: {json.dumps(remote.allowed_hosts)}")
        if remote.timeout_seconds > Remote().timeout_seconds:
            lines.append(f"timeout_seconds: {remote.timeout_seconds}")
        self.scenario = "\n  ".join(["suppliers:", *lines]) + "\n"


def short(text: str) -> str:
    return clean(text, _MAX_CHARACTERS)


def _scalar(url: str) -> str:
    return json.dumps(url) if url.endswith(":") else url
