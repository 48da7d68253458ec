"""Puzzles that the package reasoning-gym generates, chosen by `config`, `limit` and `seed`."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator

import polars as pl

from rlprep.pipelines.errors import UsageError
from rlprep.pipelines.kinds.gym import check_installed
from rlprep.pipelines.prompts import INSTRUCTIONS
from rlprep.pipelines.source import ANY, Maker, Making, Record, Source, Transform
from rlprep_verl.puzzles.guards import PACKAGE, VERSION

_TRAINING_ROWS, _TEST_ROWS = 1000, 200


def _generated(making: Making) -> Iterator[tuple[str, Record]]:
    check_installed()
    data = making.data
    sizes = {"train": data.limit or _TRAINING_ROWS, "test": _TEST_ROWS}
    if set(data.split) == {"test"}:
        del sizes["train"]
    # Several generators iterate over sets of strings, whose order the hash seed decides.
    env = os.environ | {"PYTHONHASHSEED": "0", "PYTHONPATH": os.pathsep.join(sys.path)}
    with tempfile.NamedTemporaryFile(dir=making.scratch) as file:
        order = json.dumps([file.name, making.parts, data.seed, sizes])
        command = [sys.executable, "-P", "-m", "rlprep_verl.puzzles.generate", order]
        ran = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
        if ran.returncode:
            cause = ran.stderr.strip().rpartition("\n")[2] or "The generator was killed."
            raise UsageError(f"No puzzles were made. {cause}")
        yield from map(json.loads, file)


SOURCE = Source(
    name="open-thought/reasoning-gym",
    about="Generated puzzles, each with its own check",
    config="all",
    splits={"train": "training", "test": "evaluation"},
    maker=Maker(_generated, package=f"{PACKAGE}=={VERSION}", license="apache-2.0"),
    columns={"question": pl.String, "answer": ANY, "metadata": ANY},
    transform=Transform(
        question=pl.col("question"),
        ground_truth=pl.format(
            '{{"answer": {}, "metadata": {}}}', pl.col("answer").fill_null("null"), "metadata"
        ),
        meta={"puzzle": pl.col("metadata").str.json_path_match("$.source_dataset")},
    ),
    instruction=INSTRUCTIONS["answer_tags"],
    scorer="gym",
)
