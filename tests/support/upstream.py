"""Synthetic upstream repositories, laid out as on the Hub."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

Row = Mapping[str, object]
Rows = Sequence[Row] | pa.Table


def gsm8k_row(question: str, answer: object) -> Row:
    return {"question": question, "answer": f"Count them.\n#### {answer}"}


def gsm8k_rows(count: int, start: int = 0) -> list[Row]:
    """Valid and distinct rows. Give each split its own `start`, or its rows leak."""
    return [gsm8k_row(f"What is {n} plus 1?", n + 1) for n in range(start, start + count)]


def gsm8k_repo(folder: Path, **splits: Rows) -> Path:
    """GSM8K's layout, with one parquet file for each split given."""
    for split, rows in splits.items():
        write_parquet(folder / "main" / f"{split}-00000-of-00001.parquet", rows)
    write_card(folder, {"main": {split: f"main/{split}-*" for split in splits}})
    return folder


def write_card(folder: Path, configs: Mapping[str, Mapping[str, str]]) -> None:
    """A dataset card that gives each config's splits their file patterns."""
    declared = [
        {"config_name": name, "data_files": [{"split": s, "path": p} for s, p in splits.items()]}
        for name, splits in configs.items()
    ]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "README.md").write_text(f"---\nlicense: mit\nconfigs: {json.dumps(declared)}\n---\n")


def write_parquet(path: Path, rows: Rows, row_group_size: int | None = None) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    table = rows if isinstance(rows, pa.Table) else pa.Table.from_pylist(list(rows))
    pq.write_table(table, path, row_group_size=row_group_size)
    return path


def write_jsonl(path: Path, rows: Sequence[Row]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), "utf-8")
    return path
