"""The file formats by suffix, in order of preference."""

from pipelines.read import jsonl, parquet
from pipelines.read.batch import Format

FORMATS: dict[str, Format] = {".parquet": parquet, ".jsonl": jsonl}
