"""The answer to a sale's question, "may this offer leave?", from mandates, claims and people."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from fractions import Fraction
from math import ceil

from msgspec.structs import replace

from negotiation.view import Wait
from protocol.money import format_money
from protocol.names import name_key
from protocol.rulebook import ACCEPT, OFFER_LIFETIME_SECONDS
from protocol.terms import Terms
from settlement.deal import Deal
from supplier_agents.authority.approver import Approver
from supplier_agents.authority.claims import Claims, MandateClaim
from supplier_agents.authority.mandate import Scope, SignedMandate, covers, flaw
from supplier_agents.inventory import Inventory
from supplier_agents.permission import PermitRequest
from supplier_agents.policy import Policy, Product, lowest

WINDOW_SECONDS = 24 * 3600

# Longer than the stock is held, so that no sale is made on a claim that has lapsed.
_HOLD_SECONDS = OFFER_LIFETIME_SECONDS + 60


class Warrant:
    """A chain of mandates, checked once. A flawed one allows nothing."""

    def __init__(self, chain: Sequence[SignedMandate], owner: str, agent: str) -> None:
        self.scopes = [mandate.scope for mandate in chain]
        self.flaw = flaw(chain, owner, agent)


class Authority:
    """With no `warrant` only the policy binds, and with no `approver` nobody can be asked.

    Inside `transaction`, no other process reads or changes the claims or the queue.
    """

    def __init__(
        self,
        warrant: Warrant | None,
        claims: Claims,
        approver: Approver | None,
        clock: Callable[[], int],
        transaction: Callable[[], AbstractContextManager[object]] = nullcontext,
    ) -> None:
        self._is_void = warrant is not None and warrant.flaw is not None
        self._scopes = warrant.scopes if warrant else []
        self._claims = claims
        self._approver = approver
        self._clock = clock
        self._transaction = transaction

    def permit(self, request: PermitRequest) -> str | Wait | None:
        """A `Permit`."""
        now = self._clock()
        if self._is_void:
            return "mandate_invalid"
        # The last is the narrowest, so it answers for all of them but their accounts.
        if self._scopes and (key := _outside(self._scopes[-1], request, now)) is not None:
            return f"mandate_{key}"
        if not request.firm and not self._is_deep(request):
            return None
        with self._transaction():
            cause = self._claim(request, now)
        if cause == "approval_pending":
            return Wait(cause, "A person has yet to approve the offer.")
        return cause

    def recall(self, session_id: str) -> Terms | None:
        """A `Recall`."""
        return self._approver.asked_about(session_id) if self._approver else None

    def narrow(self, product: Product) -> Product:
        """Within the mandate's ceilings, so that a negotiator aims at what it may offer."""
        if not self._scopes and self._approver is not None:
            return product
        policy, scopes = product.policy or Policy(), self._scopes[-1:]
        unaided = lowest(policy.max_discount, *(one.max_discount for one in scopes))
        utmost = lowest(policy.utmost_discount, *(one.utmost_discount for one in scopes))
        if product.policy is None and unaided == 1:
            return product
        higher = utmost if self._approver else None
        policy = replace(policy, max_discount=unaided, max_discount_with_approval=higher)
        return replace(product, policy=policy)

    def keep(self, session_id: str) -> None:
        self._claims.keep(session_id)

    def release(self, session_id: str) -> None:
        with self._transaction():
            self._claims.release(session_id)
            if self._approver is not None:
                self._approver.withdraw(session_id, self._clock())

    def _is_deep(self, request: PermitRequest) -> bool:
        ceiling = self._scopes[-1].max_discount if self._scopes else None
        return request.needs_approval or (ceiling is not None and request.discount > ceiling)

    def _claim(self, request: PermitRequest, now: int) -> str | None:
        """The accounts are asked first, so that nobody approves what could not be offered."""
        opening, amounts = request.opening, {}
        session_id = opening.session_id
        given = max(ceil(request.discount * Fraction(opening.list_terms.goods_minor)), 0)
        for scope in self._scopes:
            for key, amount, limit in (
                ("uses", 1, scope.uses),
                ("budget", given, scope.budget_minor),
            ):
                amounts[account := account_of(scope, key)] = amount
                drawn = 0 if limit is None else self._claims.drawn(account, now, session_id)
                if limit is not None and drawn + amount > limit:
                    return f"mandate_{key}"
        if why := self._why_ask(request, now):
            if self._approver is None:
                return "no_approver"
            status = self._approver.ask(Deal(session_id, opening, request.terms), why, now)
            if status != "approved":
                return f"approval_{status}"
        elif self._scopes:
            amounts[_unseen_account(request)] = request.terms.total_minor
        if request.firm and amounts:
            self._claims.hold(MandateClaim(session_id, amounts, now, now + _HOLD_SECONDS))
        return None

    def _why_ask(self, request: PermitRequest, now: int) -> str:
        reasons = [self._why_large(request, now)]
        if self._is_deep(request):
            share = _describe_discount(request)
            reasons.insert(0, f"A discount of {share} is more than the agent may give alone.")
        return " ".join(reasons).strip()

    def _why_large(self, request: PermitRequest, now: int) -> str:
        """Recent sales that nobody saw count too, so that splitting an order evades nothing."""
        threshold = self._scopes[-1].approval_threshold_minor if self._scopes else None
        if threshold is None:
            return ""
        opening, total = request.opening, request.terms.total_minor
        account, after = _unseen_account(request), now - WINDOW_SECONDS
        earlier = self._claims.drawn(account, now, opening.session_id, after)
        if total + earlier <= threshold:
            return ""
        this, before, limit = (
            format_money(amount, opening.currency) for amount in (total, earlier, threshold)
        )
        recent = f", with {before} offered or sold to this buyer without approval in 24 hours,"
        counted = recent if total <= threshold else ""
        return f"The total of {this}{counted} is over the approval threshold of {limit}."


