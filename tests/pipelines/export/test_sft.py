"""Which text becomes a row's target for fine-tuning, and which rows are left out."""

import csv
import json
from collections import Counter
from types import SimpleNamespace

import pytest

import rlprep
from rlprep.pipelines.errors import DataError
from rlprep.pipelines.export.sft import sft_rows
from rlprep.pipelines.export.sft_targets import NoTargetError, Targets
from rlprep.pipelines.own_scorers.scoring import RowScorer
from rlprep.pipelines.store.release import open_release
from rlprep_verl import compute_score

CALL = '{"name": "add", "arguments": {"a": 3}}'


def targets(scorer, truth, solution="", **meta):
    if scorer == "choice":
        meta["options"] = ["6 pens", "7 pens", "8 pens"]
    info = {"scorer": scorer, "question": "What is 3 plus 4?", "answer": solution}
    info["meta"] = json.dumps(meta)
    row = {"data_source": "a/b", "reward_model": {"ground_truth": truth}, "extra_info": info}
    scoring = SimpleNamespace(score=lambda _, text: compute_score("a/b", text, truth, info))
    return Targets(row, scoring)


@pytest.mark.parametrize(
    ("scorer", "truth", "solution", "target"),
    [
        ("number", "7", "3+4=<<3+4=7>>7\n#### 7", "3+4=7\n#### 7"),
        ("number", "7", "3 + 4 = 7", "3 + 4 = 7\n\n#### 7"),
        ("number", "7", "Add 3 and 4.", "Add 3 and 4.\n\n#### 7"),
        ("number", "7", "7", "#### 7"),
        ("math", "7", "Add.\n#### 7", "Add.\n\n\\boxed{7}"),
        ("math", "7", r"It is $\boxed{7}$.", r"It is $\boxed{7}$."),
        ("qa", "Paris", "Paris is the seat.", "Paris is the seat.\n\n<answer>Paris</answer>"),
        ("choice", "B", "Add.\nAnswer: B", "Add.\n\nThe answer is B"),
        ("choice", "B", "A = 3 + 4 = 7", "A = 3 + 4 = 7\n\nThe answer is B"),
        ("tool_call", f"[{CALL}]", "", f"<tool_call>\n{CALL}\n</tool_call>"),
    ],
)
def test_a_solution_ends_in_the_format_that_is_asked_for(scorer, truth, solution, target):
    assert targets(scorer, truth, solution).from_solution() == target


@pytest.mark.parametrize(
    ("scorer", "truth", "solution"),
    [
        ("number", "7", "3 + 4 = 8"),
        ("number", "7", "3 + 4 = 7\n#### 8"),
        ("number", "7", "That makes 8.\nCheck it."),
        ("number", "7", "So she has 4."),
        ("number", "7", "The sum is eight."),
        ("math", "7", "\\boxed{7}\n#### 8"),
        pytest.param("math", "x+y", "We get x-y.", marks=pytest.mark.slow),
        ("qa", "Paris", "Lyon is the seat."),
        ("qa", "Paris", "It is Lyon, not Paris."),
        ("choice", "B", "3 + 4 = 7\nAnswer: C"),
        ("choice", "B", "3 + 4 = 7\nAns - c"),
        ("choice", "B", "3 + 4 = 8"),
        ("choice", "B", "B = 3 + 4 = 9"),
    ],
)
def test_a_solution_that_reaches_another_answer_is_not_given_the_label(scorer, truth, solution):
    with pytest.raises(NoTargetError, match="another answer"):
        targets(scorer, truth, solution).from_solution()


def test_a_rollout_keeps_its_thinking_and_ends_with_its_turn():
    said = "<think>3 + 4</think>\n#### 7"
    assert targets("number", "7").from_rollout(f"{said}<|im_end|>\nmore") == said


@pytest.mark.parametrize("response", ["Add 3 and 4.", "#### 7\n\nQuestion: What is 1 + 1?\n#### 2"])
def test_a_rollout_with_no_answer_or_with_a_next_problem_is_no_target(response):
    with pytest.raises(NoTargetError):
        targets("number", "7").from_rollout(response)


def test_solutions_win_rollouts_fill_in_and_the_rest_is_counted(tmp_path):
    solutions = ["So 0.", "So 9.", "", "So 9.", ""]
    with (source := tmp_path / "rows.csv").open("w") as file:
        rows = [(f"What is {n} times one?", n, text) for n, text in enumerate(solutions)]
        csv.writer(file).writerows([("q", "a", "s"), *rows])
    keys = {"question": "q", "answer": "a", "solution": "s", "scorer": "number", "name": "a/b"}
    examples = [{"question": "What is 8 less 2?", "response": "#### 6"}]
    store = str(tmp_path / "store")
    built = rlprep.build(from_=str(source), store=store, examples=examples, **keys)
    ids = [info["row_id"] for info in built.scan("train").collect()["extra_info"]]
    lines = [
        {"row_id": ids[0], "response": "#### 0"},
        {"row_id": ids[1], "response": "#### 5", "score": 1},
        {"row_id": ids[1], "response": "One.\n#### 1"},
        {"row_id": ids[2], "response": "#### 2", "finish_reason": "length"},
        {"row_id": ids[3], "response": "#### 5"},
    ]
    (dump := tmp_path / "rollouts.jsonl").write_text("\n".join(map(json.dumps, lines)))
    release, left_out = open_release(store, "a/b"), Counter()
    arguments = (release, "train", [str(dump)], RowScorer(release), tmp_path, left_out)
    made = [row for table in sft_rows(*arguments) for row in table.to_pylist()]
    assert [(row["target_from"], row["messages"][1]["content"]) for row in made] == [
        ("solution", "So 0.\n\n#### 0"),
        ("rollout", "One.\n#### 1"),
    ]
    assert left_out == {
        "the row has no solution": 2,
        "the solution reaches another answer, or an unclear one, and no rollout passes": 1,
    }
    dump.write_text(json.dumps({"row_id": ids[0], "score": 1}))
    with pytest.raises(DataError, match="No rollout has both"):
        list(sft_rows(*arguments))
