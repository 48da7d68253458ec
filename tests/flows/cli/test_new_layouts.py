"""`rlprep new dataset` on the layouts of public datasets, with rows written for these tests."""

import json

import openpyxl
import pytest

from rlprep.pipelines.dataset.recipe_file import recipe_for
from rlprep.pipelines.stages.preview import preview
from rlprep_verl import compute_score
from tests.support.upstream import write_jsonl

pytestmark = pytest.mark.slow

FISH = "Which is a fish?"
LETTERED = f"{FISH}\n\nOptions:\nA) oak\nB) trout\n\n"
LABELLED = [{"label": "A", "text": "oak"}, {"label": "B", "text": "trout"}]
STORY = "A crate holds 3 red lamps and 2 blue lamps."


def user(text):
    return {"role": "user", "content": text}


def verl(truth):
    return {
        "data_source": "mine",
        "prompt": [user("3+4?")],
        "reward_model": {"ground_truth": truth},
    }


# Each has its rows, and then the first one's opening, scorer and ground truth.
RIGHT = {
    "svamp": (
        [{"ID": "c-1", "Body": STORY, "Question": "How many?", "Equation": "3+2", "Answer": 5.0}],
        (f"{STORY}\n\nHow many?", "number", "5.0"),
    ),
    "asdiv": (
        [{"body": STORY, "question": "How many?", "answer": "5 (lamps)", "formula": "3+2=5"}],
        (f"{STORY}\n\nHow many?", "number", "5 (lamps)"),
    ),
    "alpaca": (
        [
            {"instruction": "Double it.", "input": "8", "output": "16"},
            {"instruction": "What is 2 + 9?", "input": "", "output": "11"},
        ],
        ("Double it.\n\n8 Let", "number", "16"),
    ),
    "mathqa": (
        [{"Problem": FISH, "options": "a ) oak , b ) trout", "correct": "b", "Rationale": "So."}],
        (LETTERED, "choice", "B"),
    ),
    "agieval": (
        [{"passage": None, "question": FISH, "options": ["(A)oak", "(B)trout"], "label": "B"}],
        (LETTERED, "choice", "B"),
    ),
    "bbh": (
        [{"input": f"{FISH}\nOptions:\n(A) oak\n(B) trout", "target": "(B)"}],
        (LETTERED, "choice", "B"),
    ),
    "medqa": (
        [{"question": FISH, "options": {"A": "oak", "B": "trout"}, "answer_idx": "B"}],
        (LETTERED, "choice", "B"),
    ),
    "commonsenseqa": (
        [{"question": {"stem": FISH, "choices": LABELLED}, "answerKey": "B"}],
        (LETTERED, "choice", "B"),
    ),
    "boolq": (
        [{"question": "is it red", "passage": STORY, "answer": True}],
        (f"{STORY}\n\nis it red\n\nAnswer true or false.", "qa", "true"),
    ),
    "triviaqa": (
        [{"question": "Capital?", "answer": {"value": "Rome", "aliases": ["Rome", "Roma"]}}],
        ("Capital?", "qa", '{"target":["Rome","Roma"]}'),
    ),
    "turns": (
        [{"prompt": [{"from": "user", "value": "3+4?"}], "final_answer": "7"}],
        ("3+4?", "number", "7"),
    ),
    "dialogue": (
        [{"messages": [user("3+4?"), {"role": "assistant", "content": r"So \boxed{7}."}]}],
        ("3+4?", "math", "7"),
    ),
    "dollars": ([{"question": "1-3?", "answer": "$-2$"}], ("1-3?", "math", "$-2$")),
    "one_item": ([{"question": "Less?", "final_answer": ["$n-1$"]}], ("Less?", "math", "$n-1$")),
    "mawps": ([{"sQuestion": "3+4?", "lSolutions": [7.0]}], ("3+4?", "number", "7.0")),
    "gaokao": (
        [{"question": f"{FISH}\nA. oak\nB. trout", "answer": ["B"], "analysis": STORY}],
        (LETTERED, "choice", "B"),
    ),
    "spans": ([{"question": "Who?", "answers": [{"text": "Ann"}]}], ("Who?", "qa", "Ann")),
    "verdicts": (
        [{"question": f"{a}?", "final_answer": a} for a in ("Yes", "No", r"\pi")],
        ("Yes?", "math", "Yes"),
    ),
    "brackets": ([{"input": "Close: [ (", "target": ") ]"}], ("Close: [ (", "qa", ") ]")),
    "hashes": ([{"question": "3+4?", "answer": "#### 7\nDone."}], ("3+4?", "number", "7")),
    "verl": ([verl({"question": "3+4?", "target": "7"})], ("3+4?", "number", "7")),
}
ASKED = {
    "wrong": ([{"Question": "Q?", "Correct Answer": "a", "Incorrect": ["b", "c"]}], "question"),
    "prose": ([{"blurb": STORY, "question": "How many?", "answer": 5}], "question"),
    "conflicts": (
        [{"n": n, "question": "Double it.", "answer": 2 * n} for n in (1, 2)],
        "question",
    ),
    "no_options": ([{"question": "Which of these is a fish?", "answer": "trout"}], "question"),
    "no_passage": ([{"question": "Who, in the passage, wins?", "answer": "Ann"}], "question"),
    "given_away": ([{"question": "3+4? The answer is 7.", "answer": "7"}], "question"),
    "two_dialogues": ([{"turns": [[user("1")], [user("And?")]], "answer": "7"}], "question"),
    "rejected": ([{"question": f"{n}?", "answer": "1" * (n % 2)} for n in range(4)], "answer"),
    "history": ([{"question": "Twice?", "answer": 4, "history": [["1+1?", "2"]]}], "question"),
    "placeholders": ([{"question": "Double number0.", "Numbers": "4", "answer": 8}], "question"),
    "boxes": ([{"problem": "Roots?", "solution": r"\boxed{2} and \boxed{5}"}], "several_answers"),
    "roots": ([{"question": "Both roots?", "answer": ["2", "5"]}], "scorer"),
    "short_sentence": ([{"question": "1+1?", "answer": "It is 2."}], "scorer"),
    "commas": ([{"question": "An eighth?", "answer": "0,125"}], "decimal"),
    "classes": ([{"input": "A fine film.", "label": 1}], "scorer"),
    "sentence": ([{"question": "Why?", "answer": "It is warm, so the ice will melt."}], "scorer"),
    "tests": ([{"prompt": "Add.", "solution": "a + b", "test_list": ["assert f()"]}], "question"),
    "code": ([{"instruction": "Add.", "output": "def f(a, b): return a + b"}], "scorer"),
    "sql": ([{"question": "Count.", "answer": "SELECT count(*) FROM t"}], "scorer"),
    "constraints": ([{"prompt": "Hi.", "answer": "x", "instruction_id_list": ["a:b"]}], "scorer"),
    "calls": ([{"query": "Rain?", "answer": "get_weather(city='Rome')"}], "scorer"),
    "countdown": ([verl({"numbers": [3, 4], "target": 7})], "scorer"),
    "verl_tests": ([verl('{"inputs": [[1]], "outputs": [1], "fn_name": "f"}')], "scorer"),
}
BOTH = pytest.mark.parametrize("kind", [[], ["--code"]], ids=["recipe", "code"])


