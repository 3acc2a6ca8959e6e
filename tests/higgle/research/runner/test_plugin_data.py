"""What a finished run took from a file must still be there when the lost runs are played."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

SCENARIO = """
item: Jeans
rounds: 2
buyer: {quantity: 10, reservation_price: 95, hard_cap: 130, approval_threshold: 5000}
suppliers:
  - {name: Alder, list_price: 104, cost: 80, catalogue: lib/stock.py:Stock}
"""
# While `down` exists it loses the first run, after reading its cost, and some of the others.
CATALOGUE = """
import functools, random, sys
from pathlib import Path
import pyarrow.csv

HERE = Path(__file__).parent
FIRST = []

def read():
    return int((HERE / "cost.txt").read_text())

def imported():
    sys.path.insert(0, str(HERE))
    import sibling_prices
    return sibling_prices.COST

def executed():
    names = {}
    exec((HERE / "sibling_prices.py").read_text(), names)
    return names["COST"]

def through_arrow():
    with open(HERE / "cost.csv", "rb") as file:
        return pyarrow.csv.read_csv(file)["cost"][0].as_py()

cached = functools.cache(read)

class Stock:
    draw = None
    def look_up(self, item):
        cost = HOW()
        self.draw = self.draw or random.random()
        FIRST.append(self.draw)
        if self.draw <= FIRST[0] and Path("down").exists() and Path("down").read_text():
            raise ConnectionError("no route")
        return {"cost_minor": cost}
"""
FILES = {"cost.txt": "6000", "sibling_prices.py": "COST = 6000\n", "cost.csv": "cost\n6000\n"}
SWEEP = ("sweep", "jeans.yaml", "--runs=20", "--workers=1", "--out=out", "--json")


@pytest.mark.parametrize(
    ("how", "name"),
    [
        ("read", "cost.txt"),
        ("cached", "cost.txt"),
        ("imported", "sibling_prices.py"),
        ("executed", "sibling_prices.py"),
        ("through_arrow", "cost.csv"),
    ],
)
def test_only_a_file_that_lost_runs_alone_read_may_change(cli, forked_workers, how, name):
    Path("lib").mkdir()
    for file, text in (FILES | {"stock.py": CATALOGUE.replace("HOW", how)}).items():
        Path("lib", file).write_text(text)
    # A compiled module is imported without its source being opened.
    subprocess.run([sys.executable, "-m", "compileall", "-q", "lib"], check=True)
    Path("jeans.yaml").write_text(SCENARIO)
    Path("down").write_text("yes")
    assert 0 < json.loads(cli(*SWEEP).stdout)["lost"] < 20
    Path("down").unlink()
    Path("lib", name).write_text(FILES[name].replace("6000", "900"))
    refused = cli(*SWEEP)
    assert (refused.exit_code, f"{name}, which" in refused.stderr) == (2, True)
    Path("lib", name).write_text(FILES[name] + "# A comment.\n" * name.endswith(".py"))
    assert json.loads(cli(*SWEEP).stdout)["complete"]
