"""Build GSM8K-shaped rows under a token limit, with rlprep and with a script and verl's filter."""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

from benchmarks.corpus import write_gsm8k_like
from benchmarks.measure import PEERS, RLPREP, VERL_PYTHON, measure
from tests.support.environment import loopback_only
from tests.support.parts import tool


def timed(name: str, *command: str | Path) -> str:
    before = os.times()
    run = measure(*command)
    after = os.times()
    cpu = after.children_user + after.children_system
    cpu -= before.children_user + before.children_system
    print(f"{name:<20}{run.seconds:7.1f} s{cpu:7.1f} CPU s{run.peak_mb:7.0f} MB", flush=True)
    return run.stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--limit", default="160")
    parser.add_argument("--alone", action="store_true", help="leave out verl's side")
    arguments = parser.parse_args()
    tokenizer = tool("tokenizer")
    with loopback_only(), tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        source = write_gsm8k_like(folder / "source", arguments.rows)
        build = [RLPREP, "build", "openai/gsm8k", "--from", source, "--direct", "--json"]
        timed("rlprep, no limit", *build, "--store", folder / "free")
        limit = ["--tokenizer", tokenizer, "--max-prompt-tokens", arguments.limit]
        summary = json.loads(timed("rlprep", *build, "--store", folder / "limited", *limit))
        ours = summary["splits"]["train"]["published"]
        print(f"{ours:,} of {arguments.rows:,} rows are kept", flush=True)
        if arguments.alone:
            return
        timed("datasets.map", VERL_PYTHON, PEERS / "datasets_map.py", source, folder)
        peer = [PEERS / "verl_filter.py", folder / "train.parquet", tokenizer, arguments.limit]
        theirs = int(timed("verl's filter", VERL_PYTHON, *peer).split()[-1])
    if theirs != ours:
        sys.exit(f"verl keeps {theirs:,} rows.")


if __name__ == "__main__":
    main()
