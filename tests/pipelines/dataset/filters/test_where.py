"""`where` keeps the rows for which its SQL is true, and a source file can skip rows."""

import pickle
from datetime import date

import openpyxl
import polars as pl
import pytest

from rlprep.pipelines.dataset.filters.where import Where
from rlprep.pipelines.dataset.filters.where_sql import parse
from rlprep.pipelines.dataset.row_filter import Drafted
from rlprep.pipelines.errors import UsageError
from rlprep.pipelines.stages.preview import preview
from rlprep.schemas.recipe import Recipe
from tests.pipelines.building import rejected
from tests.pipelines.curate.mixing import dataset, outcome, sums
from tests.support.chunking import cut_small
from tests.support.upstream import write_jsonl

METAS = [
    '{"level":"2","s":"amc","ok":true,"tags":["a",1],"low":10,"in":{"x":1}}',
    '{"level":"3.0","s":"aime","ok":"False","tags":"[\'b\']","low":3}',
    '{"level":10,"s":"Level 4","low":9,"my s":"it\'s; select"}',
    '{"level":"hard","low":"hard"}',
    "{}",
]
TRANSFORM = """
import polars as pl
from rlprep import Source, Transform
made = Transform(question=pl.col("q"), ground_truth=pl.col("a"), skip={})
columns = dict(q=pl.String, a=pl.String, level=pl.Int64)
SOURCE = Source(name="acme/own", columns=columns, transform=made, scorer="number")
"""
ROW = """
from rlprep import Skip
def row(e):
    return {"prompt": e["q"], "reward_model": {"ground_truth": e["a"]}}
"""
SCRIPT = """
import datasets
if __name__ == "__main__":
    ds = datasets.load_dataset("a/b")
    for name in ("train", "test"):
        kept = ds[name].filter(lambda e: e["level"] >= 3, num_proc=2)
        kept.map(row, remove_columns=ds[name].column_names).to_parquet(f"{name}.parquet")
"""
SOURCES = {
    "transform": TRANSFORM.format('pl.col("level") < 3'),
    "transform with a reason": TRANSFORM.format('pl.when(pl.col("level") < 3).then(pl.lit("no"))'),
    "Skip": ROW + 'def process_fn(e): return row(e) if e["level"] > 2 else Skip("easy", row(e))',
    "None": ROW + 'def process_fn(e): return row(e) if e["level"] > 2 else None',
    "filter": ROW + SCRIPT,
}


def levelled(*levels):
    rows = zip(sums(0, len(levels)), levels, strict=True)
    return [row | {"level": level, "problem": row["q"]} for row, level in rows]


def reasons(release, split="train"):
    return [row[:2] for row in rejected(release, split)]


def kept(text, metas):
    where = pickle.loads(pickle.dumps(Where(text, *parse(text), "acme/sums", {})))
    drafts = pl.DataFrame({"meta": metas}).with_columns(question=pl.lit("Why?"))
    return where.apply(Drafted(0, drafts, drafts, True)).column("reason").is_null().to_list()


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("level >= 3", [1, 2]),
        ("meta.level = 3", [1]),
        ("LEVEL IN (3, 10)", [1, 2]),
        ("level NOT IN (2.5, 2)", [1, 2]),
        ("level NOT BETWEEN 3 AND 9", [0, 2]),
        ("level = 'hard' OR level / 4 > 2.4", [2, 3]),
        ("level IS NULL", [4]),
        ("NOT level > 2", [0]),
        ("coalesce(level, 0) < 3", [0, 3, 4]),
        ("level >= low", [1, 2, 3]),
        ("s IN ('amc', 'aime') AND question ILIKE 'why%'", [0, 1]),
        ("right(s, 1) >= 3", [2]),
        ("CAST(replace(s, 'Level ', '') AS INT) IN (4)", [2]),
        ("s || '!' = 'amc!' OR s ~ '^L'", [0, 2]),
        ("CASE WHEN s = 'amc' THEN low ELSE level END > 9", [0, 2]),
        ("ok", [0]),
        ("ok = false", [1]),
        ("array_contains(tags, 'b') OR array_contains(tags, 1)", [0, 1]),
        ("'b' = ANY(tags) OR tags[1] = 'a'", [0, 1]),
        ('meta."in".x = 1', [0]),
        ("\"my s\" = 'it''s; select' -- odd", [2]),
        ("1 = 1", [0, 1, 2, 3, 4]),
    ],
)
def test_a_row_is_judged_alike_in_any_batch(text, rows):
    expected = [place in rows for place in range(len(METAS))]
    assert kept(text, METAS) == kept(text, METAS[:1]) + kept(text, METAS[1:]) == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a IN (SELECT a FROM read_csv('a.csv'))", "read a file"),
        ("a > 1; DROP TABLE a", "one expression"),
        ("a > avg(a)", "each row alone"),
        ("count(*) > 1", "each row alone"),
        ("row_number() OVER () < 3", "each row alone"),
        ("covar(a, b) > 1", "each row alone"),
        ("a > quantile_cont(a, 0.5)", "each row alone"),
        pytest.param(" OR ".join(["a"] * 90), "List values with IN", id="long"),
        ("random() < 0.5", "each row alone"),
        ("a < current_date", "clock"),
        ("a + 1", "not true or false"),
        ("a > 1 b", "follows a whole condition"),
        ("a >", "Polars says"),
        (" ", "Polars says"),
        ("a ~ '('", "Polars says"),
        ("nothing(a)", "Polars says"),
    ],
)
def test_anything_but_a_condition_on_one_row_is_refused(text, words):
    with pytest.raises(UsageError, match=words):
        parse(text)


