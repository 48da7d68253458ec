"""Seeded rows with the shape, length and compressibility of GSM8K's, all distinct."""

import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

BLOCK_ROWS = 50_000
TEST_ROWS = 1_000
ROW_GROUP_ROWS = 10_000

SYLLABLES = [c + v for c in ["", *"bcdfghklmnprstw"] for v in ("a", "e", "i", "o", "u", "er", "in")]
SCHEMA = pa.schema({"question": pa.string(), "answer": pa.string()})


def sentences(random, count=200_000, vocabulary=6_000, length=13):
    """Words follow Zipf's law, and the common ones are short, as in English."""
    words = pl.Series(
        "".join(random.choice(SYLLABLES, size=1 + (rank > 20) + (rank > 600)))
        for rank in range(vocabulary)
    )
    weights = 1 / np.arange(2, vocabulary + 2) ** 1.2
    chosen = random.choice(vocabulary, size=count * length, p=weights / weights.sum())
    return words.gather(chosen).reshape((count, length)).arr.join(" ")


def block(random, pool, first, rows):
    def sentence():
        return pl.lit(pool.gather(random.integers(len(pool), size=rows)))

    serial = pl.int_range(first, first + rows)
    factor = pl.lit(pl.Series(random.integers(2, 99, size=rows)))
    # Like the real rows, one in sixteen has a character beyond ASCII.
    apostrophe = pl.when(serial % 16 == 0).then(pl.lit("\u2019")).otherwise(pl.lit("'"))
    question = [sentence(), serial, sentence(), factor, sentence(), apostrophe, sentence()]
    working = pl.format("<<{}*{}={}>>", serial, factor, serial * factor)
    answer = [sentence(), sentence(), working, sentence(), sentence(), sentence(), serial * factor]
    return pl.select(
        question=pl.format("{} {}. {} {}. {}{}s {}?", *question),
        answer=pl.format("{}.\n{} {}.\n{} {}.\n{}\n#### {}", *answer),
    )


def write_gsm8k_like(folder: Path, rows: int) -> Path:
    """A repository with `rows` training rows in one file, and a small test split."""
    random = np.random.default_rng(0)
    pool = sentences(random)
    (folder / "main").mkdir(parents=True)
    for split, start, stop in ("train", 0, rows), ("test", rows, rows + TEST_ROWS):
        with pq.ParquetWriter(folder / f"main/{split}-00000-of-00001.parquet", SCHEMA) as writer:
            for first in range(start, stop, BLOCK_ROWS):
                frame = block(random, pool, first, min(BLOCK_ROWS, stop - first))
                writer.write_table(frame.to_arrow().cast(SCHEMA), ROW_GROUP_ROWS)
    return folder


def recut(source: Path, folder: Path, files: int) -> Path:
    """The same training rows as this many files, each of one row group."""
    table = pq.read_table(source / "main/train-00000-of-00001.parquet")
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns("train-*"))
    size = -(-len(table) // files)
    for number in range(files):
        path = folder / f"main/train-{number:05}-of-{files:05}.parquet"
        pq.write_table(table.slice(number * size, size), path, row_group_size=size)
    return folder


def write_dapo_like(folder: Path, problems: int, repeats: int) -> Path:
    """Rows in verl's format and DAPO's wrapping, all of them `repeats` times over."""
    random = np.random.default_rng(0)
    rows = block(random, sentences(random), 0, problems)
    content = pl.format(
        "Solve the following math problem step by step. End with a line of the form Answer: "
        "$Answer (without quotes), where $Answer is the answer to the problem.\n\n{}\n\n"
        'Remember to put your answer on its own line after "Answer:".',
        "question",
    )
    number = pl.col("answer").str.extract(r"#### (\d+)")
    table = rows.select(
        data_source=pl.lit("math_dapo"),
        prompt=pl.concat_list(pl.struct(content=content, role=pl.lit("user"))),
        ability=pl.lit("MATH"),
        reward_model=pl.struct(ground_truth=number, style=pl.lit("rule")),
        extra_info=pl.struct(index=pl.col("question").hash().cast(pl.String)),
    ).to_arrow()
    (folder / "data").mkdir(parents=True)
    with pq.ParquetWriter(
        folder / "data/train.parquet", table.schema, store_schema=False
    ) as writer:
        for _ in range(repeats):
            writer.write_table(table)
    return folder
