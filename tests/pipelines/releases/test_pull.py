"""A folder gets whole, verified files, whatever happens to the store or to the process."""

import signal
from itertools import count
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from rlprep.pipelines.errors import DataError
from rlprep.pipelines.releases.pull import pull
from rlprep.pipelines.runner import ThreadRunner
from rlprep.schemas.row import ROW
from tests.pipelines.building import published
from tests.pipelines.releases.pulling import processes, pull_at_once, pull_until
from tests.pipelines.rollouts.releases import release_with
from tests.support.stores import PATIENCE, publish, snapshot
from tests.support.upstream import gsm8k_repo, gsm8k_rows

either_way = pytest.mark.parametrize("single", [False, True], ids=["shards", "single"])


@pytest.fixture
def release(gsm8k_copy, store):
    release = publish(gsm8k_copy, store, shard_bytes=1024).release
    assert len(release.train_files) > 1
    return release


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "my data" / "gsm 8k"


def pulled(release, folder, single=False):
    return pull(release, folder, ThreadRunner(), single=single)


def newer(store):
    copy = gsm8k_repo(store.parent / "newer", train=gsm8k_rows(4), test=gsm8k_rows(1, start=70))
    return publish(copy, store, shard_bytes=1024).release


def rows_of(*paths):
    return [row for path in paths for row in pq.read_table(path).to_pylist()]


def visible(folder):
    return {path.name for path in folder.iterdir()} - {".rlprep"}


def shard_count(release):
    return len(release.train_files + release.val_files)


def change_a_byte(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


@either_way
def test_the_files_hold_the_shards_rows_in_order(release, folder, single):
    copy = pulled(release, folder, single)
    for split, paths in copy.files.items():
        assert rows_of(*paths) == published(release, split)
        assert pq.read_schema(paths[0]).equals(ROW)
    names = {path.name for paths in copy.files.values() for path in paths}
    assert visible(folder) == {*names, "manifest.json"}


@either_way
def test_a_changed_byte_names_the_shard_and_a_rerun_resumes(release, folder, single):
    shard = Path(release.val_files[-1])
    whole = shard.read_bytes()
    change_a_byte(shard)
    with pytest.raises(DataError, match=shard.name):
        pulled(release, folder, single)
    assert visible(folder) == set()
    shard.write_bytes(whole)
    assert pulled(release, folder, single).downloaded == 1


@either_way
def test_a_second_pull_touches_no_data_file(release, folder, single):
    (path, *_) = pulled(release, folder, single).files["train"]
    before = snapshot(folder)[path]
    assert pulled(release, folder, single).downloaded == 0
    assert snapshot(folder)[path] == before


def test_single_files_are_made_from_the_shards_at_hand(release, folder):
    pulled(release, folder)
    assert pulled(release, folder, single=True).downloaded == 0


@either_way
@pytest.mark.parametrize("damage", [change_a_byte, Path.unlink])
def test_a_damaged_local_file_is_repaired(release, folder, single, damage):
    paths = pulled(release, folder, single).files["train"]
    damage(paths[0])
    assert pulled(release, folder, single).downloaded == (len(release.train_files) if single else 1)
    assert rows_of(*paths) == published(release)


@pytest.mark.slow
def test_processes_that_share_a_folder_download_each_shard_once(release, store, folder):
    start, downloads = processes.Barrier(4), processes.Queue()
    arguments = (store, folder, start, downloads)
    nodes = [processes.Process(target=pull_at_once, args=arguments, daemon=True) for _ in range(4)]
    for node in nodes:
        node.start()
    counts = sorted(downloads.get(timeout=PATIENCE) for _ in nodes)
    assert counts == [0, 0, 0, shard_count(release)]
    assert rows_of(folder / "train.parquet") == published(release)


@pytest.mark.slow
def test_a_kill_at_any_step_leaves_whole_files_and_a_rerun_completes(release, store, tmp_path):
    new = newer(store)
    for step in count():
        folder = tmp_path / f"killed-{step}"
        pulled(release, folder, single=True)
        process = processes.Process(target=pull_until, args=(store, folder, step), daemon=True)
        process.start()
        process.join(PATIENCE)
        assert process.exitcode in (0, -signal.SIGKILL)
        assert rows_of(folder / "train.parquet") in (published(release), published(new))
        pulled(new, folder, single=True)
        assert rows_of(folder / "train.parquet") == published(new)
        assert rows_of(folder / "test.parquet") == published(new, "test")
        if process.exitcode == 0:
            break
    assert step > 5


@either_way
def test_a_newer_version_replaces_all_of_the_older(release, store, folder, single):
    pulled(release, folder)
    pulled(release, folder, single=True)
    new = newer(store)
    copy = pulled(new, folder, single)
    assert set(folder.glob("*.parquet")) == {*copy.files["train"], *copy.files["test"]}
    assert rows_of(*copy.files["train"]) == published(new)
    assert new.manifest.version in (folder / "manifest.json").read_text()


def test_a_file_that_the_user_has_rewritten_is_not_cleared_away(release, store, folder):
    pulled(release, folder, single=True)
    (folder / "train.parquet").write_text("mine")
    pulled(newer(store), folder)
    assert (folder / "train.parquet").read_text() == "mine"


@pytest.mark.parametrize("name", ["train.parquet", "manifest.json"])
@pytest.mark.parametrize("make", [Path.touch, lambda path: path.symlink_to("unmounted")])
def test_a_foreign_file_is_never_overwritten(release, folder, name, make):
    folder.mkdir(parents=True)
    make(folder / name)
    with pytest.raises(DataError, match=f"{name} was not written by rlprep"):
        pulled(release, folder, single=True)
    assert visible(folder) == {name}


def test_a_folder_holds_one_release(release, store, folder):
    pulled(release, folder)
    with pytest.raises(DataError, match="holds openai/gsm8k"):
        pulled(release_with(store, "other"), folder)


def test_a_splits_role_and_not_its_name_picks_the_single_file(store, folder):
    roles = {"train": {"role": "evaluation"}, "test": {"role": "training"}}
    release = release_with(store, "swapped", roles)
    pulled(release, folder, single=True)
    assert rows_of(folder / "train.parquet") == published(release, "test")
    assert rows_of(folder / "test.parquet") == published(release, "train")
