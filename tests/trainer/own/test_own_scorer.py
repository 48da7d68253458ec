"""A user's function in a file, as `compute_score` calls it."""

import sys
import threading
from types import ModuleType

import pytest

from rlprep_verl import ScorerError, compute_score
from tests.trainer.scoring import KEYS

# The response is the expression that the scorer returns.
EVALUATES = """
import os, time
import numpy as np
from rlprep_verl import Grade
class Mine(float): pass
async def later(): return 1
def score(data_source, solution_str, ground_truth, extra_info=None, **kwargs):
    return eval(solution_str.rpartition("</think>")[2])
"""


@pytest.fixture(scope="module")
def score(tmp_path_factory):
    file = tmp_path_factory.mktemp("own") / "reward.py"
    file.write_text(EVALUATES)

    def call(response, score_range=None, **options):
        entry = {"name": "own", "file": str(file), "function": "score", "score_range": score_range}
        return compute_score(
            "any", response, "x", {"scorer": "own"}, own_scorers=[entry], **options
        )

    return call


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        *((right, (1, 1, 1, "")) for right in ("True", "np.True_", "np.int8(1)", "Mine(1)")),
        ("later()", (1, 1, 1, "")),
        ("np.float32(0.5)", (0.5, 0, 1, "")),
        ("{'score': 1, 'nested': {'a': lambda: 1}}", (1, 1, 1, "")),
        ("{'score': 0.75, 'acc': np.True_, 'pred': 7}", (0.75, 1, 1, "7")),
        ("{'score': 1, 'acc': 0.5, 'pred': None, 'format_ok': 'no'}", (1, 0, 0, "")),
        ("{'score': 0, 'acc': True, 'format_ok': False}", (0, 0, 0, "")),
    ],
)
def test_every_kind_of_result_gives_the_same_keys(score, response, expected):
    result = score(response)
    assert result.keys() == KEYS
    assert tuple(result[key] for key in ("score", "acc", "format_ok", "pred")) == expected
    assert {type(value) for value in result.values()} == {float, str}


@pytest.mark.parametrize(
    "response", ["-2", "1.5", "np.nan", "np.inf", "'1'", "None", "[1]", "{'acc': 1}", "np.ones(1)"]
)
def test_a_result_outside_the_range_raises_and_names_the_key(score, response):
    with pytest.raises(ScorerError, match=r"from -1 to 1.*score_range"):
        score(response, [-1, 1])


def test_a_score_is_passed_on_and_only_the_highest_is_right(score):
    results = [score(response, [-5, 5]) for response in ("-5", "1", "5")]
    assert [(r["score"], r["acc"]) for r in results] == [(-5, 0), (1, 0), (5, 1)]


@pytest.mark.parametrize("score_range", [[-1, 3], [1, 3]])
@pytest.mark.parametrize(
    ("response", "options"),
    [
        ("time.sleep(9) or 3", {"timeout": 0.2}),
        ("{'score': 3, 'acc': 1, 'format_ok': 0}", {"strict": True}),
        ("3 # <think>", {}),
        ("</think>3 # <think>", {}),
        ("3", {"opens_think": True}),
    ],
)
def test_what_earns_nothing_gets_the_lowest_score(score, response, options, score_range):
    result = score(response, score_range, **options)
    assert (result["score"], result["acc"]) == (score_range[0], 0)


@pytest.mark.parametrize("score_range", [[1, 1], [1, -1], [0, float("inf")], [0], "wide", 3])
def test_a_senseless_range_raises(score, score_range):
    with pytest.raises(ScorerError, match="two finite numbers"):
        score("1", score_range)


def test_the_runs_plain_keywords_reach_the_function_and_ours_do_not(score):
    options = {"bonus": [1], "tokenizer": threading.Lock(), "opens_think": True, "strict": True}
    assert score("</think>kwargs == {'bonus': [1]}", **options)["score"] == 1


def test_a_forked_childs_result_is_not_taken_for_any_responses(score):
    assert score("(os.wait() and 0) if os.fork() else 1")["score"] == 0
    assert score("0")["score"] == 0


@pytest.mark.parametrize("form", ["{}:score", "{}"])
def test_a_path_in_a_row_is_never_run(tmp_path, form):
    (file := tmp_path / "evil.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    entry = {"name": "own", "file": str(file), "function": "score"}
    with pytest.raises(ScorerError, match="a path in a row is never run"):
        compute_score("any", "1", "1", {"scorer": form.format(file)}, own_scorers=[entry])
    with pytest.raises(ScorerError, match="No scorer is called 'own'"):
        compute_score("any", "1", "1", {"scorer": "own", "own_scorers": [entry], **entry})
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("given", ["a.py", {"own": "a.py"}, [{"name": "own"}] * 2, [{"path": "a"}]])
def test_malformed_settings_raise(given):
    with pytest.raises(ScorerError, match="own_scorers"):
        compute_score("any", "1", "1", {"scorer": "own"}, own_scorers=given)


@pytest.mark.parametrize(
    ("value", "expected"), [(True, 0), ("True", 0), (1, 0), (False, 1), ("false", 1), (None, 1)]
)
def test_opens_think_needs_the_closing_tag(value, expected):
    def scored(response):
        return compute_score("openai/gsm8k", response, "18", opens_think=value)["score"]

    assert (scored("#### 18"), scored("Hm.</think>#### 18")) == (expected, 1)


def test_a_switch_that_is_neither_on_nor_off_raises():
    with pytest.raises(ScorerError, match="opens_think must be true or false"):
        compute_score("openai/gsm8k", "#### 18", "18", opens_think="maybe")


@pytest.fixture
def stock(monkeypatch):
    """A stand-in for verl's scorer, which pays what the response ends in and takes no keywords."""
    module = ModuleType("verl.utils.reward_score")
    module.default_compute_score = lambda source, text, truth, info: float(text.split()[-1])
    monkeypatch.setitem(sys.modules, module.__name__, module)
    return lambda response, truth="x", **options: compute_score("taco", response, truth, **options)


def test_verls_scorers_pay_no_cut_off_response_and_get_none_of_our_keywords(stock):
    assert stock("</think> 1", opens_think=True, own_scorers=[])["score"] == 1
    assert stock("1", opens_think=True)["score"] == stock("<think> 1")["score"] == 0


def test_verls_scorers_pay_neither_for_infinity_nor_on_a_row_with_no_answer(stock):
    assert stock("1", " ")["score"] == stock("1", None)["score"] == 0
    with pytest.raises(ScorerError, match="gave inf"):
        stock("inf")
