"""A Stripe PaymentIntent: how to ask for one, and whether the one we got is safe to pay."""

import re
from typing import Any

import msgspec

from settlement.rails.rail import RailError, Status, Transfer, TransferReceipt

NETWORK = "base"
TOKEN = "usdc"
INTENTS = "/v1/payment_intents"

_PAYEE = re.compile(r"acct_[A-Za-z0-9_]+|did:\S+")
_ADDRESS = re.compile(r"0x[0-9a-fA-F]{40}")

# USDC on Base's test network, which a sandbox might name, and on Base, which Stripe documents.
_USDC_CONTRACTS = {
    "0x036cbd53842c5426634e7929541ec2318f3dcf7e",
    "0x833589fcd6edb6e08f4c7c32d4f71b54bda02913",
}

# Intents are confirmed as they are created, so one that wants a payment method has failed.
_STATUSES: dict[str, Status] = {
    "requires_action": "open",
    "processing": "processing",
    "succeeded": "paid",
    "requires_payment_method": "failed",
    "canceled": "failed",
}


class _Token(msgspec.Struct):
    token_currency: str
    token_contract_address: str


class DepositAddress(msgspec.Struct):
    address: str
    supported_tokens: list[_Token]

    @property
    def contracts(self) -> set[str]:
        """Those that it names for USDC, in lower case."""
        usdc = (one for one in self.supported_tokens if one.token_currency == TOKEN)
        return {one.token_contract_address.lower() for one in usdc}

    def takes(self, contract: str) -> bool:
        return bool(_ADDRESS.fullmatch(self.address)) and contract.lower() in self.contracts


class _DisplayDetails(msgspec.Struct):
    deposit_addresses: dict[str, DepositAddress | None]


class _NextAction(msgspec.Struct):
    crypto_display_details: _DisplayDetails | None = None


class _Deposit(msgspec.Struct):
    network: str | None = None
    token_currency: str | None = None
    transaction_hash: str | None = None


class _MethodDetails(msgspec.Struct):
    crypto: _Deposit | None = None


class _Charge(msgspec.Struct):
    amount_refunded: int = 0
    payment_method_details: _MethodDetails | None = None


class _PaymentError(msgspec.Struct):
    message: str | None = None


class PaymentIntent(msgspec.Struct):
    """The fields that we read. The stable SDK has no types for those in preview."""

    id: str
    status: str
    amount: int
    amount_received: int
    currency: str
    livemode: bool
    metadata: dict[str, str]
    next_action: _NextAction | None = None
    latest_charge: _Charge | None = None
    last_payment_error: _PaymentError | None = None

    @property
    def deposit_address(self) -> DepositAddress | None:
        """Where to pay. Stripe shows it only while it waits for the deposit."""
        details = self.next_action.crypto_display_details if self.next_action else None
        return details.deposit_addresses.get(NETWORK) if details else None

    @property
    def deposit(self) -> _Deposit:
        details = self.latest_charge.payment_method_details if self.latest_charge else None
        return details.crypto if details and details.crypto else _Deposit()


def connected_account(payee: str | None) -> str | None:
    """The account to act as, or None for the key's own."""
    return payee if payee and payee.startswith("acct_") else None


def check_payee(transfer: Transfer) -> None:
    if not _PAYEE.fullmatch(transfer.payee):
        raise RailError(
            f"Deal {transfer.deal_id}: the payee {transfer.payee!r} is neither a connected "
            "account (acct_...) nor a DID (did:...)."
        )


def creation_params(transfer: Transfer) -> dict[str, Any]:
    return {
        "amount": transfer.amount_minor,
        "currency": "usd",
        "confirm": True,
        "payment_method_types": ["crypto"],
        "payment_method_data": {"type": "crypto"},
        "payment_method_options": {
            "crypto": {"mode": "deposit", "deposit_options": {"networks": [NETWORK]}}
        },
        "metadata": _metadata(transfer),
    }


def verification_params(
    transfer: Transfer, reference: str, transaction_hash: str
) -> dict[str, Any]:
    """For money that is on the chain already."""
    sent = {"network": NETWORK, "transaction_hash": transaction_hash}
    crypto = {"mode": "transaction_verification", "transaction_verification_options": sent}
    return creation_params(transfer) | {
        "payment_method_options": {"crypto": crypto},
        "metadata": _metadata(transfer) | {"reference": reference},
    }


def check_intent(intent: PaymentIntent, transfer: Transfer, is_live: bool = False) -> None:
    """Refuse an intent that differs from the transfer in anything that Stripe shows."""
    matches = {
        "amount": intent.amount == transfer.amount_minor,
        "currency": intent.currency == "usd",
        "mode": intent.livemode == is_live,
        **{name: intent.metadata.get(name) == value for name, value in _metadata(transfer).items()},
    }
    if intent.status == "requires_action":
        matches |= _address_matches(intent.deposit_address)
    elif intent.status == "succeeded":
        matches["amount received"] = intent.amount_received == transfer.amount_minor
        matches["network"] = intent.deposit.network == NETWORK
        matches["token"] = intent.deposit.token_currency == TOKEN
    if wrong := [name.replace("_", " ") for name, right in matches.items() if not right]:
        raise RailError(
            f"PaymentIntent {intent.id} ({intent.status}) does not match part {transfer.part} of "
            f"deal {transfer.deal_id}: wrong {', '.join(wrong)}. Inspect it before paying again."
        )


def to_receipt(intent: PaymentIntent, account: str | None) -> TransferReceipt:
    status = _STATUSES.get(intent.status)
    if status is None:
        raise RailError(
            f"PaymentIntent {intent.id} is {intent.status!r}, which a deposit never is. "
            "Inspect it before paying again."
        )
    error = intent.last_payment_error
    failure = error.message if error and error.message else f"The intent is {intent.status}."
    return TransferReceipt(
        status=status,
        reference=intent.metadata.get("reference", intent.id),
        amount_minor=intent.amount_received if status == "paid" else intent.amount,
        payee=account or intent.metadata.get("payee", ""),
        network=intent.deposit.network or NETWORK,
        address=intent.deposit_address.address if intent.deposit_address else None,
        transaction_hash=intent.deposit.transaction_hash,
        detail=failure if status == "failed" else "",
    )


def to_transfer(intent: PaymentIntent) -> Transfer | None:
    """The transfer that an intent was opened for, or None if higgle did not open it."""
    named = intent.metadata
    try:
        part, parts = map(int, named["part"].split("/"))
        return Transfer(
            named["transfer_key"],
            named["deal_id"],
            part,
            parts,
            intent.amount,
            named["payee"],
            named["record_hash"],
            named.get("ledger_id", ""),
        )
    except (KeyError, ValueError):
        return None


def _metadata(transfer: Transfer) -> dict[str, str]:
    named = {
        "transfer_key": transfer.key,
        "deal_id": transfer.deal_id,
        "part": f"{transfer.part}/{transfer.parts}",
        "payee": transfer.payee,
        "record_hash": transfer.record_hash,
        "ledger_id": transfer.ledger_id,
    }
    # Stripe keeps no empty value.
    return {name: value for name, value in named.items() if value}


def _address_matches(target: DepositAddress | None) -> dict[str, bool]:
    if target is None:
        return {"network": False}
    return {
        "deposit address": _ADDRESS.fullmatch(target.address) is not None,
        "token": bool(target.contracts),
        "token contract": target.contracts <= _USDC_CONTRACTS,
    }
