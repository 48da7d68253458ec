"""Lists the suffixes of the supported formats, in order of preference, and of compressions."""

from pathlib import PurePosixPath

FORMATS = (".parquet", ".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".xlsx", ".arrow")
COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst", ".zip")

FORMAT_NAMES = "parquet, Arrow, JSON, CSV or xlsx"


def suffix_of(path: str) -> str:
    """Return the format's suffix, ignoring any compression: `.jsonl` for `a.jsonl.gz`."""
    suffixes = [suffix.lower() for suffix in PurePosixPath(path).suffixes]
    return next((suffix for suffix in reversed(suffixes) if suffix not in COMPRESSIONS), "")
