import json
import subprocess

import pytest

from protocol.record import verify_record
from tests.serving import EXAMPLES, ITEM, Processes, supplier_file

FOLDER = EXAMPLES / "javascript-buyer"


@pytest.fixture(scope="module")
def buyer(program):
    node = program("node", "install Node.js 20 or later")
    if not (FOLDER / "node_modules").is_dir():
        npm = program("npm", "install Node.js 20 or later")
        line = [npm, "ci", "--ignore-scripts", "--no-audit", "--no-fund"]
        subprocess.run(line, cwd=FOLDER, check=True, timeout=120)
    return lambda *arguments: subprocess.run(
        [node, FOLDER / "buyer.js", *arguments], capture_output=True, text=True, timeout=60
    )


@pytest.mark.filterwarnings("ignore:EdDSA is deprecated")
def test_a_buyer_on_the_javascript_sdk_makes_a_signed_deal_within_its_limit(buyer, tmp_path):
    with Processes(tmp_path) as processes:
        supplier = processes.start(
            "supplier", supplier_file(tmp_path, "Mill", cost=70, shipping=25)
        )
        deal, no_deal = (buyer(supplier.url, ITEM, "10", limit) for limit in ("9000", "7000"))
    assert deal.returncode == 0, deal.stderr
    record = json.loads(deal.stdout)
    verify_record(record)
    assert 70_00 < record["agreed_terms"]["line_items"][0]["unit_price_minor"] <= 90_00
    assert (no_deal.returncode, "No deal" in no_deal.stderr) == (1, True)
    assert supplier.events().count("accepted") == 1
    assert "refused" not in supplier.events()
