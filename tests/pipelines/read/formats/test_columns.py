import polars as pl
import pytest

from rlprep.pipelines.dataset.open import open_dataset
from rlprep.schemas.recipe import Recipe
from tests.pipelines.read.mapping import QA, as_csv, mapped, saved, write_xlsx

ROW = {"q": "Why?", "a": "So", "Context": "A story."}
CHOICE = {"options": "o", "scorer": "choice", "meta": ["o"]}
WRITERS = {
    "csv": lambda path: saved(path, as_csv([[*ROW], [*ROW.values()]])),
    "xlsx": lambda path: write_xlsx(path, rows=[[*ROW], [*ROW.values()]]),
    "jsonl": pl.DataFrame([ROW]).write_ndjson,
    "parquet": pl.DataFrame([ROW]).write_parquet,
    "arrow": lambda path: pl.DataFrame([ROW]).write_ipc(path, compat_level=pl.CompatLevel.oldest()),
}


def warnings(scratch, place, **keys):
    recipe = Recipe.model_validate({"name": "acme/own", "from": place, **QA, **keys})
    member = open_dataset(recipe, recipe.name, None, scratch)
    return [each for chunk in member.chunks(scratch, member.splits) for each in chunk.warnings]


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_part_of_the_problem_that_is_left_out_gets_a_warning(tmp_path, suffix):
    WRITERS[suffix](path := tmp_path / f"own.{suffix}")
    left_out, misspelt = warnings(tmp_path, str(path), question="{contxet?} {q}")
    assert left_out.startswith(f"{path} has a column 'Context', which the recipe leaves out.")
    assert misspelt.startswith(f"The optional column 'contxet' is not in {path} or any other")
    assert not warnings(tmp_path, str(path), question="{context?} {q}")
    assert not warnings(tmp_path, str(path), meta=["context"])


@pytest.mark.parametrize("has_it", ["train", "test"])
@pytest.mark.parametrize("name", ["hint", "hint?"])
def test_an_optional_column_may_be_in_one_late_row_of_one_file(tmp_path, has_it, name):
    rows = '{"q": "Why?", "a": "So", "body": "A story."}\n' * 300
    places = {split: str(saved(tmp_path / f"{split}.jsonl", rows)) for split in ("train", "test")}
    saved(tmp_path / f"{has_it}.jsonl", rows + f'{{"q": "How?", "a": "So", "{name}": "Think."}}\n')
    (only,) = warnings(tmp_path, places, question="{q} {hint?}")
    assert "has a column 'body'" in only


@pytest.mark.parametrize(
    ("cell", "dtype", "texts"),
    [
        ([0.1, 0.2], pl.List(pl.Float32), '["0.1","0.2"]'),
        ([0.1, 0.2], pl.Array(pl.Float32, 2), '["0.1","0.2"]'),
        ([b"oak", b"elm"], pl.List(pl.Binary), '["oak","elm"]'),
        ("['oak', 2]", None, '["oak","2"]'),
    ],
)
def test_options_are_a_list_of_texts_in_meta_too(tmp_path, cell, dtype, texts):
    frame = pl.DataFrame({"q": ["Which?"], "a": ["B"], "o": pl.Series([cell], dtype=dtype)})
    (frame.write_parquet if dtype else frame.write_csv)(path := tmp_path / "own")
    (row,) = mapped(path, **CHOICE)
    assert row.draft["meta"] == f'{{"options":{texts},"o":{texts}}}'
