"""The recipe that `new dataset` writes for each kind, on rows written for these tests."""

import json

import pytest

from rlprep.pipelines.dataset.recipe_file import recipe_for
from rlprep.pipelines.errors import DataError, UsageError
from rlprep.pipelines.scaffold.recipe_text import recipe_text
from rlprep.pipelines.scaffold.source_text import left_to_recipes
from rlprep.pipelines.stages.preview import preview
from rlprep.pipelines.stages.propose import propose
from rlprep.schemas.dataset_spec import DatasetSpec
from tests.support.upstream import write_jsonl

pytestmark = pytest.mark.slow

ASSERTS = ["assert twice(1) == 2", "assert twice(2) == 4"]
PAIRS = {"inputs": [[1]], "outputs": [2], "fn_name": "twice"}
TOOLS = [{"name": "tide", "description": "Tides.", "parameters": {"port": {"type": "str"}}}]
CALL = {"name": "tide", "arguments": {"port": "Hull"}}
NO_COMMA = {"instruction_id_list": ["punctuation:no_comma"], "kwargs": [{}]}
ENTRY = {"answer": "7", "metadata": {"source_dataset": "chain_sum"}}
QUIZ = {"question": "Which swim?", "options": ["cod", "oak", "eel"]}


def turns(*texts, who="role", what="content", roles=("user", "assistant")):
    return [{who: roles[n % 2], what: text} for n, text in enumerate(texts)]


def verl(prompt, truth):
    return {"data_source": "mine", "prompt": turns(prompt), "reward_model": {"ground_truth": truth}}


CALLED = {"role": "assistant", "content": None, "tool_calls": [{"function": CALL}]}
SHARED = turns("1+1?", "2", "Twice?", "4", who="from", what="value", roles=("human", "gpt"))
# Each has a row, its scorer, a part of its prompt and a part of its ground truth.
RIGHT = {
    "humaneval": (
        {
            "prompt": 'def twice(n):\n    """Double it."""\n',
            "test": "def check(f):\n    assert f(1) == 2",
            "entry_point": "twice",
        },
        ("code", "def twice", "check(twice)"),
    ),
    "mbpp": (
        {"text": "Double it.", "code": "twice = 1", "test_list": ASSERTS, "test_setup_code": "a=1"},
        ("code", ASSERTS[0], f"a=1\\n{ASSERTS[1]}"),
    ),
    "taco": (
        {
            "question": "Double it.",
            "solutions": ["def twice(n): return 2 * n"],
            "starter_code": "def twice(n):",
            "input_output": json.dumps(PAIRS),
        },
        ("code", "def twice(n):", '"fn_name":"twice"'),
    ),
    "ifeval": ({"prompt": "Use no comma."} | NO_COMMA, ("constraints", "comma", "no_comma")),
    "xlam": (
        {"query": "Tide?", "answers": json.dumps([CALL]), "tools": json.dumps(TOOLS)},
        ("tool_call", "<tools>", "Hull"),
    ),
    "openai_call": (
        {"messages": [*turns("Hi.", "Hello.", "Tide?"), CALLED], "tools": TOOLS},
        ("tool_call", "Hello.", "Hull"),
    ),
    "openai": (
        {"messages": turns("1+1?", "2", "Twice?", "It is four."), "answer": 4},
        ("number", "####", "4"),
    ),
    "sharegpt": ({"conversations": SHARED}, ("number", "1+1?", "4")),
    "gym": ({"question": "3 + 4 ="} | ENTRY, ("gym", "3 + 4", "chain_sum")),
    "letters": (QUIZ | {"answer": "A, C"}, ("choice", "One or more", "AC")),
    "indices": (QUIZ | {"answer": [0, 2]}, ("choice", "One or more", "AC")),
    "gpqa": (
        {"Question": "Q?", "Correct Answer": "x", "Incorrect Answer 1": "y", "Wrong 2": "z"},
        ("choice", ") z", ""),
    ),
    "verl_code": (verl("Write twice(n).", PAIRS), ("code", "twice", "fn_name")),
    "verl_calls": (verl("Use tide.", json.dumps([CALL])), ("tool_call", "tide", "Hull")),
    "verl_constraints": (verl("No comma.", NO_COMMA), ("constraints", "comma", "no_comma")),
    "verl_gym": (verl("3 + 4 =", ENTRY), ("gym", "3 + 4", "chain_sum")),
}
# Each has a row, the key that is asked about, and a part of the reason.
ASKED = {
    "no_calls": ({"question": [turns("Tide?")], "function": TOOLS}, "answer", "another file"),
    "no_tools": ({"query": "When?", "answers": [CALL]}, "question", "tool_schemas"),
    "no_tools_in_turns": ({"chat": turns("a", "b", "c"), "answers": [CALL]}, "question", "tools"),
    "nulls": (
        {"query": "Tide?", "tools": TOOLS, "answers": [CALL | {"arguments": {"day": None}}]},
        "answer",
        "null",
    ),
    "unknown": ({"prompt": "Hi.", "instruction_id_list": ["a:b"], "kwargs": [{}]}, "scorer", "a:b"),
    "no_name": ({"question": "Double it.", "tests": PAIRS}, "question", "function"),
    "two_tests": (
        {"prompt": "Write twice().", "test": ASSERTS[0], "tests": ASSERTS, "entry_point": "twice"},
        "answer",
        "all the tests",
    ),
    "solution": (
        {"question": "Write f().", "answer": "def f(): return 1\nassert f()"},
        "scorer",
        "code",
    ),
    "flags": (QUIZ | {"answer": [1, 0, 1]}, "answer_is", "index"),
    "ranking": (QUIZ | {"answer": "C, A, B"}, "answer_is", "letter"),
    "essay": ({"question": "Why?", "answer": "The ice melts. " * 20}, "scorer", "judge"),
    "sentence": ({"question": "Why?", "answer": "The ice melts."}, "scorer", "judge"),
}


def written(folder, row):
    path = write_jsonl(folder / "own.jsonl", [row])
    proposal = propose(DatasetSpec.model_validate({"from": str(path)}))
    text = recipe_text(proposal.look, proposal.guess, folder, makes_rows=bool(proposal.example))
    (recipe := folder / "own.yaml").write_text(text)
    return proposal.guess, str(recipe)


@pytest.mark.parametrize("name", RIGHT)
def test_the_recipe_makes_the_row_unedited(tmp_path, name):
    row, (scorer, said, truth) = RIGHT[name]
    guess, recipe = written(tmp_path, row)
    assert guess.open == {}
    (shown,) = preview(recipe_for(recipe, {}), 1).samples[0].rows
    prompt = "\n".join(message["content"] for message in shown.row["prompt"])
    reference = shown.row["reward_model"]["ground_truth"]
    assert shown.status in ("scores", "not_scored"), shown.detail
    assert shown.row["extra_info"]["scorer"] == scorer
    assert said in prompt
    assert truth in reference
    assert shown.row["prompt"][-1]["role"] == "user"
    assert guess.is_verl or left_to_recipes(guess)
    if name == "gpqa":
        assert guess.keys["shuffle_options"]
        assert f"{reference}) x" in prompt


@pytest.mark.parametrize("name", ASKED)
def test_a_doubt_is_explained_and_the_recipe_is_refused(tmp_path, name):
    row, key, reason = ASKED[name]
    guess, recipe = written(tmp_path, row)
    assert reason in guess.open[key]
    with pytest.raises((UsageError, DataError)):
        preview(recipe_for(recipe, {}), 1)
