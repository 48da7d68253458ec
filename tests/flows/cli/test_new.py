"""`rlprep new`: what it writes is built, installed and run."""

import json

import pyarrow.parquet as pq
import pytest

from rlprep_verl import compute_score
from tests.support.guides import install, run_tests
from tests.support.upstream import gsm8k_repo, gsm8k_rows, write_jsonl, write_parquet
from tests.support.verl_files import pictured, row, truth

BOTH = pytest.mark.parametrize("kind", [[], ["--code"]], ids=["recipe", "code"])
PAIR = ["yes", "no"]
PLAIN = {
    "number": ({"Question": "Q?", "Answer": "007"}, "number", "007"),
    "marker": ({"question": "Q?", "answer": "So.\n#### 12"}, "number", "12"),
    "box": ({"problem": "Q?", "solution": r"So \boxed{x^2}."}, "math", "x^2"),
    "formula": (
        {"problem": "Q?", "answer": r"\frac{1}{2}", "solution": "So."},
        "math",
        r"\frac{1}{2}",
    ),
    "words": ({"context": "Italy.", "question": "Q?", "answer": "Rome"}, "qa", "Rome"),
    "several": (
        {"question": "Q?", "answers": ["Rome", "Roma"]},
        "qa",
        '{"target":["Rome","Roma"]}',
    ),
    "letter": ({"question": "Q?", "A": "yes", "B": "no", "Correct": "b"}, "choice", "B"),
    "index": ({"question": "Q?", "choices": PAIR, "answer": 0}, "choice", "A"),
    "position": ({"question": "Q?", "options": PAIR, "label": 2}, "choice", "B"),
    "text": ({"question": "Q?", "options": PAIR, "answer": "no"}, "choice", "B"),
    "nested": ({"question": "Q?", "choices": {"text": PAIR}, "answerKey": "B"}, "choice", "B"),
    "images": ({"problem": "Q?", "answer": "3", "image": pictured()["images"][0]}, "number", "3"),
    "verl": (row(), "number", "1"),
}


def built(cli, *arguments):
    """The first row, by the very command that `new` suggests."""
    written = cli("new", "dataset", *arguments, "--json").json
    assert written["fill_in"] == {}
    result = cli(*written["next"][-1].split()[1:], "--direct", "--json")
    assert result.code == 0, result.stderr
    return pq.read_table(result.json["train_files"][0]).to_pylist()[0]


@BOTH
@pytest.mark.parametrize("name", PLAIN)
def test_a_plain_guess_builds_as_it_is(cli, tmp_path, name, kind):
    record, scorer, answer = PLAIN[name]
    first = built(cli, write_parquet(tmp_path / "own.parquet", [record]), *kind)
    assert (first["extra_info"]["scorer"], first["reward_model"]["ground_truth"]) == (
        scorer,
        answer,
    )


@BOTH
def test_a_hub_dataset_is_read_from_the_hub(cli, hub, kind):
    gsm8k_repo(hub.root / "acme/sums", train=gsm8k_rows(3), test=gsm8k_rows(1, 9))
    assert built(cli, "acme/sums", *kind)["data_source"] == "acme/sums"


def test_a_list_in_a_csv_cell_is_taken_for_the_options(cli, tmp_path):
    (tmp_path / "quiz.csv").write_text("question,choices,answer\nQ?,\"['yes', 'no']\",2\n")
    assert built(cli, "quiz.csv")["reward_model"]["ground_truth"] == "B"


@BOTH
@pytest.mark.parametrize("empty", [None, "", " "])
def test_a_row_may_leave_its_last_option_empty(cli, tmp_path, kind, empty):
    record = {"question": "Q?", "A": "yes", "B": "no", "C": empty, "answer": "B"}
    records = [record, record | {"question": "R?", "C": "maybe"}]
    first = built(cli, write_jsonl(tmp_path / "own.jsonl", records), *kind)
    assert "A) yes\nB) no\n\n" in first["prompt"][0]["content"]


def test_a_source_file_removes_the_options_own_letters(cli, tmp_path):
    record = {"question": "Q?", "options": ["A)21", "B)22"], "correct": "B"}
    first = built(cli, write_jsonl(tmp_path / "own.jsonl", [record]), "--code")
    assert "A) 21\nB) 22" in first["prompt"][0]["content"]


def test_a_spreadsheets_csv_builds_from_another_folder(cli, tmp_path):
    (tmp_path / "quiz.csv").write_text("Question;Answer;Level\nCafé?;1.0;easy\n", "cp1252")
    info = built(cli, "quiz.csv", "--encoding", "cp1252", "--output", "sub/q.yaml")["extra_info"]
    assert (info["question"], json.loads(info["meta"])) == ("Café?", {"Level": "easy"})


@BOTH
def test_column_names_and_values_stay_text(cli, tmp_path, kind):
    names = [
        "no",
        "007",
        "a: b #c",
        "x\nscorer: qa",
        '"""\n1/0',
        "it's\\",
        "\u2028é\x85",
    ]
    extras = dict.fromkeys(names, "\nraise SystemExit")
    path = write_jsonl(
        tmp_path / "own.jsonl", [{"question": "Q?", "answer": "1", **extras, "*": 1, "^a$": 1}]
    )
    assert json.loads(built(cli, path, *kind)["extra_info"]["meta"]) == extras


@BOTH
@pytest.mark.parametrize(
    ("record", "keys"),
    [
        ({"foo": "Q?", "bar": "1"}, ["question", "answer", "scorer"]),
        ({"question": "Q?", "options": ["a", "b", "c"], "answer": 1}, ["answer_is"]),
        ({"question": "Q?", "answer": "A long essay. " * 20}, ["scorer"]),
        (row(data_source="countdown", reward_model=truth({"target": 1})), ["scorer"]),
    ],
)
def test_what_is_not_plain_is_asked_for_and_does_not_build(cli, tmp_path, record, keys, kind):
    path = write_jsonl(tmp_path / "own.jsonl", [record])
    written = cli("new", "dataset", path, *kind, "--json").json
    assert list(written["fill_in"]) == keys
    assert (tmp_path / written["files"][0]).read_text().count("FILL IN") == len(keys)
    assert cli(*written["next"][-1].split()[1:], "--direct").code != 0


@pytest.mark.parametrize(
    ("arguments", "file"),
    [(["dataset", "own.jsonl"], "own.yaml"), (["reward", "own"], "own/own_scorer.py")],
)
def test_no_file_is_overwritten(cli, tmp_path, arguments, file):
    write_jsonl(tmp_path / "own.jsonl", [PLAIN["number"][0]])
    (tmp_path / "own").mkdir()
    (tmp_path / file).write_text("mine")
    before = set(tmp_path.rglob("*"))
    assert cli("new", *arguments).code == 2
    assert ((tmp_path / file).read_text(), set(tmp_path.rglob("*"))) == ("mine", before)


def test_a_new_scorer_passes_its_test_installs_and_scores(cli, tmp_path, monkeypatch):
    assert cli("new", "reward", "my-rule").code == 0
    run_tests(tmp_path / "my-rule")
    install(tmp_path / "my-rule", tmp_path / "site")
    monkeypatch.syspath_prepend(tmp_path / "site")
    assert compute_score("any", "Answer: rome", "Rome", {"scorer": "my-rule"})["score"] == 1


@pytest.mark.parametrize("name", ["math", "../up", "1st", "a b"])
def test_a_scorer_needs_a_usable_name(cli, name):
    assert cli("new", "reward", name).code == 2
