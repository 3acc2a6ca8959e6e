"""The JSON of intents, charges, refunds and events, with the preview API's field names."""

import secrets

import base58

from settlement.rails.stripe_sim.api_replies import Json
from settlement.rails.stripe_sim.params import Deposit, NewIntent

_EVENT_VERSION = "2026-07-29.preview"
_USDC_CONTRACTS = {
    "base": "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913",
    "solana": "EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v",
    "tempo": "0x20c000000000000000000000b9537d11c60e8b50",
}
DEPOSIT_FAILED = ("payment_intent_payment_attempt_failed", "The crypto deposit failed.")
DECLINED = (
    "payment_method_provider_decline",
    "The transaction did not send this amount of USDC to this account's deposit address.",
)


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(12)}"


def new_intent(request: NewIntent, now: float) -> Json:
    intent_id = new_id("pi")
    addresses = {network: _deposit_address(network) for network in request.networks}
    return {
        "id": intent_id,
        "object": "payment_intent",
        "amount": request.amount_minor,
        "amount_capturable": 0,
        "amount_received": 0,
        "capture_method": "automatic_async",
        "client_secret": new_id(f"{intent_id}_secret"),
        "confirmation_method": "automatic",
        "created": int(now),
        "currency": "usd",
        "description": request.description,
        "last_payment_error": None,
        "latest_charge": None,
        "livemode": False,
        "metadata": request.metadata,
        "next_action": {
            "type": "crypto_display_details",
            "crypto_display_details": {"deposit_addresses": addresses},
        },
        "payment_method": new_id("pm"),
        "payment_method_options": {
            "crypto": {"mode": "deposit", "deposit_options": {"networks": request.networks}}
        },
        "payment_method_types": ["crypto"],
        "status": "requires_action",
    }


def verifying(intent: Json, transaction_hash: str, now: float) -> Json:
    """A new intent, turned to money that is said to be on the chain."""
    sent = {"network": "base", "transaction_hash": transaction_hash}
    crypto = {"mode": "transaction_verification", "transaction_verification_options": sent}
    return intent | {
        "status": "processing",
        "next_action": None,
        "payment_method_options": {"crypto": crypto},
        "latest_charge": new_charge(intent, Deposit("base", None, transaction_hash), now),
    }


def is_from_wallet(intent: Json) -> bool:
    return bool(intent["payment_method_options"]["crypto"]["mode"] == "transaction_verification")


def deposit_of(intent: Json) -> Json:
    deposit: Json = intent["latest_charge"]["payment_method_details"]["crypto"]
    return deposit


def transaction_of(intent: Json) -> str:
    return str(deposit_of(intent)["transaction_hash"])


def standing_address(address: str, contract: str, chain: str, now: float) -> Json:
    """Its metadata lets a buyer see, before it pays, which chain the simulator would look at."""
    return {
        "id": f"cda_{address[2:26].lower()}",
        "object": "crypto.deposit_address",
        "address": address,
        "created": int(now),
        "customer": None,
        "livemode": False,
        "metadata": {"simulator_chain": chain},
        "network": "base",
        "supported_tokens": [{"token_currency": "usdc", "token_contract_address": contract}],
    }


def new_charge(intent: Json, deposit: Deposit, now: float) -> Json:
    return {
        "id": new_id("py"),
        "object": "charge",
        "amount": intent["amount"],
        "amount_captured": 0,
        "amount_refunded": 0,
        "captured": False,
        "created": int(now),
        "currency": intent["currency"],
        "failure_code": None,
        "failure_message": None,
        "livemode": False,
        "paid": False,
        "payment_intent": intent["id"],
        "payment_method_details": {
            "type": "crypto",
            "crypto": {
                "buyer_address": deposit.buyer_wallet,
                "network": deposit.network,
                "token_currency": "usdc",
                "transaction_hash": deposit.transaction_hash,
            },
        },
        "refunded": False,
        "status": "pending",
    }


def succeeded(intent: Json) -> Json:
    amount = intent["amount"]
    charge = {"status": "succeeded", "paid": True, "captured": True, "amount_captured": amount}
    return intent | {
        "status": "succeeded",
        "amount_received": amount,
        "latest_charge": intent["latest_charge"] | charge,
    }


def failed(intent: Json, why: tuple[str, str] = DEPOSIT_FAILED) -> Json:
    code, message = why
    error = {"type": "invalid_request_error", "code": code, "message": message}
    charge = {"status": "failed", "failure_code": code, "failure_message": message}
    return intent | {
        "status": "requires_payment_method",
        "payment_method": None,
        "last_payment_error": error,
        "latest_charge": intent["latest_charge"] | charge,
    }


def canceled(intent: Json, reason: str | None, now: float) -> Json:
    ending = {"canceled_at": int(now), "cancellation_reason": reason}
    return intent | ending | {"status": "canceled", "next_action": None}


def new_refund(intent: Json, amount_minor: int, metadata: dict[str, str], now: float) -> Json:
    return {
        "id": new_id("pyr"),
        "object": "refund",
        "amount": amount_minor,
        "charge": intent["latest_charge"]["id"],
        "created": int(now),
        "currency": intent["currency"],
        "metadata": metadata,
        "payment_intent": intent["id"],
        "reason": None,
        "status": "pending",
    }


def refunded(intent: Json, total_minor: int) -> Json:
    """The total counts a refund from when it is asked for, and no longer once it has failed."""
    charge = {"amount_refunded": total_minor, "refunded": total_minor == intent["amount"]}
    return intent | {"latest_charge": intent["latest_charge"] | charge}


def shown(intent: Json, expand: bool) -> Json:
    """An intent is kept with its charge inside it, which the API shows only when asked."""
    charge = intent["latest_charge"]
    return intent if expand or charge is None else intent | {"latest_charge": charge["id"]}


def account(id: str) -> Json:
    return {"id": id, "object": "account"}


def page(url: str, found: list[Json], limit: int) -> Json:
    """`found` has one more than `limit` if a further page exists."""
    return {"object": "list", "url": url, "has_more": len(found) > limit, "data": found[:limit]}


def new_event(happening: str, intent: Json, account: str, now: float) -> Json:
    return {
        "id": new_id("evt"),
        "object": "event",
        **({"account": account} if account else {}),
        "api_version": _EVENT_VERSION,
        "created": int(now),
        "data": {"object": shown(intent, expand=False)},
        "livemode": False,
        "pending_webhooks": 1,
        "type": f"payment_intent.{happening}",
    }


def _deposit_address(network: str) -> Json:
    if network == "solana":
        address = base58.b58encode(secrets.token_bytes(32)).decode()
    else:
        address = "0x" + secrets.token_hex(20)
    token = {"token_currency": "usdc", "token_contract_address": _USDC_CONTRACTS[network]}
    return {"address": address, "supported_tokens": [token]}
