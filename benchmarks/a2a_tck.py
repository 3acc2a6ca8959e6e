"""Run A2A's compatibility kit against a served supplier, all on loopback.

    python benchmarks/a2a_tck.py KIT PYTHON

KIT is a copy of github.com/a2aproject/a2a-tck, which is left as it is, and PYTHON has the kit's
dependencies. `make tck` gets both. The kit runs once for each of the supplier's two cards, and this
fails unless its failures are exactly those in `EXPLAINED`:

- DM-ART-001 (8 tests) and DM-MSG-001 (2) need the kit's scripted agent, which answers a certain
  message id with a set task or set words.
- CARD-STRUCT-001 forbids the card's fields that 0.3 clients need, such as `url`.

The skips are mostly for gRPC, tasks and push notifications. The kit's own report counts those that
need a task as failed. CORE-SEND-003 passes because a part of an unknown media type is answered in
words, though the specification asks for `ContentTypeNotSupportedError`.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

SUPPLIER = Path(__file__).parents[1] / "examples/network/brightwater.yaml"

ARTIFACTS = [f"task_has_{kind}_artifact" for kind in ("text", "file", "file_url", "data")]
SCRIPTED = {
    f"test_{name}[{transport}]"
    for name in (*ARTIFACTS, "returns_message_with_text_part")
    for transport in ("jsonrpc", "http_json")
}
# By the path that the card is under.
EXPLAINED = {"/1.0": SCRIPTED, "": SCRIPTED | {"test_agent_card_validates_against_schema"}}


def on_loopback(kit: Path, copy: Path) -> None:
    """The kit listens on every interface, and hands the agent addresses at example.com."""
    shutil.copytree(kit, copy, ignore=shutil.ignore_patterns(".*", "sut", "reports"))
    for file in (*copy.glob("tck/**/*.py"), *copy.glob("tests/compatibility/**/*.py")):
        text = file.read_text("utf-8")
        for address in ("0.0.0.0", "example.com"):
            text = text.replace(address, "127.0.0.1")
        file.write_text(text, "utf-8")


def is_as_explained(python: Path, kit: Path, url: str, explained: set[str]) -> bool:
    report = kit / "report.xml"
    test = [str(python), "-m", "pytest", "tests/compatibility", f"--sut-host={url}"]
    test += ["--webhook-host=127.0.0.1", f"--junitxml={report}"]
    done = subprocess.run(test, cwd=kit, capture_output=True, text=True, check=False)
    if done.returncode > 1 or not report.exists():
        sys.exit(f"The kit did not run:\n{done.stdout}{done.stderr}")
    cases = list(ElementTree.parse(report).iter("testcase"))
    failed = {
        case.attrib["name"]: fault.get("message")
        for case in cases
        for fault in case.findall("failure") + case.findall("error")
    }
    skips = Counter(skip.get("message") for one in cases for skip in one.findall("skipped"))
    passed = len(cases) - len(failed) - skips.total()
    print(f"{url}: {passed} passed, {len(failed)} failed, {skips.total()} skipped")
    for name, why in failed.items():
        print(f"  failed: {name}" if name in explained else f"  UNEXPLAINED: {name}: {why}")
    for name in sorted(explained - failed.keys()):
        print(f"  NO LONGER FAILS: {name}")
    for reason, times in skips.most_common():
        print(f"  skipped {times}: {reason}")
    return failed.keys() == explained


def main(kit: str, python: str) -> int:
    with tempfile.TemporaryDirectory() as folder:
        on_loopback(Path(kit), copy := Path(folder, "kit"))
        serve = [sys.executable, "-m", "higgle", "serve", "supplier", str(SUPPLIER), "--port", "0"]
        serve += ["--state", str(Path(folder, "state")), "--json"]
        with subprocess.Popen(serve, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as supplier:
            try:
                assert supplier.stdout is not None
                url = json.loads(supplier.stdout.readline())["url"]
                runs = [
                    is_as_explained(Path(python).absolute(), copy, url + path, explained)
                    for path, explained in EXPLAINED.items()
                ]
            finally:
                supplier.terminate()
    return int(not all(runs))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
