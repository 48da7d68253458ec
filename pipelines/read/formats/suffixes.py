"""The file formats by suffix, in order of preference, and the compressions around them."""

from pathlib import PurePosixPath

FORMATS = (".parquet", ".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".xlsx")
COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst", ".zip")

KINDS = "parquet, JSON, CSV or xlsx"


def suffix_of(path: str) -> str:
    """The format's suffix, under any compression's."""
    suffixes = [suffix.lower() for suffix in PurePosixPath(path).suffixes]
    return next((suffix for suffix in reversed(suffixes) if suffix not in COMPRESSIONS), "")
