"""What an operator may do."""

from collections.abc import Iterable
from enum import StrEnum

from protocol.errors import InputError
from protocol.names import name_key
from protocol.text import clean


class Role(StrEnum):
    """In rising order: each may do all that those before it may."""

    VIEWER = "viewer"
    APPROVER = "approver"

    def covers(self, needed: "Role") -> bool:
        order = list(Role)
        return order.index(self) >= order.index(needed)


def read_roles(typed: Iterable[str]) -> tuple[Role, tuple[str, ...]]:
    """The console's role and the policy roles. A misspelt "viewer" must not make an approver."""
    names = dict.fromkeys(name_key(clean(name)) for one in typed for name in one.split(","))
    others = tuple(name for name in names if name and name not in list(Role))
    role = Role.APPROVER if Role.APPROVER in names else Role.VIEWER
    if others and role not in names:
        raise InputError(
            f"--role {others[0]}: the console's roles are viewer and approver. If a scenario's "
            "approver_roles names this one, give --role approver as well. For a role at the quote "
            "desk, --role viewer is enough."
        )
    return role, others
