"""Reads a puzzle's ground truth, which is reasoning-gym's entry as JSON."""

import json
from collections.abc import Callable
from functools import cache

from rlprep_verl.grade import ScorerError
from rlprep_verl.puzzles.guards import PACKAGE, REFUSED, RUN_FROM_ROW, VERSION, Entry

VERSION_KEY = "reasoning_gym_version"
# These entries hold no answer, since the check plays the moves on the board.
_WITHOUT_ANSWER = {"rush_hour"}


@cache
def require_package() -> None:
    from importlib.metadata import PackageNotFoundError, version  # Slow to import.

    try:
        found = version(PACKAGE)
    except PackageNotFoundError:
        found = "none"
    if found != VERSION:
        raise ScorerError(
            f"Puzzles need {PACKAGE} {VERSION}, and {found} is installed. Install the extra `gym`, "
            f"or run `pip install {PACKAGE}=={VERSION}`."
        )


def entry_of(reference: object) -> Entry:
    try:
        entry = json.loads(reference if isinstance(reference, str) else json.dumps(reference))
        facts = entry["metadata"]
        facts = json.loads(facts) if isinstance(facts, str) else facts
        name = facts["source_dataset"].strip()
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise ScorerError(
            "The ground truth must be reasoning-gym's entry, with `metadata.source_dataset`."
        ) from None
    if (made_by := facts.get(VERSION_KEY) or VERSION) != VERSION:
        raise ScorerError(
            f"The row is from {PACKAGE} {made_by}, and this scorer calls {VERSION}. Build it again."
        )
    if name in REFUSED:
        raise ScorerError(f"The puzzle {name} can't be scored: {REFUSED[name]}.")
    answer = None if entry.get("answer") is None else str(entry["answer"])
    if name in RUN_FROM_ROW:
        field, pattern = RUN_FROM_ROW[name]
        if not pattern.fullmatch(str(answer if field == "answer" else facts.get(field))):
            raise ScorerError(f"The check of {name} would run this row's `{field}` as code.")
    return {"answer": answer, "metadata": facts | {"source_dataset": name}}


def known_answer(entry: Entry) -> str | None:
    """A right answer, if the entry holds one. A puzzle with many may keep one as an example."""
    facts = entry["metadata"]
    known = entry["answer"] or facts.get("example_correct_answer") or facts.get("possible_answer")
    return known if isinstance(known, str | None) else json.dumps(known)


def fault_of(entry: Entry, is_paid: Callable[[str], bool]) -> str | None:
    """Why the entry is unfit to train on, given a function that scores an answer to it."""
    if is_paid("no idea"):
        return "rewards an answer that solves nothing"
    if (known := known_answer(entry)) and not is_paid(known.strip()):
        return f"gives the entry's own answer 0: {known[:100]!r}"
    if not known and entry["metadata"]["source_dataset"] not in _WITHOUT_ANSWER:
        return "needs the `answer` of this puzzle's entry"
    return None
