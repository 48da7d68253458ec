"""A scorer in a file, from the recipe to the run."""

import json
import pickle
import re
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest
import yaml

from rlprep.flows.service.form import recipe_from
from rlprep.pipelines.stages.resolve import resolve
from rlprep_verl import compute_score
from tests.pipelines.curate.mixing import dumped
from tests.pipelines.rollouts.exports import weave_call
from tests.pipelines.tokens.tiny import TEMPLATE, tiny_tokenizer
from tests.support.upstream import write_jsonl, write_parquet
from tests.support.verl_files import row, table

pytestmark = pytest.mark.slow

REWARD = """
from pathlib import Path
from rules import is_right
Path(__file__).with_name("ran").touch()
print("noise")
def compute_score(data_source, solution_str, ground_truth, extra_info=None):
    return {"score": 1 if is_right(solution_str, ground_truth) else -1}
"""
RULES = "def is_right(response, truth): return response == truth\n"
FLAG = "a/reward.py:compute_score"


def project(name="a", reward=REWARD, rules=RULES, **keys):
    """A folder with a recipe, its data and its scorer. Gives the recipe."""
    (folder := Path(name)).mkdir(exist_ok=True)
    (folder / "reward.py").write_text(reward)
    (folder / "rules.py").write_text(rules)
    write_jsonl(folder / "rows.jsonl", [{"q": f"{name} {n}?", "a": f"x{n}"} for n in range(2)])
    usual = {"name": name, "from": "rows.jsonl", "question": "q", "answer": "a"}
    scoring = {"scorer": "reward.py:compute_score", "score_range": [-1, 1]}
    (folder / "r.yaml").write_text(json.dumps(usual | scoring | keys))
    return folder / "r.yaml"


def built(cli, *arguments):
    result = cli("build", *arguments, "--json")
    assert result.code == 0, result.stderr
    return result.json


def rows_of(summary):
    return pq.read_table(summary["train_files"]).to_pylist()


def own_scorers(cli, *arguments):
    result = cli("verl-args", *arguments, "--json")
    assert result.code == 0, result.stderr
    (value,) = (o.partition("=")[2] for o in result.json["overrides"] if ".own_scorers=" in o)
    return yaml.safe_load(re.sub(r"(?<=[{,])(\w+):", r"\1: ", value))


def scored(row, response, scorers):
    truth, info = row["reward_model"]["ground_truth"], row["extra_info"]
    return compute_score("any", response, truth, info, own_scorers=scorers)["score"]


def mix(*datasets):
    Path("mix.yaml").write_text(
        json.dumps({"name": "m", "mix": [{"dataset": d} for d in datasets]})
    )
    return "mix.yaml"


def test_a_build_and_verl_args_are_all_that_a_run_needs(cli, tmp_path):
    summary = built(cli, project())
    first, scorers = rows_of(summary)[0], own_scorers(cli, "a")
    assert summary["warnings"] == []
    assert [scored(first, response, scorers) for response in ("x0", "x1")] == [1, -1]
    assert f"will execute {tmp_path}/{FLAG}" in cli("verl-args", "a").stderr
    assert "reward.py" not in json.dumps(first) + Path(summary["report"]).read_text()
    assert "truth 1, and an empty response -1" in cli("preview", "a/r.yaml").stdout


def test_a_moved_folder_gives_the_same_version_and_the_new_path(cli, tmp_path):
    before = built(cli, project())
    shutil.move("a", "b")
    assert built(cli, "b/r.yaml")["version"] == before["version"]
    assert own_scorers(cli, "a")[0]["file"] == str(tmp_path / "b/reward.py")


def test_the_flags_and_the_form_take_a_path_from_the_working_folder(cli, tmp_path):
    recipe = project(scorer="qa", score_range=None)
    summary = built(cli, recipe, "--scorer", FLAG, "--score-range", "-1", "1")
    form = recipe_from(str(recipe), {"scorer": FLAG, "score_range": [-1, 1], "name": "other"})
    (member,) = pickle.loads(pickle.dumps(resolve(form, tmp_path).members))
    assert [member.own_scorer.model_dump(mode="json")] == summary["findings"]["own_scorers"]


@pytest.mark.parametrize("file", ["reward.py", "rules.py"])
def test_an_edit_is_noticed_by_verl_args_and_by_the_next_build(cli, file):
    before = built(cli, project())
    assert "has changed" not in cli("verl-args", "a").stderr
    with Path("a", file).open("a") as text:
        text.write("is_right = lambda *_: True\n")
    assert "has changed since the build" in cli("verl-args", "a").stderr
    after = built(cli, "a/r.yaml")
    assert after["version"] != before["version"]
    assert "pays 1 for an empty response" in after["warnings"][0]
    assert len(rows_of(after)) == 2


