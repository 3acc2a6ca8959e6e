"""Pay from a wallet to a Stripe deposit address, and then have Stripe verify the transaction.

The chain is what makes money move once, since USDC takes each nonce once. It is also the record:
a store and a simulator can be turned back, and Stripe may never have been told.
"""

from collections.abc import Collection
from contextlib import suppress

from msgspec.structs import replace

from protocol.withheld import WALLET_KEY
from settlement.rails.rail import PaymentRequest, RailError, Transfer, TransferReceipt, check_amount
from settlement.rails.stripe import StripeRail
from settlement.rails.stripe_intent import NETWORK, TOKEN, check_payee, connected_account
from settlement.rails.wallet.node import THE_CHAIN, Node, Transaction
from settlement.rails.wallet.references import (
    is_ours,
    memo_of,
    nonce_of,
    read_memo,
    read_reference,
    reference_of,
)
from settlement.rails.wallet.usdc import UNITS_PER_CENT, Usdc, Use
from settlement.rails.wallet.wallet import Wallet, address_of, await_pending

_CANCELLED = "Its authorisation was cancelled on the chain."
_UNTOLD = "The USDC has moved, and Stripe has yet to confirm it."


class WalletRail:
    """Without the `key` of its `address` it reads and refunds, and can neither pay nor void."""

    min_transfer_minor = StripeRail.min_transfer_minor
    max_transfer_minor = StripeRail.max_transfer_minor

    def __init__(
        self,
        name: str,
        stripe: StripeRail,
        node: Node,
        address: str,
        key: bytes | None,
        ceiling_minor: int | None = None,
        *,
        is_bundled: bool = False,
        deadline_seconds: float = 45,
    ) -> None:
        self.name = name
        self._stripe = stripe
        self._node = node
        self._address = address
        self._key = key if key and address_of(key) == address else None
        self._ceiling_minor = ceiling_minor
        self._is_bundled = is_bundled
        self._deadline_seconds = deadline_seconds
        self._found: Usdc | None = None

    async def account(self) -> str:
        """A bundled simulator has no part in it, since a new one learns everything again."""
        wallet = f"{self._address} on {(await self._usdc()).chain}"
        await self._deposit_address("")
        return wallet if self._is_bundled else f"{wallet}, with {await self._stripe.account()}"

    async def open(self, transfer: Transfer) -> str:
        check_amount(self, transfer)
        check_payee(transfer)
        await self._wallet()
        return reference_of(transfer)

    async def fund(self, transfer: Transfer, reference: str) -> TransferReceipt:
        if (use := await self._checked_use(transfer, reference)) is None:
            wallet, recipient = await self._wallet(), await self._deposit_address(transfer.payee)
            nonce, memo = nonce_of(transfer), memo_of(transfer)
            await wallet.pay(nonce, recipient, transfer.amount_minor, memo)
            use = await self._checked_use(transfer, reference)
        return await self._conclude(transfer, reference, use)

    async def void(self, transfer: Transfer, reference: str) -> TransferReceipt:
        """Another copy may have signed, so even a nonce that this one never did is cancelled."""
        if (use := await self._checked_use(transfer, reference)) is None:
            await (await self._wallet()).cancel(nonce_of(transfer), memo_of(transfer))
            use = await self._checked_use(transfer, reference)
        return await self._conclude(transfer, reference, use)

    async def refund(self, transfer: Transfer, reference: str, total_minor: int) -> TransferReceipt:
        if read_reference(reference) is not None:
            use = await self._checked_use(transfer, reference)
            if use is None or (await self._conclude(transfer, reference, use)).status != "paid":
                raise RailError(f"{reference} did not pay that much, so it was not refunded.")
        return await self._stripe.refund(transfer, reference, total_minor)

    async def look_up(self, reference: str, payee: str) -> TransferReceipt | None:
        if (named := read_reference(reference)) is None:
            return await self._stripe.look_up(reference, payee)
        nonce, amount_minor = named
        receipt = TransferReceipt("open", reference, amount_minor, payee, NETWORK)
        if (use := await self._use(nonce)) is None:
            return receipt
        if use.has_paid and not await self._is_for(use, reference):
            return replace(receipt, status="failed", detail="Its key paid another transfer.")
        return _standing(
            receipt, use, await self._stripe.look_up(reference, payee) if use.has_paid else None
        )

    async def requests(
        self, since: int, payees: Collection[str] | None = None
    ) -> list[PaymentRequest]:
        """Stripe's list, put right by the chain. A request that was never signed is in neither.

        Stripe is told of any payment to one of the `payees` that it has not heard of.
        """
        uses = await self._uses_since(since)
        listed = await self._stripe.requests(since, payees)
        told = {(one.receipt.transaction_hash, nonce_of(one.transfer)): one for one in listed}
        found = []
        for use in uses:
            known = told.get((use.transaction_hash, use.nonce))
            transfer = known.transfer if known else await self._memo(use)
            if transfer is None or (payees is not None and transfer.payee not in payees):
                continue
            receipt = _standing(_unpaid(transfer), use, known.receipt if known else None)
            if payees and use.has_paid and not known:
                with suppress(RailError):
                    receipt = await self._conclude(transfer, receipt.reference, use)
            found.append(PaymentRequest(transfer, receipt))
        shown = {one.receipt.reference for one in found}
        return [one for one in listed if one.receipt.reference not in shown] + found

    async def _uses_since(self, since: int) -> list[Use]:
        usdc = await self._usdc()
        await await_pending(usdc, self._address, self._deadline_seconds)
        head = await self._node.block()
        first = await self._node.block_before(since, head)
        uses = await usdc.uses(self._address, first, head.number)
        return [one for one in uses if is_ours(one.nonce)]

    async def _usdc(self) -> Usdc:
        self._found = self._found or await Usdc.find(self._node, is_live=self._stripe.is_live)
        return self._found

    async def _wallet(self) -> Wallet:
        if self._key is None:
            raise RailError(
                f"This purchase pays from the wallet {self._address}. "
                f"Set {WALLET_KEY} to that wallet's key, and try again."
            )
        return Wallet(await self._usdc(), self._key, self._ceiling_minor, self._deadline_seconds)

    async def _deposit_address(self, payee: str) -> str:
        """Asking as the payee is what proves that the address is the payee's."""
        usdc = await self._usdc()
        target = await self._stripe.transactions.deposit_address(connected_account(payee))
        if target.metadata.get("simulator_chain", usdc.chain) != usdc.chain:
            raise RailError(
                "The Stripe simulator watches another chain, so it would never see the payment. "
                "Serve it with the buyer's HIGGLE_CHAIN_URL."
            )
        is_right_mode = target.livemode == self._stripe.is_live
        if not (is_right_mode and target.takes(usdc.network.contract)):
            raise RailError(
                f"Stripe's deposit address does not take {TOKEN.upper()} on {usdc.network.name}, "
                "so nothing was signed."
            )
        return target.address

    async def _use(self, nonce: bytes) -> Use | None:
        usdc, head = await self._usdc(), await self._node.block()
        if not await usdc.is_used(self._address, nonce, head.number):
            return None
        if not (uses := await usdc.uses(self._address, 0, head.number, nonce)):
            raise _not_shown()
        return uses[0]

    async def _checked_use(self, transfer: Transfer, reference: str) -> Use | None:
        if reference != reference_of(transfer):
            raise RailError(f"{reference} was not opened for this transfer, so it was not paid.")
        use = await self._use(nonce_of(transfer))
        if use and use.has_paid and not await self._is_for(use, reference):
            raise RailError(
                "This payment's key was used before, as by another copy of this store. "
                "`higgle resume` takes that payment over, and pays nothing twice."
            )
        return use

    async def _is_for(self, use: Use, reference: str) -> bool:
        """With no memo, the amount has to do."""
        if transfer := await self._memo(use):
            return reference_of(transfer) == reference
        moved = await (await self._usdc()).movement(use)
        return read_reference(reference) == (use.nonce, moved.units // UNITS_PER_CENT)

    async def _memo(self, use: Use) -> Transfer | None:
        """Anybody can submit an authorisation, so only the wallet's own memo is believed."""
        sent = await self._node.call(Transaction, "eth_getTransactionByHash", use.transaction_hash)
        if sent.sender.lower() != self._address.lower():
            return None
        return read_memo(bytes.fromhex(sent.input[2:]))

    async def _conclude(
        self, transfer: Transfer, reference: str, use: Use | None
    ) -> TransferReceipt:
        """Tell Stripe of a payment, unless it knows, and wait for its verdict."""
        if use is None:
            raise _not_shown()
        if not use.has_paid:
            return _standing(_unpaid(transfer), use, None)
        recipient = (await (await self._usdc()).movement(use)).recipient
        try:
            # Stripe takes a transaction once, so the wrong account must not use up that chance.
            if not await self._stripe.transactions.owns(
                connected_account(transfer.payee), recipient
            ):
                raise RailError(f"It went to {recipient}, which is another Stripe account's.")
            await self._stripe.transactions.record(transfer, reference, use.transaction_hash)
            verdict = await self._stripe.fund(transfer, reference)
        except RailError as error:
            raise RailError(f"The USDC has moved, in {use.transaction_hash}. {error}") from None
        return replace(_standing(_unpaid(transfer), use, verdict), address=recipient)


def _unpaid(transfer: Transfer) -> TransferReceipt:
    reference = reference_of(transfer)
    return TransferReceipt("open", reference, transfer.amount_minor, transfer.payee, NETWORK)


def _standing(
    unpaid: TransferReceipt, use: Use, verdict: TransferReceipt | None
) -> TransferReceipt:
    """Money that has left is never "failed", whatever Stripe says, or it would be paid again."""
    if not use.has_paid:
        return replace(unpaid, status="failed", detail=_CANCELLED)
    if verdict and verdict.status == "paid":
        return verdict
    detail = _UNTOLD
    if verdict and verdict.status == "failed":
        detail = (
            f"The USDC has moved, in {use.transaction_hash}, and Stripe declined it: "
            f"{verdict.detail} Take that up with Stripe."
        )
    return replace(
        unpaid, status="processing", transaction_hash=use.transaction_hash, detail=detail
    )


def _not_shown() -> RailError:
    return RailError(f"{THE_CHAIN} does not show this payment's transaction yet. Try again.")
