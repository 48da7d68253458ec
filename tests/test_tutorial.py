"""The tutorial works as written. `real/test_tutorial.py` gives its launch to verl."""

import pytest

from tests.support.tutorial import TUTORIAL, follow_tutorial


def test_each_command_prints_what_the_page_shows_and_the_last_launches_verl(cli, tmp_path):
    launched = follow_tutorial(TUTORIAL.read_text(), tmp_path, cli)
    assert launched[:2] == ["-m", "verl.trainer.main_ppo"]
    assert "reward.custom_reward_function.path=pkg://rlprep_verl" in launched


@pytest.mark.parametrize(
    ("page", "message"),
    [
        ("```console\n$ echo 1\n2\n```", "The page shows"),
        ("```console\n$ echo 1\n```", "The page shows"),
        ("```console\n$ echo gone >&2; false\n```", "gone"),
        ("```pycon\n>>> 1\n2\n```", "Expected"),
        ("```sh\nrlprep sources\n```", "No test runs"),
    ],
)
def test_a_wrong_output_or_a_block_that_is_not_run_fails(cli, tmp_path, page, message):
    with pytest.raises(AssertionError, match=message):
        follow_tutorial(page, tmp_path, cli)
