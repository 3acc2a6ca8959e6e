"""A coded reply's time with 10,000 passages and with 100: `python benchmarks/sources_reply.py`.

A reply reads a question and finds its citation. Every passage is shareable and names a rate, so
the matches grow a hundredfold with the folder.
"""

import random
import statistics
import tempfile
import time
from pathlib import Path

from negotiation.reading.coded import read
from negotiation.reading.reading import Context, Intent
from negotiation.sources.reasons import Sources
from negotiation.text.facts import Facts

SIZES = (100, 10_000)
PASSAGES_PER_FILE = 20
REPEATS = 25
LOOPS = 20

RATES = ("markdown", "digital accrual", "sales accrual")
FACTS = Facts((), (), RATES, "USD")
SUBJECTS = """freight storage promotion campaign warehouse season clearance inventory insurance
inspection packaging labour energy distribution catalogue maintenance training transport warranty
quality volume region partnership renewal shipment rebate audit compliance""".split()  # noqa: SIM905
QUESTIONS = (
    "Why?",
    "Why is the markdown rate so high?",
    "What is the digital accrual for?",
    "Can you explain how the sales accrual relates to freight and storage?",
    "Why should the markdown cover promotion, clearance, insurance and transport in our region?",
    "Why is the sky blue?",
)


def write_folder(folder: Path, count: int) -> Path:
    draw = random.Random(0)
    folder.mkdir()
    for number in range(count // PASSAGES_PER_FILE):
        passages = [
            "The {} pays for {} and {}. It reflects our {}, with {} in mind.".format(
                draw.choice(RATES), *draw.sample(SUBJECTS, 4)
            )
            for _ in range(PASSAGES_PER_FILE)
        ]
        (folder / f"{number}.md").write_text("\n\n".join(["# Policy [shareable]", *passages]))
    return folder


def reply(sources: Sources, question: str) -> bool:
    asks_why = read(question, Context()).intent is Intent.WHY
    return asks_why and sources.explain(question, FACTS, RATES) is not None


def reply_seconds(sources: Sources, question: str) -> float:
    start = time.process_time()
    for _ in range(LOOPS):
        reply(sources, question)
    return (time.process_time() - start) / LOOPS


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        both = []
        for size in SIZES:
            folder, start = write_folder(Path(scratch, str(size)), size), time.process_time()
            both.append(Sources(folder))
            print(f"{size:,} passages indexed in {time.process_time() - start:.3f} s")
        totals = [0.0, 0.0]
        for question in QUESTIONS:
            cited = [reply(sources, question) for sources in both]
            runs = [[reply_seconds(sources, question) for sources in both] for _ in range(REPEATS)]
            few, many = map(statistics.mean, zip(*runs, strict=True))
            totals = [totals[0] + few, totals[1] + many]
            print(f"{few * 1e3:.2f} ms, {many * 1e3:.2f} ms, x{many / few:.2f}, {cited} {question}")
        print(f"All questions: x{totals[1] / totals[0]:.2f}")


if __name__ == "__main__":
    main()
