"""A small market, played in this process, with its tables as lists of rows."""

import asyncio
from collections import defaultdict
from textwrap import dedent, indent

from higgle.research.markets.cell import market_cells
from higgle.research.markets.recorder import Recorder
from higgle.research.markets.tables import SCHEMAS

SHOPS = {"name": "Shops", "count": 6, "quantity": 10, "reservation_price": 110}
MILLS = {"name": "Mills", "count": 3, "list_price": 104, "cost": 80}


def settings(shops=(), *groups, **keys):
    """Overrides for the bundled market. Each of `groups` amends a copy of the mills."""
    usual = {"periods": 3, "rounds": 4, "mechanism": "posted-price"}
    people = {"buyers": [SHOPS | dict(shops)], "suppliers": [MILLS | n for n in groups or [{}]]}
    return usual | people | {key.replace("__", "."): value for key, value in keys.items()}


class Played(dict):
    """Rows by table. `trips` has each purchase with its period."""

    def column(self, table, name, /, **where):
        return [row[name] for row in self[table] if where.items() <= row.items()]


def play(shops=(), *groups, seed=0, at_once=None, **keys):
    (cell,) = market_cells("denim", {}, settings(shops, *groups, **keys))
    tables, trips = defaultdict(list), []

    def add(table, rows):
        tables[table] += [dict(zip(SCHEMAS[table].names, row, strict=True)) for row in rows]

    class Watcher(Recorder):
        def on_trip(self, period, trip):
            trips.append((period, trip))
            super().on_trip(period, trip)

    recorder = Watcher(add, (0, 0), keeps_moves=True)
    market = cell.begin(seed, cell.connect(None, None), recorder)
    market.at_once = at_once or market.at_once
    asyncio.run(market.run())
    recorder.on_end(market)
    played = Played({name: tables[name] for name in SCHEMAS})
    played.market, played.trips = market, trips
    return played


def plugin(folder, methods, name="mine"):
    """A negotiator with these methods beside the default `decide`, as a scenario names it."""
    head = "import asyncio, random\nfrom negotiation.strategies.adaptive import Adaptive\n"
    decide = "def decide(self, view):\n    return Adaptive().decide(view)\n"
    body = indent(decide + dedent(methods), "    ")
    (folder / f"{name}.py").write_text(f"{head}class Mine:\n{body}")
    return f"{folder / name}.py:Mine"
