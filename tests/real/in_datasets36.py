"""Runs beside an old `datasets`, and loads files as verl does."""

from collections import Counter

import datasets


def main(files):
    parts = [datasets.load_dataset("parquet", data_files=file)["train"] for file in files]
    rows = datasets.concatenate_datasets(parts)
    return {
        "version": datasets.__version__,
        "rows": Counter(rows["data_source"]),
        "prompt": rows[0]["prompt"],
    }
