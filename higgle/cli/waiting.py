"""`higgle waiting`."""

from higgle.cli import options
from higgle.cli.output import say, say_fields, say_json

_SHOWN = ("kind", "id", "what", "buyer", "supplier", "whom", "why", "page")
_UNITS = (("day", 24 * 3600), ("hour", 3600), ("minute", 60), ("second", 1))


def waiting(state: options.State = options.DEFAULT_STATE, json: options.Json = False) -> None:
    """List everything that waits: why, for how long, what it holds, and the ways out."""
    from higgle.operations.waiting import waiting
    from protocol.a2cn import timestamp
    from protocol.currencies import USD
    from protocol.money import to_decimal

    with options.open_store(state) as store:
        found, now, flag = waiting(store), store.clock(), options.state_flag(state)
    if json:
        say_json(
            [
                {key: getattr(one, key) for key in _SHOWN}
                | {
                    "since": timestamp(one.since),
                    "age_seconds": max(now - one.since, 0),
                    "holds": {
                        "budget_usdc": to_decimal(one.holds.budget_minor, USD),
                        "stock": one.holds.stock,
                    },
                    "command": one.command + flag,
                    "commands": [command + flag for command in one.commands],
                }
                for one in found
            ]
        )
        return
    for one in found:
        say(
            f"{one.kind.capitalize()} {one.id}: {one.what}"
            + f", {one.supplier}" * bool(one.supplier)
        )
        waited = f"{_age(now - one.since)} for {one.whom}, and holds {one.holds}"
        ways = [("  Or" if n else "  Run", way + flag) for n, way in enumerate(one.commands)]
        say_fields([("  Why", one.why), ("  Waited", waited), *ways])
        say()
    if not found:
        say(f"Nothing is waiting in {state}.")


def _age(seconds: int) -> str:
    unit, length = next((one for one in _UNITS if seconds >= one[1]), _UNITS[-1])
    count = max(seconds, 0) // length
    return f"{count:,} {unit}{'s' * (count != 1)}"
