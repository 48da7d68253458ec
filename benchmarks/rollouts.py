"""Joining verl's dumps to rows by prompt, beside the code of release f975ee7.

Each side stages the same rows, and is then timed in CPU seconds from pinning the dumps to counting
the passes. The target is a tenth of the old code's time.
"""

import argparse
import io
import json
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.corpus import block, sentences
from benchmarks.measure import PEERS, measure

RELEASE = "f975ee7"
LINES_IN_A_DUMP = 50_000
INSTRUCTION = ' Let\'s think step by step and output the final answer after "####".'
PREAMBLE = "Solve the following problem step by step, and check each step before you go on. " * 3
TEMPLATES = {
    "qwen": "system\nYou are Qwen, created by Alibaba Cloud. You are a helpful assistant.\n"
    "user\n{}\nassistant\n",
    "deepseek": "<|User|>{}<|Assistant|><think>\n",
    "unfamiliar": "Il cliente chiede: {} Il bot risponde:",
}
MESSAGES = {
    "gsm8k": [("user", "{}" + INSTRUCTION)],
    "bare": [("user", "{}")],
    "shared": [("user", PREAMBLE + "{}" + INSTRUCTION)],
    "dialogue": [("user", "Can you help?"), ("assistant", "Yes."), ("user", "{}" + INSTRUCTION)],
}


def write_inputs(
    folder: Path, rows: int, samples: int, template: str, shape: str, order: str
) -> None:
    random = np.random.default_rng(0)
    problems = block(random, sentences(random), 0, rows)
    messages = [
        (role, pl.format(text, "question") if "{}" in text else pl.lit(text))
        for role, text in MESSAGES[shape]
    ]
    # As in GSM8K, many rows have the same answer.
    truth = (pl.col("question").hash() % 500).cast(pl.String)
    problems.select(
        prompt=pl.concat_list(pl.struct(role=pl.lit(r), content=text) for r, text in messages),
        reward_model=pl.struct(ground_truth=truth),
        extra_info=pl.struct(row_id=pl.int_range(rows).cast(pl.String), scorer=pl.lit("number")),
    ).write_parquet(folder / "rows.parquet")
    said = pl.concat_str((text for _, text in messages), separator="\nuser\n")
    lines = problems.select(input=pl.format(TEMPLATES[template], said), output="answer", gts=truth)
    picks = np.arange(rows).repeat(samples)
    if order == "shuffled":
        random.shuffle(picks)
    (folder / "dumps").mkdir()
    for step, first in enumerate(range(0, len(picks), LINES_IN_A_DUMP)):
        dump = lines[picks[first : first + LINES_IN_A_DUMP]]
        scores = pl.Series(random.integers(2, size=len(dump)), dtype=pl.Float64)
        uid = pl.format("{}-sample_{}_0", pl.col("input").hash(), pl.int_range(pl.len()))
        dump.with_columns(score=scores, step=step, uid=uid).write_ndjson(
            folder / f"dumps/{step}.jsonl"
        )


def old_code(folder: Path) -> Path:
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=Path(__file__).parents[1])
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder / RELEASE, filter="data")
    return folder / RELEASE


def compare(folder: Path, is_alone: bool) -> None:
    sides = {"rlprep": ()} | ({} if is_alone else {RELEASE: (old_code(folder),)})
    results = []
    for name, code in sides.items():
        run = measure(sys.executable, PEERS / "join_rollouts.py", folder, *code)
        results.append(result := json.loads(run.stdout))
        ratio = result["seconds"] / results[0]["seconds"]
        print(f"  {name:<44}{result['seconds']:7.1f} s{ratio:7.2f}x{run.peak_mb:7.0f} MB")
    ours, theirs = results[0]["found"], results[-1]["found"]
    if ours != theirs:
        sys.exit(f"The sides did not give the same rates: {ours} and {theirs}")
    print(f"  {ours['fates']['matched']:,} rollouts matched", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--samples", type=int, default=4, help="rollouts of each row")
    parser.add_argument("--template", choices=TEMPLATES, default="qwen")
    parser.add_argument("--shape", choices=MESSAGES, default="gsm8k")
    parser.add_argument("--order", choices=("shuffled", "grouped"), default="shuffled")
    parser.add_argument("--alone", action="store_true", help="leave out the old code")
    arguments = vars(parser.parse_args())
    is_alone = arguments.pop("alone")
    with tempfile.TemporaryDirectory() as folder:
        write_inputs(Path(folder), **arguments)
        compare(Path(folder), is_alone)


if __name__ == "__main__":
    main()
