"""A file that changes after it was pinned is noticed, whatever its size and time say."""

import os

import pytest

from rlprep.pipelines.errors import DataError
from rlprep.pipelines.read.repos import folder
from rlprep.schemas.manifest import InputFile


def pin(path):
    path.write_text("one")
    repo = folder.Folder(path)
    return repo, InputFile(path=path.name, split="train", bytes=3, sha256=repo.sha256(path.name))


@pytest.mark.parametrize("how", ["edited", "changed back", "replaced"])
def test_an_edit_that_keeps_the_size_and_time_is_noticed(tmp_path, how):
    repo, file = pin(path := tmp_path / "train.jsonl")
    before = path.stat()
    (written := tmp_path / "new" if how == "replaced" else path).write_text("two")
    if how == "changed back":
        path.write_text("one")
    os.utime(written, ns=(before.st_atime_ns, before.st_mtime_ns))
    if written != path:
        written.replace(path)
    with pytest.raises(DataError, match="changed during the build"):
        repo.verify(file)


@pytest.mark.parametrize("changed", [10**9, 10**9 + 1])
def test_only_a_file_whose_times_are_coarse_is_hashed_again(tmp_path, monkeypatch, changed):
    monkeypatch.setattr(folder, "_stamp", lambda _: folder._Stamp(3, changed=changed))
    repo, file = pin(tmp_path / "train.jsonl")
    hashed = []
    monkeypatch.setattr(folder, "sha256_of", lambda path: hashed.append(path) or file.sha256)
    repo.verify(file)
    assert len(hashed) == (changed == 10**9)
