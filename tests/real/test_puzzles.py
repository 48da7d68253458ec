"""The gym scorer and the sources that make their rows, with the real package and real rows."""

import json

import pytest

from rlprep.pipelines.build import build
from rlprep.pipelines.errors import UsageError
from rlprep.pipelines.runner import ThreadRunner
from rlprep.schemas.recipe import Recipe
from rlprep_verl import ScorerError
from rlprep_verl.puzzles import entry as entries
from rlprep_verl.puzzles.guards import GUARDS, REFUSED
from tests.pipelines.building import published
from tests.trainer.scoring import score

GYM = "open-thought/reasoning-gym"
SLOW_TO_GENERATE = {"knight_swap", "zebra_puzzles"}


def made(tmp_path, **keys):
    return build(Recipe(store=str(tmp_path), **keys), ThreadRunner()).release


def entry(name, answer, **facts):
    return {"answer": answer, "metadata": {"source_dataset": name, **facts}}


def paid(truth, answer):
    return score("gym", json.dumps(truth), f"<answer>{answer}</answer>", timeout=60)["score"]


def test_every_puzzle_pays_its_own_answer_and_no_blind_one(tmp_path):
    from reasoning_gym.factory import DATASETS, create_dataset

    assert GUARDS.keys() | REFUSED.keys() <= DATASETS.keys()
    marker = tmp_path / "ran"
    for name in sorted(DATASETS.keys() - REFUSED.keys() - SLOW_TO_GENERATE):
        drawn = create_dataset(name, seed=1, size=1)[0]
        known = (entries.known_answer(entries.entry_of(drawn)) or "").strip()
        assert paid(drawn, known) == bool(known), name
        nans = json.dumps(["nan"] * (known.count(",") + 1))
        program = f"open({str(marker)!r}, 'w')"
        for blind in {"", "no idea", "0", "[]", "{}", "nan", nans, program} - {known}:
            assert paid(drawn, blind) == 0, (name, blind)
        assert not marker.exists(), name


CARDS = entry("puzzle24", "6*4*(2 - 1)", numbers=[1, 2, 4, 6])
INTEGRAL = entry("simple_integration", "x**2 + C", variable="x", integrand="2*x")


@pytest.mark.parametrize(
    ("truth", "answer", "expected"),
    [
        (CARDS, "(2+6)*(4-1)", 1),
        (CARDS, "6*4*1*1", 0),
        (CARDS, "6*4*1**2", 0),
        (CARDS, "6*4*(", 0),
        (INTEGRAL, "x*x + 3", 1),
        (INTEGRAL, "integrate(2*x, x)", 0),
        (INTEGRAL, "(2*x).integrate(x)", 0),
        (entry("gsm_symbolic", "12"), "12 13", 0),
        (entry("gsm_symbolic", "12"), "-12", 0),
        (entry("game_of_life_halting", "True"), "False", 0),
        (entry("leg_counting", "12"), "112", 0),
        (entry("number_sorting", "['1', '2']", direction="ascending"), "[1.5, 1.5]", 0),
    ],
)
def test_only_a_whole_solution_is_paid(truth, answer, expected):
    assert paid(truth, answer) == expected


@pytest.mark.parametrize(
    ("truth", "cause"),
    [
        ("12", "must be reasoning-gym's entry"),
        (entry("riddles", "1"), "no puzzle 'riddles'"),
        (entry("boxnet", None), "can't be scored"),
        (entry("ab", "1", reasoning_gym_version="0.1.1"), "is from reasoning-gym 0.1.1"),
        (entry("bitwise_arithmetic", "1", problem="print(1)"), "as code"),
        (entry("puzzle24", "6*4*1*1"), "fails on the entry's own answer"),
    ],
)
def test_a_broken_row_is_loud(truth, cause):
    with pytest.raises(ScorerError, match=cause):
        paid(truth, "1")


def test_another_version_of_the_package_is_loud(monkeypatch, tmp_path):
    monkeypatch.setattr(entries, "VERSION", "0.0.1")
    entries.require_package.cache_clear()
    with pytest.raises(ScorerError, match="Install the extra `gym`"):
        paid(CARDS, "")
    with pytest.raises(UsageError, match="Install the extra `gym`"):
        made(tmp_path, dataset=GYM)


def test_generated_rows_depend_only_on_the_recipe(tmp_path, monkeypatch):
    def rows(hash_seed, **keys):
        monkeypatch.setenv("PYTHONHASHSEED", hash_seed)
        config = "graph_color,pool_matrix,isomorphic_strings,ransom_note"
        release = made(tmp_path / hash_seed, dataset=GYM, config=config, limit=8, **keys)
        assert release.manifest.format == 1
        assert release.manifest.inputs[0].location == "reasoning-gym==0.1.25"
        return [[row["prompt"] for row in published(release, s)] for s in ("train", "test")]

    (train, test), (other_train, other_test) = rows("1"), rows("2", seed=1)
    assert (len(train), len(test)) == (8, 200)
    assert test == other_test
    assert not any(prompt in train + test for prompt in other_train)


def test_nemo_gyms_rows_and_bfcl_are_published_whole(tmp_path, shared_data):
    tasks = shared_data / "tasks"
    nemo = str(tasks / "nemo_gym/reasoning_gym.jsonl")
    puzzles = made(tmp_path, name="a/b", from_=nemo, question="question", scorer="gym")
    bfcl = "gorilla-llm/Berkeley-Function-Calling-Leaderboard"
    calls = made(tmp_path, dataset=bfcl, from_=str(tasks / "bfcl"))
    assert (puzzles.manifest.rows(), calls.manifest.rows()) == (5, 1240)