def test_an_unmapped_column_of_a_csv_compares_as_numbers(tmp_path):
    (path := tmp_path / "train.csv").write_text("q,a,Level\nA?,1,2\nB?,2,10\nC?,3,\nD?,4,?\n")
    keys = {"from": str(path), "question": "q", "answer": "a", "scorer": "number"}
    release = outcome(tmp_path, **keys, where="level >= 3", max_invalid=0).release
    values = {0: "2", 2: "null", 3: "'?'"}
    assert rejected(release) == [
        (row, "filtered", f"where level >= 3: level is {value}") for row, value in values.items()
    ]
    assert "in 1 row of acme/mix it looks like '?'" in release.manifest.findings.warnings[0]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("level >= 3", "looks like 'Level 1', 'Level 3'"),
        ("level", "used as true or false"),
        ("levl = 'x'", "Did you mean level"),
        ("meta.level = 'x' AND meta.nope = 1", "'meta.nope'"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, words):
    with pytest.raises(UsageError, match=words):
        outcome(tmp_path, **dataset(tmp_path, "sums", levelled("Level 1", "Level 3"), where=text))


def test_a_date_cell_that_only_where_reads_is_compared_as_text(tmp_path):
    book = openpyxl.Workbook()
    for row in ("q", "a", "Day"), ("A?", 1, date(2023, 5, 6)), ("B?", 2, date(2024, 1, 2)):
        book.active.append(row)
    book.save(path := tmp_path / "train.xlsx")
    keys = {"from": str(path), "question": "q", "answer": "a", "scorer": "number"}
    release = outcome(tmp_path, **keys, where="day >= '2024-01-01'").release
    assert reasons(release) == [(0, "filtered")]


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_a_column_that_the_first_chunks_leave_empty_is_filtered(tmp_path, monkeypatch, suffix):
    cut_small(monkeypatch, rows=4, bytes_per_row=40)
    levels, path = [None] * 30 + [2, 10] * 10, tmp_path / f"train.{suffix}"
    rows = levelled(*levels)
    if suffix == "jsonl":
        write_jsonl(path, [{key: x for key, x in row.items() if x} for row in rows])
    else:
        getattr(pl.DataFrame(rows), f"write_{suffix}")(path)
    keys = {"from": str(path), "question": "q", "answer": "a", "scorer": "number"}
    release = outcome(tmp_path, **keys, where="level >= 3").release
    assert reasons(release) == [(row, "filtered") for row, x in enumerate(levels) if x != 10]


def test_a_stray_bracket_of_a_member_does_not_escape_the_condition_of_its_mix(tmp_path):
    member = dataset(tmp_path, "a", levelled(2, 9), where="level > 1) OR (level > 2")
    with pytest.raises(UsageError, match="can't be used"):
        outcome(tmp_path, mix=[member], where="level < 5")


def test_a_built_in_source_names_its_fields_before_it_is_read(tmp_path):
    with pytest.raises(UsageError, match="Did you mean subject"):
        outcome(tmp_path, dataset="HuggingFaceH4/MATH-500", sample=True, where="subjet = 'x'")


def test_verl_files_and_releases_are_filtered(tmp_path):
    rows = [
        {"prompt": r["q"], "reward_model": {"ground_truth": r["a"]}, "extra_info": {"n": r["a"]}}
        for r in sums(0, 3)
    ]
    keys = {"from": str(write_jsonl(tmp_path / "train.jsonl", rows)), "scorer": "number"}
    store = str(tmp_path / "store")
    first = outcome(tmp_path, **keys, store=store, where="extra_info.n > 1").release
    again = outcome(tmp_path, mix=[{"dataset": "acme/mix@latest"}], store=store, where="n > 2")
    assert reasons(first) == reasons(again.release) == [(0, "filtered")]


def test_a_field_that_a_member_lacks_is_null_there(tmp_path):
    mix = [dataset(tmp_path, "a", levelled(1, 3)), dataset(tmp_path, "b", sums(5, 1))]
    release = outcome(tmp_path, mix=mix, where="level >= 3 OR level IS NULL").release
    assert reasons(release) == [(0, "filtered")]
    assert "no row of acme/b has 'level'" in " ".join(release.manifest.findings.warnings)
    with pytest.raises(UsageError, match="Did you mean level"):
        outcome(tmp_path, mix=mix, where="levl >= 3")


@pytest.mark.slow
@pytest.mark.parametrize("how", ["where", *SOURCES])
def test_a_filtered_evaluation_row_still_shows_a_leak(tmp_path, how):
    test = [levelled(1)[0], sums(9, 1)[0] | {"level": 5}]
    train = levelled(3, 1, 4)
    if how != "None":  # Only without a draft is the question taken from a column's name.
        test[0].pop("problem")
    keys = dataset(tmp_path, "sums", train, test=test, where="level >= 3")
    if how in SOURCES:
        (path := tmp_path / "own.py").write_text(SOURCES[how])
        keys = {"dataset": str(path), "from": keys["from"], "scorer": "number"}
    release = outcome(tmp_path, **keys, max_invalid=0).release
    assert reasons(release) == [(0, "contaminated"), (1, "filtered")]
    assert reasons(release, "test") == [(0, "filtered")]


def test_a_preview_tells_a_filtered_row_from_an_invalid_one(tmp_path):
    rows = [*levelled(1, 3), {"q": "Why?", "level": 3}]
    recipe = Recipe.model_validate(dataset(tmp_path, "sums", rows, where="level >= 3"))
    [sample] = preview(recipe, 3).samples
    assert [row.status for row in sample.rows] == ["filtered", "scores", "invalid"]
