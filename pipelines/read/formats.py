"""The file formats by suffix, in order of preference."""

from pathlib import PurePosixPath

from pipelines.read import jsonl, parquet
from pipelines.read.batch import Format

FORMATS: dict[str, Format] = {".parquet": parquet, ".jsonl": jsonl}


def suffix_of(path: str) -> str:
    return PurePosixPath(path).suffix.lower()
