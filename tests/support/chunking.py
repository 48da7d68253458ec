"""Makes a build cut a few rows into many batches and chunks, as it does a large input."""

import sys

import pytest


def cut_small(monkeypatch: pytest.MonkeyPatch, rows: int, bytes_per_row: int) -> None:
    """Give batches about this many rows. Each reader holds its own copy of the sizes."""
    size = rows * bytes_per_row
    sizes = {"BATCH_ROWS": rows, "BATCH_BYTES": size, "CHUNK_BYTES": 2 * size}
    for name, module in list(sys.modules.items()):
        if name.startswith("rlprep.pipelines.read."):
            for key in sizes.keys() & vars(module).keys():
                monkeypatch.setattr(module, key, sizes[key])
