"""From a supplier group's `pricing` to something that builds its rule."""

import re
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from functools import partial
from typing import Any

from negotiation.plugin import Plugin, hooks_of
from negotiation.pricing.q_learning import QLearner
from negotiation.pricing.rules import Repricer, Undercutter
from negotiation.registry import BUILT_IN, checked_options, load_class
from protocol.entry_points import plain_name
from protocol.errors import InputError

FIXED = "fixed"
RULES = {"repricer": Repricer, "undercutter": Undercutter, "q-learner": QLearner}


def find_pricing(kind: str, options: Mapping[str, Any], where: str) -> Callable[[], object]:
    """What it builds has a method `set_price`, unless the price is fixed."""
    try:
        return _factory(kind, options)
    except InputError as error:
        raise InputError(f"{where}: {error}" if where else str(error)) from error


def _factory(kind: str, options: Mapping[str, Any]) -> Callable[[], object]:
    if ":" in kind:
        hooks_of(rule := load_class(kind, "set_price", "view"), kind)
        return partial(Plugin, kind, partial(rule, **options))
    if (name := plain_name(kind)) == FIXED:
        if options:
            raise InputError(f"A fixed price takes no options. Remove {', '.join(options)}.")
        return object
    if name in BUILT_IN:
        raise InputError(f"{name} haggles, and sets no list price. Give it as `negotiator`.")
    if name not in RULES:
        near = "".join(f" Did you mean {one}?" for one in get_close_matches(name, RULES, 1, 0.5))
        names = ", ".join([FIXED, *RULES])
        raise InputError(f"There is no pricing {name!r}.{near} Use {names} or file.py:Class.")
    typed = {key.lower(): _share(value) for key, value in options.items()}
    try:
        return checked_options(name, typed, RULES[name], "pricing")
    except InputError as error:
        hint = " A step is a share of the list price, such as 1%." * ("$.step" in str(error))
        raise InputError(f"{error}{hint}") from error


def _share(value: object) -> object:
    percent = re.fullmatch(r"(\d+(?:[.,]\d+)?) ?%", value) if isinstance(value, str) else None
    return float(percent[1].replace(",", ".")) / 100 if percent else value
