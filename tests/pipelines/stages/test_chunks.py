import threading

from rlprep.pipelines.read.repos.folder import Folder
from tests.pipelines.building import built, published
from tests.support.stores import PATIENCE, publish
from tests.support.upstream import gsm8k_rows, write_parquet


def many_files(repo, rows, size):
    for start in range(0, len(rows), size):
        write_parquet(repo / f"train-{start:04}.parquet", rows[start : start + size])
    return repo


def test_small_files_are_scanned_together_and_give_the_rows_of_one_file(tmp_path):
    rows, totals = gsm8k_rows(120), {}
    whole = built(many_files(tmp_path / "one", rows, 120))
    pieces = publish(
        many_files(tmp_path / "many", rows, 2),
        tmp_path / "store",
        lambda stage, done, total: totals.update({stage: total}),
    ).release
    assert (totals["fetch"], totals["scan"]) == (60, 1)
    assert published(pieces) == published(whole)


def test_a_file_is_scanned_while_a_later_one_is_still_being_fetched(tmp_path, monkeypatch):
    from rlprep.pipelines.stages import site

    repo = many_files(tmp_path / "repo", gsm8k_rows(4), 2)
    scanning, spill, open_file = threading.Event(), site.spill, Folder.open
    waited = []

    def slow_open(folder, path):
        if path == "train-0002.parquet" and threading.current_thread() != threading.main_thread():
            waited.append(scanning.wait(PATIENCE))
        return open_file(folder, path)

    monkeypatch.setattr("rlprep.pipelines.read.chunks.BATCH_ROWS", 1)
    monkeypatch.setattr("rlprep.pipelines.runner.worker_count", lambda: 2)
    monkeypatch.setattr(Folder, "open", slow_open)
    monkeypatch.setattr(site, "spill", lambda *given: (scanning.set(), spill(*given))[1])
    publish(repo, tmp_path / "store")
    assert waited == [True]


def test_workers_share_one_large_row_group_and_give_the_same_rows(tmp_path, monkeypatch):
    repo = many_files(tmp_path / "repo", gsm8k_rows(101), 101)
    whole, totals = built(repo), {}
    monkeypatch.setattr("rlprep.pipelines.read.formats.parquet.CHUNK_BYTES", 100)
    monkeypatch.setattr("rlprep.pipelines.read.formats.parquet.worker_count", lambda: 4)
    shared = publish(
        repo, tmp_path / "store", lambda stage, _, n: totals.update({stage: n})
    ).release
    assert totals["scan"] == 4
    assert published(shared) == published(whole)
