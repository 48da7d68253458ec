"""Rows per CPU second of `--near-dedup`, beside datatrove's MinHash on a slice of the same rows."""

import argparse
import json
import resource
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.corpus import BLOCK_ROWS, block, sentences
from benchmarks.measure import PEERS, RLPREP, measure
from tests.support.environment import loopback_only
from tests.support.parts import tool
from tests.support.upstream import gsm8k_repo, gsm8k_rows

PLANTED_ONE_IN = 20
TEMPLATE = (
    "A traveller sets out from the town of {} and walks along the river until she comes to {}. "
    "There she turns and takes the same way home. How many times does she pass the old mill?"
)
QUESTION = pl.col("question")


def distinct(rows):
    return rows


def same_digits_and_answer(rows):
    return rows.with_columns(QUESTION.str.replace_all("[0-9]+", "12"), answer=pl.lit("#### 2"))


def one_template(rows):
    """No numbers and one answer, so only the last comparison tells the rows apart."""
    serial = QUESTION.str.extract("([0-9]+)").str.replace_many(
        list("0123456789"), ["ba", "ce", "di", "fo", "gu", "hy", "kl", "mn", "pr", "st"]
    )
    question = pl.format(TEMPLATE, serial, QUESTION.str.extract(r"(\w+)\?"))
    return rows.with_columns(question=question, answer=pl.lit("#### 2"))


def with_planted(rows):
    """Every twentieth row becomes the row before it: recased, prefaced, or with a slip."""
    place, original = pl.int_range(pl.len()), QUESTION.shift()
    kind = place // PLANTED_ONE_IN % 3
    copy = (
        pl.when(kind == 0)
        .then(original.str.to_uppercase())
        .when(kind == 1)
        .then("Please solve this. " + original)
        .otherwise(original.str.replace("([a-z]{3})([a-z])", "${1}${2}${2}"))
    )
    is_planted = place % PLANTED_ONE_IN == PLANTED_ONE_IN - 1
    return rows.with_columns(
        question=pl.when(is_planted).then(copy).otherwise(QUESTION),
        answer=pl.when(is_planted).then(pl.col("answer").shift()).otherwise("answer"),
    )


def corpus(shape, count):
    random = np.random.default_rng(0)
    pool = sentences(random)
    return pl.concat(
        with_planted(shape(block(random, pool, first, min(BLOCK_ROWS, count - first))))
        for first in range(0, count, BLOCK_ROWS)
    )


def cpu_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def build(source, *flags):
    with tempfile.TemporaryDirectory() as store:
        start = cpu_of_children()
        command = ["build", "openai/gsm8k", "--from", source, "--store", store, "--direct"]
        run = measure(RLPREP, *command, "--json", *flags)
        return cpu_of_children() - start, run


def compare(rows, slice_rows, folder):
    source = gsm8k_repo(folder / "repo", train=rows.to_arrow(), test=gsm8k_rows(1))
    rows.head(slice_rows).select("question").write_ndjson(sliced := folder / "slice.jsonl")
    slice_rows = min(slice_rows, rows.height)
    peer_command = tool("datatrove") / "bin/python", PEERS / "datatrove_minhash.py", sliced, folder
    peer = json.loads(measure(*peer_command).stdout.splitlines()[-1])
    (without, _), (whole, run) = build(source), build(source, "--near-dedup")
    removed = json.loads(run.stdout)["splits"]["train"]["rejected"].get("near_duplicate", 0)
    theirs = slice_rows / peer["cpu_seconds"]
    print(f"  {'datatrove':16}{theirs:9,.0f} rows per CPU second")
    for name, seconds in ("the step", whole - without), ("the whole build", whole):
        ours = rows.height / seconds
        print(f"  {name:16}{ours:9,.0f}, {ours / theirs:.1f} times as many")
    print(
        f"  {1 / PLANTED_ONE_IN:.2%} planted; rlprep removed {removed / rows.height:.2%} in "
        f"{run.peak_mb:,.0f} MB, datatrove {1 - peer['kept'] / slice_rows:.2%}"
    )


def main():
    shapes = {shape.__name__: shape for shape in (distinct, same_digits_and_answer, one_template)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--slice", type=int, default=10_000, help="rows for datatrove")
    parser.add_argument("--corpus", choices=shapes, action="append")
    arguments = parser.parse_args()
    for name in arguments.corpus or shapes:
        print(f"{name}, {arguments.rows:,} rows", flush=True)
        with loopback_only(), tempfile.TemporaryDirectory() as folder:
            compare(corpus(shapes[name], arguments.rows), arguments.slice, Path(folder))


if __name__ == "__main__":
    main()
