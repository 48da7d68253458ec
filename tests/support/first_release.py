"""The first release's code, taken from the git history, and a user's work that was made for it."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tests.support.parts import CHECKOUT
from tests.support.upstream import gsm8k_repo, gsm8k_rows, write_jsonl

COMMIT = "f975ee7"

# One process runs all the commands, since each would otherwise spend seconds on imports.
_RUN_ALL = """
import contextlib, importlib, io, json, shlex, sys
run, answers = importlib.import_module(sys.argv[1]).run, {}
for line in sys.argv[2:]:
    with contextlib.redirect_stdout(io.StringIO()) as output:
        answers[line] = run(shlex.split(line)), output.getvalue()
assert ("rlprep" in sys.modules) == sys.argv[1].startswith("rlprep"), "the wrong release ran"
print(json.dumps(answers))
"""
_FILES = {
    "quiz.csv": "Q,A,B,C,Correct\nWhich is in Norway?,Bern,Oslo,Rome,B\nWhich is odd?,4,6,7,C\n"
    "Which is odd?,4,6,7,C\n",
    "quiz.yaml": "{name: acme/quiz, from: quiz.csv, question: Q, options: [A, B, C], "
    "answer: Correct, scorer: choice}",
    "sums.yaml": "{name: acme/sums, from: sums.jsonl, question: question, answer: answer, "
    "answer_after: '####', scorer: number, test_share: 0.3, seed: 1}",
    "mix.yaml": "{name: acme/mix, rows: 6, mix: [{dataset: 'openai/gsm8k@paper', weight: 2}, "
    "{dataset: quiz.yaml, weight: 1}]}",
    "names.py": """
import polars as pl
from pipelines.extract import (
    bare_integer, given_options, last_box, letter_at, number_after, place_of, without_labels
)
from pipelines.prompts import CHOOSE, INSTRUCTIONS
from pipelines.source import ANY, IMAGES, MESSAGES, IfPresent, Source, Transform
from rlprep_verl import Grade, ScorerError, compute_score

assert Grade(1.0, format_ok=True).score == compute_score("openai/gsm8k", "#### 18", "18")["score"]
SOURCE = Source(
    name="acme/names",
    columns={"question": pl.String, "answer": pl.String},
    transform=Transform(
        question=pl.col("question"), ground_truth=number_after("####", pl.col("answer"))
    ),
    instruction=INSTRUCTIONS["hashes"],
    scorer="number",
)
""",
}


def extract(folder: Path) -> Path:
    parts = ("flows", "pipelines", "schemas", "trainer", "docs/source-files.md")
    archive = subprocess.check_output(["git", "-C", CHECKOUT, "archive", COMMIT, *parts])
    subprocess.run(["tar", "-xC", folder], input=archive, check=True)
    return folder


def write_inputs(folder: Path, code: Path) -> Path:
    """Recipes, rows, and the two source files that the release's own manual shows."""
    manual = (code / "docs" / "source-files.md").read_text()
    script, source = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    for name, text in (_FILES | {"my_gsm8k.py": script, "puzzles.py": source}).items():
        (folder / name).write_text(text)
    test, repeats = gsm8k_rows(2, start=1000), gsm8k_rows(3) * 9
    gsm8k_repo(folder / "first", train=gsm8k_rows(20) + repeats + test[:1], test=test)
    gsm8k_repo(folder / "second", train=gsm8k_rows(21), test=test)
    write_jsonl(folder / "sums.jsonl", gsm8k_rows(12))
    puzzles = [
        {"puzzle": f"Halve {2 * n}.", "worked": rf"\boxed{{{n}}}", "level": n} for n in (1, 2)
    ]
    write_jsonl(folder / "puzzles.jsonl", puzzles)
    return folder


def run_all(lines: Sequence[str], folder: Path, code: Path | None = None) -> dict[str, Any]:
    """The exit status and output of each command, from the release in `code` or from today's."""
    module = "flows.cli.main" if code else "rlprep.flows.cli.main"
    env = os.environ | ({"PYTHONPATH": f"{code}:{code}/trainer"} if code else {})
    command = [sys.executable, "-P", "-c", _RUN_ALL, module, *lines]
    result = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout.replace(str(folder), "."))
