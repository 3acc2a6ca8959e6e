"""Users' negotiators, read once when a sweep starts, so that every worker runs the same code."""

import sys
from collections.abc import Iterable, Iterator
from hashlib import sha256
from pathlib import Path

from protocol.errors import InputError
from scenarios.schema import Scenario


def read_plugins(scenarios: Iterable[Scenario]) -> dict[str, bytes]:
    """Each plugin's code, by its path or module name. The scenarios have been checked."""
    files = {}
    for source in sorted({source for one in scenarios for source in plugin_sources(one)}):
        if source == "__main__":
            raise InputError(
                "A sweep's workers cannot load a class from a notebook or from the running script. "
                "Save it in a file (a notebook has %%writefile), and name it as file.py:Class."
            )
        module_file = getattr(sys.modules.get(source), "__file__", None)
        path = source if source.endswith(".py") else module_file
        if path is not None and Path(path).is_file():
            files[source] = Path(path).read_bytes()
    return files


def plugin_sources(scenario: Scenario) -> set[str]:
    """The files and modules that it names, those inside a negotiator's options included."""
    specs = [scenario.buyer.negotiator, *(one.negotiator for one in scenario.suppliers)]
    texts = [text for spec in specs for text in _texts([spec.kind, spec.options])]
    sources = {text.rpartition(":")[0] for text in texts if ":" in text}
    return {source for source in sources if not source.startswith("negotiation.")}


def digest(code: bytes) -> str:
    return sha256(code).hexdigest()


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
