"""A2CN's own client, from a checkout of its repository beside this one or at A2CN_REFERENCE.

It runs in the checkout's `.venv`, if there is one.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from joserfc.jwk import ECKey

from tests.serving import EXAMPLES, ITEM, Processes, supplier_file

CHECKOUT = Path(os.environ.get("A2CN_REFERENCE", EXAMPLES.parents[1] / "shared" / "a2cn-reference"))
PACKAGE = CHECKOUT / "reference-implementation" / "python"
BUYER = Path(__file__).with_name("reference_buyer.py")
DID = "did:web:shop.invalid"


def run(*arguments):
    own = CHECKOUT / ".venv" / "bin" / "python"
    line, path = [own if own.exists() else sys.executable, "-B"], {"PYTHONPATH": str(PACKAGE)}
    return subprocess.run([*line, *arguments], env=path, capture_output=True, text=True, timeout=60)


def test_the_reference_client_derives_our_record_whichever_side_accepts(tmp_path, monkeypatch):
    version = "import a2cn.client; print(a2cn.client.PROTOCOL_ACT_VERSION)"
    if not PACKAGE.is_dir() or run("-c", version).stdout.strip() != "0.3":
        pytest.skip("A2CN's reference implementation for wire version 0.3 is absent")
    key = ECKey.generate_key("P-256")
    method = {"id": f"{DID}#one", "publicKeyJwk": key.as_dict(private=False)}
    (tmp_path / "dids.json").write_text(json.dumps({DID: {"verificationMethod": [method]}}))
    (tmp_path / "key.pem").write_bytes(key.as_pem(private=True))
    monkeypatch.setenv("HIGGLE_A2CN_DIDS", str(tmp_path / "dids.json"))
    with Processes(tmp_path) as processes:
        url = processes.start("supplier", supplier_file(tmp_path, "Mill", negotiator="linear")).url
        for cents, it_accepts in (("7000", True), ("10000", False)):
            done = run(BUYER, url, ITEM, tmp_path / "key.pem", cents)
            assert done.returncode == 0, done.stderr
            its, ours = json.loads(done.stdout)
            assert its == ours
            assert (its["final_acceptance"]["sender_did"] == DID) is it_accepts
