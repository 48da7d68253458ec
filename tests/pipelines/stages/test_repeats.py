"""A build that spares repeated rows their transform publishes what a plain one does."""

import random

import polars as pl
import pyarrow.parquet as pq
import pytest

from rlprep.pipelines.browse import shards
from rlprep.pipelines.build import build
from rlprep.pipelines.dataset.member import Member
from rlprep.pipelines.runner import ThreadRunner
from rlprep.pipelines.stages import rejected_files, repeats
from rlprep.pipelines.store import frames, parquet
from rlprep.schemas.recipe import Recipe
from tests.pipelines.building import GSM8K, built, published, rejected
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


def rejected_groups(release):
    """The rows of each row group of each rejected file."""
    urls = (
        release.history.url(release.manifest.version, file.name)
        for file in release.split("train").rejected_files
    )
    footers = map(pq.read_metadata, urls)
    return [[each.row_group(n).num_rows for n in range(each.num_row_groups)] for each in footers]


def test_rejected_files_do_not_show_when_the_search_for_repeats_ended(repo, monkeypatch):
    cut_small(monkeypatch, 20, 100)
    upstream = gsm8k_repo(repo, train=gsm8k_rows(100) + gsm8k_rows(2) * 50)
    searched = built(upstream, shard_bytes=9000).split("train").rejected_files
    monkeypatch.setattr(repeats, "_MOST_REMEMBERED", 1)
    assert built(upstream, shard_bytes=9000).split("train").rejected_files == searched


def test_a_row_that_one_member_filters_out_still_counts_in_another(tmp_path):
    turns = [[("system", f"Tom eats {n} of {n + 2}."), ("user", "How many?")] for n in (1, 2, 3)]
    dialogues = [[{"role": role, "content": text} for role, text in each] for each in turns]
    file = tmp_path / "train.parquet"
    pl.DataFrame({"m": dialogues, "a": ["2"] * 3, "n": [1, 2, 2]}).write_parquet(file)
    keys = {"name": "acme/own", "messages": "m", "answer": "a", "scorer": "number"}
    mix = [{**keys, "from": str(file), "where": f"n = {n}"} for n in (1, 2)]
    recipe = Recipe(mix=mix, name="acme/both", store=str(tmp_path / "store"))
    warnings = build(recipe, ThreadRunner()).release.manifest.findings.warnings
    assert any(each.startswith("In 3 rows, the question is also another") for each in warnings)


def test_large_repeats_are_cut_into_row_groups_that_a_reader_can_hold(repo, monkeypatch):
    monkeypatch.setattr(rejected_files, "_PIECE_BYTES", 100_000)
    release = built(gsm8k_repo(repo, train=[gsm8k_row("x" * 10_000, 1)] * 11))
    assert rejected_groups(release) == [[4, 4, 2]]


def test_a_text_counts_towards_its_file_once_for_each_row_group_that_stores_it(repo, monkeypatch):
    monkeypatch.setattr(rejected_files, "_GROUP_BYTES", 50_000)
    train = [gsm8k_row("x" * 10_000 + "?" * n, n) for n in range(3)]
    release = built(gsm8k_repo(repo, train=train * 5), shard_bytes=100_000)
    assert rejected_groups(release) == [[2, 2]] * 3


def test_a_lost_file_with_matches_and_no_dictionaries_comes_back(repo, tmp_path, monkeypatch):
    def plain(parts, keys):
        return list(rejected_files._without_dictionaries(parts, keys))[-1]

    upstream = gsm8k_repo(repo, train=gsm8k_rows(2) * 3)
    recipe = Recipe(dataset=GSM8K, from_=str(upstream), store=str(tmp_path / "store"))
    with monkeypatch.context() as patch:
        patch.setattr(rejected_files, "_with_dictionaries", plain)
        build(recipe, ThreadRunner())
    [file] = (tmp_path / "store").rglob("rejected-*")
    data = file.read_bytes()
    file.unlink()
    build(recipe, ThreadRunner())
    assert file.read_bytes() == data


def test_a_repeat_has_its_own_origin_in_every_row_group_of_its_file(repo, monkeypatch):
    monkeypatch.setattr(rejected_files, "_GROUP_BYTES", 5_000)
    release = built(gsm8k_repo(repo, train=gsm8k_rows(3) * 200))
    [file] = release.split("train").rejected_files
    stored = pq.ParquetFile(release.history.url(release.manifest.version, file.name))
    assert stored.num_row_groups > 1
    origins = stored.read()["origin"].to_pylist()
    assert origins == [f"openai/gsm8k:main:train:{n}" for n in range(3, 600)]
