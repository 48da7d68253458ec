"""Exports give the same calls however they were saved, or say what is wrong."""

import json

import pytest

from rlprep.pipelines.errors import DataError
from rlprep.pipelines.rollouts.calls import Call, read_calls
from tests.pipelines.rollouts.exports import as_csv, dotted, weave_call

INDEX = 2**53 + 1
RESPONSE = ' {"so": "é; 1,000"}\n#### 007'
ROW = {
    "data_source": "acme/quiz",
    "reward_model": {"ground_truth": "007"},
    "extra_info": {"index": INDEX, "row_id": "0a", "split": "train", "dataset_version": "a/b@1"},
}
CALL = weave_call(ROW, f"{RESPONSE}<|im_end|>")
LINE, TABLE = json.dumps(CALL), as_csv([CALL] * 2)
EXPORTS = {
    "lines": f"{LINE}\r\n\r\n{LINE}",
    "array": json.dumps([CALL] * 2, indent=1),
    "wrapped": json.dumps({"calls": [CALL] * 2}),
    "dotted": json.dumps([dotted(CALL)] * 2),
    "joined lines": f"{LINE}\n\ufeff{LINE}",
    "csv": TABLE,
    "semicolons": as_csv([CALL] * 2, ";"),
    "titled": f"Calls, step 3\n\n{TABLE},,,\n",
    "joined tables": as_csv([CALL]) * 2,
    "unnamed first column": as_csv([{"": 0} | CALL] * 2, "\t"),
}


@pytest.fixture
def read(tmp_path):
    def save_and_read(text, encoding="utf-8"):
        (tmp_path / "calls").write_bytes(text.encode(encoding))
        return read_calls(tmp_path / "calls")

    return save_and_read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("form", EXPORTS)
def test_every_form_gives_the_same_calls(read, form, encoding):
    call = Call(
        f"call-{INDEX}", INDEX, "0a", "a/b@1", "train", "acme/quiz", "007", False, 3, RESPONSE
    )
    assert read(EXPORTS[form], encoding) == [call] * 2


def test_a_rollouts_inner_calls_are_passed_over(read):
    inner = CALL | {"parent_id": CALL["id"], "inputs": {"prompt_ids": [1]}}
    assert len(read(json.dumps([inner, CALL]))) == 1


def test_an_empty_cell_is_not_an_empty_response(read):
    assert read(as_csv([weave_call(ROW, None)]))[0].response is None
    assert read(json.dumps(weave_call(ROW, "")))[0].response == ""


@pytest.mark.parametrize(
    ("cell", "index"), [("12.0", 12), ("9.0072E+15", None), (f"{2**53}.0", None), ("1.5", None)]
)
def test_an_index_that_may_be_rounded_is_not_used(read, cell, index):
    assert [call.sample_index for call in read(f"attributes.sample_index\n{cell}\n")] == [index]


@pytest.mark.parametrize(
    ("text", "encoding", "words"),
    [
        ("", "utf-8", "holds no rollout"),
        ('[1, null, {"a": 1}]', "utf-8", "holds no rollout"),
        (f"{LINE}\n{LINE[:-9]}", "utf-8", "line 2"),
        (TABLE[:-9], "utf-8", "line 5: unexpected end of data"),
        ("id,attributes.sample_index\na,1,234\n", "utf-8", "line 2: more cells"),
        (f"# Step 3\n{LINE}", "utf-8", "JSON follows other text"),
        (TABLE, "cp1252", "line 2 is not UTF-8"),
    ],
    ids=["empty", "other JSON", "cut JSON", "cut CSV", "ragged", "comment", "Windows-1252"],
)
def test_an_unreadable_export_is_refused_with_the_cause(read, text, encoding, words):
    with pytest.raises(DataError, match=words):
        read(text, encoding)
