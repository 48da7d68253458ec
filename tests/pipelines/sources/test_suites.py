"""Named suites of benchmarks, as `decontaminate` takes them."""

import json
import shutil

import pytest

from rlprep.pipelines.build import build
from rlprep.pipelines.dataset import benchmark
from rlprep.pipelines.dataset.suites import suites
from rlprep.pipelines.errors import ServiceError, UsageError
from rlprep.pipelines.runner import ThreadRunner
from rlprep.pipelines.sources import find_source, sample_folder
from rlprep.schemas.recipe import Recipe
from tests.pipelines.building import GSM8K, built, rejected
from tests.support.upstream import write_jsonl

OMNI, AMC = "KbsdJames/Omni-MATH", "math-ai/amc23"


@pytest.fixture
def problems(hub, monkeypatch):
    """The Hub holds a suite of two benchmarks. These are their problems."""
    monkeypatch.setattr(benchmark, "suites", lambda: {"math": [OMNI, AMC]})
    rows = []
    for name in OMNI, AMC:
        folder = shutil.copytree(sample_folder(find_source(name)), hub.root / name)
        rows += map(json.loads, (folder / "test.jsonl").read_text().splitlines())
    return [row.get("problem") or row["question"] for row in rows]


def training(repo, *questions):
    rows = [{"question": question, "answer": "#### 1"} for question in ("1 * 1?", *questions)]
    return write_jsonl(repo / "train.jsonl", rows)


def test_a_source_joins_by_its_declaration():
    found = {name: set(members) for name, members in suites().items()}
    assert {GSM8K, OMNI, "MathArena/aime_2026"} <= found["math"]
    assert {"deepmind/code_contests", "openai/openai_humaneval"} <= found["code"]
    assert {"cais/mmlu", "allenai/ai2_arc"} <= found["knowledge"]
    assert found["math"] | found["code"] | found["knowledge"] | {"google/IFEval"} <= found["all"]
    assert not {"openai/gsm8k.tool", "zwhe99/DeepMath-103K", "Dahoas/full-hh-rlhf"} & found["all"]


def test_sources_lists_the_suites(cli):
    assert cli("sources", "--json").json["suites"] == suites()
    assert f"math ({len(suites()['math'])})" in cli("sources").stderr


@pytest.mark.slow
def test_a_suite_finds_copies_of_each_member_also_of_an_unfit_row(repo, problems):
    release = built(training(repo, *problems), decontaminate=("math", AMC))
    found = [(reason, detail.split()[4]) for _, reason, detail in rejected(release)]
    assert found == [("contaminated", OMNI)] * 3 + [("contaminated", AMC)] * 2


@pytest.mark.slow
def test_a_gated_or_missing_member_fails_by_name(repo, hub, problems):
    (hub.root / AMC / ".standin").mkdir()
    (hub.root / AMC / ".standin/gated").touch()
    with pytest.raises(ServiceError, match=f"{AMC}.* is gated"):
        built(training(repo), decontaminate="math")
    shutil.rmtree(hub.root / AMC)
    with pytest.raises(ServiceError, match=f"The suite 'math' needs {AMC}"):
        built(training(repo), decontaminate="math")


@pytest.mark.parametrize("name", ["maths", "suite:maths", "mats", "maht"])
def test_a_misspelt_suite_gets_a_suggestion(repo, name):
    typed = name.removeprefix("suite:")
    with pytest.raises(UsageError, match=rf"No suite is called '{typed}'\. Did you mean math\?"):
        built(training(repo), decontaminate=name)


def test_a_name_that_is_nearer_to_a_source_gets_that_source(repo):
    with pytest.raises(UsageError, match=r"No source is called 'math500'\. .*/MATH-500\?"):
        built(training(repo), decontaminate="math500")


def test_a_release_that_has_a_suites_name_is_not_guessed_at(repo):
    keys = {"dataset": GSM8K, "from_": str(training(repo)), "store": str(repo / "store")}
    build(Recipe(**keys, name="code"), ThreadRunner())
    with pytest.raises(UsageError, match="Write suite:code or code@latest"):
        build(Recipe(**keys, decontaminate="code"), ThreadRunner())
