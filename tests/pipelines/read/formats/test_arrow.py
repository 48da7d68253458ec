import gzip
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rlprep.pipelines.errors import DataError
from rlprep.pipelines.read.formats.labels import LABEL
from rlprep.pipelines.source import IMAGES
from tests.pipelines.read.formats.reading import rows_of
from tests.pipelines.read.mapping import saved

FEATURES = {
    "a": {"_type": "ClassLabel", "names": ["no", "yes"]},
    "votes": {"_type": "List", "feature": {"_type": "ClassLabel", "names": ["bad", "good"]}},
}
TABLE = pa.table(
    {
        "q": ["One?", "Two?"],
        "a": [1, 0],
        "votes": [[0, 1], [0]],
        "image": [{"bytes": b"png", "path": None}] * 2,
    },
    metadata={"huggingface": json.dumps({"info": {"features": FEATURES}})},
)


def arrow_bytes(table=TABLE, new=pa.ipc.new_stream, compression=None):
    sink = pa.BufferOutputStream()
    with new(sink, table.schema, options=pa.ipc.IpcWriteOptions(compression=compression)) as writer:
        writer.write_table(table, max_chunksize=1)
    return sink.getvalue().to_pybytes()


@pytest.mark.parametrize("new", [pa.ipc.new_stream, pa.ipc.new_file])
@pytest.mark.parametrize("compression", [None, "zstd"])
def test_both_formats_keep_class_labels_and_images(tmp_path, new, compression):
    file = saved(tmp_path / "own.arrow", arrow_bytes(TABLE, new, compression))
    assert rows_of(file, "a", "votes.-1", dtype=LABEL) == [("yes", "good"), ("no", "bad")]
    assert rows_of(file, "image", dtype=IMAGES)[0][0][0]["bytes"] == b"png"
    assert rows_of(file) == TABLE.to_pylist()


def test_the_first_bytes_decide_and_not_the_name(tmp_path):
    assert rows_of(saved(tmp_path / "own.gz", gzip.compress(arrow_bytes()))) == TABLE.to_pylist()
    pq.write_table(TABLE, tmp_path / "own.arrow")
    assert rows_of(tmp_path / "own.arrow") == TABLE.to_pylist()


@pytest.mark.parametrize(
    "content",
    [b"", b"q,a\n1,2\n", arrow_bytes()[:-30], arrow_bytes().replace(b"One?", b"On\xff?")],
    ids=["empty", "text", "cut short", "not UTF-8"],
)
def test_a_damaged_file_is_refused(tmp_path, content):
    with pytest.raises(DataError, match=r"it is (empty|corrupt or not Arrow)"):
        rows_of(saved(tmp_path / "own.arrow", content), "q")


def test_compressed_batches_count_towards_the_limit(tmp_path):
    content = arrow_bytes(pa.table({"q": ["x" * 100_000]}), compression="zstd")
    with pytest.raises(DataError, match="max_unpacked_bytes"):
        rows_of(saved(tmp_path / "own.arrow", content), "q", max_unpacked_bytes=50_000)
