"""Real verl accepts the tutorial's launch, as far as it goes on a CPU."""

from pathlib import Path

from tests.support.parts import CHECKOUT
from tests.support.tutorial import TUTORIAL, follow_tutorial


def test_verl_validates_the_launch_fills_a_batch_and_scores_a_row(cli, tmp_path, verl, tokenizer):
    _, _, *overrides = follow_tutorial(TUTORIAL.read_text(), tmp_path, cli)
    request = {
        # The test has no copy of the page's model, and Hydra takes the last value of a key.
        "overrides": [*overrides, f"actor_rollout_ref.model.path={tokenizer}"],
        "responses": ["3 + 4\n#### 7", "#### 8"],
    }
    env = {
        "PYTHONPATH": f"{CHECKOUT / 'trainer'}:{Path(__file__).parent}",
        "VERL_USE_EXTERNAL_MODULES": "rlprep_verl.grpo_clip",
    }
    answer = verl(Path(__file__).with_name("tutorial_in_verl.py"), request, env=env)
    assert answer["rows"] == {"train": 7, "val": 1}
    assert answer["batch_size"] <= answer["rows"]["train"]
    assert answer["longest_prompt"] <= answer["settings"]["max_prompt_length"]
    assert answer["settings"]["advantage"] == 5
    assert answer["scores"] == [1, 0]