def new(cli, path, *options):
    result = cli("new", "dataset", path, *options, "--json")
    assert result.code == 0, result.stderr
    return result.json


@BOTH
@pytest.mark.parametrize("name", RIGHT)
def test_the_whole_problem_and_its_answer_are_found(cli, tmp_path, name, kind):
    rows, (opening, scorer, truth) = RIGHT[name]
    written = new(cli, write_jsonl(tmp_path / "own.jsonl", rows), *kind)
    assert written["fill_in"] == {}
    result = cli(*written["next"][0].split()[1:], "--json")
    assert result.code == 0, result.stderr
    shown = result.json["samples"][0]["rows"]
    assert [each["status"] for each in shown] == ["scores"] * len(rows)
    first = shown[0]["row"]
    assert first["prompt"][0]["content"].startswith(opening)
    assert (first["extra_info"]["scorer"], first["reward_model"]["ground_truth"]) == (scorer, truth)
    assert written["example"] == {
        "prompt": first["prompt"],
        "ground_truth": truth,
        "scorer": scorer,
    }


@BOTH
@pytest.mark.parametrize("name", ASKED)
def test_a_guess_with_doubts_is_asked_about_and_refused(cli, tmp_path, name, kind):
    rows, key = ASKED[name]
    written = new(cli, write_jsonl(tmp_path / "own.jsonl", rows), *kind)
    assert key in written["fill_in"]
    result = cli(*written["next"][-1].split()[1:], "--direct")
    assert result.code != 0
    assert "Unexpected" not in result.stderr


