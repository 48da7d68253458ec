"""What every built-in source inherits, and the prompts on which published baselines depend."""

import json

import pyarrow.parquet as pq
import pytest

from pipelines.build import build
from pipelines.errors import UsageError
from pipelines.runner import ThreadRunner
from pipelines.sources import all_sources, find_source, sample_folder
from schemas.recipe import Recipe
from schemas.row import ROW
from tests.pipelines.building import AQUA, GSM8K, MATH, aqua_row, built, published, rejected
from tests.support.upstream import write_jsonl, write_parquet

every_source = pytest.mark.parametrize("source", all_sources(), ids=lambda source: source.name)


def has_null(value):
    if isinstance(value, dict):
        value = list(value.values())
    return any(map(has_null, value)) if isinstance(value, list) else value is None


@every_source
def test_a_sources_samples_keep_the_contract(source, tmp_path):
    recipe = Recipe(dataset=source.name, sample=True, store=str(tmp_path), max_invalid=0)
    release = build(recipe, ThreadRunner()).release

    assert release.manifest.name == f"{source.name}.sample"
    assert list(release.manifest.splits) == list(source.splits)
    for name, split in release.manifest.splits.items():
        lines = (sample_folder(source) / f"{name}.jsonl").read_bytes().splitlines()
        assert split.read == len(lines)
        for file in release.files(name):
            assert pq.read_schema(file) == ROW
            assert set(pq.read_metadata(file).metadata) == {b"ARROW:schema"}
        for row in published(release, name):
            info = row["extra_info"]
            assert not has_null(row)
            assert row["data_source"] == source.name
            assert info["question"] in row["prompt"][-1]["content"]
            assert info["origin"] == f"{source.repo}.sample:{source.config}:{name}:{info['index']}"
            assert (info["split"], info["scorer"]) == (name, source.scorer)
            assert info["dataset_version"] == release.label
            assert isinstance(json.loads(info["meta"]), dict)


@every_source
def test_batches_of_one_row_or_only_nulls_are_like_any_other(source, repo):
    first = json.loads((sample_folder(source) / "train.jsonl").read_bytes().splitlines()[0])
    nulls = dict.fromkeys(source.columns)
    versions = set()
    for write, suffix in (write_parquet, "parquet"), (write_jsonl, "jsonl"):
        for number, rows in enumerate([[nulls], [first], [nulls, nulls]]):
            write(repo / suffix / f"train-{number}.{suffix}", rows)
        release = built(repo / suffix, source.name, max_invalid=1)
        assert [row[:2] for row in rejected(release)] == [(n, "invalid") for n in (0, 2, 3)]
        versions.add(release.manifest.version)
    whole = write_parquet(repo / "train.parquet", [nulls, first, nulls, nulls])
    assert versions == {built(whole, source.name, max_invalid=1).manifest.version}


@pytest.mark.parametrize(
    ("dataset", "upstream", "messages", "ground_truth", "meta"),
    [
        (
            GSM8K,
            {"question": "How many? ", "answer": "So.\n#### 1,200"},
            {
                "user": "How many?  Let's think step by step and output the final answer "
                'after "####".'
            },
            "1200",
            {},
        ),
        (
            MATH,
            {"problem": "Find $x$.", "solution": r"\boxed{\frac12}", "level": "L1", "type": "Sums"},
            {
                "user": "Find $x$. Let's think step by step and output the final answer "
                r"within \boxed{}."
            },
            r"\frac12",
            {"level": "L1", "subject": "Sums"},
        ),
        (
            AQUA,
            aqua_row("Which?", ["A)1", "B) 2"], "B"),
            {
                "system": "Think step by step, then select the correct option (A-E).",
                "user": "Which?\n\nOptions:\nA)A)1\nB)B) 2",
            },
            "B",
            {"options": ["1", "2"]},
        ),
    ],
    ids=[GSM8K, MATH, AQUA],
)
def test_a_prompt_matches_to_the_letter(repo, dataset, upstream, messages, ground_truth, meta):
    [row] = published(built(write_jsonl(repo / "train.jsonl", [upstream]), dataset))
    assert json.loads(row.pop("extra_info")["meta"]) == meta
    assert row == {
        "data_source": dataset,
        "prompt": [{"role": role, "content": content} for role, content in messages.items()],
        "ability": "math",
        "reward_model": {"style": "rule", "ground_truth": ground_truth},
    }


def test_a_letter_outside_the_options_names_the_upstream_column(repo):
    rows = [aqua_row("Q", ["1", "2"], "B"), aqua_row("R", ["1", "2"], "C")]
    release = built(write_parquet(repo / "train.parquet", rows), AQUA, max_invalid=1)
    detail = "is not the letter of an option that has text; upstream's correct is 'C'"
    assert rejected(release) == [(1, "invalid", f"reward_model.ground_truth {detail}")]


@pytest.mark.parametrize("dataset", [AQUA, "deepmind/aqua_rat", "DeepMind/AQuA_RAT"])
def test_a_source_is_found_by_name_or_hub_id(dataset):
    assert find_source(dataset).name == AQUA


def test_an_unknown_source_gets_a_suggestion():
    with pytest.raises(UsageError) as caught:
        find_source("gsm8k")
    assert str(caught.value) == (
        "No source is called 'gsm8k'. Did you mean openai/gsm8k? `rlprep sources` lists them."
    )
