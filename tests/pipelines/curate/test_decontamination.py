import json
import subprocess
import sys
from pathlib import Path

import pytest

from rlprep.pipelines.store.rejected import read_rejected
from tests.pipelines.building import built, indexes, rejected
from tests.support.upstream import gsm8k_repo, gsm8k_row, gsm8k_rows, write_jsonl

pytestmark = pytest.mark.slow

TANK = "A tank holds 120 litres and loses 15 litres a day. What is left after 3 days?"
BUS = "A bus seats 40 people and makes 6 trips. How many can it carry in all?"


@pytest.fixture
def ours(repo):
    train = [
        gsm8k_row(f"Think hard. {TANK.upper()}", 75),
        gsm8k_row(TANK.replace("15", "16"), 72),
        gsm8k_row(BUS, 240),
    ]
    return gsm8k_repo(repo, train=train, test=[gsm8k_row(f"Hello. {TANK}", 75)])


@pytest.fixture
def build(cli, ours):
    def run(*benchmarks):
        flags = [word for name in benchmarks for word in ("--decontaminate", name)]
        return cli("build", "openai/gsm8k", "--from", ours, "--direct", "--json", *flags)

    return run


def exam(folder, *questions, name="exam", **keys):
    """A recipe for a user's own file."""
    rows = [{"q": question, "a": "75", "other": BUS} for question in questions]
    file = write_jsonl(folder / f"{name}.jsonl", rows)
    recipe = {"name": f"acme/{name}", "from": {"test": str(file)}, "question": "q", "answer": "a"}
    (path := folder / f"{name}.yaml").write_text(json.dumps(recipe | {"scorer": "number"} | keys))
    return str(path)


def removed(result):
    assert result.code == 0, result.stderr
    return result.json["splits"]["train"]["rejected"].get("contaminated", 0)


def test_a_copy_names_its_benchmark_row_and_a_look_alike_is_counted(ours, tmp_path):
    release = built(ours, decontaminate=[exam(tmp_path, "What is 2 + 2?", TANK)])
    assert rejected(release) == [(0, "contaminated", "is a copy of acme/exam test row 1")]
    assert indexes(release) == [1, 2]
    assert indexes(release, "test") == [0]
    facts = release.manifest.findings.curation.decontaminate
    counts = {"problems": 2, "problems_found": 1, "copies": 1, "look_alikes": 1}
    assert {key: getattr(facts, key) for key in counts} == counts


def test_each_of_several_benchmarks_is_named(ours, tmp_path):
    benchmarks = [exam(tmp_path, BUS, name="one"), exam(tmp_path, TANK, name="two")]
    assert [detail for *_, detail in rejected(built(ours, decontaminate=benchmarks))] == [
        "is a copy of acme/two test row 0",
        "is a copy of acme/one test row 0",
    ]


def test_only_a_benchmarks_evaluation_splits_count(build, hub):
    gsm8k_repo(hub.root / "openai/gsm8k", train=[gsm8k_row(BUS, 240)], test=[gsm8k_row(TANK, 75)])
    assert removed(build("openai/gsm8k")) == 1


def test_a_benchmark_without_its_evaluation_split_is_refused(build, hub):
    gsm8k_repo(hub.root / "openai/gsm8k", train=gsm8k_rows(2))
    result = build("openai/gsm8k")
    assert result.code == 1
    assert "has no evaluation split to decontaminate against" in result.stdout


def test_a_benchmark_with_no_problems_is_refused_even_after_one_of_its_name(build, tmp_path):
    full, empty = exam(tmp_path, TANK), exam(tmp_path / "other", "")
    result = build(full, empty)
    assert result.code == 1
    assert "acme/exam has no problems to decontaminate against" in result.stdout


def test_a_release_is_a_benchmark_and_its_next_version_counts(cli, build, tmp_path):
    for questions in [TANK], [TANK, BUS]:
        assert cli("build", exam(tmp_path, *questions), "--direct").code == 0
        assert removed(build("acme/exam@latest")) == len(questions)


