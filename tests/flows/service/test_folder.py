import pytest

from rlprep.flows.service.folder import BrokenRecipe, ValidRecipe, read_folder, snapshot
from tests.support.parts import CHECKOUT

GOOD = "dataset: openai/gsm8k\n"


def test_the_example_recipes_are_all_served():
    entries = read_folder(CHECKOUT / "recipes")
    assert {type(entry) for entry in entries.values()} == {ValidRecipe}


@pytest.mark.parametrize("cron", ["nightly", "0 3 * *", "61 * * * *", "0 0 30 2 *", "''"])
def test_a_schedule_that_would_never_fire_breaks_only_its_recipe(tmp_path, cron):
    (tmp_path / "bad.yaml").write_text(f"{GOOD}schedule: {cron}")
    (tmp_path / "good.yaml").write_text(f"{GOOD}schedule: '@daily'")
    bad, good = read_folder(tmp_path).values()
    assert f"{tmp_path / 'bad.yaml'}: schedule" in bad.error
    assert (good.release_name, good.schedule.cron) == ("openai/gsm8k", "@daily")


def test_every_recipe_gets_a_name_of_its_own_that_prefect_accepts(tmp_path):
    for name in ("a.yaml", "a.yml", "Q&A 5%.yaml", "b.py.yaml", ".#a.yaml", "a.yaml~", "notes.md"):
        (tmp_path / name).write_text(GOOD)
    assert list(read_folder(tmp_path)) == ["Q-A-5-", "a", "a.yml", "b-py"]


def test_a_dangling_link_is_a_broken_recipe(tmp_path):
    (tmp_path / "a.yaml").symlink_to("gone.yaml")
    assert isinstance(read_folder(tmp_path)["a"], BrokenRecipe)
    assert snapshot(tmp_path) == {}


def test_a_missing_folder_holds_no_recipe(tmp_path):
    assert read_folder(tmp_path / "recipes") == {}
