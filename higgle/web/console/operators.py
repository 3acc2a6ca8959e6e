"""The people who may sign in, kept in a file of the state folder that only its owner can read."""

import secrets
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError
from filelock import FileLock
from msgspec import Struct
from msgspec.structs import replace

from higgle.store.files import Versioned, read_file, write_file
from higgle.web.console.roles import Role
from protocol.errors import HiggleError, InputError
from protocol.names import name_key
from protocol.text import clean
from settlement.approvals import question
from settlement.ledger import Approval

OPERATORS_FILE = "operators.json"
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


class _File(Versioned):
    operators: tuple[Operator, ...] = ()


class Operators:
    """Every call reads the file, so a change made by a command holds at once in the console."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / OPERATORS_FILE

    def all(self) -> list[Operator]:
        return list(read_file(self._path, _File).operators)

    def find(self, name: str) -> Operator | None:
        key = name_key(clean(name))
        return next((one for one in self.all() if name_key(one.name) == key), None)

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
    ) -> Operator:
        password_hash = _hash(password)
        with self._changing() as operators:
            operators.append(Operator(self.check_new_name(name), role, password_hash, policy_roles))
        return operators[-1]

    def set_password(self, name: str, password: str) -> None:
        password_hash = _hash(password)
        with self._changing() as operators:
            operator = self.existing(name)
            operators[operators.index(operator)] = replace(operator, password_hash=password_hash)

    def remove(self, name: str) -> Operator:
        with self._changing() as operators:
            operator = self.existing(name)
            operators.remove(operator)
        return operator

    def authenticate(self, name: str, password: str) -> Operator | None:
        """An unknown name costs one hash too, so that the delay does not say who exists."""
        operator, decoy = self.find(name), _decoy_hash()
        with suppress(VerificationError, InvalidHashError):
            _HASHER.verify(operator.password_hash if operator else decoy, _normal(password))
            return operator
        return None

    @contextmanager
    def _changing(self) -> Iterator[list[Operator]]:
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self._path.with_suffix(".lock")):
                operators = self.all()
                yield operators
                write_file(self._path, _File(operators=tuple(operators)))
        except OSError as error:
            raise HiggleError(
                f"Cannot keep operators in {self._path.parent}: {error.strerror}. "
                "Name a folder with --state."
            ) from error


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
