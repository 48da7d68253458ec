"""Build GSM8K-shaped rows with rlprep and with a per-row `datasets.map` script, in turn."""

import argparse
import json
import statistics
import sys
import tempfile
from pathlib import Path

import polars as pl

from benchmarks.corpus import write_gsm8k_like
from benchmarks.measure import PEERS, RLPREP, VERL_PYTHON, Run, measure
from tests.support.environment import loopback_only


def with_rlprep(source: Path, target: Path) -> tuple[Run, list[str]]:
    command = ["build", "openai/gsm8k", "--from", source, "--store", target, "--direct", "--json"]
    run = measure(RLPREP, *command)
    return run, json.loads(run.stdout)["train_files"]


def with_datasets(source: Path, target: Path) -> tuple[Run, list[str]]:
    run = measure(VERL_PYTHON, PEERS / "datasets_map.py", source, target)
    return run, [str(target / "train.parquet")]


def what_verl_sees(files: list[str]) -> tuple[int, int]:
    """The row count, and a digest of every value that both sides write. The index gives order."""
    info = pl.col("extra_info").struct.field("split", "index", "question", "answer")
    row = pl.struct("data_source", "prompt", "ability", "reward_model", info)
    digest = row.struct.json_encode().hash().bitwise_xor()
    return pl.scan_parquet(files).select(pl.len(), digest).collect(engine="streaming").row(0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    sides = {"datasets.map": with_datasets, "rlprep": with_rlprep}
    runs = {name: [] for name in sides}
    seen = set()
    with loopback_only(), tempfile.TemporaryDirectory() as folder:
        source = write_gsm8k_like(Path(folder), arguments.rows)
        size = sum(file.stat().st_size for file in source.rglob("*.parquet"))
        print(f"{arguments.rows:,} rows in {size / 1e6:.0f} MB of parquet")
        for _ in range(arguments.repeats):
            for name, side in sides.items():
                with tempfile.TemporaryDirectory() as target:
                    run, files = side(source, Path(target))
                    runs[name].append(run)
                    seen.add(what_verl_sees(files))
    if len(seen) != 1:
        sys.exit("The two sides did not publish the same rows.")
    medians = {name: statistics.median(run.seconds for run in runs[name]) for name in sides}
    for name, seconds in medians.items():
        print(f"{name:<14}{seconds:6.1f} s{max(run.peak_mb for run in runs[name]):7.0f} MB")
    print(f"rlprep is {medians['datasets.map'] / medians['rlprep']:.1f} times as fast")


if __name__ == "__main__":
    main()
