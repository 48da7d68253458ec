"""The guides' examples. The estimator's needs verl, and is in `real/test_check.py`."""

import re

import pytest
import yaml

from tests.support.guides import SKILLS, follow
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
