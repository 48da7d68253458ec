"""A user's scorer, which does what the response tells it to."""

import os
import subprocess
import time
from pathlib import Path

from rlprep_verl import Grade


def obey(response, ground_truth, extra_info):
    if response == "hang":
        helper = subprocess.Popen(["sleep", "120"])
        Path(ground_truth).write_text(f"{os.getpid()} {os.getppid()} {helper.pid}")
        time.sleep(120)
    if response == "pids":
        return Grade(1, answer=f"{os.getpid()} {os.getppid()}")
    if response == "grade":
        return Grade(extra_info["meta"], format_ok=False, answer=ground_truth)
    if response == "exit":
        os._exit(1)
    return None if response == "none" else float(response)