def test_a_changed_benchmark_file_is_read_again(build, tmp_path):
    assert build(exam(tmp_path, TANK)).json["status"] == "published"
    assert build(exam(tmp_path, TANK)).json["status"] == "unchanged"
    result = build(exam(tmp_path, TANK, BUS))
    assert (result.json["status"], removed(result)) == ("published", 2)


def test_a_changed_benchmark_recipe_is_read_again(build, tmp_path):
    assert removed(build(exam(tmp_path, "What is 2 + 2?"))) == 0
    assert removed(build(exam(tmp_path, "What is 2 + 2?", question="other"))) == 1


def test_a_benchmarks_changed_code_is_run_again(build, tmp_path):
    file = write_jsonl(tmp_path / "exam.jsonl", [{"q": "What is 2 + 2?", "other": BUS}])
    recipe = {"dataset": str(tmp_path / "exam.py"), "from": {"test": str(file)}}
    (tmp_path / "exam.yaml").write_text(json.dumps(recipe))
    for column, count in ("q", 0), ("other", 1):
        (tmp_path / "exam.py").write_text(
            "import polars as pl\n"
            "from rlprep.pipelines.source import Source, Transform\n"
            "SOURCE = Source(name='acme/exam', columns={'q': pl.String, 'other': pl.String},\n"
            "    splits={'test': 'evaluation'}, scorer='number', instruction='Go.',\n"
            f"    transform=Transform(question=pl.col({column!r}), ground_truth=pl.lit('1')))\n"
        )
        assert removed(build("exam.yaml")) == count


def test_invalid_rows_pass_through_both_steps(repo, tmp_path):
    train = [gsm8k_row(None, 1), {"question": TANK, "answer": None}, *gsm8k_rows(2)]
    steps = {"decontaminate": [exam(tmp_path, TANK)], "near_dedup": True}
    release = built(gsm8k_repo(repo, train=train), max_invalid=1, **steps)
    assert [reason for _, reason, _ in rejected(release)] == ["invalid", "invalid"]


def test_other_builds_do_not_import_the_comparison_library():
    code = "import sys, rlprep.pipelines.build; sys.exit('rapidfuzz' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    "keys",
    [
        {"answer": None, "scorer": None},
        {"answer": None},
        {"scorer": None, "name": None},
        {"where": "q = 'none'"},
    ],
    ids=str,
)
def test_a_benchmark_needs_only_questions_and_its_filtered_rows_count(build, tmp_path, keys):
    path = Path(exam(tmp_path, TANK))
    path.write_text(json.dumps(json.loads(path.read_text()) | keys))
    assert removed(build(str(path))) == 1


def test_a_data_file_is_a_benchmark_and_a_copy_keeps_its_match(ours, tmp_path):
    file = write_jsonl(tmp_path / "exam.jsonl", [{"Problem": TANK, "answer": 75}])
    (row,) = read_rejected(built(ours, decontaminate=[str(file)]))[1]
    match = row["match_origin"], row["match_question"], row["match_ground_truth"]
    assert match == ("exam:default:train:0", TANK, "75")


@pytest.mark.parametrize("name", ["exam/test.jsonl", "./exam"])
def test_a_recipe_finds_a_benchmarks_data_beside_itself(cli, ours, tmp_path, name):
    folder = tmp_path / "me@work"
    write_jsonl(folder / "exam/test.jsonl", [{"question": BUS}])
    keys = {"dataset": "openai/gsm8k", "from": str(ours), "decontaminate": name}
    (recipe := folder / "recipe.yaml").write_text(json.dumps(keys))
    assert removed(cli("build", str(recipe), "--direct", "--json")) == 1


@pytest.mark.parametrize(
    "row",
    [{"text": TANK}, {"question": TANK, "problem": BUS}, {"question": TANK, "choices": ["a"]}],
)
def test_a_data_file_whose_question_is_in_doubt_is_refused(build, tmp_path, row):
    result = build(str(write_jsonl(tmp_path / "exam.jsonl", [row])))
    assert result.code == 2
    assert "Name them in a recipe" in result.stdout
