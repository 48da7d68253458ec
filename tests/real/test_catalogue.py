"""Every source on real rows, and other people's verl files, through to real verl."""

import json
from functools import cache
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from rlprep.pipelines.build import build
from rlprep.pipelines.errors import DataError
from rlprep.pipelines.runner import ThreadRunner
from rlprep.pipelines.sources import all_sources, find_source
from rlprep.schemas.recipe import Recipe
from rlprep_verl import compute_score
from tests.pipelines.building import AQUA, GSM8K, MATH, published, rejected
from tests.support.sandbox import bwrap_env
from tests.support.upstream import write_jsonl

MATH_500, AIME_24 = "HuggingFaceH4/MATH-500", "HuggingFaceH4/aime_2024"
AIME_25, DAPO = "opencompass/AIME2025", "BytedTsinghua-SIA/DAPO-Math-17k"
DEEPSCALER, MMLU, ARC = "agentica-org/DeepScaleR-Preview-Dataset", "cais/mmlu", "allenai/ai2_arc"
GEOMETRY, SEARCH = "hiyouga/geometry3k", "PeterJinGo/nq_hotpotqa_train"
CODE, TOOL = "deepmind/code_contests", "openai/gsm8k.tool"
AIME_26, SKYWORK = "MathArena/aime_2026", "Skywork/Skywork-OR1-RL-Data"

# Other people's copies: the file, and how many of its rows are published and rejected.
COPIES = {
    "math-ai/minervamath": ("minerva_test.jsonl", 272, {}),
    "Hothan/OlympiadBench": ("olympiadbench_slice.jsonl", 75, {}),
    "KbsdJames/Omni-MATH": ("omni_math_slice.jsonl", 1407, {"unscorable": 3, "unfit": 1}),
    SKYWORK: ("skywork_aime24.parquet", 30, {}),
}
PUBLISHED = {
    GSM8K: {"train": 7473, "test": 1319},
    TOOL: {"train": 7473, "test": 1319},
    MATH: {"train": 7494, "test": 5000},
    MATH_500: {"test": 500},
    AIME_24: {"test": 30},
    AIME_25: {"test": 30},
    DAPO: {"train": 16906},
    DEEPSCALER: {"train": 9847},
    AQUA: {"train": 2729, "validation": 254, "test": 254},
    MMLU: {"dev": 285, "validation": 1531, "test": 14042},
    ARC: {"train": 1118, "validation": 299},
    "Rowan/hellaswag": {"train": 2, "validation": 1000},
    GEOMETRY: {"train": 10, "test": 100},
    SEARCH: {"test": 3610},
    CODE: {"test": 165},
}
SAMPLED = [source.name for source in all_sources() if source.name not in PUBLISHED]
# How a model answers each prompt.
RESPONSES = {
    **dict.fromkeys((GSM8K, TOOL), "So.\n#### {}"),
    **dict.fromkeys((MATH, MATH_500), "So it is $\\boxed{{{}}}$."),
    **dict.fromkeys((AIME_24, AIME_25, AIME_26, DAPO), "So.\nAnswer: {}"),
    GEOMETRY: "<think>So.</think> \\boxed{{{}}}",
}
WILD = {
    "rlvr_decomposed_amc23": ("math", 40),
    "data_centric_countdown": ("countdown", 1024),
    "roll_deepeyes_mini": (None, 10),
}
EXTRAS = {
    "3": {"level": 3},
    "hard": {"level": "hard"},
    "A": {"tools_kwargs": {"A": {"create_kwargs": {"depth": 1}}}},
    "B": {"tools_kwargs": {"B": {"create_kwargs": {}}}},
}
PAIRS = [("3", "hard"), ("hard", "3"), ("A", "B"), ("B", "A")]


@pytest.fixture(scope="module")
def make(tmp_path_factory):
    store = str(tmp_path_factory.mktemp("store"))
    return cache(lambda **keys: build(Recipe(store=store, **keys), ThreadRunner()).release)


@pytest.fixture(scope="module")
def real(make, shared_data):
    """A source's release from real rows, or from its samples where none are at hand."""

    def release(name):
        if name in COPIES:
            return make(dataset=name, from_=str(shared_data / "wild" / COPIES[name][0]))
        if name in SAMPLED:
            return make(dataset=name, sample=True)
        return make(dataset=name, from_=str(shared_data / "hub" / find_source(name).repo))

    return release


@pytest.fixture(scope="module")
def wild(make, shared_data):
    return lambda name, scorer: make(from_=f"{shared_data}/wild/{name}.parquet", scorer=scorer)


def files_of(release):
    return [file for split in release.manifest.splits for file in release.files(split)]


def rows_of(release):
    return [row for split in release.manifest.splits for row in published(release, split)]


def truths(rows):
    return [row["reward_model"]["ground_truth"] for row in rows]


def options(row):
    return json.loads(row["extra_info"]["meta"])["options"]


