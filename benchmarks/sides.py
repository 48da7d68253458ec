"""The programs that are compared. Each gets an empty folder, and says which rows it left."""

import json
from collections.abc import Callable
from pathlib import Path

import polars as pl

from benchmarks.measure import PEERS, RLPREP, VERL_PYTHON, Run, measure

Side = Callable[[Path], tuple[Run, pl.LazyFrame | None]]


def rlprep(dataset: str, source: Path, *options: str | Path, engine: str = "--direct") -> Side:
    def side(target: Path):
        places = ("--from", source, "--store", target)
        run = measure(RLPREP, "build", dataset, *places, engine, "--json", *options)
        return run, pl.scan_parquet(json.loads(run.stdout)["train_files"])

    return side


def peer(script: str, source: Path, *options: str | Path) -> Side:
    def side(target: Path):
        run = measure(VERL_PYTHON, PEERS / script, source, target, *options)
        if not (target / "train.parquet").exists():
            return run, None
        rows = pl.scan_parquet(target / "train.parquet")
        if (target / "kept.parquet").exists():
            kept = pl.read_parquet(target / "kept.parquet").to_series().cast(pl.Int64)
            rows = rows.filter(pl.col("extra_info").struct["index"].is_in(kept.implode()))
        return run, rows

    return side


def digest(rows: pl.LazyFrame, *info_fields: str) -> tuple[int, int]:
    """The row count, and a digest of what verl trains on and of these fields of `extra_info`."""
    message = pl.element().struct
    row = pl.struct(
        "data_source",
        pl.col("prompt").list.eval(message["role"] + ": " + message["content"]).list.join("\n"),
        *(pl.col("reward_model").struct[name] for name in ("style", "ground_truth")),
        *(pl.col("extra_info").struct[name] for name in info_fields),
    )
    return rows.select(pl.len(), row.hash().bitwise_xor()).collect(engine="streaming").row(0)