class MeteredInventory:
    """An `Inventory` whose sales and releases settle the session's claim as well."""

    def __init__(self, inventory: Inventory, authority: Authority) -> None:
        self._inventory = inventory
        self._authority = authority

    def left(self, product: Product, now: int) -> int | None:
        return self._inventory.left(product, now)

    def reserve(
        self, session_id: str, product: Product, quantity: int, now: int, until: int
    ) -> bool:
        return self._inventory.reserve(session_id, product, quantity, now, until)

    def sell(self, session_id: str, now: int) -> bool:
        if sold := self._inventory.sell(session_id, now):
            self._authority.keep(session_id)
        return sold

    def release(self, session_id: str) -> None:
        self._inventory.release(session_id)
        self._authority.release(session_id)

    def together(self) -> AbstractContextManager[None]:
        return self._inventory.together()


def account_of(scope: Scope, key: str) -> str:
    return f"{key} {name_key(scope.name)}"


def _describe_discount(request: PermitRequest) -> str:
    """Rounded first, so that the two parts add up to the whole."""
    listed = request.opening.list_terms
    off_list = 1 - Fraction(request.terms.goods_minor) / Fraction(listed.goods_minor)
    whole, price = round(request.discount, 4), round(off_list, 4)
    parts = f" ({float(price):.2%} in price and {float(whole - price):.2%} in terms)"
    return f"{float(whole):.2%}{parts if whole != price else ''}"


def _unseen_account(request: PermitRequest) -> str:
    return f"unseen {request.opening.buyer.did}"


def _outside(scope: Scope, request: PermitRequest, now: int) -> str | None:
    """The first way in which the offer is outside the scope."""
    opening, terms, utmost = request.opening, request.terms, scope.utmost_discount
    within = {
        "expired": now <= scope.expires_at,
        "action": covers(scope.actions, "accept" if request.move is ACCEPT else "counter"),
        "currency": opening.currency == scope.currency,
        "product": all(covers(scope.products, line.item) for line in terms.lines),
        "buyer": not scope.buyers or opening.buyer.did in scope.buyers,
        "destination": covers(scope.destinations, terms.destination),
        "discount": utmost is None or request.discount <= utmost,
    }
    return next((key for key, holds in within.items() if not holds), None)
