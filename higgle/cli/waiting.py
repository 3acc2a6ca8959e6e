"""`higgle waiting`."""

from higgle.cli import options
from higgle.cli.output import say_list

_SHOWN = ("kind", "id", "what", "buyer", "supplier", "whom", "why", "page")


def waiting(state: options.State = options.DEFAULT_STATE, json: options.Json = False) -> None:
    """List every approval, conversation and quote that waits for a person, and what to run."""
    from higgle.operations.waiting import waiting
    from protocol.a2cn import timestamp

    with options.open_store(state) as store:
        rows = [
            {key: getattr(one, key) for key in _SHOWN}
            | {"since": timestamp(one.since), "command": one.command + options.state_flag(state)}
            for one in waiting(store)
        ]
    columns = ("kind", "what", "whom", "since", "command", "why")
    say_list(json, rows, columns, f"Nothing is waiting in {state}.")
