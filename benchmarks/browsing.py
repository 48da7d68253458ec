"""Pages and searches of one large release, through the functions that the browser calls.

The targets, at a million rows, are a page in under a second and a search in under five. Each case
runs in a new process, so nothing of rlprep's is cached. Times leave out rlprep's imports, but the
first page includes pyarrow's import of pandas.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.corpus import write_gsm8k_like
from benchmarks.measure import RLPREP, measure
from rlprep.api import browsing
from rlprep.api.browsing import Query

NAME = "openai/gsm8k"
CASES = {
    "the first page": (Query(), 1),
    "the last page": (Query(split="train"), sys.maxsize),
    "a search that finds nothing": (Query(text="no such words"), 1),
    "a search for a rare text": (Query(text="7777"), 1),
    "a search for a common text": (Query(text="A"), sys.maxsize),
    "a `where`": (Query(where="ground_truth > 1000000"), 1),
}


def run_case(store: str, label: str) -> None:
    query, number = CASES[label]
    for _ in range(2):
        start, cpu = time.perf_counter(), time.process_time()
        page = browsing.page(browsing.release(store, NAME, "latest"), query, number)
        print(f"{time.perf_counter() - start:7.2f} s ({time.process_time() - cpu:5.2f})", end="")
        number = page.number + 1 if page.number == 1 else page.number - 1
    print(f"{page.total:11,} rows", end="")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--case", nargs=2, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.case:
        run_case(*given.case)
        return
    with tempfile.TemporaryDirectory() as folder:
        source, store = write_gsm8k_like(Path(folder, "source"), given.rows), Path(folder, "store")
        measure(RLPREP, "build", NAME, "--from", source, "--store", store, "--direct")
        print(f"  {'Time (and CPU time)':<28}{'the page':>17}{'the next one':>17}")
        for label in CASES:
            run = measure(sys.executable, "-m", "benchmarks.browsing", "--case", store, label)
            print(f"  {label:<28}{run.stdout}{run.peak_mb:6.0f} MB", flush=True)


if __name__ == "__main__":
    main()
