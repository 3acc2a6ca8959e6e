"""A seller's mandate: signed by whoever grants it, and no wider than the one that it came from."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from msgspec import Struct, to_builtins

from protocol.errors import PeerError
from protocol.names import name_key
from protocol.signing import Identity, check_signature, hash_json, public_key
from supplier_agents.policy import Ceilings

_LISTS = ("actions", "products", "buyers", "destinations", "approver_roles")
_LIMITS = ("max_discount", "approval_threshold_minor", "budget_minor", "uses", "expires_at")


class Grant(Ceilings, frozen=True, kw_only=True):
    """What a mandate lets an agent do, key by key. An empty list, or None, sets no limit."""

    name: str
    """The account that its uses and budget are charged to. Signing it again does not refill it."""
    expires_at: int
    """Its last day, or moment, in UTC."""
    actions: tuple[str, ...] = ()
    """What the agent may do: counter, accept or both."""
    products: tuple[str, ...] = ()
    """What it may sell."""
    buyers: tuple[str, ...] = ()
    """To whom, by name or by DID."""
    destinations: tuple[str, ...] = ()
    """Where to."""
    approver_roles: tuple[str, ...] = ()
    """The roles that may approve."""
    approval_threshold_minor: int | None = None
    """The most that it sells to one buyer in 24 hours without a person."""
    budget_minor: int | None = None
    """All the discounts that it may ever give."""
    uses: int | None = None
    """How many deals it may make."""


class Scope(Grant, frozen=True, kw_only=True):
    """A grant as it is signed. Its `buyers` are DIDs, since a name is only a claim."""

    currency: str


class SignedMandate(Struct, frozen=True):
    """`parent` is the digest of the mandate that it was delegated from, if any."""

    issuer: str
    agent: str
    scope: Scope
    parent: str
    signature: str

    @property
    def digest(self) -> str:
        return _digest(self.issuer, self.agent, self.scope, self.parent)


def grant(
    issuer: Identity, agent: str, scope: Scope, parent: SignedMandate | None = None
) -> SignedMandate:
    """Anyone can sign anything. Whether it counts is for `flaw` to say."""
    link = parent.digest if parent else ""
    signature = issuer.sign(_digest(issuer.did, agent, scope, link))
    return SignedMandate(issuer.did, agent, scope, link, signature)


def flaw(chain: Sequence[SignedMandate], owner: str, agent: str) -> str | None:
    """Why the chain does not lead from the owner to this agent, narrowing all the way."""
    holder, parent = owner, None
    for mandate in chain:
        name = mandate.scope.name
        if mandate.issuer != holder or mandate.parent != (parent.digest if parent else ""):
            return f"{name} was not granted by the holder of the mandate above it."
        try:
            check_signature(mandate.signature, mandate.digest, public_key(holder))
        except PeerError:
            return f"{name} does not match its signature."
        if parent and (wider := list(widenings(parent.scope, mandate.scope))):
            return f"{name} is wider than {parent.scope.name} in {', '.join(wider)}."
        holder, parent = mandate.agent, mandate
    return None if holder == agent else "The mandate was granted to another agent."


def widenings(parent: Scope, child: Scope) -> Iterator[str]:
    """Each key in which the child allows something that the parent does not."""
    if child.currency != parent.currency:
        yield "currency"
    for key in _LISTS:
        outer, inner = getattr(parent, key), getattr(child, key)
        fits = set(inner) <= set(outer) if key == "buyers" else all(covers(outer, o) for o in inner)
        if outer and not (inner and fits):
            yield key
    for key in _LIMITS:
        if _is_over(getattr(child, key), getattr(parent, key)):
            yield key.removesuffix("_minor").removesuffix("_at")
    if _is_over(child.utmost_discount, parent.utmost_discount):
        yield "max_discount_with_approval"


def covers(allowed: Sequence[str], name: str) -> bool:
    return not allowed or name_key(name) in map(name_key, allowed)


def _is_over(limit: Decimal | int | None, outer: Decimal | int | None) -> bool:
    return outer is not None and (limit is None or limit > outer)


def _digest(issuer: str, agent: str, scope: Scope, parent: str) -> str:
    return hash_json(["higgle mandate 1", issuer, agent, to_builtins(scope), parent])
