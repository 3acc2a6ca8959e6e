"""Have release 6222fa6 write the fixture of a whole state folder, through its own command line.

    python -m tests.higgle.store.build_released_folder CHECKOUT_OF_THE_RELEASE

Each database is kept as SQL, and `facts.json` has what the commands printed that a test needs.
"""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

RELEASED = Path(__file__).with_name("fixtures") / "released"
PASSWORD = "four plain words here"

PLAIN = """
name: restock
item: {item}
rounds: 2
buyer: {{name: Northgate, quantity: {quantity}, target_price: 70, reservation_price: 88,
  hard_cap: 90, approval_threshold: {threshold}, negotiator: linear}}
suppliers:
  - {{name: Alder, list_price: 85, cost: 72, negotiator: {negotiator}}}
"""
WITH_LINES = """
name: with-lines
item: Denim jackets
rounds: 2
buyer:
  {name: Northgate, quantity: 100, target_price: 70, reservation_price: 88, hard_cap: 90,
  approval_threshold: 1000, negotiator: linear, terms: {payment_terms: {net_30: 3%, prepaid: 0}},
  lines: [{item: Leather belts, quantity: 40, reservation_price: 18, hard_cap: 20}]}
suppliers:
  - {name: Alder, list_price: 85, cost: 72, negotiator: NEGOTIATOR,
    terms: {payment_terms: {prepaid: 0, net_30: 1%}},
    lines: [{item: Leather belts, list_price: 16, cost: 12}]}
"""

# The command line, which dies as by a power cut just before a method's nth call.
CUT_OFF = """
import os, pkgutil, runpy, sys
owner, method, nth = sys.argv.pop(1).split()
owner, calls = pkgutil.resolve_name(owner), []
real = getattr(owner, method)
def counted(*given):
    calls.append(1)
    return os._exit(137) if len(calls) == int(nth) else real(*given)
setattr(owner, method, counted)
runpy.run_module("higgle", run_name="__main__")
"""
# One pass of the console's webhook, to a receiver that takes it.
ANNOUNCE = """
import asyncio, httpx, pathlib, time
from higgle.console.announcer import Announcer, Receiver
from higgle.console.context import Context
context = Context(pathlib.Path(".higgle"), "http://localhost", lambda: int(time.time()), ())
http = httpx.AsyncClient(transport=httpx.MockTransport(lambda request: httpx.Response(204)))
asyncio.run(Announcer(context, Receiver("http://localhost", "A" * 32), http).announce_waiting())
"""


def fill(release, scratch):
    def python(*arguments, typed=""):
        environment = {"PYTHONPATH": str(release), "PATH": os.environ["PATH"], "USER": "clerk"}
        line = [sys.executable, *arguments]
        done = subprocess.run(
            line, cwd=scratch, env=environment, input=typed, capture_output=True, text=True
        )
        if done.returncode not in (0, 137):
            raise SystemExit(done.stdout + done.stderr)
        return done.stdout

    def ask(*arguments, typed=""):
        return json.loads(python("-m", "higgle", *arguments, "--json", typed=typed))

    def run(scenario, cut_off=None):
        (scratch / "scenario.yaml").write_text(scenario)
        python(*(("-c", CUT_OFF, cut_off) if cut_off else ("-m", "higgle")), "run", "scenario.yaml")
        with closing(sqlite3.connect(scratch / ".higgle" / "higgle.sqlite")) as store:
            return store.execute("SELECT id FROM purchases ORDER BY rowid DESC").fetchone()[0]

    def plain(item, quantity=100, threshold=50_000, negotiator="linear"):
        return PLAIN.format(**locals())

    facts = {
        "waiting": run(plain("Denim jeans", 300, threshold=10_000)),
        "half_paid": run(plain("Cord trousers", 300), "settlement.payer:Payer _attempt 2"),
        "half_paid_unrecorded": run(plain("Wool coats", 300), "settlement.payer:Payer _record 1"),
        "with_lines": run(WITH_LINES.replace("NEGOTIATOR", "linear")),
        "bargaining": run(plain("Linen shirts"), "higgle.store.journal:StoredJournal append 7"),
        "sellers_approval": run((release / "scenarios/bundled/compressor.yaml").read_text()),
        "desk": run(plain("Canvas bags", negotiator="desk")),
        "chat": run(WITH_LINES.replace("NEGOTIATOR", "person").replace("jackets", "skirts")),
        "quote": ask("quote", "container-freight")["id"],
        "link": ask("conversations", "link")["url"],
    }
    python("-m", "higgle", "chat", typed="Let me speak to a human\nWe can do 80\n")
    ask("operators", "add", "purchasing", "--role", "approver", typed=PASSWORD)
    python("-c", ANNOUNCE)
    return facts | {"written_at": int(time.time())}


def keep(folder):
    shutil.rmtree(RELEASED, ignore_errors=True)
    left_out = shutil.ignore_patterns("*.sqlite*", "locks")
    shutil.copytree(folder, RELEASED / "state", ignore=left_out)
    for path in folder.glob("*.sqlite"):
        with closing(sqlite3.connect(path)) as database:
            (format,) = database.execute("PRAGMA user_version").fetchone()
            lines = [*database.iterdump(), f"PRAGMA user_version = {format};", ""]
        (RELEASED / f"{path.stem}.sql").write_text("\n".join(lines), encoding="utf-8")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        facts = fill(Path(sys.argv[1]).resolve(), Path(scratch))
        keep(Path(scratch, ".higgle"))
    (RELEASED / "facts.json").write_text(json.dumps(facts, indent=2) + "\n", encoding="utf-8")
