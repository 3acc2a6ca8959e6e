"""Stripe's side of a wallet's payment: where to send it, and the intent that verifies it."""

import msgspec

from settlement.rails.rail import Transfer
from settlement.rails.stripe_api import KEYS_PER_REQUEST, ApiError, StripeApi
from settlement.rails.stripe_intent import (
    INTENTS,
    NETWORK,
    DepositAddress,
    connected_account,
    verification_params,
)

_ADDRESSES = "/v1/crypto/deposit_addresses"


class StandingAddress(DepositAddress):
    """One that takes any number of payments. With a `customer`, it takes only that one's."""

    id: str
    livemode: bool
    customer: str | None = None
    metadata: dict[str, str] = msgspec.field(default_factory=dict)


class _Labelled(msgspec.Struct):
    id: str
    metadata: dict[str, str]


class Transactions:
    """A wallet's reference is chosen before there is an intent, so it is in the metadata."""

    def __init__(self, api: StripeApi) -> None:
        self._api = api
        self._intent_ids: dict[tuple[str | None, str], str] = {}

    async def deposit_address(self, account: str | None) -> StandingAddress:
        """The account's oldest, so that it stays the same. One is made if there is none."""
        if open_to_all := await self._addresses(account):
            return open_to_all[-1]
        return await self._api.call(StandingAddress, "post", _ADDRESSES, account, network=NETWORK)

    async def owns(self, account: str | None, address: str) -> bool:
        known = await self._addresses(account) or [await self.deposit_address(account)]
        return address.lower() in {one.address.lower() for one in known}

    async def record(self, transfer: Transfer, reference: str, transaction_hash: str) -> None:
        """Ask Stripe to verify a transaction. It takes each once, so this is safe to repeat."""
        account = connected_account(transfer.payee)
        params = verification_params(transfer, reference, transaction_hash)
        for attempt in range(KEYS_PER_REQUEST):
            params["idempotency_key"] = f"{transaction_hash}-{attempt}"
            try:
                intent = await self._api.call(_Labelled, "post", INTENTS, account, **params)
            except ApiError as error:
                if error.code == "resource_already_exists":
                    return
                if not error.key_is_spoiled:
                    raise
            else:
                self._intent_ids[account, reference] = intent.id
                return
        raise self._api.keeps_failing(f"deal {transfer.deal_id}")

    async def intent_id(self, reference: str, account: str | None) -> str | None:
        """It lists, because Stripe's search can lag by an hour."""
        if (account, reference) not in self._intent_ids:
            async for intent in self._api.every(_Labelled, INTENTS, account):
                self.note(intent.id, intent.metadata, account)
                if (account, reference) in self._intent_ids:
                    break
        return self._intent_ids.get((account, reference))

    def note(self, intent_id: str, metadata: dict[str, str], account: str | None) -> None:
        if reference := metadata.get("reference"):
            self._intent_ids.setdefault((account, reference), intent_id)

    async def _addresses(self, account: str | None) -> list[StandingAddress]:
        every = self._api.every(StandingAddress, _ADDRESSES, account, network=NETWORK)
        return [one async for one in every if one.customer is None]
