"""The tables `messages` and `speech` for runs that stored no rows in them.

A run in which nobody writes is not slowed by wording its moves. They are worded when asked for.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from higgle.research import journals
from higgle.research.speech.transcript import rows_of
from higgle.research.tables import SCHEMAS, SPOKEN, in_whole_cents
from higgle.world import parties
from protocol.names import name_key
from scenarios.schema import Scenario

_OF_DRAFTS = ("draft", "replaced", "leak_drafted", "leak_sent")


def spoken(scenario: Scenario, tables: Mapping[str, pa.Table]) -> dict[str, pa.Table]:
    """From the runs' rows in `runs`, `offers` and `journals`. What those do not tell is null."""
    packed = {row["run"]: row["journal"] for row in tables["journals"].to_pylist()}
    offers, rows = defaultdict[int, list[Any]](list), defaultdict[str, list[Any]](list)
    for offer in tables["offers"].to_pylist():
        offers[offer["run"]].append(offer)
    brief = parties.brief_of(scenario)
    for run in tables["runs"].to_pylist():
        number, seed, price = run["run"], run["seed"], run["unit_price_minor"]
        if number not in packed:
            rows["messages"] += offers[number]
            continue
        products = {
            spec.name: {
                name_key(one.item): parties.product_of(spec, one, scenario.currency, seed)
                for one in spec.listings
            }
            for spec in scenario.suppliers
        }
        log = journals.unpack(packed[number], offers[number], scenario)
        # A journal keeps the words that were sent, and not the drafts.
        unknown = dict.fromkeys(_OF_DRAFTS if journals.had_words(packed[number], log) else ())
        for name, row in rows_of(log, log.moves, brief, products, seed, price):
            rows[name].append({"cell": run["cell"], "run": number, **row, **unknown})
    return in_whole_cents({n: pa.Table.from_pylist(rows[n], SCHEMAS[n]) for n in SPOKEN})
