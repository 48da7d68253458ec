"""TRL's real GRPOTrainer learns from a release, through the tutorial's command."""

import re
import subprocess

from tests.support.parts import CHECKOUT, tool
from tests.support.processes import child
from tests.support.tutorial import LEARN, check_shown, shown_for


def test_reward_rises_on_right_answers_and_not_on_shuffled_ones():
    tool("verl")
    # Other tests are using these environments, so make must not install them again.
    installed = ["--assume-old=.venv/.runnable", "--assume-old=.tools/verl/.installed"]
    command = [*LEARN.split(), "--no-print-directory", *installed]
    with child(command, cwd=CHECKOUT, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        printed, errors = process.communicate(timeout=900)
    assert process.returncode == 0, errors
    check_shown(LEARN, printed, shown_for(LEARN))
    at_first, learnt, _, shuffled = map(float, re.findall(r"\d\.\d\d", printed))
    assert at_first < 0.3
    assert learnt > 0.8
    assert shuffled < 0.6
