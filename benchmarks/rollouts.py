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
SAMPLES = 4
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


def write_inputs(folder: Path, rows: int, template: str, shape: str, order: str) -> None:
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
    picks = np.arange(rows).repeat(SAMPLES)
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


def compare(folder: Path) -> None:
    root = Path(__file__).parents[1]
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=root)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder / RELEASE, filter="data")
    results = []
    for name, code in {"rlprep": (), RELEASE: (folder / RELEASE,)}.items():
        run = measure(sys.executable, PEERS / "join_rollouts.py", folder, *code)
        results.append(result := json.loads(run.stdout))
        ratio = result["seconds"] / results[0]["seconds"]
        print(f"  {name:<44}{result['seconds']:7.1f} s{ratio:7.2f}x{run.peak_mb:7.0f} MB")
    ours, theirs = (result["found"] for result in results)
    if ours != theirs:
        sys.exit(f"The sides did not give the same rates: {ours} and {theirs}")
    print(f"  {ours['fates']['matched']:,} rollouts matched, with the same rates", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=50_000)
    parser.add_argument("--template", choices=TEMPLATES, default="qwen")
    parser.add_argument("--shape", choices=MESSAGES, default="gsm8k")
    parser.add_argument("--order", choices=("shuffled", "grouped"), default="shuffled")
    with tempfile.TemporaryDirectory() as folder:
        write_inputs(Path(folder), **vars(parser.parse_args()))
        compare(Path(folder))


if __name__ == "__main__":
    main()