@pytest.fixture(scope="module")
def in_verl(verl, tokenizer, make, real, wild, tmp_path_factory):
    files = {name: files_of(real(name)) for name in PUBLISHED}
    files["the others"] = [file for name in SAMPLED for file in files_of(real(name))]
    files |= {name: files_of(wild(name, scorer)) for name, (scorer, _) in WILD.items()}
    folder, small = tmp_path_factory.mktemp("extras"), {}
    row = {"data_source": GSM8K, "prompt": "1 + 1?", "reward_model": {"ground_truth": "2"}}
    for name, info in EXTRAS.items():
        path = write_jsonl(folder / f"{name}.jsonl", [row | {"extra_info": info}])
        small[name] = files_of(make(from_=str(path)))
    files |= {f"{a} {b}": small[a] + small[b] for a, b in PAIRS}
    files["tools"] = files[SEARCH] + files[TOOL]
    responses = {
        name: [
            (row["data_source"], form.format(answer), truth)
            for row in rows_of(real(name))[:500]
            for truth in truths([row])
            for answer in (truth, "987654321")
        ]
        for name, form in RESPONSES.items()
    }
    request = {
        "tokenizer": tokenizer,
        "files": files,
        "responses": responses,
        "code_truths": truths(rows_of(real(CODE))),
    }
    return verl(Path(__file__).with_name("catalogue_in_verl.py"), request)


def test_every_source_is_tried():
    assert {*PUBLISHED, *SAMPLED, *COPIES} == {source.name for source in all_sources()}


@pytest.mark.parametrize("name", COPIES)
def test_a_copy_builds_without_a_flag(real, name):
    [split] = real(name).manifest.splits.values()
    assert (split.published, split.rejected) == COPIES[name][1:]


@pytest.mark.parametrize("name", ["math-ai/amc23", "AI-MO/aimo-validation-amc"])
def test_amc_answers_that_are_stored_as_floats_are_whole(make, shared_data, tmp_path, name):
    file = shared_data / "wild/rlvr_decomposed_amc23.parquet"
    given = [row["ground_truth"] for row in pq.read_table(file)["reward_model"].to_pylist()]
    rows = [
        {"question": g["question"], "problem": g["question"], "answer": float(g["target"])}
        for g in given
    ]
    release = make(dataset=name, from_=str(write_jsonl(tmp_path / "amc.jsonl", rows)))
    assert truths(rows_of(release)) == [g["target"] for g in given]


@pytest.mark.parametrize("name", [s.name for s in all_sources() if s.scorer == "code"])
def test_a_code_samples_own_solution_passes_and_another_program_fails(real, monkeypatch, name):
    for variable, value in bwrap_env().items():
        monkeypatch.setenv(variable, value)
    rows = [row for row in rows_of(real(name)) if row["extra_info"]["answer"]]
    for row, truth in zip(rows, truths(rows), strict=True):
        info = row["extra_info"]
        for program, score in (info["answer"], 1), ("print(987654321)", 0):
            block = program if "```" in program else f"```python\n{program}\n```"
            assert compute_score(row["data_source"], block, truth, info)["score"] == score


@pytest.mark.parametrize("name", PUBLISHED)
def test_real_rows_build_and_load(real, in_verl, name):
    assert {n: s.published for n, s in real(name).manifest.splits.items()} == PUBLISHED[name]
    assert in_verl["loaded"][name]["count"] == sum(PUBLISHED[name].values())


def test_the_other_sources_load_as_one_dataset(real, in_verl):
    splits = [split for name in SAMPLED for split in real(name).manifest.splits.values()]
    assert in_verl["loaded"]["the others"]["count"] == sum(split.published for split in splits)


def test_stock_verl_is_tried_on_all_that_it_is_said_to_score(cli):
    listed = cli("sources", "--json").json["sources"]
    assert {source["name"] for source in listed if source["stock_verl_scores"]} == {
        *RESPONSES,
        CODE,
    }


@pytest.mark.parametrize("name", [name for name in RESPONSES if name != GEOMETRY])
def test_stock_verl_tells_right_from_wrong(in_verl, name):
    scores = in_verl["scores"][name]
    assert set(scores[::2]) == {1}
    assert max(scores[1::2]) <= 0


def test_geometry_reaches_the_stock_scorer_that_needs_mathruler(in_verl):
    assert set(in_verl["scores"][GEOMETRY]) == {"needs mathruler"}


def test_verls_code_scorer_reads_every_test(in_verl, shared_data):
    upstream = pq.read_table(shared_data / "hub" / CODE / "data").to_pylist()
    for row, read in zip(upstream, in_verl["tests"], strict=True):
        kinds = [row.get(f"{kind}_tests") for kind in ("public", "private", "generated")]
        tests = [t for k in kinds if k for t in zip(k["input"], k["output"], strict=True)]
        assert read == {
            "all": len(tests),
            "first": {"inputs": [tests[0][0]], "outputs": [tests[0][1]]},
            "score": 1 / min(len(tests), 10),
        }


