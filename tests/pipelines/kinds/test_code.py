"""How tests are read and counted, and what a build makes of code rows. No program is run."""

import json
import math

import pytest

from rlprep.pipelines.build import build
from rlprep.pipelines.kinds.code_cases import cases_of, tokens
from rlprep.pipelines.kinds.code_shapes import ground_truth
from rlprep.pipelines.runner import ThreadRunner
from rlprep.schemas.recipe import Recipe
from tests.pipelines.building import built, published, rejected
from tests.support.upstream import write_jsonl

PIPED = {"inputs": ["1\n2"], "outputs": ["3"]}
CALLED = PIPED | {"fn_name": "add"}
LISTED = {"inputs": [[1, 2]], "outputs": [[3]], "fn_name": "add"}
ASSERTED = {"assert_case": ["assert f(1) == 2"]}
CHECK = "def check(f):\n    assert f(1) == 2"


@pytest.mark.parametrize(
    ("given", "form"),
    [
        (PIPED | {"fn_name": None}, PIPED),
        ({"unit_tests": PIPED}, PIPED),
        ({"input_output": json.dumps({"inputs": [["1", "2"]], "outputs": [["3"]]})}, PIPED),
        ([{"input": "1\n2", "output": "3", "testtype": "stdin"}], PIPED),
        ([{"input": [1, 2], "output": [3], "fn_name": "add"}], LISTED),
        ({"tests": [{"input": "1\n2", "output": "3"}], "metadata": {"func_name": "add"}}, CALLED),
        (["assert f(1) == 2", " "], ASSERTED),
        ("assert f(1) == 2", ASSERTED),
        (ASSERTED | {"inputs": [""], "outputs": [None]}, ASSERTED),
        ({"test_list": ["assert x"], "test_setup_code": "x=1"}, {"assert_case": ["x=1\nassert x"]}),
        ({"test": CHECK, "entry_point": "g"}, {"assert_case": [f"{CHECK}\n\ncheck(g)"]}),
        (
            {"test": CHECK, "entry_point": "g", "prompt": "import re\ndef g(n):\n    ''"},
            {"assert_case": [f"import re\n\n{CHECK}\n\ncheck(g)"]},
        ),
    ],
)
def test_each_shape_becomes_a_form_that_then_stays_as_it_is(given, form):
    assert json.loads(truth := ground_truth(given)) == form
    assert ground_truth(json.dumps(given)) == ground_truth(truth) == truth


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (5, "no known shape"),
        ({"cases": []}, "no known shape"),
        ({"inputs": ["1"], "outputs": []}, "as many outputs"),
        ([{"input": "1"}], "missing"),
        ([{"input": "1", "output": "1", "testtype": "functional"}], "don't name it"),
        ([{"input": [], "output": 1, "fn_name": name} for name in "fg"], "several functions"),
        (ASSERTED | PIPED, "both assertions and inputs"),
        pytest.param("[" * 100_000, "too deeply", id="deep"),
    ],
)
def test_tests_that_would_need_a_guess_are_refused(given, words):
    with pytest.raises(ValueError, match=words):
        ground_truth(given)


@pytest.mark.parametrize(
    ("program", "count"),
    [
        ("assert True\nassert 1 == 1\nassert (f(1), 'why')\nassert f(1) or 1\nassert f == f", 0),
        ("print(f(1) == 2)", 0),
        (CHECK, 0),
        ("try:\n    assert f(1)\nexcept Exception:\n    pass", 0),
        ("for n in []:\n    assert f(n)", 0),
        ("assert f(1) == 2\nassert f(1)==2", 1),
        ("try:\n    f(-1)\n    assert False\nexcept ValueError:\n    pass", 1),
        (f"{CHECK}\n    assert not f(0)\ncheck(g)", 2),
        ("class T(TestCase):\n    def test(self): self.assertTrue(f(1))\nunittest.main()", 1),
        ("for n in range(9):\n    assert f(n)", 9),
        ("for n in cases():\n    assert f(n)", math.inf),
    ],
)
def test_only_distinct_checks_that_can_fail_are_counted(program, count):
    assert sum(case.times for case in cases_of(ground_truth(program))) == count


@pytest.mark.parametrize(
    ("tests", "prompt", "is_shown"),
    [
        (PIPED, "Input\n1 2\nOutput\n3", True),
        (PIPED, "Input\n1 2\nOutput\n30", False),
        (LISTED, "add(1, 2) gives 3", True),
        (CALLED, "Input: a = 1, b = 2\nOutput: 3", True),
        ("assert g(['a'], 2) == True", '>>> f(["a"], 2)\ntrue', True),
        ("assert f(1) == 2", ">>> f(-1)\n2", False),
    ],
)
def test_an_example_is_found_in_any_notation(tests, prompt, is_shown):
    [case] = cases_of(ground_truth(tests))
    assert case.stands_in(tokens(prompt)) == is_shown


def test_a_build_tells_repeats_from_other_code_and_rejects_idle_tests(tmp_path):
    loop = "Mend it.\n```python\nfor n in ns:\n    a()\n{}b()\n```"
    rows = [
        (loop.format(""), ["assert f(1) == 2"]),
        (loop.format("    "), ["assert f(1) == 2"]),
        (loop.format(""), ["assert f(2) == 3"]),
        ("None.", []),
        ("Idle.", ["assert f(1) == 2", "assert True"]),
        ("Broken.", ["assert f("]),
        ("Odd.", {"cases": 1}),
    ]
    file = write_jsonl(tmp_path / "train.jsonl", [{"q": q, "t": json.dumps(t)} for q, t in rows])
    keys = {"question": "q", "answer": "t", "scorer": "code", "name": "acme/code"}
    release = built(file, None, max_invalid=1, **keys)

    assert len({row["extra_info"]["row_id"] for row in published(release)}) == 2
    reasons = [reason for _, reason, _ in rejected(release)]
    assert reasons == ["duplicate", *["unscorable"] * 3, "invalid"]


@pytest.mark.parametrize(
    ("name", "hints"),
    [
        ("google-research-datasets/mbpp", ["assert legs(2) == 16"]),
        ("likaixin/TACO-verified", ["standard input", "def dots(n):"]),
        ("agentica-org/DeepCoder-Preview-Dataset", ["standard input", "function `posts`", "oars("]),
    ],
)
def test_a_sources_prompt_says_how_the_solution_is_called(name, hints, tmp_path):
    recipe = Recipe(dataset=name, sample=True, store=str(tmp_path))
    rows = published(build(recipe, ThreadRunner()).release)
    for hint, row in zip(hints, rows, strict=True):
        assert hint in row["prompt"][0]["content"]