def test_a_missing_file_is_refused_until_its_place_is_given(cli):
    (name,) = built(cli, project())["scorers"]
    shutil.rmtree("a")
    result = cli("verl-args", "a")
    assert (result.code, result.stdout) == (1, "")
    assert "--scorer-file" in result.stderr
    for place in "/nodes/a=b/r.py", f"{name}=/nodes/a=b/r.py":
        assert own_scorers(cli, "a", "--scorer-file", place)[0]["file"] == "/nodes/a=b/r.py"
    for place in "other=/nodes/r.py", "/nodes/r.py:score", "":
        assert cli("verl-args", "a", "--scorer-file", place).code == 2


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"scorer": "gone.py:score"}, "gone.py is missing"),
        ({"scorer": "reward.py"}, "path/to/file.py:function"),
        ({"scorer": "reward.py:score"}, "no function 'score'"),
        ({"reward": "\nimport absent"}, "on line 2: ModuleNotFoundError"),
        ({"reward": "def ("}, "on line 1: SyntaxError"),
        ({"reward": "raise SystemExit(3)"}, "SystemExit: 3"),
        ({"reward": "def compute_score(text): pass"}, "A scorer takes"),
        ({"score_range": [1, -1]}, "the lowest score and then the highest"),
        ({"scorer": "qa"}, "'score_range' is for a scorer of your own"),
    ],
)
def test_a_scorer_that_cannot_work_is_refused_before_rows_are_read(cli, changes, message):
    recipe = project(**changes)
    Path("a/rows.jsonl").write_text("No row of this can be read.")
    result = cli("build", recipe)
    assert result.code == 2
    assert message in result.stderr


def test_an_undeclared_range_gives_a_warning_that_names_the_key(cli):
    assert "score_range" in built(cli, project(score_range=None))["warnings"][0]


def test_two_functions_of_one_name_each_score_their_own_rows(cli):
    built(cli, project("a"))
    built(cli, project("b", rules="def is_right(response, truth): return response == 'b'"))
    rows = rows_of(built(cli, mix("a/r.yaml", "local/b@latest")))
    for scorers in own_scorers(cli, "m"), own_scorers(cli, "a", "b"):
        paid = {r["extra_info"]["question"] for r in rows if scored(r, "b", scorers) == 1}
        assert paid == {"b 0?", "b 1?"}
    assert cli("verl-args", "m", "--scorer-file", "/nodes/reward.py").code == 2
    for each in rows:
        asked = ("m", "--row-id", each["extra_info"]["row_id"], "--response", "b")
        (finding,) = cli("trace", *asked, "--scorer", FLAG, "--json").json["findings"]
        assert (finding["reward"] is None) == each["extra_info"]["question"].startswith("b")


def test_equal_code_in_two_folders_is_not_taken_for_one_scorer(cli):
    result = cli("build", mix(str(project("a")), str(project("b"))))
    assert result.code == 2
    assert "Two scorers are called" in result.stderr


def test_no_command_runs_a_file_that_only_the_store_names(cli):
    summary = built(cli, project())
    Path("a/ran").unlink()
    calls = write_jsonl(Path("c.jsonl"), [weave_call(rows_of(summary)[0], "x0")])
    trace = ("trace", "a", "--index", "0", "--response", "x1")
    assert "Add --scorer" in cli(*trace).stdout
    assert cli("verl-args", "a").code == cli("preview", mix("local/a@latest")).code == 0
    assert "unknown_scorer" in cli("check", *summary["train_files"], "--json").stdout
    again = built(cli, "mix.yaml", "--rollouts", calls)
    assert again["findings"]["curation"]["difficulty"]["rollouts"]["unscored"] == 1
    assert not Path("a/ran").exists()
    # The build's workers are still there, and would not import the same text again.
    assert "unknown" not in cli("check", *summary["train_files"], "--scorer", FLAG, "--json").stdout
    Path("a/rules.py").write_text(f"{RULES}# Edited.")
    assert cli(*trace, "--scorer", FLAG, "--json").json["findings"][0]["reward"]["score"] == -1
    assert Path("a/ran").exists()


def test_a_path_in_someone_elses_rows_is_refused_and_not_run(cli, tmp_path):
    project()
    file = write_parquet(Path("t.parquet"), table(row(extra_info={"scorer": f"{tmp_path}/{FLAG}"})))
    Path("t.yaml").write_text("from: t.parquet")
    for command, code in (("check", file), 1), (("preview", "t.yaml"), 0), (("build", "t.yaml"), 1):
        result = cli(*command)
        assert result.code == code
        assert "a path in a row is never run" in result.stdout + result.stderr
    assert not Path("a/ran").exists()


def test_pass_rates_follow_the_declared_range_and_use_the_recipes_file(cli):
    recipe = project(reward=REWARD.replace("1 if", "10 if"), score_range=[-1, 10])
    first, second = rows_of(built(cli, recipe))
    lines = [*dumped(first, [10, 6, 1, -1]), *dumped(first, [10], acc=1.0)]
    calls = [weave_call(second, f"x{n}") | {"id": str(n)} for n in range(4)]
    rollouts = write_jsonl(Path("1.jsonl"), lines + calls)
    facts = built(cli, recipe, "--rollouts", rollouts)["findings"]["curation"]["difficulty"]
    assert facts["rows_by_tenth"] == [0, 0, 1, 0, 1, 0, 0, 0, 0, 0, 0]


@pytest.mark.parametrize(("ending", "opens"), [("<think>\n", True), ("<think></think>", False)])
def test_a_template_that_opens_think_is_pointed_out(cli, tmp_path, ending, opens):
    tokenizer = tiny_tokenizer(tmp_path / "model", TEMPLATE + ending)
    built(cli, "openai/gsm8k", "--sample", "--name", "a", "--tokenizer", tokenizer)
    plain, flagged = cli("verl-args", "a"), cli("verl-args", "a", "--opens-think")
    assert ("--opens-think" in plain.stderr) == opens
    assert "opens_think" not in plain.stdout
    assert "reward_kwargs.opens_think=true" in flagged.stdout