def test_every_other_column_is_kept_and_a_bare_number_earns_the_reward(cli, tmp_path):
    extras = {"id": "a", "tags": ["x"], "explanation_2": STORY * 9}
    path = write_jsonl(tmp_path / "own.jsonl", [RIGHT["asdiv"][0][0] | extras])
    said = cli("new", "dataset", path).stdout
    assert "How many?" in said
    assert "5 (lamps)" in said
    row = preview(recipe_for("own.yaml", {}), 1).samples[0].rows[0].row
    assert json.loads(row["extra_info"]["meta"]) == {"formula": "3+2=5"} | extras
    assert compute_score("own", "#### 5", "5 (lamps)", row["extra_info"])["score"] == 1


@pytest.mark.parametrize(
    ("file", "split"),
    [("test", "test"), ("sums_dev", "validation"), ("contest", "train"), ("train_test", "train")],
)
def test_a_lone_file_is_the_split_that_its_name_says(cli, tmp_path, file, split):
    (recipe,) = new(cli, write_jsonl(tmp_path / f"{file}.jsonl", RIGHT["svamp"][0]))["files"]
    assert [sample.split for sample in preview(recipe_for(recipe, {}), 1).samples] == [split]


@pytest.mark.parametrize(("file", "warns"), [("ifeval", True), ("train", False), ("test", False)])
def test_training_on_a_file_whose_name_does_not_say_so_is_told(cli, tmp_path, file, warns):
    result = cli("new", "dataset", write_jsonl(tmp_path / f"{file}.jsonl", RIGHT["svamp"][0]))
    assert ("roles: {train: evaluation}" in " ".join(result.stderr.split())) == warns


def test_a_split_whose_name_does_not_tell_gets_a_role(cli, tmp_path):
    for split in ("train", "hard"):
        write_jsonl(tmp_path / f"own/data/{split}-00000-of-00001.jsonl", RIGHT["svamp"][0])
    (recipe,) = new(cli, tmp_path / "own")["files"]
    assert recipe_for(recipe, {}).roles == {"hard": "evaluation"}


def test_the_list_of_rows_is_found_beside_a_note(cli, tmp_path):
    examples = [{"input": f"1+{n}?", "target": str(1 + n)} for n in (1, 2)]
    (tmp_path / "own.json").write_text(json.dumps({"note": "made up", "examples": examples}))
    (recipe,) = new(cli, "own.json")["files"]
    assert len(preview(recipe_for(recipe, {}), 9).samples[0].rows) == 2


def test_a_list_inside_the_only_row_is_not_taken_for_the_rows(cli, tmp_path):
    (tmp_path / "own.json").write_text(json.dumps({"data": [{"paragraphs": [{"qas": []}]}]}))
    assert "question" in new(cli, "own.json")["fill_in"]


def test_chat_markers_in_any_sampled_row_are_named(cli, tmp_path):
    rows = [verl("7"), verl("7") | {"prompt": [user("<|im_start|>user\n2+5?")]}]
    (warning,) = new(cli, write_jsonl(tmp_path / "own.jsonl", rows))["warnings"]
    assert warning.startswith("In 1 of the first 2 rows, the prompt already holds a chat template")


def test_new_and_preview_pass_on_what_the_reader_noticed(cli, tmp_path):
    book = openpyxl.Workbook()
    for row in (["question", "answer"], ["3+4?", 7], ["1+1?", 2]):
        book.active.append(row)
    book.active.row_dimensions[3].hidden = True
    book.save(tmp_path / "own.xlsx")
    for command in (["new", "dataset", "own.xlsx"], ["preview", "own.yaml"]):
        assert " ".join(cli(*command).stderr.split()).count("has hidden rows") == 1
