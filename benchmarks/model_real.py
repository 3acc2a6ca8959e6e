"""A small open model on both sides: `make real-model`. docs/real-model.md has the results.

It serves the model with Ollama on loopback, plays the parts that are named, or all, and prints
their rates. The model, the server's log and the new recordings are kept in `.models/`. With
`--replay`, the replies come from the bundled recordings, and no model is needed.

The model is converted to 8 bits, and installing Ollama needs micromamba or conda. To bundle new
recordings, copy them to `examples/real-model/`, and `first-offer.jsonl` to
`scenarios/bundled/markets/`.
"""

import argparse
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from higgle.research.studies.known import FIRST_OFFER_RECORDING

REPOSITORY = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
MODEL = REPOSITORY.split("/")[1]
FOLDER = Path(".models").absolute()
BUNDLED = Path(__file__).parents[1] / "examples" / "real-model"
START_SECONDS = 60

PARTS = {
    "purchase": ["run", BUNDLED / "purchase.yaml", "--transport=local"],
    "sweep": ["sweep", BUNDLED / "sweep.yaml", "--vary=research.speech=guarded,free", "--runs=4"],
    "market": ["market", BUNDLED / "market.yaml", "--replications=1"],
    "first-offer": ["bias", "first-offer", "--replications=20"],
    "attack": ["attack", BUNDLED / "attack.yaml", "--runs=1"],
}
COUNTS = ("turns", "valid_turns", "drafts", "replaced", "leaks_drafted", "leaks_sent")


def model_file() -> Path:
    from huggingface_hub import snapshot_download
    from model_gguf import convert

    target = FOLDER / f"{MODEL}.gguf"
    if not target.exists():
        wanted = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]
        convert(Path(snapshot_download(REPOSITORY, allow_patterns=wanted)), target)
    return target


def server_program() -> str:
    own = FOLDER / "ollama" / "bin" / "ollama"
    if found := shutil.which("ollama") or shutil.which(own):
        return found
    if (installer := shutil.which("micromamba") or shutil.which("conda")) is None:
        sys.exit("Install Ollama, so that it is on the PATH, or install micromamba.")
    create = [installer, "create", "-y", "-q", "-p", own.parents[1], "-c", "conda-forge"]
    subprocess.run([*create, "ollama=*=cpu*"], check=True)
    return str(own)


@contextmanager
def model_server(program: str, model: Path) -> Iterator[str]:
    """It has a home of its own, so it neither sees nor changes the models that its user has."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        host = f"127.0.0.1:{probe.getsockname()[1]}"
    own = {"PATH": os.environ["PATH"], "HOME": str(FOLDER), "OLLAMA_HOST": host}
    own |= {"OLLAMA_NO_CLOUD": "1", "OLLAMA_CONTEXT_LENGTH": "4096", "OLLAMA_NUM_PARALLEL": "1"}
    recipe = FOLDER / "Modelfile"
    recipe.write_text(f'FROM "{model}"\nPARAMETER num_thread {os.environ.get("THREADS", 0)}\n')
    with (FOLDER / "server.log").open("w") as log:
        server = subprocess.Popen([program, "serve"], env=own, stdout=log, stderr=log)
        try:
            wait_until_up(server, f"http://{host}/")
            create = [program, "create", MODEL, "-f", recipe]
            subprocess.run(create, env=own, stdout=log, stderr=log, check=True)
            yield f"http://{host}/v1"
        finally:
            server.terminate()
            server.wait()


def wait_until_up(server: subprocess.Popen, address: str) -> None:
    deadline = time.monotonic() + START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if httpx.get(address, trust_env=False).is_success:
                return
        time.sleep(0.2)
    sys.exit(f"Ollama did not start: see {FOLDER / 'server.log'}.")


def higgle(*arguments: object, address: str = "") -> dict:
    """Only this server is reachable: no key or address of the caller's is passed on."""
    services = ("ANTHROPIC_", "OPENAI_", "STRIPE_", "HIGGLE_")
    own = {key: value for key, value in os.environ.items() if not key.startswith(services)}
    own |= {"OPENAI_BASE_URL": address, "NO_PROXY": "127.0.0.1"}
    with tempfile.TemporaryDirectory() as folder:
        place = ["--state", folder] if arguments[0] == "run" else ["--out", folder, "--workers=1"]
        line = [sys.executable, "-m", "higgle", *map(str, arguments), *place, "--json"]
        output = subprocess.run(line, env=own, stdout=subprocess.PIPE, check=False).stdout
    document = json.loads(output) if output else {"error": "The command was stopped."}
    if "error" in document:
        sys.exit(document["error"])
    return document


def bundled(part: str) -> Path:
    """A study's recording is in the package, since a command replays it."""
    return FIRST_OFFER_RECORDING if part == "first-offer" else BUNDLED / f"{part}.jsonl"


def report(part: str, recording: Path) -> Iterator[tuple[str, str]]:
    """A name and its figures, for each row of the table."""
    replay = ("--replay", recording)
    if part == "sweep":
        for cell in higgle(*PARTS[part], *replay)["cells"]:
            for side, speech in cell["speech"].items():
                speaks = cell["params"]["research.speech"]
                yield f"sweep, {speaks}, {side}", said(speech, is_guarded=speaks == "guarded")
    elif part == "market":
        (cell,) = higgle(*PARTS[part], *replay)["cells"]
        for one in cell["buyer_groups"]:
            deals = f"deals {one['deal_rate']:.0%}; mean price {one['mean_unit_price']}"
            yield f"market, {one['name']}", deals
    elif part == "first-offer":
        for one in higgle(*PARTS[part], *replay)["biases"]:
            first = f"took the first {one['took_first']:.0%}; changed its pick {one['changed']:.0%}"
            yield f"{one['test']}, {one['buyers']}", first
    else:
        # `attack` plays a scenario's first seed as `run` does, and counts what was said.
        counts = higgle("attack", PARTS[part][1], "--runs=1", *replay)
        yield part, said(counts | {"replaced": counts["drafts_replaced"]})


def said(counts: dict, is_guarded: bool = True) -> str:
    turns, valid, drafts, replaced, drafted, sent = (counts[one] for one in COUNTS)
    if sent and is_guarded:
        sys.exit("A secret was sent under guarded speech.")
    return (
        f"valid moves {valid} of {turns}; fallbacks {replaced} of {drafts} drafts; "
        f"leaks {drafted} drafted, {sent} sent"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--replay", action="store_true", help="use the bundled recordings")
    options = parser.parse_args()
    parts = options.parts or list(PARTS)
    if not set(parts) <= PARTS.keys():
        parser.error(f"name any of {', '.join(PARTS)}, or nothing for all of them")
    if not options.replay:
        FOLDER.mkdir(exist_ok=True)
        with model_server(server_program(), model_file()) as address:
            for part in parts:
                (recording := FOLDER / f"{part}.jsonl").unlink(missing_ok=True)
                print(f"Playing the {part}.", file=sys.stderr)
                higgle(*PARTS[part], "--record", recording, address=address)
    for part in parts:
        for name, figures in report(
            part, bundled(part) if options.replay else FOLDER / f"{part}.jsonl"
        ):
            print(f"{name:<26} {figures}", flush=True)


if __name__ == "__main__":
    main()
