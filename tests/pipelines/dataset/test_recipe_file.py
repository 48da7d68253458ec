import re
from pathlib import Path

import pytest

from rlprep.pipelines.dataset.recipe_file import load_recipe, recipe_for
from rlprep.pipelines.errors import UsageError
from rlprep.schemas.dataset_spec import DatasetSpec
from tests.pipelines.read.mapping import saved

QUIZ = "from: quiz.csv\nquestion: No\noptions: [007, 1.0]\nanswer: Correct\ntest_share: 0.1\n"
MANUAL = (Path(__file__).parents[3] / "docs/guides/recipes.md").read_text()
FILES = re.findall(r"^`([\w./]+)`:\n\n```\w+\n(.*?)^```", MANUAL, re.MULTILINE | re.DOTALL)


@pytest.fixture
def load(tmp_path):
    return lambda text, **overrides: load_recipe(saved(tmp_path / "own.yaml", text), overrides)


def test_values_are_the_text_that_was_typed_and_paths_start_at_the_recipe(load, tmp_path):
    recipe = load(QUIZ)
    assert (recipe.question, recipe.options, recipe.test_share) == ("No", ("007", "1.0"), 0.1)
    assert recipe.from_ == str(tmp_path / "quiz.csv")


@pytest.mark.parametrize(
    "text",
    [
        QUIZ.encode("utf-8-sig"),
        QUIZ.encode("utf-16"),
        QUIZ.replace("\n", "\r\n"),
        QUIZ.replace(": ", ":\xa0"),
        QUIZ.replace("test_share", "Test-Share"),
        QUIZ.replace("No", "No  # a comment") + "system:  # none yet\n",
    ],
    ids=["bom", "utf-16", "crlf", "no-break spaces", "key spelling", "comments"],
)
def test_the_ways_to_save_a_recipe_give_the_same_one(load, text):
    assert load(text) == load(QUIZ)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("soluton: x", "unknown key 'soluton'. Did you mean solution?"),
        ("weight: 1", "unknown key 'weight'."),
        ("mix: [{dataset: a/b, wieght: 1}]", "in a member of the mix. Did you mean weight?"),
        ("answer: x", "the key 'answer' stands twice, again on line 6."),
        ("Answer: x", "one key stands twice, in two spellings."),
        (
            "answer_is: number",
            "answer_is: Input should be 'letter', 'index', 'position' or 'text'.",
        ),
        ("encoding: ansi-ish", "'ansi-ish' is no encoding; use a name such as cp1252 or gbk."),
        (
            "answer_after: ####",
            "answer_after: # starts a comment on line 6; put the value in quotes.",
        ),
        ("instruction: End with #### 1", "# starts a comment on line 6; put the value in quotes."),
        ("system: {role}", "system: give one text, in quotes if it starts with { or [."),
        ("system: Note: be brief", "; put the value in quotes."),
        (r'answer_pattern: "\d+"', "; put text with backslashes in 'single quotes'."),
        ("\tseed: 1", "; use spaces, not tabs."),
        ("```", "; remove the code fence."),
        ("meta: [&a [x], *a]", "line 6 nests too deeply, or is reused by an alias."),
        ("meta:\n" + "- " * 2000, "it nests too deeply."),
        ("#" * (1 << 20), "it is over 1 MB, which no recipe is."),
    ],
    ids=lambda text: text[:25],
)
def test_a_mistake_is_named_with_its_remedy(load, line, message):
    with pytest.raises(UsageError) as caught:
        load(QUIZ + line)
    assert str(caught.value).endswith(message)


def test_a_hub_id_yields_only_to_a_folder_where_it_was_written(load, tmp_path, monkeypatch):
    (folder := tmp_path / "here/acme/quiz").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "here")
    assert load("from: acme/quiz").from_ == "acme/quiz"
    assert load("from: here/acme").from_ == str(folder.parent)
    assert load(QUIZ, **{"from": "acme/quiz"}).from_ == str(folder)


@pytest.mark.parametrize("recipe", [name for name, _ in FILES if name.endswith(".yaml")])
def test_the_manuals_examples_build_and_reject_nothing(cli, tmp_path, recipe):
    for name, content in FILES:
        saved(tmp_path / name, content)
    result = cli("build", recipe, "--direct", "--json")
    assert result.json.get("status") == "published", result.stdout
    assert not any(split["rejected"] for split in result.json["splits"].values())


def test_the_manual_has_a_row_for_every_key_of_a_dataset():
    keys = {field.alias or name for name, field in DatasetSpec.model_fields.items()}
    assert keys - set(re.findall(r"^\| `(\w+)` \|", MANUAL, re.MULTILINE)) == set()


@pytest.mark.parametrize("key", ["from", "from_"])
def test_either_spelling_of_from_replaces_a_recipes_input(tmp_path, key):
    path = saved(tmp_path / "own.yaml", "dataset: openai/gsm8k\nsample: true\n")
    for dataset in "openai/gsm8k", str(path):
        recipe = recipe_for(dataset, {key: "/data"})
        assert (recipe.from_, recipe.sample) == ("/data", False)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"near_dedu": True}, "unknown key '--near-dedu'. Did you mean --near-dedup?"),
        ({"max_invalid": 2}, "--max-invalid: Input should be less than or equal to 1."),
        ({"from": "a", "from_": "b"}, "'from' and 'from_' are the same option: give one."),
    ],
)
def test_a_wrong_option_is_named_as_the_caller_spells_it(options, message):
    with pytest.raises(UsageError) as raised:
        recipe_for("openai/gsm8k", options, lambda key: f"--{key.replace('_', '-')}")
    assert str(raised.value) == message
