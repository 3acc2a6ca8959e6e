"""What installed distributions offer under a name, through entry points.

Nothing is read until a name is asked for, so ask only for one that is not built in. That also keeps
a distribution from taking over a built-in's name.
"""

import sys
from collections.abc import Collection, Iterator
from contextlib import suppress
from difflib import get_close_matches
from functools import lru_cache

from msgspec import Struct

from protocol.errors import InputError


class Installed(Struct, frozen=True):
    """One entry point. `reference` is its `package.module:Class`, which is not imported here."""

    name: str
    reference: str
    distribution: str

    def __str__(self) -> str:
        return f"{self.name} ({self.reference}, from {self.distribution})"


def plain_name(typed: str) -> str:
    """The one spelling of a name: `Tit_for tat` is `tit-for-tat`."""
    return "-".join(typed.lower().replace("_", " ").split())


def find_installed(group: str, typed: str, noun: str, built_in: Collection[str]) -> Installed:
    """The group's entry point of that name, or an `InputError` that lists the names there are."""
    try:
        return _only_claim(group, plain_name(typed), tuple(sys.path))
    except LookupError:
        names = list(dict.fromkeys([*built_in, *sorted(one.name for one in _read(group))]))
    near = "".join(
        f" Did you mean {one}?" for one in get_close_matches(plain_name(typed), names, 1)
    )
    raise InputError(f"There is no {noun} called {typed!r}.{near} Use one of {', '.join(names)}.")


@lru_cache(maxsize=256)
def _only_claim(group: str, name: str, path: tuple[str, ...]) -> Installed:
    """A miss is raised and so not cached: a notebook may yet install the distribution."""
    claims = [one for one in _read(group) if one.name == name]
    if len(claims) > 1:
        both = " and ".join(sorted(f"{one.distribution} ({one.reference})" for one in claims))
        raise InputError(
            f"The name {name} in {group} is claimed by {both}. "
            "Uninstall one, or name the class as package.module:Class."
        )
    return claims[0]


def _read(group: str) -> Iterator[Installed]:
    from importlib.metadata import distributions

    seen = set()
    for distribution in distributions():
        # `entry_points()` would fail for every distribution if one had damaged metadata.
        with suppress(OSError, TypeError, ValueError, KeyError):
            points = distribution.entry_points.select(group=group)
            # Of two copies on the path, Python imports the first.
            if points and (key := plain_name(distribution.name or "")) not in seen:
                seen.add(key)
                for point in points:
                    reference = "".join(point.value.partition("[")[0].split())
                    owner = f"{distribution.name} {distribution.version}"
                    yield Installed(plain_name(point.name), reference, owner)
