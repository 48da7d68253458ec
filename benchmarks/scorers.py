"""Agreement with published labels, and time per response: ours, verl's and plain math-verify."""

import argparse
import json
import os
import re
import subprocess
import timeit
from pathlib import Path

from rlprep_verl import compute_score
from tests.support.parts import CHECKOUT, tool

PEER = Path(__file__).with_name("peers") / "score_responses.py"
# The lines of math_qwen that are labelled wrong although their answer is right.
MISLABELLED = {*range(24, 32), 583}
WORKING = "She sells 16 - 3 - 4 = 9 eggs a day, and each of them brings in $2.\n" * 15
QUESTION = (
    "A farmer's ducks lay 16 eggs a day. She eats three of them for breakfast, and bakes with four "
    "more. She sells the rest at the market, where a fresh egg brings in $2. If she sells all that "
    "she takes there, how many dollars does she make at the market each day?"
)


def read_responses(path):
    """Labelled responses, with the `extra_info` that a published row would have."""
    with path.open(encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    for row in rows:
        options = row.get("options", [])
        if "aqua" in row["data_source"]:
            options = [re.sub(r"^[A-E]\)", "", option) for option in options]
        row["extra_info"] = {"meta": json.dumps({"options": options})} if options else {}
        if row.get("question"):
            row["extra_info"]["question"] = row["question"]
        if "HardVerify" in row["data_source"]:  # Bare answers, which only ours would find.
            row["response"] = rf"\boxed{{{row['response']}}}"
    return rows


def corrected(rows):
    return [row | {"correct": True} if n in MISLABELLED else row for n, row in enumerate(rows)]


def mistakes(rows, verdicts):
    """Count the false positives and the false negatives."""
    pairs = [(row["correct"], verdict) for row, verdict in zip(rows, verdicts, strict=True)]
    return pairs.count((False, True)), pairs.count((True, False))


def compare(name, rows, scorers):
    for scorer, run in scorers.items():
        if run is None:
            print(f"{name:22}{scorer:13}{'no scorer':>10}")
            continue
        positives, negatives = mistakes(rows, run["verdicts"])
        agreement = 1 - (positives + negatives) / len(rows)
        print(
            f"{name:22}{scorer:13}{agreement:10.1%}{positives:8}{negatives:8}"
            f"{run['median'] * 1e6:11.0f}{run['mean'] * 1e6:9.0f}"
        )


def time_simple_answers():
    sizes = f"{'short':>8}{'1 kB':>8}"
    print(f"\n{'us for one answer':28}{sizes}{'with a question:':>17}{sizes}")
    for name, scorer, reference, ending, options in (
        ("integer, number", "number", "18", "#### 18", 0),
        ("integer, math", "math", "18", r"So she makes $\boxed{18}$.", 0),
        ("wrong integer, math", "math", "17", r"So she makes $\boxed{18}$.", 0),
        ("letter", "choice", "B", "The answer is B.", 0),
        ("letter, 10 options", "choice", "B", "The answer is B.", 10),
        ("wrong letter, 10 options", "choice", "C", "The answer is B.", 10),
    ):
        meta = {"options": [f"{n} dollars a day" for n in range(options)]} if options else {}
        info = {"scorer": scorer, "meta": json.dumps(meta)}
        times = [
            _microseconds("any", text, reference, extra_info)
            for extra_info in (info, info | {"question": QUESTION})
            for text in (ending, WORKING + ending)
        ]
        print(f"{name:28}{times[0]:8.0f}{times[1]:8.0f}{times[2]:25.0f}{times[3]:8.0f}")


def _microseconds(*row):
    return min(timeit.repeat(lambda: compute_score(*row), number=1000, repeat=7)) * 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder", nargs="?", type=Path, default=CHECKOUT.parent / "shared/data/responses"
    )
    folder = parser.parse_args().folder
    files = {path.stem: read_responses(path) for path in sorted(folder.glob("*.jsonl"))}
    if not files:
        parser.error(f"{folder} has no .jsonl files")
    done = subprocess.run(
        [tool("verl") / "bin/python", PEER],
        input=json.dumps(files),
        env=os.environ | {"PYTHONPATH": str(CHECKOUT / "trainer")},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    print(
        f"{'file':22}{'scorer':13}{'agreement':>10}{'false +':>8}{'false -':>8}  median us  mean us"
    )
    for name, scorers in json.loads(done.stdout.splitlines()[-1]).items():
        compare(name, files[name], scorers)
        if name == "math_qwen":
            compare(f"{name}, corrected", corrected(files[name]), scorers)
    time_simple_answers()


if __name__ == "__main__":
    main()
