"""What a rejected row matched, as it is stored and read back."""

from pathlib import Path

import polars as pl
import pyarrow.parquet as pq
import pytest

from rlprep.pipelines.build import build
from rlprep.pipelines.curate.duplicates import Duplicates
from rlprep.pipelines.curate.step import Decision
from rlprep.pipelines.runner import ThreadRunner
from rlprep.pipelines.stages import rejected_files
from rlprep.pipelines.store import frames
from rlprep.pipelines.store.rejected import read_rejected
from rlprep.schemas.recipe import Recipe
from rlprep.schemas.row import MATCH
from tests.pipelines.building import GSM8K, built
from tests.support.upstream import gsm8k_repo, gsm8k_row, gsm8k_rows

LONG = "Ann has 3 red apples and buys 4 more at the market in town. How many apples has she now?"
NEAR = LONG.replace("Ann", "ann").replace(" now?", " now")
TRAIN = [("A", 1), ("A", 1), ("B", 2), ("B", 3), ("C ", 4), (LONG, 7), (NEAR, 7), ("D", "?")]


def origin(split, row):
    return f"{GSM8K}:main:{split}:{row}"


def matches(release):
    _, rows = read_rejected(release)
    rows = list(rows)
    assert frames.scan_rejected(release, None).collect().to_dicts() == rows
    return [tuple(row[name] for name in MATCH) for row in rows]


def rejected_file(release):
    [file] = release.manifest.splits["train"].rejected_files
    return Path(release.history.url(release.manifest.version, file.name))


@pytest.fixture
def upstream(repo):
    return gsm8k_repo(
        repo, train=[gsm8k_row(*row) for row in TRAIN], test=[gsm8k_row("C", "?"), *gsm8k_rows(1)]
    )


def test_each_step_keeps_its_match_and_no_text_is_stored_twice(upstream):
    release = built(upstream, max_invalid=1, near_dedup=True)
    assert matches(release) == [
        (origin("train", 0), "A", "1"),
        (origin("train", 3), "B", "3"),
        (origin("train", 2), "B", "2"),
        (origin("test", 0), "C", None),
        (origin("train", 5), LONG, "7"),
        *[(None, None, None)] * 2,
    ]
    stored = pq.read_table(rejected_file(release))
    assert stored["match_question"].to_pylist() == [None, None, None, "C", LONG, None]


def test_a_match_from_outside_the_build_stands_beside_the_others(upstream, monkeypatch):
    def decide(self, candidates):
        texts = dict(zip(MATCH, map(pl.lit, ("exam row 1", "A", None)), strict=True))
        return Decision(candidates.training[:1].select("position", detail=pl.lit("copy"), **texts))

    monkeypatch.setattr(Duplicates, "decide", decide)
    found = matches(built(upstream, max_invalid=1))
    assert found[:2] == [("exam row 1", "A", None), (origin("train", 3), "B", "3")]


@pytest.mark.parametrize("is_old", [True, False])
@pytest.mark.slow
def test_a_lost_file_comes_back_with_the_columns_that_it_had(upstream, store, monkeypatch, is_old):
    recipe = Recipe(dataset=GSM8K, from_=str(upstream), store=str(store), max_invalid=1)
    with monkeypatch.context() as patch:
        if is_old:
            plain = rejected_files._without_dictionaries
            patch.setattr(rejected_files, "_with_dictionaries", lambda *given: next(plain(*given)))
        release = build(recipe, ThreadRunner()).release
    assert (set(matches(release)) == {(None, None, None)}) == is_old
    with monkeypatch.context() as patch:
        patch.setattr(frames, "LocalObjects", type(None))  # Read it as a remote store is read.
        assert frames.scan_rejected(release, "train").select("row_id").collect().height == 5
    file = rejected_file(release)
    before = {path: path.read_bytes() for path in file.parent.glob("*.parquet")}
    file.unlink()
    build(recipe, ThreadRunner())
    assert {path: path.read_bytes() for path in file.parent.glob("*.parquet")} == before


def test_the_command_shows_both_texts_and_refuses_a_misspelt_reason(cli, upstream):
    cli("build", GSM8K, "--from", str(upstream), "--max-invalid", "1", "--direct")
    assert cli("rejected", GSM8K, "--reason", "conflict").stdout.splitlines()[1:3] == [
        "  B  answer: 2",
        f"  B  answer: 3  ({origin('train', 3)})",
    ]
    result = cli("rejected", GSM8K, "--reason", "conflicts", "--json")
    assert (result.code, list(result.json)) == (2, ["error"])
    assert "duplicate" in result.json["error"]
    assert "Did you mean conflict?" in result.stderr
