"""From a supplier's file to its authority: sign its mandates, and give it a queue and accounts."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING

from msgspec import to_builtins

from protocol.errors import InputError
from protocol.names import name_key
from protocol.rulebook import BUYER
from protocol.signing import Identity, hash_json
from scenarios import schema
from settlement.ledger import Ledger
from supplier_agents.authority.approver import Approver
from supplier_agents.authority.authority import Authority, Warrant
from supplier_agents.authority.mandate import Scope, SignedMandate, grant

if TYPE_CHECKING:
    from higgle.store.store import Store


def sign(scopes: Sequence[Scope], key_of: Callable[[str], Identity], agent: str) -> Warrant | None:
    """The owner signs the first, and each holder the next. `key_of("")` is the owner's key."""
    if not scopes:
        return None
    issuers = [key_of(""), *(key_of(scope.name) for scope in scopes[:-1])]
    holders = [*(issuer.did for issuer in issuers[1:]), agent]
    chain: list[SignedMandate] = []
    for issuer, holder, scope in zip(issuers, holders, scopes, strict=True):
        chain.append(grant(issuer, holder, scope, chain[-1] if chain else None))
    return Warrant(chain, issuers[0].did, agent)


def approver_of(spec: schema.SupplierSpec, ledger: Ledger) -> Approver:
    # Another item under the same rules changes no rule.
    policies = [rules for rules, _ in groupby(one.policy for one in spec.listings) if rules]
    mandates = [one.granted for one in spec.mandates]
    roles = spec.mandates[-1].approver_roles if spec.mandates else ()
    return Approver(ledger, roles, hash_json(to_builtins([policies, mandates]))[:12])


def stored_authority(
    store: "Store", spec: schema.SupplierSpec, currency: str, agent: str, *, served: bool = False
) -> Authority | None:
    """None if it has nothing to decide. A `served` supplier's buyers hold their own keys."""
    from higgle.store.claims import StoredClaims

    policies = [one.policy for one in spec.listings if one.policy]
    if not spec.mandates and all(one.max_discount_with_approval is None for one in policies):
        return None

    def did_of(name: str) -> str:
        if served:
            raise InputError(
                f"{spec.mandates[0].where}: any caller can claim to be {name}. "
                "In 'buyers', give its DID, which the log shows when it opens a session."
            )
        return store.identity(BUYER, name).did

    scopes = [one.scope(currency, did_of) for one in spec.mandates]
    warrant = sign(scopes, partial(store.grantor, spec.name), agent)
    claims, ledger = StoredClaims(store.database, agent), store.ledger
    return Authority(warrant, claims, approver_of(spec, ledger), store.clock, ledger.transaction)


def simulated_warrant(
    spec: schema.SupplierSpec, scenario: schema.Scenario, agent: str, buyer: str
) -> Warrant | None:
    """Signed with throwaway keys. `buyer` is the DID of the scenario's buyer."""

    def did_of(name: str) -> str:
        return buyer if name_key(name) == name_key(scenario.buyer.name) else name_key(name)

    scopes = [one.scope(scenario.currency, did_of) for one in spec.mandates]
    return sign(scopes, partial(Identity.derive, b""), agent)
