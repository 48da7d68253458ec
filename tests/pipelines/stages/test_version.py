"""The same content gets the same version, however it arrives."""

import pyarrow as pa
import pytest

from rlprep.pipelines.read.formats import jsonl, parquet
from tests.pipelines import reference
from tests.pipelines.building import AQUA, aqua_row, built, published
from tests.support.upstream import gsm8k_repo, gsm8k_row, write_jsonl, write_parquet

TRAIN = [
    gsm8k_row("Café\u2028au lait?", "1,000"),
    gsm8k_row("Held out?", 2),
    gsm8k_row("Disputed?", 3),
    {"question": None, "answer": None},
    gsm8k_row("Cafe\u0301 au lait?", 1000),
    gsm8k_row("Disputed?", 4),
    gsm8k_row("Last?", -5),
]
TEST = [gsm8k_row("Held  out?", 2)]
GOLDEN = "073d272bbfe8"


def version(repo, train=TRAIN, **options):
    return built(
        gsm8k_repo(repo, train=train, test=TEST), max_invalid=1, **options
    ).manifest.version


def test_a_version_stays_the_same_for_good(repo):
    release = built(gsm8k_repo(repo, train=TRAIN, test=TEST), max_invalid=1)
    gone = {"invalid": [3], "duplicate": [4], "conflict": [2, 5], "contaminated": [1]}
    splits = {"train": (published(release), gone), "test": (published(release, "test"), {})}
    assert release.manifest.version == reference.version(splits) == GOLDEN


@pytest.mark.parametrize("group", [1, 3, 7])
@pytest.mark.parametrize("batch", [1, 2])
def test_row_groups_chunks_and_batches_do_not_count(repo, monkeypatch, group, batch):
    monkeypatch.setattr(parquet, "BATCH_ROWS", batch)
    monkeypatch.setattr(parquet, "CHUNK_BYTES", 500)
    write_parquet(repo / "train.parquet", TRAIN, row_group_size=group)
    write_parquet(repo / "test.parquet", TEST)
    assert built(repo, max_invalid=1).manifest.version == GOLDEN


def test_the_cut_into_files_does_not_count(repo):
    table = pa.Table.from_pylist(TRAIN)
    for number, rows in enumerate([table[:1], table[:0], table[1:5], table[5:]]):
        write_parquet(repo / f"train-{number}.parquet", rows)
    write_parquet(repo / "test.parquet", TEST)
    assert built(repo, max_invalid=1).manifest.version == GOLDEN


@pytest.mark.parametrize("batch_bytes", [1, 150, 1 << 20])
def test_jsonl_gives_the_version_of_parquet(repo, monkeypatch, batch_bytes):
    monkeypatch.setattr(jsonl, "BATCH_BYTES", batch_bytes)
    write_jsonl(repo / "train.jsonl", TRAIN)
    write_jsonl(repo / "test.jsonl", TEST)
    assert built(repo, max_invalid=1).manifest.version == GOLDEN


@pytest.mark.parametrize(
    "text",
    [pa.large_string(), pa.string_view(), pa.dictionary(pa.int32(), pa.string()), pa.binary()],
    ids=str,
)
def test_the_type_of_text_does_not_count(repo, text):
    schema = pa.schema({"answer": text, "unused": pa.int8(), "question": text})
    assert version(repo, pa.Table.from_pylist(TRAIN, schema)) == GOLDEN


def test_the_type_of_list_does_not_count(repo):
    rows = [aqua_row("Q", ["1", "2"], "B"), aqua_row("R", ["3", "4"], "A")]
    versions = {built(write_jsonl(repo / "train.jsonl", rows), AQUA).manifest.version}
    for options in pa.list_(pa.string()), pa.large_list(pa.large_string()), pa.list_(pa.utf8(), 2):
        schema = pa.schema(dict.fromkeys(rows[0], pa.string()) | {"options": options})
        file = write_parquet(repo / "train.parquet", pa.Table.from_pylist(rows, schema))
        versions.add(built(file, AQUA).manifest.version)
    assert len(versions) == 1


def test_the_name_and_the_shard_size_do_not_count(repo):
    assert version(repo, name="acme/other", shard_bytes=1024) == GOLDEN


@pytest.mark.parametrize(
    "train",
    [
        [*TRAIN[:6], gsm8k_row("Last? ", -5)],
        [*TRAIN[:6], {"question": "Last?", "answer": "Other working.\n#### -5"}],
        [*TRAIN[:3], TRAIN[4], TRAIN[3], *TRAIN[5:]],
        [*TRAIN, TRAIN[0]],
    ],
    ids=["question", "solution", "reasons", "rejected"],
)
def test_every_published_value_and_every_rejection_counts(repo, train):
    assert version(repo, train) != GOLDEN
