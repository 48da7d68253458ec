import gzip

import pytest

from rlprep.pipelines.errors import DataError
from rlprep.pipelines.read.formats import packed
from tests.pipelines.read.formats.reading import rows_of
from tests.pipelines.read.mapping import pairs, refused, saved


def test_the_limit_on_unpacked_size_can_be_raised(tmp_path, monkeypatch):
    monkeypatch.setattr(packed, "UNPACKED_BYTES", 1000)
    monkeypatch.setattr(packed, "UNPACKED_RATIO", 2)
    file = saved(tmp_path / "own.csv.gz", gzip.compress(b"q,a\n" + b"Q,1\n" * 300))
    assert refused(file) == (
        "Can't read FILE: it unpacks to over 1,000 bytes. "
        "If that is meant, raise 'max_unpacked_bytes'."
    )
    assert len(pairs(file, max_unpacked_bytes=1204)) == 300
    monkeypatch.setattr(packed, "UNPACKED_RATIO", 200)
    assert len(rows_of(file)) == 300


def test_unpacking_stops_at_a_line_over_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(packed, "MAX_ROW_BYTES", 100)
    monkeypatch.setattr(packed, "_BLOCK_BYTES", 16)
    with pytest.raises(DataError, match="line 2 is over the limit"):
        rows_of(saved(tmp_path / "own.csv.gz", gzip.compress(b"q,a\n" + b"x" * 200)))
    one_line = b"[" + b",".join([b'{"q": "Q"}'] * 50) + b"]"
    assert len(rows_of(saved(tmp_path / "own.json.gz", gzip.compress(one_line)))) == 50
