import pytest
from pydantic import ValidationError

from rlprep.schemas.manifest import DataFile, Split


def file(rows, name="train-00000-ab.parquet"):
    return DataFile(name=name, rows=rows, bytes=1, sha256="ab")


def split(**changes):
    counts = {"read": 3, "published": 2, "rejected": {"duplicate": 1}}
    files = {"shards": [file(2)], "rejected_files": [file(1)]}
    return Split(role="training", **counts | files | changes)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"read": 4}, "4 read, 2 published, 1 rejected"),
        ({"shards": [file(1)]}, "2 rows are counted, but their files hold 1"),
        ({"rejected_files": []}, "1 rows are counted, but their files hold 0"),
    ],
)
def test_a_split_accounts_for_every_row(changes, message):
    with pytest.raises(ValidationError, match=message):
        split(**changes)


def test_a_field_that_a_later_release_adds_is_passed_over():
    assert split(tokens=9) == split()


@pytest.mark.parametrize("name", ["../x", "a/b", "/a", "..", ""])
def test_a_file_cannot_lie_outside_its_version(name):
    with pytest.raises(ValidationError):
        file(1, name)
