"""`rlprep profile` against an instant stand-in, beside a client that neither scores nor writes.

The target is 500 scored responses a second on two cores. Times are of whole processes.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.corpus import write_gsm8k_like
from benchmarks.measure import PEERS, RLPREP, measure
from tests.support.environment import loopback_only

SAMPLES = 8


def cpu_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def timed(label: str, *command: str | Path) -> float:
    before = cpu_seconds()
    run = measure(*command)
    count = json.loads(run.stdout)["responses"]
    rate, cpu = count / run.seconds, (cpu_seconds() - before) / count * 1000
    print(f"  {label:<28}{rate:8,.0f} a second{cpu:7.3f} ms of CPU each{run.peak_mb:6.0f} MB")
    return rate


def compare(folder: Path, rows: int, endpoint: str) -> None:
    store = ("--store", folder / "store")
    source = write_gsm8k_like(folder / "source", rows)
    built = measure(RLPREP, "build", "openai/gsm8k", "--from", source, *store, "--direct", "--json")
    flags = ("--endpoint", endpoint, "--model", "m", "--output", folder / "out", "--json")
    command = (RLPREP, "profile", "openai/gsm8k", *store, *flags, "--samples", str(SAMPLES))
    ours = timed(f"rlprep, {rows:,} rows", *command)
    client = (sys.executable, PEERS / "bare_client.py", endpoint, str(SAMPLES))
    bare = timed("a bare client", *client, *json.loads(built.stdout)["train_files"])
    print(f"  {'as a share of its rate':<28}{ours / bare:8.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[2_000, 20_000, 200_000])
    sizes = parser.parse_args().rows
    stand_in = [sys.executable, "-m", "tests.support.chat_server"]
    with loopback_only(), subprocess.Popen(stand_in, stdout=subprocess.PIPE, text=True) as server:
        try:
            endpoint = server.stdout.readline().strip()
            for rows in sizes:
                with tempfile.TemporaryDirectory() as folder:
                    compare(Path(folder), rows, endpoint)
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
