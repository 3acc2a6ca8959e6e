"""Read and validate Stripe's bracketed form encoding."""

import re
from collections.abc import Collection
from urllib.parse import parse_qsl

from msgspec import Struct

from settlement.rails.stripe_sim.api_replies import TurnedDown

MIN_AMOUNT_MINOR = 50
MAX_AMOUNT_MINOR = 1_000_000
NETWORKS = ("base", "solana", "tempo")
SUCCEEDS = "0x" + "testsuccess".rjust(64, "0")
FAILS = "0x" + "testfailed".rjust(64, "0")

_MODE = "payment_method_options[crypto][mode]"
_NETWORKS = "payment_method_options[crypto][deposit_options][networks]"
_VERIFICATION = "payment_method_options[crypto][transaction_verification_options]"
_SENT_ON, _SENT_IN = f"{_VERIFICATION}[network]", f"{_VERIFICATION}[transaction_hash]"
_TYPES_RENAMED_IN = "2026-08-26"
_CANCELLATION_REASONS = ("abandoned", "duplicate", "fraudulent", "requested_by_customer")


class Parameters:
    """A request's parameters. The items of a list share its name, without their index."""

    def __init__(self, encoded: str) -> None:
        self.values: dict[str, list[str]] = {}
        self.metadata: dict[str, str] = {}
        for name, value in parse_qsl(encoded, keep_blank_values=True):
            if entry := re.fullmatch(r"metadata\[([^\[\]]+)\]", name):
                self.metadata[entry[1]] = value
            else:
                self.values.setdefault(re.sub(r"\[[0-9]*\]$", "", name), []).append(value)

    def allow(self, *names: str) -> None:
        for name in [*self.values, *(["metadata"] if self.metadata else [])]:
            if name not in names:
                message = f"Received unknown parameter: {name}"
                raise TurnedDown(message, code="parameter_unknown", param=name)

    def optional(self, name: str) -> str | None:
        return self.values[name][-1] if name in self.values else None

    def several(self, name: str, choices: Collection[str] | None = None) -> list[str]:
        if not self.optional(name):
            raise TurnedDown(
                f"Missing required param: {name}.", code="parameter_missing", param=name
            )
        if choices is not None and not set(self.values[name]) <= set(choices):
            raise TurnedDown(f"Invalid {name}: must be one of {', '.join(choices)}", param=name)
        return self.values[name]

    def one(self, name: str, choices: Collection[str] | None = None) -> str:
        return self.several(name, choices)[-1]

    def integer(self, name: str) -> int:
        text = self.one(name)
        if not re.fullmatch(r"-?[0-9]{1,18}", text):
            raise TurnedDown(
                f"Invalid integer: {text}", code="parameter_invalid_integer", param=name
            )
        return int(text)

    def expands(self, field: str) -> bool:
        return "expand" in self.values and bool(self.several("expand", [field]))


class NewIntent(Struct, frozen=True):
    """With a `transaction_hash` it is to verify that, and without one it waits for a deposit."""

    amount_minor: int
    networks: list[str]
    description: str | None
    metadata: dict[str, str]
    transaction_hash: str | None = None


class Deposit(Struct, frozen=True):
    network: str
    buyer_wallet: str | None
    transaction_hash: str


class NewRefund(Struct, frozen=True):
    """With no amount, it is for all that is left."""

    intent_id: str
    amount_minor: int | None
    metadata: dict[str, str]


def read_new_intent(form: Parameters, version: str, preview_access: bool) -> NewIntent:
    renamed = version >= _TYPES_RENAMED_IN
    types = "allowed_payment_method_types" if renamed else "payment_method_types"
    is_verifying = form.optional(_MODE) == "transaction_verification"
    options = (_MODE, _SENT_ON, _SENT_IN) if is_verifying else (_MODE, _NETWORKS)
    preview = options if preview_access and version.endswith(".preview") else ()
    general = ("amount", "currency", "confirm", "description", "expand", "metadata")
    form.allow(*general, types, "payment_method_data[type]", *preview)
    form.one("currency", ["usd"])
    form.one("confirm", ["true"])
    form.several(types, ["crypto"])
    form.one("payment_method_data[type]", ["crypto"])
    form.one(_MODE, ["deposit", "transaction_verification"])
    return NewIntent(
        _amount(form),
        form.several(_SENT_ON, ["base"]) if is_verifying else form.several(_NETWORKS, NETWORKS),
        form.optional("description"),
        _metadata(form),
        _transaction_hash(form) if is_verifying else None,
    )


def read_deposit(form: Parameters) -> Deposit:
    form.allow("network", "token_currency", "buyer_wallet", "transaction_hash", "expand")
    form.one("token_currency", ["usdc"])
    return Deposit(
        form.one("network", NETWORKS),
        form.one("buyer_wallet"),
        form.one("transaction_hash", [SUCCEEDS, FAILS]),
    )


def read_reason(form: Parameters) -> str | None:
    """Why an intent is cancelled, if the call says."""
    name = "cancellation_reason"
    form.allow(name, "expand")
    return form.one(name, _CANCELLATION_REASONS) if name in form.values else None


def read_refund(form: Parameters) -> NewRefund:
    form.allow("payment_intent", "amount", "metadata")
    amount_minor = form.integer("amount") if "amount" in form.values else None
    if amount_minor is not None and amount_minor < 1:
        raise TurnedDown("Invalid amount: must be at least 1", param="amount")
    return NewRefund(form.one("payment_intent"), amount_minor, _metadata(form))


def read_page(form: Parameters, *others: str) -> tuple[int, str | None]:
    form.allow("limit", "starting_after", *others)
    limit = form.integer("limit") if "limit" in form.values else 10
    if not 1 <= limit <= 100:
        raise TurnedDown("Invalid limit: must be from 1 to 100", param="limit")
    return limit, form.optional("starting_after")


def _amount(form: Parameters) -> int:
    amount_minor = form.integer("amount")
    if amount_minor < MIN_AMOUNT_MINOR:
        raise TurnedDown(
            "Amount must be at least $0.50 usd", code="amount_too_small", param="amount"
        )
    if amount_minor > MAX_AMOUNT_MINOR:
        message = "Amount must be no more than $10,000.00 usd"
        raise TurnedDown(message, code="amount_too_large", param="amount")
    return amount_minor


def _transaction_hash(form: Parameters) -> str:
    if not re.fullmatch(r"0x[0-9a-f]{64}", text := form.one(_SENT_IN).lower()):
        raise TurnedDown("Invalid transaction hash.", param=_SENT_IN)
    return text


def _metadata(form: Parameters) -> dict[str, str]:
    entries = form.metadata
    if len(entries) > 50 or any(len(key) > 40 or len(text) > 500 for key, text in entries.items()):
        message = "Metadata holds up to 50 keys of 40 characters, with values of 500."
        raise TurnedDown(message, param="metadata")
    # An empty value is how the API unsets a key.
    return {key: text for key, text in entries.items() if text}
