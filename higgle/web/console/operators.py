"""The people who may sign in. The store keeps a hash of each password."""

import secrets
import unicodedata
from contextlib import suppress
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError
from msgspec import Struct, json
from msgspec.structs import replace

from higgle.store.store import Store
from higgle.web.console.roles import Role
from protocol.errors import InputError
from protocol.names import name_key
from protocol.text import clean
from settlement.approvals import question
from settlement.ledger import Approval

MAX_NAME_CHARACTERS = 64
MIN_PASSWORD_CHARACTERS = 12
MAX_PASSWORD_CHARACTERS = 1024

_HASHER = PasswordHasher()


class Operator(Struct, frozen=True):
    """`policy_roles` are those that a scenario's `approver_roles` may ask for, such as finance."""

    name: str
    role: Role
    password_hash: str
    policy_roles: tuple[str, ...] = ()

    @property
    def roles(self) -> tuple[str, ...]:
        return (self.role.value, *self.policy_roles)

    def role_for(self, approval: Approval) -> str | None:
        """The role in which they may rule on it, if any."""
        if not self.role.covers(Role.APPROVER):
            return None
        return question(approval, approval.requested_at).role_among(self.roles)


class Operators:
    """Every call reads the store, so a change made by a command holds at once in the console.

    The audit trail says that each change was made by `actor`.
    """

    def __init__(self, store: Store, actor: str = "") -> None:
        self._store = store
        self._database = store.database
        self._actor = actor or "the command line"

    def all(self) -> list[Operator]:
        return self._database.read(Operator, "SELECT body FROM operators ORDER BY rowid")

    def find(self, name: str) -> Operator | None:
        query = "SELECT body FROM operators WHERE name_key = ?"
        return next(iter(self._database.read(Operator, query, name_key(clean(name)))), None)

    def existing(self, name: str) -> Operator:
        operator = self.find(name)
        if operator is None:
            raise InputError(f"There is no operator {name!r}. See `higgle operators list`.")
        return operator

    def check_new_name(self, name: str) -> str:
        """The name as it will be kept."""
        kept = clean(name)
        if not 0 < len(kept) <= MAX_NAME_CHARACTERS:
            raise InputError(f"An operator's name has 1 to {MAX_NAME_CHARACTERS} characters.")
        if (taken := self.find(kept)) is not None:
            raise InputError(
                f"There is already an operator {taken.name!r}. "
                "To give them a new password, use `higgle operators password`."
            )
        return kept

    def add(
        self, name: str, role: Role, password: str, policy_roles: tuple[str, ...] = ()
    ) -> tuple[Operator, str]:
        """Like each change, it returns the operator and what the audit trail says."""
        password_hash = _hash(password)
        with self._database.transaction():
            operator = Operator(self.check_new_name(name), role, password_hash, policy_roles)
            self._save(operator)
            return self._note(operator, f"can now sign in, as {' and '.join(operator.roles)}.")

    def set_password(self, name: str, password: str) -> tuple[Operator, str]:
        password_hash = _hash(password)
        with self._database.transaction():
            self._save(operator := replace(self.existing(name), password_hash=password_hash))
            return self._note(operator, "has a new password, and is signed out.")

    def remove(self, name: str) -> tuple[Operator, str]:
        with self._database.transaction():
            operator = self.existing(name)
            self._database.run("DELETE FROM operators WHERE name_key = ?", name_key(operator.name))
            return self._note(operator, "is removed, and signed out.")

    def _save(self, operator: Operator) -> None:
        upsert = (
            "INSERT INTO operators VALUES (?, ?) ON CONFLICT DO UPDATE SET body = excluded.body"
        )
        self._database.run(upsert, name_key(operator.name), json.encode(operator).decode())

    def _note(self, operator: Operator, news: str) -> tuple[Operator, str]:
        news = f"{operator.name} {news}"
        self._store.audit.append("operator", operator.name, self._actor, news)
        return operator, news


def authenticate(operator: Operator | None, password: str) -> Operator | None:
    """An unknown name costs one hash too, so that the delay does not say who exists."""
    decoy = _decoy_hash()
    with suppress(VerificationError, InvalidHashError):
        _HASHER.verify(operator.password_hash if operator else decoy, _normal(password))
        return operator
    return None


def _hash(password: str) -> str:
    if not MIN_PASSWORD_CHARACTERS <= len(password) <= MAX_PASSWORD_CHARACTERS:
        raise InputError(
            f"A password has {MIN_PASSWORD_CHARACTERS} to {MAX_PASSWORD_CHARACTERS:,} characters. "
            "A few unrelated words make a good one."
        )
    if not password.isprintable():
        raise InputError("The password has a character that cannot be typed into a browser.")
    return _HASHER.hash(_normal(password))


def _normal(password: str) -> str:
    """A terminal and a phone may spell one accented letter in different code points."""
    return unicodedata.normalize("NFKC", password)


@cache
def _decoy_hash() -> str:
    return _HASHER.hash(secrets.token_bytes(32))
