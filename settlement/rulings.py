"""A person's ruling on something that waits for one, and the checks that every ruling passes.

A buyer's deal, a seller's offer and a quote each describe themselves as a `Question`. What a
ruling then does to them is their own business.
"""

from collections.abc import Callable, Iterable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from protocol.errors import HiggleError, InputError
from protocol.names import name_key
from protocol.text import clean

MAX_NAME_CHARACTERS = 200


class Ruling(Struct, frozen=True):
    """One person's choice, with all the `roles` that they hold.

    `digest` and `revision` are those that they were shown. One that is None is not compared.
    """

    choice: str
    by: str
    roles: tuple[str, ...] = ()
    reason: str = ""
    digest: str | None = None
    revision: int | None = None


class RulingRefused(HiggleError):
    """Nothing was stored."""

    def __init__(
        self, cause: Literal["closed", "changed", "role", "incomplete"], message: str
    ) -> None:
        super().__init__(message)
        self.cause = cause


class Question(Struct, frozen=True, kw_only=True):
    """What is put to a person, as it stands now. With no `choices` it waits for nobody."""

    name: str
    status: str
    choices: tuple[str, ...]
    digest: str
    revision: int | None = None
    roles: tuple[str, ...] = ()
    """Any one of them may rule. With none, anybody may."""
    role_key: Callable[[str], str] = name_key
    """The form in which roles are compared."""
    approvers: tuple[str, ...] = ()
    """Who has approved already, where several people must."""
    answer: str | None = None
    """The choice that closed it, if making that again is harmless."""
    obstacle: str = ""
    """Why it cannot be approved, if that is not among the choices."""
    needs_reason: bool = False
    """Whether a rejection must say why."""

    def role_among(self, held: Iterable[str]) -> str | None:
        """The first of a person's roles in which they may rule."""
        wanted = set(map(self.role_key, self.roles))
        return next((role for role in held if not wanted or self.role_key(role) in wanted), None)


def admit(question: Question, ruling: Ruling) -> Ruling | None:
    """The ruling as it is to be kept, with the one role that it is made in. None for a repeat.

    Raises `RulingRefused`. Call it under the lock or the transaction that stores the result.
    """
    name, choice, by = question.name, ruling.choice, clean(ruling.by, MAX_NAME_CHARACTERS)
    if not by:
        raise InputError("A ruling needs the name of the person who makes it.")
    if not question.choices and choice != question.answer:
        raise RulingRefused("closed", f"{name} is {question.status}, and waits for nobody.")
    check_unchanged(question, ruling.revision, ruling.digest)
    role = _role(question, [clean(one, MAX_NAME_CHARACTERS) for one in ruling.roles])
    has_approved = name_key(by) in map(name_key, question.approvers)
    if choice == question.answer or (choice == "approve" and has_approved):
        return None
    if choice not in question.choices:
        why = question.obstacle if choice == "approve" else ""
        choices = ", ".join(question.choices)
        raise RulingRefused("incomplete", f"{why} Here the choices are {choices}.".strip())
    reason = clean(ruling.reason)
    if choice == "reject" and question.needs_reason and not reason:
        raise RulingRefused("incomplete", f"To reject {name}, give a reason.")
    return replace(ruling, by=by, roles=(role,), reason=reason)


def check_unchanged(question: Question, revision: int | None, digest: str | None = None) -> None:
    """Refuse to act for a person who was shown another version."""
    if revision not in (None, question.revision) or digest not in (None, question.digest):
        raise RulingRefused(
            "changed",
            f"{question.name} has changed since you read it, so nothing was done. Read it again.",
        )


def _role(question: Question, held: list[str]) -> str:
    if (role := question.role_among(held or [""])) is not None:
        return role
    given = f"the role given is {' and '.join(held)}" if any(held) else "no role was given"
    needed = " or ".join(question.roles)
    raise RulingRefused("role", f"{question.name} needs the role {needed}, and {given}.")
