"""Where `from` may point, and how files may be packed."""

import bz2
import gzip
import io
import lzma
import zipfile

import pyarrow as pa
import pytest

from rlprep.pipelines.dataset.open import open_dataset
from rlprep.pipelines.read.formats import jsonl
from rlprep.schemas.recipe import Recipe
from tests.pipelines.read.mapping import QA, pairs, refused, saved
from tests.support.upstream import write_parquet

CSV, ROWS = b"q,a\nOne,1\n", [("One", "1")]


def zipped(data, names=("own.csv",)):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in names:
            archive.writestr(name, data)
    return buffer.getvalue()


PACKERS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
    "zip": zipped,
}


@pytest.mark.parametrize("suffix", PACKERS)
def test_a_packed_file_is_read_unless_it_was_cut_short(tmp_path, suffix):
    file, packed = tmp_path / f"own.csv.{suffix}", PACKERS[suffix](CSV)
    assert pairs(saved(file, packed)) == ROWS
    assert refused(saved(file, packed[:-5])).startswith("Can't read FILE: it can't be unpacked (")


def test_content_outranks_a_wrong_name(tmp_path):
    assert pairs(write_parquet(tmp_path / "own.csv", [{"q": "One", "a": 1}])) == ROWS
    assert pairs(saved(tmp_path / "own.txt", gzip.compress(b'{"q": "One", "a": 1}'))) == ROWS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (zipped(CSV, ["a.csv", "b.csv"]), "it is an archive of 2 files"),
        (b"\xd0\xcf\x11\xe0", "it is an old or password-protected Excel file"),
        (b"\x89PNG\0\0", "it is not a parquet, Arrow, JSON, CSV or xlsx file"),
    ],
    ids=["archive", "xls", "binary"],
)
def test_another_kind_of_file_is_called_what_it_is(tmp_path, content, cause):
    assert refused(saved(tmp_path / "own.csv", content)).startswith(f"Can't read FILE: {cause}")


@pytest.mark.parametrize(
    ("names", "place", "expected"),
    [
        ("test.csv", "test.csv", "train=test.csv"),
        ("b.csv a.csv notes.txt", "*", "train=a.csv train=b.csv"),
        ("x/a.csv x/y/b.csv", "**/*.csv", "train=a.csv train=b.csv"),
        ("[1]/a.csv", "[1]/*.csv", "train=a.csv"),
        ("q_train.csv q_test.csv", "q_*.csv", "test=q_test.csv train=q_train.csv"),
        ("x/train.csv x/dev.csv", "x", "train=train.csv validation=dev.csv"),
        ("a.csv b.csv", ("b.csv", "a.csv"), "train=b.csv train=a.csv"),
        ("a.csv b.csv", {"train": "a.csv", "test": ["b*"]}, "test=b.csv train=a.csv"),
    ],
)
def test_files_find_their_splits(tmp_path, names, place, expected):
    for name in names.split():
        saved(tmp_path / name, CSV)
    recipe = Recipe.model_validate({"from": place, **QA}).anchored(tmp_path)
    files = open_dataset(recipe, "acme/own", None, tmp_path).input.files
    assert " ".join(f"{f.split}={f.path.rpartition('/')[2]}" for f in files) == expected


def test_a_file_in_two_splits_is_refused(tmp_path):
    file = str(saved(tmp_path / "a.csv", CSV))
    assert refused({"train": file, "test": file}).startswith("One file stands in two splits")


def test_a_file_without_a_split_among_files_with_one_is_refused(tmp_path):
    saved(tmp_path / "test.csv", CSV)
    saved(tmp_path / "more.csv", CSV)
    assert refused(tmp_path / "*.csv").endswith("gives no split. Give 'from' for each split.")


def test_a_missing_file_names_the_key_and_its_nearest_neighbour(tmp_path):
    saved(tmp_path / "quiz.csv", CSV)
    assert refused(tmp_path / "quizz.csv") == (
        "FILE, which the key 'from' names, does not exist. Did you mean quiz.csv?"
    )
    assert refused(tmp_path / "*.tsv") == "No parquet, Arrow, JSON, CSV or xlsx file matches FILE."


def test_any_dataset_on_the_hub_is_read(hub):
    saved(hub.root / "acme/riddles/train.csv", CSV)
    assert pairs("acme/riddles") == ROWS


def test_a_line_over_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(jsonl, "MAX_ROW_BYTES", 100)
    assert refused(saved(tmp_path / "own.jsonl", '{"q": "' + "x" * 200)) == (
        "Can't read FILE: line 1 is over the limit of 64 MiB for a row."
    )
