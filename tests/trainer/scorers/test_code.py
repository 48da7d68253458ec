"""What the `code` scorer decides without a sandbox. The rest is in tests/real/test_sandbox.py."""

import json

import pytest

from rlprep_verl.grade import ScorerError
from rlprep_verl.sandbox import running
from rlprep_verl.scorers import code
from tests.trainer.scoring import score

TRUTH = json.dumps({"inputs": ["1"], "outputs": ["2"]})
RIGHT = "```python\nprint(2)\n```"


@pytest.fixture(autouse=True)
def no_sandbox(monkeypatch, tmp_path):
    monkeypatch.setenv("RLPREP_BWRAP", str(tmp_path / "absent"))
    monkeypatch.setattr(running, "_PAUSES", (0, 0))


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        ("```python\na\n```\nOr:\n```py\nb\n```", "b"),
        ("```python\na\n```\nIt prints:\n```\nb\n```", "a"),
        ("```\na\n```\n```sh\nb\n```", "a"),
        ("1. Code:\n   ```Python\n   if a:\n       b\n   ```", "if a:\n    b"),
        ("Here: ```python\r\na\r\n```\r\n", "a\r"),
        ("````python\n'''\n```\n'''\n````", "'''\n```\n'''"),
        ("```python\na\n```\n```python\nb", ""),
        ("```python\na\nb```\nDone.", "a\nb"),
        ("```python\na\n```\nRun ```python a.py```", "a"),
        ("```cpp\na\n```", ""),
    ],
)
def test_the_code_is_the_last_python_block(response, expected):
    assert code.last_block(response) == expected


def test_an_example_of_use_does_not_replace_the_code_that_tests_call():
    first, example = "```python\ndef f(): 1\n```\n", "```python\nf()\n```\n"
    assert code.last_block(first + example, True) == "def f(): 1"
    assert code.last_block(first + example, False) == "f()"
    assert code.last_block(first + first.replace("1", "2") + example, True) == "def f(): 2"


@pytest.mark.parametrize("response", ["", "print(2)", RIGHT[:-3], f"<think>{RIGHT}", "`" * 100_000])
def test_no_code_scores_nothing(response):
    result = score("code", TRUTH, response)
    assert (result["score"], result["format_ok"]) == (0, 0)


@pytest.mark.parametrize(
    "truth",
    [
        "print(1)",
        [],
        {"inputs": [], "outputs": []},
        {"inputs": ["1", "2"], "outputs": ["1"]},
        {"inputs": ["1"], "outputs": [None]},
        {"inputs": ["1"], "outputs": [" \n"]},
        {"inputs": ["one"], "outputs": ["1"], "fn_name": "f"},
        {"inputs": ["1"], "outputs": ["1"], "fn_name": "f()"},
        {"assert_case": "assert f()"},
        {"assert_case": [" "]},
        {"assert_case": ["assert f("]},
        {"assert_case": ["assert f()"], "inputs": ["1"], "outputs": ["1"]},
    ],
)
def test_a_broken_row_is_an_error_even_for_an_empty_response(truth):
    with pytest.raises(ScorerError, match="no usable tests"):
        score("code", json.dumps(truth), "")


@pytest.mark.parametrize(
    ("given", "expected", "returned", "is_right"),
    [
        ("1", "[1, 2]", "[1,2]", True),
        ("1", '"a"', '"a"', True),
        ("1", "a", '"a"', True),
        ([1], "1", "1", False),
        ([1], [[1, 2]], "[1, 2]", True),
        ("1", "9" * 5000, "9" * 5000, True),
        ("1", "null", "", False),
        ("1", "1", "[" * 100_000, False),
    ],
    ids=range(8),
)
def test_return_values_are_compared_as_data(given, expected, returned, is_right):
    (case,) = code.tests_of({"inputs": [given], "outputs": [expected], "fn_name": "f"})
    assert case.is_met_by(returned) is is_right


def test_nothing_runs_without_a_sandbox(tmp_path):
    with pytest.raises(ScorerError, match="never runs without a sandbox"):
        score("code", TRUTH, f"```python\nopen({str(tmp_path / 'ran')!r}, 'w')\n```")
    assert not (tmp_path / "ran").exists()


def test_a_bubblewrap_that_fails_is_an_error(tmp_path):
    (tmp_path / "absent").write_text("#!/bin/sh\necho no namespaces >&2\nexit 1\n")
    (tmp_path / "absent").chmod(0o755)
    with pytest.raises(ScorerError, match="no namespaces"):
        score("code", TRUTH, RIGHT)


@pytest.mark.parametrize(
    "setting", [{"test_timeout": 0}, {"memory_limit_mb": "much"}, {"sandbox_fusion_url": "box"}]
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ScorerError, match=f"{next(iter(setting))} must"):
        score("code", TRUTH, RIGHT, **setting)
