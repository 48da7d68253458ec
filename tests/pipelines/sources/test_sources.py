"""What every built-in source inherits, and the prompts on which published baselines depend."""

import json
from base64 import b64decode

import pyarrow.parquet as pq
import pytest

from rlprep.pipelines.errors import UsageError
from rlprep.pipelines.sources import all_sources, find_source, sample_folder
from rlprep.schemas.row import row_schema
from rlprep_verl.registry import scorer_for
from rlprep_verl.stock import stock_verl_scores
from tests.pipelines.building import AQUA, GSM8K, MATH, aqua_row, built, published, rejected
from tests.support.parts import CHECKOUT
from tests.support.upstream import write_jsonl, write_parquet

every_source = pytest.mark.parametrize("source", all_sources(), ids=lambda source: source.name)


def has_null(value):
    if isinstance(value, dict):
        value = list(value.values())
    return any(map(has_null, value)) if isinstance(value, list) else value is None


def sample_lines(source, split):
    upstream = source.upstream_splits.get(split, split)
    return (sample_folder(source) / f"{upstream}.jsonl").read_bytes().splitlines()


def groups_of(source):
    has = {"images": source.transform.images is not None, "tools": bool(source.transform.tools)}
    return [group for group in has if has[group]]


@every_source
def test_a_sources_samples_keep_the_contract(source, sampled):
    release, config = sampled(source.name), source.config or "default"

    assert release.manifest.name == f"{source.name}.sample"
    assert {name: s.role for name, s in release.manifest.splits.items()} == source.splits
    assert list(release.manifest.splits) == list(source.splits)
    assert list(release.manifest.features) == groups_of(source)
    for name, split in release.manifest.splits.items():
        assert split.read == len(sample_lines(source, name))
        for file in release.files(name):
            assert pq.read_schema(file) == row_schema(groups_of(source))
            assert set(pq.read_metadata(file).metadata) == {b"ARROW:schema"}
        upstream = source.upstream_splits.get(name, name)
        for row in published(release, name):
            info = row["extra_info"]
            assert not has_null(row)
            assert info["origin"] == f"{source.repo}.sample:{config}:{upstream}:{info['index']}"
            assert (info["split"], info["scorer"]) == (name, source.scorer)
            assert info["dataset_version"] == release.label
            assert isinstance(json.loads(info["meta"]), dict)
            check_prompt(source, row)
            check_reward(source, row)


def check_prompt(source, row):
    info, content = row["extra_info"], row["prompt"][-1]["content"]
    # Only DAPO has form feeds, which its question mends and its prompt keeps.
    assert info["question"] in content.replace("\f", r"\f")
    if source.transform.tool_schemas is not None:
        tools = json.loads(info["meta"])["tools"]
        assert tools
        assert all(tool["name"] in row["prompt"][0]["content"] for tool in tools)
    if "images" in groups_of(source):
        assert content.count("<image>") == len(row["images"]) > 0
    if "tools" in groups_of(source):
        tools = json.loads(info["tools_kwargs"])
        assert (row["agent_name"], info["need_tools_kwargs"]) == ("tool_agent", True)
        assert list(tools) == list(source.transform.tools)
        assert all(
            list(tool) == ["create_kwargs"] and not has_null(tool) for tool in tools.values()
        )


def check_reward(source, row):
    if source.transform.data_source is None:
        assert row["data_source"] == (source.data_source or source.name)
    else:
        assert scorer_for(row["data_source"]) == source.scorer
    assert (row["reward_model"]["style"] == "model") == (source.scorer == "model")
    if source.scorer == "stock":
        assert stock_verl_scores(row["data_source"])


@pytest.mark.slow
@every_source
def test_batches_of_one_row_or_only_nulls_are_like_any_other(source, repo):
    split = next(iter(source.splits))
    stem = source.upstream_splits.get(split, split)
    # Parquet has no type for a list of empty objects.
    first = json.loads(next(line for line in sample_lines(source, split) if b"[{}]" not in line))
    nulls = dict.fromkeys(first)
    # Where JSON has base64, parquet has the bytes.
    images = [image | {"bytes": b64decode(image["bytes"])} for image in first.get("images", [])]
    stored = first | {"images": images} if images else first
    versions = set()
    for write, suffix, row in (write_parquet, "parquet", stored), (write_jsonl, "jsonl", first):
        for number, rows in enumerate([[nulls], [row], [nulls, nulls]]):
            write(repo / suffix / f"{stem}-{number}.{suffix}", rows)
        release = built(repo / suffix, source.name, max_invalid=1)
        assert [row[:2] for row in rejected(release, split)] == [(n, "invalid") for n in (0, 2, 3)]
        versions.add(release.manifest.version)
    whole = write_parquet(repo / f"{stem}.parquet", [nulls, stored, nulls, nulls])
    assert versions == {built(whole, source.name, max_invalid=1).manifest.version}


def test_a_code_problem_needs_whole_tests(repo):
    sides = [(["1"], ["2"]), ([], []), (["1"], []), (["1", None], [None, "2"])]
    rows = [
        {"description": f"Task {n} <image>", "public_tests": {"input": given, "output": expected}}
        for n, (given, expected) in enumerate(sides)
    ]
    release = built(
        write_parquet(repo / "train.parquet", rows), "deepmind/code_contests", max_invalid=1
    )
    assert (
        published(release)[0]["reward_model"]["ground_truth"] == '{"inputs":["1"],"outputs":["2"]}'
    )
    assert [
        detail.removeprefix("reward_model.ground_truth ") for *_, detail in rejected(release)
    ] == [
        "has no tests",
        *["has a test without its input or output"] * 2,
    ]


def test_the_docs_table_agrees_with_each_source(cli):
    lines = (CHECKOUT / "docs/reference/datasets.md").read_text().splitlines()
    for source in cli("sources", "--json").json["sources"]:
        [line] = [line for line in lines if line.startswith(f"| `{source['name']}` |")]
        _, _, training, evaluation, scorer, needs_ours, _ = map(str.strip, line[1:-1].split("|"))
        for role, cell in ("training", training), ("evaluation", evaluation):
            assert cell == ", ".join(s for s, its in source["splits"].items() if its == role)
        assert scorer == f"`{source['scorer']}`"
        assert (needs_ours == "No") == source["stock_verl_scores"]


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


@pytest.mark.parametrize("path", ["quiz.csv", "data/*.jsonl.gz", "s3://bucket/rows", "/"])
def test_a_path_of_data_is_told_how_to_become_a_dataset(path):
    with pytest.raises(UsageError, match=r"is the path of data.*`rlprep new dataset`"):
        find_source(path)


def test_an_unknown_source_gets_a_suggestion():
    with pytest.raises(UsageError) as caught:
        find_source("gsm8k")
    assert str(caught.value) == (
        "No source is called 'gsm8k'. Did you mean openai/gsm8k? `rlprep sources` lists them, "
        "and `rlprep new dataset` writes a recipe for any other."
    )