def test_a_literal_image_tag_is_text(real, in_verl):
    assert sum("<image>" in row["prompt"][0]["content"] for row in rows_of(real(CODE))) == 25
    assert not any(row["images"] for row in in_verl["loaded"][CODE]["rows"])


@pytest.mark.parametrize("name", [GEOMETRY, "roll_deepeyes_mini"])
def test_verl_opens_the_images(in_verl, name):
    assert {len(row["images"]) for row in in_verl["loaded"][name]["rows"]} == {1}


@pytest.mark.parametrize("pair", PAIRS, ids=" beside ".join)
def test_unlike_extras_and_tools_load_together(in_verl, pair):
    for name, row in zip(pair, in_verl["loaded"][" ".join(pair)]["rows"], strict=True):
        tools = {"tools_kwargs": row["tools_kwargs"]} if row["agent_name"] == "tool_agent" else {}
        assert json.loads(row["meta"]) | tools == EXTRAS[name]


def test_each_tool_row_has_only_its_own_tool(in_verl):
    rows = in_verl["loaded"]["tools"]["rows"]
    assert {(row["agent_name"], *row["tools_kwargs"]) for row in rows} == {
        ("tool_agent", "search"),
        ("tool_agent", "calc_gsm8k_reward"),
    }
    assert rows[0]["tools_kwargs"]["search"]["create_kwargs"]["data_source"] == "searchR1_nq"


def test_aime_answers_are_bare_integers(real):
    answers = truths(rows_of(real(AIME_24)) + rows_of(real(AIME_25)))
    assert {"25", "336"} <= set(answers)
    assert answers == [str(int(answer)) for answer in answers]


def test_dapo_keeps_its_prompts_and_loses_its_repeats(real, shared_data):
    upstream = pq.read_table(shared_data / "hub" / DAPO / "data")["prompt"].to_pylist()
    rows = rows_of(real(DAPO))
    assert all(row["prompt"] == upstream[row["extra_info"]["index"]] for row in rows)
    assert any("\f" in row["prompt"][0]["content"] for row in rows)
    questions = "".join(row["extra_info"]["question"] for row in rows)
    assert "\f" not in questions
    assert "Remember to put your answer" not in questions
    assert any(abs(int(answer)) >= 2**63 for answer in truths(rows))
    assert real(DAPO).manifest.splits["train"].rejected == {"duplicate": 981, "conflict": 30}


def test_deepscaler_loses_empty_broken_and_conflicting_answers(real):
    reasons = {row: reason for row, reason, _ in rejected(real(DEEPSCALER))}
    assert [reasons[row] for row in (1594, 1617, 1251, 74, 1516)] == [
        *["invalid"] * 2,
        "unscorable",
        *["conflict"] * 2,
    ]


def test_mmlu_keeps_the_option_none(real):
    assert any("None" in options(row) for row in published(real(MMLU), "test"))


def test_arc_is_lettered_whatever_upstreams_labels(real, shared_data):
    (file,) = (shared_data / "hub" / ARC / "ARC-Challenge").glob("train-*")
    upstream, rows = pq.read_table(file).to_pylist(), published(real(ARC))
    assert any(row["answerKey"].isdigit() for row in upstream)
    assert {len(options(row)) for row in rows} == {3, 4, 5}
    for row, letter in zip(rows, truths(rows), strict=True):
        theirs = upstream[row["extra_info"]["index"]]
        assert options(row) == theirs["choices"]["text"]
        assert "ABCDE".index(letter) == theirs["choices"]["label"].index(theirs["answerKey"])


def test_one_question_with_other_images_is_another_problem(real):
    infos = [row["extra_info"] for row in rows_of(real(GEOMETRY))]
    assert len({i["question"] for i in infos}) < len({i["row_id"] for i in infos}) == len(infos)


def test_every_accepted_answer_is_kept(real, shared_data):
    upstream = pq.read_table(shared_data / "hub" / SEARCH / "test.parquet")["golden_answers"]
    ours = [json.loads(truth)["target"] for truth in truths(rows_of(real(SEARCH)))]
    assert ours == upstream.to_pylist()
    assert max(map(len, ours)) > 1


@pytest.mark.parametrize("name", WILD)
def test_a_wild_file_converts_and_loads(in_verl, name):
    assert in_verl["loaded"][name]["count"] == WILD[name][1]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("rlvr_decomposed_amc23", "structured.*--scorer"),
        ("data_centric_countdown", "structured.*--scorer"),
        ("rllm_arithmetic_sequence", "reward_model.ground_truth was not found"),
    ],
)
def test_a_wild_file_that_nothing_could_score_is_refused(wild, name, cause):
    with pytest.raises(DataError, match=cause):
        wild(name, None)
