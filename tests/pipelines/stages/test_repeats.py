"""A build that spares repeated rows their transform publishes what a plain one does."""

import random

import polars as pl
import pyarrow.parquet as pq
import pytest

from rlprep.pipelines.browse import shards
from rlprep.pipelines.dataset.member import Member
from rlprep.pipelines.stages import repeats
from rlprep.pipelines.store import frames, parquet
from tests.pipelines.building import built, published, rejected
from tests.support.chunking import cut_small
from tests.support.upstream import gsm8k_repo, gsm8k_row, gsm8k_rows

ROWS = [
    *gsm8k_rows(6),
    gsm8k_row("Twice, with two answers.", 1),
    gsm8k_row("Twice, with two answers.", 2),
    gsm8k_row("No number.", "?"),
    gsm8k_row("Prove that 7 is prime.", 7),
    gsm8k_row("Broken \x0crac{1}{2} of 8?", 4),
    {"question": None, "answer": None},
]


def outcome(release):
    splits = release.manifest.splits
    return (
        release.manifest.version,
        release.manifest.findings,
        {name: (split.read, split.rejected, split.shards) for name, split in splits.items()},
        frames.scan_rejected(release, None).collect().to_dicts(),
    )


def both_ways(monkeypatch, upstream, *dataset, **options):
    spared = built(upstream, *dataset, **options)
    with monkeypatch.context() as patch:
        patch.setattr(Member, "treats_repeats_alike", False)
        assert outcome(spared) == outcome(built(upstream, *dataset, **options))
    return spared


@pytest.fixture
def drafted(monkeypatch):
    """The number of rows in each batch that reached the transform."""
    counts, draft = [], Member.draft

    def counting(self, chunk, batch, first):
        counts.append(batch.rows.height)
        return draft(self, chunk, batch, first)

    monkeypatch.setattr(Member, "draft", counting)
    return counts


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"drop": "all", "near_dedup": True},
        {"validation_share": 0.3, "limit": 2},
        {"where": "question LIKE '%plus%'"},
    ],
    ids=lambda options: ", ".join(options),
)
def test_nothing_tells_whether_the_repeats_were_spared(repo, monkeypatch, options):
    cut_small(monkeypatch, 40, 100)
    train = random.Random(len(options)).choices(ROWS, k=130)
    upstream = gsm8k_repo(repo, train=train, test=ROWS[:1] * 3)
    assert both_ways(monkeypatch, upstream, max_invalid=1, **options).split("train").read > 60


def test_only_the_first_of_equal_rows_is_transformed(repo, drafted):
    release = built(gsm8k_repo(repo, train=gsm8k_rows(3) * 50, test=gsm8k_rows(2, start=3) * 2))
    assert sorted(drafted) == [3, 4]
    assert len(published(release, "test")) == 4
    assert rejected(release) == [
        (n, "duplicate", f"repeats train row {n % 3}") for n in range(3, 150)
    ]


def test_a_repeat_is_published_under_its_own_number_if_a_later_chunk_came_first(repo, monkeypatch):
    staged = repeats.SeenRows.staged

    def after_a_later_chunk(self, split, batches, first, scan):
        batches = list(batches)
        list(staged(self, split, batches, 9_999, scan))
        return staged(self, split, batches, first, scan)

    monkeypatch.setattr(repeats.SeenRows, "staged", after_a_later_chunk)
    release = both_ways(monkeypatch, gsm8k_repo(repo, train=gsm8k_rows(3) * 4))
    assert [row["extra_info"]["origin"][-7:] for row in published(release)] == [
        f"train:{n}" for n in range(3)
    ]


def test_rows_that_differ_only_in_their_context_stay_apart(tmp_path, monkeypatch):
    turns = [[("user", f"Let x be {x}."), ("assistant", "So."), ("user", "Is x?")] for x in "12"]
    dialogues = [[{"role": role, "content": text} for role, text in each] for each in turns]
    pl.DataFrame({"m": dialogues * 9, "a": ["1"] * 18}).write_parquet(tmp_path / "train.parquet")
    keys = {"messages": "m", "answer": "a", "scorer": "number", "name": "acme/own"}
    release = both_ways(monkeypatch, tmp_path / "train.parquet", None, **keys)
    assert len({row["extra_info"]["row_id"] for row in published(release)}) == 2


def test_the_text_of_a_repeat_is_stored_once_and_read_back_whole(repo, monkeypatch):
    noise = random.Random(0)
    train = [gsm8k_row(noise.randbytes(500).hex(), n) for n in range(700)]
    release = built(gsm8k_repo(repo, train=train * 6))
    [file] = release.split("train").rejected_files
    assert file.bytes < 1.2 * release.split("train").shards[0].bytes
    stored = pq.read_table(release.history.url(release.manifest.version, file.name))
    assert stored["question"].to_pylist() == [row["question"] for row in train] * 5

    for module in parquet, shards:
        monkeypatch.setattr(module, "PIECE_ROWS", 1000)
    assert [row for row, *_ in rejected(release)] == list(range(700, 4200))
    files = shards.shards_of(release, ["train"], rejected=True)
    found = shards.matching(files, ["ground_truth"], lambda rows: rows["ground_truth"] == "299")
    taken = [row for *_, rows in shards.take(files, found, ["row"]) for row in rows["row"]]
    assert [row.as_py() for row in taken] == list(range(999, 4200, 700))
