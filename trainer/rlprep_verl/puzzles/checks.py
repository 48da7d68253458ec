"""Calls reasoning-gym's checks. The package is slow to import, so only workers import this."""

import io
import json
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import cache
from typing import Any

from reasoning_gym.factory import DATASETS, get_score_answer_fn

from rlprep_verl.puzzles.entry import known_answer
from rlprep_verl.puzzles.guards import GUARDS, Entry

_check_of: Callable[[str], Callable[[str, Entry], Any]] = cache(get_score_answer_fn)


def verdict(answer: str, entry: Entry) -> bool | str:
    """Whether the answer earns full marks, or as text why the entry can't be checked."""
    if (name := entry["metadata"]["source_dataset"]) not in DATASETS:
        return f"reasoning-gym has no puzzle {name[:80]!r}"
    try:
        return bool(answer) and _earns_full_marks(answer, entry)
    except Exception:
        # The answer is to blame, unless the entry's own answer fails too.
        try:
            if known := known_answer(entry):
                _earns_full_marks(known, entry)
        except Exception as error:
            return f"the check of {name} fails on the entry's own answer: {error!r}"
        return False


def _earns_full_marks(answer: str, entry: Entry) -> bool:
    entry = json.loads(json.dumps(entry))  # A check may change its entry.
    facts = entry["metadata"]
    name = facts["source_dataset"]
    if isinstance(entry["answer"], str) and answer == entry["answer"].strip():
        answer = entry["answer"]
    if name in ("arc_agi", "rearc"):  # Their checks compare tuples, which JSON made into lists.
        facts["output"] = tuple(map(tuple, facts["output"]))
    if name in GUARDS and not GUARDS[name](answer, entry):
        return False
    with redirect_stdout(io.StringIO()):
        return bool(_check_of(name)(answer, entry) == 1)
