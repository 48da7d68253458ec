import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rlprep.pipelines.errors import DataError
from tests.pipelines.read.formats.reading import rows_of
from tests.pipelines.read.mapping import as_csv, saved, write_xlsx

ROWS = [
    {"turns": [{"value": "Q"}, {"value": "R"}], "answers": ["1", "2", "3"]},
    {"turns": [{"value": "S"}], "answers": []},
]
SPELLED = [{key: str(value) for key, value in row.items()} for row in ROWS]


def written(path, rows):
    if path.suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist(rows), path)
        return path
    table = [list(rows[0]), *([str(value) for value in row.values()] for row in rows)]
    if path.suffix == ".xlsx":
        return write_xlsx(path, Quiz=table)
    return saved(path, as_csv(table) if path.suffix == ".csv" else json.dumps(rows))


@pytest.mark.parametrize("suffix", ["parquet", "json", "csv", "xlsx"])
@pytest.mark.parametrize("rows", [ROWS, SPELLED], ids=["lists", "texts"])
def test_a_position_takes_an_item_in_every_format(tmp_path, suffix, rows):
    file = written(tmp_path / f"own.{suffix}", rows)
    assert rows_of(file, "turns.0.value", "turns.1.value", "answers.-1", "answers.-4") == [
        ("Q", "R", "3", None),
        ("S", None, None, None),
    ]


@pytest.mark.parametrize("suffix", ["parquet", "json", "csv"])
def test_a_position_never_takes_a_letter_of_a_text(tmp_path, suffix):
    file = written(tmp_path / f"own.{suffix}", [{"a": "['x']"}, {"a": "text"}, {"a": "12"}])
    fault = "'a.0' takes an item of something that is not a list"
    assert rows_of(file, "a.0") == [("x",), fault, fault]


@pytest.mark.parametrize("suffix", ["parquet", "json"])
def test_a_field_asked_of_a_list_is_pointed_to_its_items(tmp_path, suffix):
    file = written(tmp_path / f"own.{suffix}", ROWS)
    with pytest.raises(DataError, match=r"Its columns are: turns\.0$"):
        rows_of(file, "turns.value")
    with pytest.raises(DataError, match=r"Its columns are: turns\.0\.value$"):
        rows_of(file, "turns.0.text")


def test_a_real_name_comes_before_a_position(tmp_path):
    file = written(tmp_path / "own.json", [{"a": ["x", "y", "z"], "a.1": "own", "b": {"0": "key"}}])
    assert rows_of(file, "a.1", "a.-1", "b.0") == [("own", "z", "key")]
