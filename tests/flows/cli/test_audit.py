"""`rlprep audit`, on releases with planted faults."""

import json
from pathlib import Path

import pytest

from rlprep.pipelines.dataset.filters.edits_table import read_edits
from tests.flows.cli.test_own_scorers import built, mix, rows_of
from tests.support.upstream import write_jsonl

pytestmark = pytest.mark.slow

REWARD = r"""
import re
from pathlib import Path
Path(__file__).with_name("ran").touch()
def exact(solution_str, ground_truth): return 1 if solution_str == f"<<{ground_truth}>>" else -1
def contains(solution_str, ground_truth): return 1 if ground_truth in solution_str else -1
def any_box(solution_str, ground_truth):
    return -0.5 if re.search(r"boxed\{.+}", solution_str) else -1
def fragile(solution_str, ground_truth): return 1 if solution_str[0] == "\0" else -1
"""


def recipe(name, rows=None, **keys):
    rows = rows or [{"q": f"What is {n} times 7 in {name}?", "a": 7 * n} for n in range(20, 60)]
    write_jsonl(Path(f"{name}.jsonl"), rows)
    usual = {"name": name, "from": f"{name}.jsonl", "question": "q", "answer": "a"}
    Path(f"{name}.yaml").write_text(json.dumps(usual | {"scorer": "number"} | keys))
    return f"{name}.yaml"


def audited(cli, *arguments):
    result = cli("audit", *arguments, "--json")
    assert result.code == 0, result.stderr
    return result.json


def with_own(cli, function):
    Path("reward.py").write_text(REWARD)
    built(cli, recipe("own", scorer=f"reward.py:{function}", score_range=[-1, 1]))
    return "own", "--scorer", f"reward.py:{function}"


@pytest.mark.parametrize(
    ("function", "paid"),
    [("contains", "many answers at once"), ("any_box", "wrong answer, well formed")],
)
def test_a_weak_scorer_is_exposed(cli, function, paid):
    report = audited(cli, *with_own(cli, function))
    assert (report["blind"][paid], report["blind"]["empty"]) == (1, 0)
    assert any(paid in line for line in report["sources"][0]["attention"])


def test_a_sound_scorer_raises_no_alarm_and_runs_only_when_named(cli):
    arguments = with_own(cli, "exact")
    Path("ran").unlink()
    report = audited(cli, "own")
    assert report["blind"] == {}
    assert "--scorer" in report["sources"][0]["not_scored"]
    assert "Nothing needs attention" not in cli("audit", "own").stdout
    write_jsonl(Path("run.jsonl"), [{"row_id": "0" * 32, "response": "1"}])
    assert "show no suspects" not in cli("audit", "own", "--rollouts", "run.jsonl").stdout
    assert not Path("ran").exists()
    assert "Nothing needs attention" in cli("audit", *arguments).stdout


def test_a_scorer_that_fails_on_a_response_is_reported(cli):
    (source,) = audited(cli, *with_own(cli, "fragile"))["sources"]
    assert "would stop a run" in source["attention"][0]
    assert "empty" not in source["blind"]


def test_declining_where_no_call_is_right_raises_no_alarm(cli):
    tools = [{"name": "add", "parameters": {"type": "object", "properties": {"a": {}}}}]
    calls = [[], *([{"name": "add", "arguments": {"a": n}}] for n in range(3))]
    rows = [{"q": f"Do task {n}.", "a": each, "t": tools} for n, each in enumerate(calls)]
    built(cli, recipe("calls", rows, scorer="tool_call", tool_schemas="t"))
    report = audited(cli, "calls")
    assert (report["blind"]["refusal"], report["sources"][0]["attention"]) == (0.25, [])


def test_each_source_of_a_mix_is_judged_apart(cli):
    rows = [
        {"q": f"Which word suits {n}?", "o": ["ant", f"beetle {n}", "cow", "dog"], "a": "B"}
        for n in range(40)
    ]
    rows[0]["q"] = "As shown in the figure below, which word suits?"
    quiz = recipe("quiz", rows, scorer="choice", options="o", answer_is="letter")
    built(cli, mix(quiz, recipe("sums")))
    report = audited(cli, "m")
    skewed, sound = report["sources"]
    assert (skewed["chance"], skewed["positions"]) == (0.25, {"B": 1})
    assert [skewed["blind"][n]["share"] for n in ("longest option", "all options at once")] == [
        1,
        0,
    ]
    assert len(skewed["attention"]) == 2
    assert sound["attention"] == []
    assert report["blind"]["best constant"] == 41 / 80
    assert report["unfit"] == {"missing_figure": 1}
    assert cli("audit", "m").stdout.splitlines()[1] == "Needs attention"
    small = audited(cli, "m", "--sample", "5")
    assert [(each["sampled"], each["rows"]) for each in small["sources"]] == [(5, 40)] * 2
    assert small == audited(cli, "m", "--sample", "5")


def test_suspects_become_a_table_that_a_build_reads_and_nothing_overwrites(cli, tmp_path):
    rows = [{"q": f"What is {n} times 7?", "a": 7 * n + (n == 20)} for n in range(20, 60)]
    ids = [row["extra_info"]["row_id"] for row in rows_of(built(cli, recipe("sums", rows)))]
    lines = [{"row_id": each, "response": f"#### {7 * n}"} for n, each in enumerate(ids, 20)]
    write_jsonl(Path("run.jsonl"), [line | {"n": n} for line in lines for n in range(8)])
    arguments = "sums", "--rollouts", "run.jsonl", "--edits", "edits.csv"
    (suspect,) = audited(cli, *arguments)["suspects"]
    assert (suspect["row_id"], suspect["kind"]) == (ids[0], "label")
    edit = read_edits("edits.csv", tmp_path).edits[ids[0]]
    assert (edit.answer, edit.note) == ("140", suspect["evidence"])
    Path("edits.csv").write_text("reviewed")
    assert "exists" in cli("audit", *arguments).stderr
    assert Path("edits.csv").read_text() == "reviewed"
    assert "Add --rollouts" in cli("audit", "sums", "--edits", "new.csv").stderr
    write_jsonl(Path("run.jsonl"), lines[1:])
    said = cli("audit", *arguments[:-1], "new.csv", "--sample", "1").stdout
    assert said.endswith("new.csv, with no edits to propose.\n")
