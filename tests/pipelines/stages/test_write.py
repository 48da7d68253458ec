import pyarrow.parquet as pq

from rlprep.pipelines.stages import write
from tests.pipelines.building import built, indexes, rejected
from tests.support.upstream import gsm8k_repo, gsm8k_row, gsm8k_rows

LIMIT = 20_000
# These compress to almost nothing, so a bound on the files' own size would not cut them.
ROWS = [gsm8k_row(f"{n}{'é' * 20 * n}", n) for n in range(40)]


def test_shards_are_bounded_by_uncompressed_bytes(repo):
    name = f"{'o' * 100}/{'n' * 100}"
    release = built(gsm8k_repo(repo, train=ROWS), shard_bytes=LIMIT, name=name)
    sizes = [pq.read_table(file).nbytes for file in release.files("train")]
    assert max(sizes) <= LIMIT
    assert min(sizes[:-1]) > LIMIT / 2
    assert indexes(release) == list(range(40))


def test_a_row_larger_than_a_shard_stands_alone(repo):
    train = [*gsm8k_rows(2), gsm8k_row("x" * LIMIT, 1), *gsm8k_rows(3, start=2)]
    release = built(gsm8k_repo(repo, train=train), shard_bytes=LIMIT)
    assert [shard.rows for shard in release.manifest.splits["train"].shards] == [2, 1, 3]


def test_row_groups_are_bounded_within_a_shard(repo, monkeypatch):
    monkeypatch.setattr(write, "ROW_GROUP_BYTES", LIMIT)
    [shard] = built(gsm8k_repo(repo, train=ROWS)).files("train")
    with pq.ParquetFile(shard) as file:
        assert max(file.read_row_group(n).nbytes for n in range(file.num_row_groups)) <= LIMIT


def test_rejected_rows_are_cut_into_files_in_order(repo):
    release = built(gsm8k_repo(repo, train=ROWS * 2), shard_bytes=LIMIT)
    assert len(release.manifest.splits["train"].rejected_files) > 1
    assert rejected(release) == [(40 + n, "duplicate", f"repeats train row {n}") for n in range(40)]
