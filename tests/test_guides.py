"""The guides' examples. The estimator's needs verl, and is in `real/test_check.py`."""

import re
import sys

import pytest
import yaml

from rlprep.pipelines import curate, kinds
from rlprep.schemas.recipe import Recipe
from rlprep_verl.registry import BUILT_IN, BuiltIn
from tests.support.guides import SKILLS, blocks, follow
from tests.support.parts import CHECKOUT


@pytest.mark.parametrize("name", ["add-dataset", "add-reward", "add-trainer"])
def test_a_guide_is_a_skill_that_the_docs_link_to(name):
    text = (SKILLS / name / "SKILL.md").read_text()
    front = yaml.safe_load(text.split("---\n")[1])
    assert front["name"] == name
    assert front["description"]
    assert (
        f"../../.agents/skills/{name}/SKILL.md" in (CHECKOUT / "docs/guides/check.md").read_text()
    )
    for link in re.findall(r"\]\(([^)#]+)", text):
        assert (SKILLS / name / link).exists()


def test_following_add_dataset_publishes_both_ways(cli, tmp_path):
    follow("add-dataset", tmp_path, cli)
    for name in ("local/sums", "acme/sums"):
        assert cli("show", name, "--json").json["splits"]["train"]["published"] == 2


def test_following_add_reward_scores_a_recipes_rows(cli, tmp_path):
    _, previewed, _, overrides = follow("add-reward", tmp_path, cli)
    assert "scorer gives the bare ground truth 0, and an empty response 0" in previewed
    assert str(tmp_path / "anagram" / "anagram_scorer.py") in overrides


def python_in(guide):
    text = (CHECKOUT / "docs/guides" / guide).read_text()
    return [body for language, _, body in blocks(text) if language == "python"]


def defined_by(code):
    exec(code, names := {"__name__": __name__})
    return names


def test_the_source_in_add_a_source_is_the_built_in_gsm8k(cli, gsm8k_copy, tmp_path):
    (tmp_path / "mine.py").write_text(python_in("add-a-source.md")[0])
    ours, built_in = (
        cli("build", dataset, "--from", gsm8k_copy, "--direct", "--json").json["version"]
        for dataset in ("mine.py", "openai/gsm8k")
    )
    assert ours == built_in


def test_the_step_in_add_a_step_rejects_only_short_questions(cli, tmp_path, monkeypatch):
    # An enum can't be extended, so an existing reason stands in for the guide's new one.
    code = python_in("add-a-step.md")[1].replace("TOO_SHORT", "TOO_LONG")
    step = defined_by(code)["ShortQuestions"]
    monkeypatch.setattr(curate, "_IN_ORDER", (step, *curate._IN_ORDER))
    monkeypatch.setattr(Recipe, "min_question_chars", 6, raising=False)
    (tmp_path / "sums.csv").write_text("q,a\n1+10?,11\n1+100?,101\n")
    (tmp_path / "sums.yaml").write_text("{from: sums.csv, question: q, answer: a, scorer: number}")
    assert cli("build", "sums.yaml", "--direct").code == 0
    [row] = cli("rejected", "local/sums", "--json").json["rows"]
    assert (row["question"], row["detail"]) == ("1+10?", "has only 5 characters")


@pytest.fixture
def date_kind(tmp_path, monkeypatch):
    """Adds the scorer and the kind of `add-a-kind.md`."""
    scorer, kind = python_in("add-a-kind.md")
    monkeypatch.setitem(BUILT_IN, "date", BuiltIn(defined_by(scorer)["grade"], "answer_tags"))
    (folder := tmp_path / "kinds").mkdir()
    (folder / "date.py").write_text(kind)
    monkeypatch.setattr(kinds, "__path__", [*kinds.__path__, str(folder)])
    kinds.all_kinds.cache_clear()
    yield
    kinds.all_kinds.cache_clear()
    sys.modules.pop(f"{kinds.__name__}.date", None)


@pytest.mark.usefixtures("date_kind")
def test_the_kind_in_add_a_kind_is_recognised_and_rejects_what_the_guide_says(cli, tmp_path):
    rows = "question,answer\nWhen was the first Moon landing?,1969-07-20\n"
    (tmp_path / "days.csv").write_text(rows)
    assert cli("new", "dataset", "days.csv").code == 0
    (tmp_path / "days.csv").write_text(f"{rows}Which month?,July 1969\nWhich day?,1969-02-30\n")
    built = cli("build", "days.yaml", "--max-invalid", "1", "--direct", "--json").json
    assert (built["scorers"], built["splits"]["train"]["published"]) == (["date"], 1)
    rejected = cli("rejected", "local/days", "--json").json["rows"]
    assert [row["reason"] for row in rejected] == ["invalid", "unscorable"]
