"""Rows with one question are different problems when their context makes them so."""

import json

import pytest

from rlprep.pipelines.build import build
from rlprep.pipelines.runner import ThreadRunner
from rlprep.schemas.recipe import Recipe
from tests.pipelines import reference
from tests.pipelines.building import GSM8K, published, rejected

ASK = "What is my balance?"
HELPFUL, TUTOR = "You are a helpful assistant.", "You are a wise old owl. Hoot, then answer."
PROGRAM = (
    "What does this print?\n```python\ns=0\nfor i in range(3):\n    s+=i\n{}s*=2\nprint(s)\n```"
)


def row(system=None, truth="1", question=ASK, **arguments):
    said = [("system", system)] * bool(system) + [("user", question)]
    tools = {"bash": {"create_kwargs": arguments}} if arguments else {}
    return {
        "data_source": GSM8K,
        "prompt": [{"role": role, "content": text} for role, text in said],
        "reward_model": {"style": "rule", "ground_truth": truth},
        "extra_info": {"tools_kwargs": tools},
    }


OTHER = row(question="1+1?", truth="2")


@pytest.fixture
def write(tmp_path):
    def write(rows):
        file = tmp_path / f"{len(list(tmp_path.iterdir()))}.jsonl"
        file.write_text("".join(json.dumps(each) + "\n" for each in rows))
        return str(file)

    return write


@pytest.fixture
def run(tmp_path):
    def run(source=None, **keys):
        keys |= {"name": "acme/rows", "store": str(tmp_path / "store")}
        recipe = Recipe.model_validate(keys | ({"from": source} if source else {}))
        return build(recipe, ThreadRunner())

    return run


def ids(outcome):
    return [each["extra_info"]["row_id"] for each in published(outcome.release)]


def reasons(outcome):
    return [(place, reason) for place, reason, _ in rejected(outcome.release)]


DIFFERENT = {
    "facts": [row(f"Account balance: {n} USD.", str(n)) for n in (3, 4, 5)],
    "facts with one answer": [row(f"The user is {name}.") for name in ("Ann", "Bo")],
    "directions that change the answer": [row("Use octal.", "10"), row("Use decimal.", "8")],
    "shared facts": [
        row(f"x is {x}.", str(x * n), f"What is {n}x?") for x in (2, 3) for n in (0, 1, 2)
    ],
    "tool arguments": [row(image=f"swe/repo-{n}") for n in range(3)],
    "indentation": [row(None, truth, PROGRAM.format(i)) for i, truth in (("    ", "8"), ("", "6"))],
    "indentation with one answer": [row(question=PROGRAM.format(i)) for i in ("    ", "")],
}


@pytest.mark.parametrize("rows", DIFFERENT.values(), ids=DIFFERENT)
def test_different_problems_all_stay_with_their_own_ids(run, write, rows):
    found = ids(run(write([*rows, rows[0]]), near_dedup=True))
    assert len(set(found)) == len(found) == len(rows)


SAME = {
    "two roles": ([row(HELPFUL), row("You are a pirate. Speak like one.")], "duplicate"),
    "one side only": ([row(TUTOR), row()], "duplicate"),
    "one fact": ([row(f"{HELPFUL} x is 3."), row("x is  3.\nBe brief.")], "duplicate"),
    "copied answers": ([row(ground_truth="1"), row(truth="2", ground_truth="2")], "conflict"),
    "two answers": ([row(HELPFUL), row("Think step by step.", "2")], "conflict"),
    "tabs": (
        [row(question=PROGRAM.format("").replace("    ", i)) for i in ("\t", " ")],
        "duplicate",
    ),
}


@pytest.mark.parametrize(("rows", "reason"), SAME.values(), ids=SAME)
def test_wording_hides_no_duplicate_and_no_conflict(run, write, rows, reason):
    assert reasons(run(write([*rows, OTHER])))[-1] == (1, reason)


def test_a_row_that_needs_no_context_to_be_told_apart_keeps_its_id(run, write):
    rows = [*DIFFERENT["facts"], row(question="Fix it.", image="a")]
    usual = [*(reference.row_id(ASK, n) for n in "345"), reference.row_id("Fix it.", "1")]
    assert ids(run(write(rows))) == usual


def test_ids_survive_another_order_other_files_and_being_read_again(run, write):
    rows = DIFFERENT["tool arguments"]
    first = run(write([OTHER, *rows]))
    assert ids(run({"train": [write([each]) for each in rows[::-1]]})) == ids(first)[:0:-1]
    assert ids(run(first.release.files("train")[0])) == ids(first)
    alone = published(first.release)[1]
    assert ids(run(write([alone]))) == [ids(first)[1]]
    alone["reward_model"]["ground_truth"] = "7"
    assert ids(run(write([alone]))) == [reference.row_id(ASK, "7")]


def test_only_the_same_facts_are_a_leak(run, write):
    train = [row(f"{HELPFUL} x is 3."), row("x is 4."), row(HELPFUL, question="Why?")]
    test = [row("x is 3."), row("Be terse, matey.", question="Why?")]
    outcome = run({"train": write(train), "test": write(test)})
    assert reasons(outcome) == [(0, "contaminated"), (2, "contaminated")]


def test_a_message_before_many_questions_is_wording_across_a_mix(run, write):
    def rows(system, numbers):
        return write([row(system, str(n), f"What is {n}+0?") for n in numbers])

    first = {"train": rows("Réfléchis bien.", (1, 2, 3)), "test": rows("Version 2.", (4, 8, 9))}
    second = {"train": rows("Denke gut nach.", (3, 4, 5))}
    outcome = run(mix=[{"name": "acme/a", "from": first}, {"name": "acme/b", "from": second}])
    assert sorted(reasons(outcome)) == [(0, "duplicate"), (1, "contaminated")]


def test_rows_that_only_a_system_message_keeps_apart_get_a_warning(run, write):
    (warning,) = run(write(DIFFERENT["facts with one answer"])).warnings
    assert warning.startswith("In 2 rows, the question is also another row's")
    assert "`system`" in warning
