"""Run rlprep and its peers in turn, as whole processes with empty caches, and print the ratios."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from functools import cached_property
from pathlib import Path

from benchmarks.corpus import recut, write_dapo_like, write_gsm8k_like
from benchmarks.measure import RLPREP, measure
from benchmarks.sides import Side, digest, peer, rlprep
from tests.support.environment import loopback_only
from tests.support.parts import tool

GSM8K, DAPO = "openai/gsm8k", "BytedTsinghua-SIA/DAPO-Math-17k"
SHARED_FIELDS = ("split", "index", "question", "answer")
PROMPT_TOKENS = "160"


class Benchmarks:
    def __init__(self, folder: Path, rows: int, repeats: int) -> None:
        self.folder, self.count, self.repeats = folder, rows, repeats
        self.limit = ("--tokenizer", tool("tokenizer"), "--max-prompt-tokens", PROMPT_TOKENS)

    @cached_property
    def source(self) -> Path:
        return write_gsm8k_like(self.folder / "gsm8k", self.count)

    def rows(self) -> None:
        """GSM8K-shaped rows"""
        self.compare(
            {
                "rlprep": rlprep(GSM8K, self.source),
                "rlprep, as a flow": rlprep(GSM8K, self.source, engine="--prefect"),
                "datasets.map": peer("datasets_map.py", self.source),
                "datasets.map, num_proc=2": peer("datasets_map.py", self.source, "--num-proc", "2"),
            }
        )

    def layouts(self) -> None:
        """The same rows, cut in other ways"""
        self.compare(
            {
                "row groups of 10,000": rlprep(GSM8K, self.source),
                "one row group": rlprep(GSM8K, recut(self.source, self.folder / "one", 1)),
                "2,000 files": rlprep(GSM8K, recut(self.source, self.folder / "many", 2000)),
            }
        )

    def length(self) -> None:
        """The same rows, with a limit on prompt length"""
        self.compare(
            {
                "rlprep": rlprep(GSM8K, self.source, *self.limit),
                "datasets.map, verl's filter": peer("datasets_map.py", self.source, *self.limit),
            }
        )

    def scale(self) -> None:
        """Ten times as many rows"""
        source = write_gsm8k_like(self.folder / "large", self.count * 10)
        sides = {"rlprep": rlprep(GSM8K, source), "pyarrow rewrite": peer("rewrite.py", source)}
        large = self.compare(sides, fields=())
        small = self.compare({"rlprep, a tenth of the rows": rlprep(GSM8K, self.source)})
        print(f"  {'ten times the rows, as a multiple':<53}{large / small:7.2f}x")

    def dapo(self) -> None:
        """DAPO-shaped rows, each 100 times"""
        source = write_dapo_like(self.folder / "dapo", 17_917 * self.count // 1_000_000, 100)
        sides = {"rlprep": rlprep(DAPO, source), "datasets.filter": peer("seen_prompts.py", source)}
        self.compare(sides, fields=())

    def near(self) -> None:
        """Near duplicates, beside datatrove"""
        module = "benchmarks.near_duplicates"
        subprocess.run([sys.executable, "-m", module, "--rows", str(self.count)], check=True)

    def join(self) -> None:
        """Rollouts joined by prompt, beside the first release's code"""
        module, rows = "benchmarks.rollouts", str(self.count // 5)
        subprocess.run([sys.executable, "-m", module, "--rows", rows], check=True)

    def profile(self) -> None:
        """Sampling and scoring against an instant server, beside a bare client"""
        subprocess.run([sys.executable, "-m", "benchmarks.profiling"], check=True)

    def start(self) -> None:
        """Runs with nothing to do"""
        source = write_gsm8k_like(self.folder / "small", 7_473)
        again = ("build", GSM8K, "--from", source, "--store", self.folder / "store", "--direct")
        first = measure(RLPREP, *again).seconds
        print(f"  {'a first build of 7,473 rows':<44}{first:7.2f} s")
        for name, command in {"the same again": again, "rlprep --help": ("--help",)}.items():
            seconds = statistics.median(measure(RLPREP, *command).seconds for _ in range(5))
            print(f"  {name:<44}{seconds:7.2f} s")

    def warm_up(self) -> None:
        """Only a first run compiles its imports, or creates Prefect's database."""
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        source = write_gsm8k_like(self.folder / "warm", 100)
        for side in (
            rlprep(GSM8K, source, *self.limit),
            rlprep(GSM8K, source, engine="--prefect"),
            peer("datasets_map.py", source, *self.limit),
        ):
            with tempfile.TemporaryDirectory() as target:
                side(Path(target))

    def compare(self, sides: dict[str, Side], fields: tuple[str, ...] = SHARED_FIELDS) -> float:
        """Print each side's median time, also as a multiple of the first side's, and give that."""
        runs, stored, seen = {name: [] for name in sides}, {}, set()
        for _ in range(self.repeats):
            for name, side in sides.items():
                with tempfile.TemporaryDirectory() as target:
                    run, rows = side(Path(target))
                    runs[name].append(run)
                    stored[name] = sum(file.stat().st_size for file in Path(target).rglob("*"))
                    seen |= set() if rows is None else {digest(rows, *fields)}
        if len(seen) != 1:
            sys.exit(f"The sides did not publish the same rows: {seen}")
        times = {name: statistics.median(run.seconds for run in runs[name]) for name in sides}
        first = next(iter(times.values()))
        for name, seconds in times.items():
            ratio, peak = seconds / first, max(r.peak_mb for r in runs[name])
            sizes = f"{peak:7.0f} MB of memory{stored[name] / 1e6:7.0f} MB stored"
            print(f"  {name:<44}{seconds:7.1f} s{ratio:7.2f}x{sizes}")
        print(f"  {seen.pop()[0]:,} training rows published", flush=True)
        return first


def main() -> None:
    names = ("start", "rows", "layouts", "dapo", "length", "scale", "near", "join", "profile")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", metavar="NAME", help=f"some of: {', '.join(names)}")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=1)
    arguments = parser.parse_args()
    if unknown := set(arguments.only) - set(names):
        parser.error(f"no benchmark is called {unknown.pop()}")
    with loopback_only(), tempfile.TemporaryDirectory() as folder:
        benchmarks = Benchmarks(Path(folder), arguments.rows, arguments.repeats)
        benchmarks.warm_up()
        for name in arguments.only or names:
            print(getattr(benchmarks, name).__doc__, flush=True)
            getattr(benchmarks, name)()


if __name__ == "__main__":
    main()
