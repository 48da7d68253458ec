"""Put-if-absent in a folder and at an fsspec URL, and how a store is named."""

import errno
import uuid
from pathlib import Path

import pytest

from rlprep.pipelines.errors import ServiceError, UsageError
from rlprep.pipelines.store.local import LocalObjects
from rlprep.pipelines.store.objects import create, open_objects, store_location
from tests.support.stores import together


@pytest.fixture(params=["folder", "url"])
def objects(request, store):
    return open_objects(str(store) if request.param == "folder" else f"memory://{uuid.uuid4()}")


def test_a_key_is_written_once(objects):
    assert objects.read("a/key") is None
    assert objects.put_if_absent("a/key", b"first")
    assert not objects.put_if_absent("a/key", b"second")
    assert objects.read("a/key") == b"first"


def test_meeting_ones_own_earlier_write_is_no_lost_race(objects):
    assert create(objects, "a/key", b"ours")
    assert create(objects, "a/key", b"ours")
    assert not create(objects, "a/key", b"theirs")


def test_a_listing_has_sizes_and_folders_but_no_leftovers(objects):
    for key in ("a/file", "a/folder/file", "a/.left-by-a-killed-build"):
        objects.put_if_absent(key, b"123")
    assert objects.list("a") == {"file": 3, "folder": None}
    assert objects.list("missing") == {}


def test_one_of_many_writers_wins_and_none_sees_a_part(store):
    objects, size = LocalObjects(store), 1 << 20

    def write_then_read(number):
        return objects.put_if_absent("key", bytes([number]) * size), objects.read("key")

    wins, seen = zip(*together(write_then_read), strict=True)
    assert wins.count(True) == 1
    assert set(seen) == {bytes([wins.index(True)]) * size}
    assert [path.name for path in store.iterdir()] == ["key"]


@pytest.mark.parametrize(
    ("call", "code", "cause"),
    [("os.fsync", errno.ENOSPC, "disk full"), ("os.link", errno.ENOTSUP, "no hard links")],
)
def test_a_failed_write_says_why_and_leaves_nothing(store, monkeypatch, call, code, cause):
    def fail(*_):
        raise OSError(code, "disk full")

    monkeypatch.setattr(call, fail)
    with pytest.raises(ServiceError, match=f"Can't write to the store {store}: .*{cause}"):
        LocalObjects(store).put_if_absent("key", b"data")
    assert list(store.iterdir()) == []


def test_the_store_is_the_option_or_else_the_variable_or_else_a_folder_here(monkeypatch):
    assert store_location(None) == str(Path.cwd() / "rlprep-store")
    monkeypatch.setenv("RLPREP_STORE", "s3://bucket/data")
    assert store_location(None) == "s3://bucket/data"
    assert store_location("~/data") == str(Path.home() / "data")


@pytest.mark.parametrize("scheme", ["file://", "file:", "local://"])
def test_a_url_of_a_folder_gets_the_folders_atomic_writes(store, scheme):
    assert open_objects(f"{scheme}{store}") == LocalObjects(store)


@pytest.mark.parametrize(
    ("given", "complaint"),
    [
        ("s3:/bucket", "The store 's3:/bucket' is no URL. Did you mean s3://...?"),
        ("s3://", "names no bucket"),
        ("nosuch://x", "The store nosuch://x/ can't be opened: Protocol not known"),
        ("s3://key:hunter2@bucket", "put credentials in the environment"),
    ],
)
def test_a_store_that_cannot_be_meant_is_wrong_usage(given, complaint):
    with pytest.raises(UsageError) as caught:
        open_objects(given)
    assert complaint in str(caught.value)
    assert "hunter2" not in str(caught.value)
