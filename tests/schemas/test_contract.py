import os
import subprocess
import sys

import pandera.errors
import polars as pl
import pytest

from rlprep.pipelines.rows.rules import release_rules
from rlprep.schemas.contract import broken_rules, contract
from rlprep.schemas.row import EXTRA_INFO, ROW
from tests.support.parts import CHECKOUT

USER = {"role": "user", "content": "Which?"}
INFO = dict.fromkeys(EXTRA_INFO.names, "x") | {
    "index": 0,
    "answer": "",
    "scorer": "choice",
    "meta": '{"options": ["1", "2"]}',
}

OPTIONS = "extra_info.meta.options needs 2 to 26 options, none missing or under a wrong label"
LETTER = "reward_model.ground_truth is not the letter of an option that has text"
CONTENT = "prompt has a message whose content is missing or empty"
STYLE = "reward_model.style must be `model` for a reward model's rows, and for no others"
NO_ANSWER = "reward_model.ground_truth was not found"
ROLE = "prompt has a message whose role is not one of system, user, assistant, tool"


def row(ground_truth="B", style="rule", **changes):
    info = {key: changes.pop(key, value) for key, value in INFO.items()}
    reward = {"style": style, "ground_truth": ground_truth}
    good = {"data_source": "a/b", "prompt": [USER], "ability": "math"}
    return good | {"reward_model": reward, "extra_info": info} | changes


def frame(*rows):
    return pl.DataFrame(rows, schema=pl.Schema(ROW))


def errors(*rows):
    broken = broken_rules(frame(*rows), release_rules()).items()
    return [next((str(r) for r, at in broken if n in at), None) for n in range(len(rows))]


BREACHES = [
    ({"question": None}, "extra_info.question is missing or empty"),
    ({"question": " \n\u2028"}, "extra_info.question is missing or empty"),
    ({"ground_truth": None}, "reward_model.ground_truth was not found"),
    ({"ground_truth": ""}, "reward_model.ground_truth was not found"),
    ({"meta": "{}"}, OPTIONS),
    ({"meta": '{"options": ["1"]}'}, OPTIONS),
    ({"meta": '{"options": [null, "2"]}'}, OPTIONS),
    ({"ground_truth": "C"}, LETTER),
    ({"ground_truth": "b"}, LETTER),
    ({"ground_truth": "BA"}, LETTER),
    ({"ground_truth": "AC"}, LETTER),
    ({"meta": '{"options": ["1", " "]}'}, LETTER),
    ({"prompt": [USER, {"role": "assistant", "content": None}]}, CONTENT),
    ({"prompt": [USER, None]}, CONTENT),
    ({"prompt": None}, CONTENT),
    ({"prompt": [USER, {"role": None, "content": "Hm"}]}, ROLE),
    ({"prompt": [USER, {"role": "human", "content": "Hm"}]}, ROLE),
    ({"prompt": [{"role": "system", "content": "Hm"}]}, "prompt has no user message"),
    ({"prompt": []}, "prompt has no user message"),
    ({"style": " "}, "reward_model.style is missing or empty"),
    ({"style": None}, "reward_model.style is missing or empty"),
    ({"style": "model"}, STYLE),
    ({"scorer": "model"}, STYLE),
    ({"scorer": "model", "style": "model", "ground_truth": None}, NO_ANSWER),
    ({"data_source": None}, "data_source is missing or empty"),
    ({"ability": ""}, "ability is missing or empty"),
    ({"index": -1}, "extra_info.index is missing or negative"),
    ({"scorer": "math", "meta": "[]"}, "extra_info.meta is not a JSON object"),
    *(
        ({field: None}, f"extra_info.{field} is missing")
        for field in ("split", "origin", "answer", "row_id", "dataset_version", "scorer")
    ),
]


@pytest.mark.parametrize(("changes", "error"), BREACHES, ids=str)
def test_a_row_that_breaks_a_rule_is_named_with_its_field(changes, error):
    assert errors(row(), row(**changes), row()) == [None, error, None]


def test_every_bad_row_of_a_batch_gets_its_own_error():
    rows = [row(**changes) for changes, _ in BREACHES]
    assert errors(*rows * 2) == [error for _, error in BREACHES] * 2


def test_every_rule_is_a_pandera_check_under_a_name_of_its_own():
    names = [check.name for check in contract(release_rules()).checks]
    assert len(set(names)) == len(release_rules())
    assert {"letter_names_an_option", "images_decode", "tools_have_arguments"} <= set(names)


def test_a_cause_is_named_before_its_effect():
    assert errors(row(question=None, prompt=None)) == ["extra_info.question is missing or empty"]


def test_a_reward_models_row_needs_no_answer():
    assert errors(row(scorer="model", style="model", ground_truth="")) == [None]


def test_upstreams_own_name_for_a_rule_is_kept():
    assert errors(row(style="rule-lighteval/MATH_v2")) == [None]


def test_only_a_choice_needs_options():
    assert errors(row(scorer="number", meta="{}", ground_truth="7")) == [None]


@pytest.mark.parametrize(
    "change", [pl.lit(1).alias("ability"), pl.lit("text").alias("prompt"), pl.lit(1).alias("more")]
)
def test_a_wrong_column_is_a_fault_of_the_code(change):
    with pytest.raises(pandera.errors.SchemaErrors):
        broken_rules(frame(row()).with_columns(change), release_rules())


@pytest.mark.slow
def test_the_environment_cannot_switch_validation_off_on_any_thread():
    script = """
from concurrent.futures import ThreadPoolExecutor
from tests.schemas.test_contract import errors, row
with ThreadPoolExecutor(4) as pool:
    print(*set(pool.map(lambda _: errors(row(ground_truth="C"))[0], range(24))))
"""
    off = {"PANDERA_VALIDATION_ENABLED": "False", "PANDERA_VALIDATION_DEPTH": "SCHEMA_ONLY"}
    command = [sys.executable, "-c", script]
    output = subprocess.check_output(command, env=os.environ | off, cwd=CHECKOUT, text=True)
    assert output == f"{LETTER}\n"
