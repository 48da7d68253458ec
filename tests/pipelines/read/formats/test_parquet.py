from contextlib import suppress

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rlprep.pipelines.errors import DataError
from rlprep.pipelines.read.formats import parquet
from rlprep.pipelines.sources import find_source
from tests.pipelines.building import AQUA, GSM8K, aqua_row, built, published, refusal
from tests.support.upstream import gsm8k_rows, write_parquet

CANT_READ = "Can't read train.parquet in REPO: "
CORRUPT = f"{CANT_READ}it is corrupt or not parquet ("


@pytest.fixture
def file(repo):
    return write_parquet(repo / "train.parquet", gsm8k_rows(20))


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:4] + b"\xff" * 60 + data[64:],
        lambda data: data.replace(b"question", b"questio\xff"),
        lambda data: b"Sign in",
    ],
    ids=["empty", "truncated", "page", "column name", "text"],
)
def test_a_damaged_file_is_named(repo, file, damage):
    file.write_bytes(damage(file.read_bytes()))
    assert refusal(repo).startswith(CORRUPT)


def test_no_damaged_byte_escapes_as_a_crash(file):
    columns = find_source(GSM8K).columns
    pq.write_table(pa.Table.from_pylist(gsm8k_rows(2)), file, store_schema=False)
    data = file.read_bytes()
    for place in range(len(data)):
        file.write_bytes(data[:place] + bytes([data[place] ^ 0x81]) + data[place + 1 :])
        with suppress(DataError):
            for span in parquet.cut(file, columns):
                list(parquet.read(file, span, columns))


def test_a_page_that_fails_its_checksum_is_not_published(repo, file):
    pq.write_table(pq.read_table(file), file, compression="none", write_page_checksum=True)
    file.write_bytes(file.read_bytes().replace(b"is 12 plus", b"is 21 plus"))
    assert refusal(repo).startswith(CORRUPT)


def test_text_that_is_not_utf8_is_not_published(repo, file):
    pq.write_table(pq.read_table(file), file, compression="none")
    file.write_bytes(file.read_bytes().replace(b"is 12 plus", b"is \xff2 plus"))
    message = refusal(repo)
    assert message.startswith(CORRUPT)
    assert "UTF8" in message


def test_an_lfs_pointer_names_the_remedy(repo, file):
    file.write_text("version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 9\n")
    assert refusal(repo) == f"{CANT_READ}it is a Git LFS pointer, not the data. Run `git lfs pull`."


def test_a_web_page_is_called_one(repo, file):
    file.write_text("<html>Sign in</html>")
    assert refusal(repo) == f"{CANT_READ}it is a web page, not the data."


def test_a_missing_column_gets_a_suggestion(repo, file):
    write_parquet(file, [{"Questions": "Q", "answer": "#### 1"}])
    assert refusal(repo) == (
        f"{CANT_READ}it has no column 'question'. Did you mean Questions? "
        "Its columns are: Questions, answer."
    )


def test_two_columns_of_one_name_are_refused(repo, file):
    write_parquet(file, pq.read_table(file).select([0, 1, 1]))
    assert refusal(repo) == f"{CANT_READ}it has several columns called 'answer'."


@pytest.mark.parametrize(
    ("column", "value", "types"),
    [
        ("question", ["Q"], "List(String), not String"),
        ("question", {"text": "Q"}, "Struct({'text': String}), not String"),
        ("question", b"\xff", "Binary, not String"),
        ("options", "A)1 B)2", "String, not List(String)"),
        ("options", {"A": "A)1"}, "Struct({'A': String}), not List(String)"),
        ("options", [{"A": "1"}], "List(Struct({'A': String})), not List(String)"),
        ("options", [["A)1"]], "List(List(String)), not List(String)"),
    ],
    ids=str,
)
def test_a_column_of_the_wrong_type_is_named(repo, file, column, value, types):
    write_parquet(file, [aqua_row("Q", ["1", "2"], "A") | {column: value}])
    assert refusal(repo, AQUA) == f"{CANT_READ}its column {column!r} holds {types}."


def test_a_number_is_read_as_text_and_nan_as_missing(repo, file):
    write_parquet(file, [{"question": n, "answer": "#### 1"} for n in (1.5, float("nan"))])
    rows = published(built(repo, max_invalid=1))
    assert [row["extra_info"]["question"] for row in rows] == ["1.5"]
