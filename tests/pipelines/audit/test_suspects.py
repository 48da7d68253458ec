import json
import tracemalloc

import pytest

from rlprep.pipelines.audit.suspects import find_suspects
from rlprep.pipelines.errors import DataError
from rlprep.pipelines.own_scorers.scoring import RowScorer
from tests.pipelines.building import built, published

LABELS = ["7", "8", "9", "2", "2", "2.0", "4/2", *map(str, range(100, 120))]


def release_of(folder, problems, **options):
    (folder / "train.jsonl").write_text("\n".join(map(json.dumps, problems)))
    release = built(folder / "train.jsonl", None, question="q", answer="a", **options)
    return release, sorted(published(release), key=lambda row: row["extra_info"]["index"])


@pytest.fixture(scope="module")
def numbers(tmp_path_factory):
    problems = [{"q": f"How many are in jar {n}?", "a": label} for n, label in enumerate(LABELS)]
    return release_of(tmp_path_factory.mktemp("numbers"), problems, scorer="number")


@pytest.fixture
def audit(numbers, tmp_path):
    """A line is a record, or a row's place, its response and any further keys."""

    def run(lines, of=numbers):
        release, rows = of

        def record(n, response, more=None):
            return {"row_id": rows[n]["extra_info"]["row_id"], "response": response, **(more or {})}

        records = [line if isinstance(line, dict) else record(*line) for line in lines]
        (tmp_path / "run.jsonl").write_text("\n".join(map(json.dumps, records)))
        return find_suspects(release, [str(tmp_path / "run.jsonl")], RowScorer(release), tmp_path)

    return run


def kinds(found):
    return [each.kind for each in found.suspects]


def test_forms_of_one_answer_are_one_vote(audit):
    said = ["So we have 0.5 jars.", "#### 1/2", r"\boxed{\frac{1}{2}}", "\ud800 #### 3"]
    (found,) = audit([(0, each) for each in said]).suspects
    assert (found.kind, found.ground_truth, found.proposed) == ("label", "7", "0.5")
    assert found.evidence == (
        '3 of 4 samples answer "0.5", and none the label "7". One ends: "So we have 0.5 jars."'
    )


@pytest.mark.parametrize("answers", ["1234", "1123", "1177", "11123456", "11111777", "11"])
def test_scattered_or_divided_answers_are_no_suspect(audit, answers):
    assert not audit([(0, f"#### {each}") for each in answers]).suspects


def test_cut_off_and_empty_responses_do_not_vote(audit):
    silent = [(0, "#### 5", {"finish_reason": "length"}), (0, ""), (0, "<think>5")] * 4
    assert not audit(silent).suspects
    assert audit(silent + [(0, "#### 6")] * 3).suspects[0].proposed == "6"


def test_a_model_with_one_answer_for_everything_casts_no_doubt(audit):
    found = audit([(n, "#### 42") for n in range(len(LABELS))] * 4)
    assert not found.suspects
    assert "habit" in found.warnings[0]


def test_letters_are_shown_with_their_options(audit, tmp_path):
    problems = [{"q": f"Pet {n}?", "o": ["cat", "dog", "eel"], "a": "A"} for n in range(5)]
    choices = release_of(tmp_path, problems, scorer="choice", options="o")
    right = [(n, "The answer is A", {"score": 1}) for n in range(1, 5)]
    (found,) = audit([(0, "The answer is (B)"), (0, "Answer: dog")] * 2 + right, choices).suspects
    assert found.evidence.startswith(
        '4 of 4 samples answer B ("dog"), and none the label A ("cat")'
    )


def test_giving_up_is_no_answer(audit, tmp_path):
    facts = release_of(tmp_path, [{"q": f"City {n}?", "a": "Rome"} for n in range(2)], scorer="qa")
    lines = [(0, "I don't know."), (1, "<answer>Oslo</answer>"), (1, "<answer>oslo.</answer>")]
    assert [each.proposed for each in audit(lines * 4, facts).suspects] == ["Oslo"]


def test_an_answer_paid_on_unrelated_rows_is_found_but_not_a_common_right_one(audit, tmp_path):
    lines = [(n, f"Try {n}. #### {2 if n > 2 else 0}", {"score": 1}) for n in range(7)]
    found = audit(lines)
    assert kinds(found) == ["paid_everywhere"] * 3 + ["reward"] * 3
    assert found.suspects[0].evidence == (
        '"0" is paid on 3 rows with 3 different ground truths, such as "7", "8", "9". '
        f"The run, in {tmp_path}/run.jsonl, paid it here, "
        'in a response that ends: "Try 0. #### 0"'
    )


def test_a_response_that_our_own_scorer_pays_everywhere_is_found(audit, tmp_path):
    def banning(word):
        ids, arguments = ["keywords:forbidden_words"], [{"forbidden_words": [word]}]
        return json.dumps({"instruction_id_list": ids, "kwargs": arguments})

    problems = [{"q": f"Write without {word}.", "a": banning(word)} for word in ("ox", "up", "me")]
    rules = release_of(tmp_path, problems, scorer="constraints")
    same = "Here is a short note about the weather, which stays mild all week."
    assert kinds(audit([(n, same) for n in range(3)], rules)) == ["paid_everywhere"] * 3
    assert not audit([(n, f"{same} Day {n}.") for n in range(3)], rules).suspects


@pytest.mark.parametrize(
    ("right", "wrong", "differs"),
    [
        ([1, 0.7, 0.3, 0.05], [0, 0.1, -0.4], False),
        ([1, 0.4, 0.1, 0, -0.2], [-1, -1.6], False),
        ([0], [0], True),
        ([0.10000000149], [0], True),
        ([-1], [-1], True),
        ([1], [0.9], True),
    ],
)
def test_only_a_difference_in_right_and_wrong_is_reported(audit, right, wrong, differs):
    lines = [(0, "#### 7", {"score": each}) for each in right]
    lines += [(1, f"#### {n}", {"score": each}) for n, each in enumerate(wrong)]
    assert kinds(audit(lines)) == ["reward"] * differs


def test_dumps_are_joined_by_prompt_and_the_rest_is_counted(audit, numbers):
    row = numbers[1][0]
    asked = f"user\n{row['prompt'][-1]['content']}\nassistant\n"
    dumped = {"input": asked, "output": "#### 5", "gts": "7", "score": -1}
    bare = {"row_id": row["extra_info"]["row_id"], "score": 1}
    found = audit([*[dumped] * 4, dumped | {"input": "Another question"}, bare, bare])
    assert kinds(found) == ["label"]
    assert found.warnings == [
        "Left out 1 rollout that matched no row. Check that the run used this release.",
        "Left out 2 rollouts with no response.",
    ]


def test_files_without_rollouts_are_refused(audit):
    with pytest.raises(DataError, match="holds no rollout"):
        audit([{"loss": 1}])


def test_memory_does_not_hold_the_responses(numbers, tmp_path):
    release, rows = numbers
    with (tmp_path / "long.jsonl").open("w") as file:
        for n in range(100):
            line = {
                "row_id": rows[0]["extra_info"]["row_id"],
                "response": f"{'x' * 10**5}\n#### {n % 2}",
            }
            print(json.dumps(line), file=file)
    tracemalloc.start()
    try:
        find_suspects(release, [str(tmp_path / "long.jsonl")], RowScorer(release), tmp_path)
        assert tracemalloc.get_traced_memory()[1] < 6_000_000
    finally:
        tracemalloc.stop()
