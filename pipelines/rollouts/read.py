"""Reading rollouts from lines with a `row_id`, from verl's dumps and from exported traces."""

import io
import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Literal

from rlprep.pipelines.errors import DataError
from rlprep.pipelines.read.formats.text import encoding_of
from rlprep.pipelines.rollouts.calls import Flat, as_call, rollout_record
from rlprep.pipelines.rollouts.dumps import Dump
from rlprep.pipelines.rollouts.records import exported_records

# The usual scorers give a wrong answer less than this: -1, 0, or 0.1 for its format.
PASS_MARK = 0.5

# V1 names each line `<sample>_<rollout>_<output>`.
_V1_UID = re.compile(r"(.+_[0-9]+)_[0-9]+")
# It fills a batch up with dummy samples, and dumps those too.
_V1_PADDING = re.compile(r"pad[0-9a-f]{32}_")
_RESULTS = {"score", "acc", "response"}


@dataclass(frozen=True)
class Rollout:
    row_id: str | None
    prompt: str | None
    """The decoded prompt, which includes the chat template's own text."""
    ground_truth: str | None
    score: float | None
    is_validation: bool
    session: str | None = None
    """The id that all the outputs of one V1 rollout share."""
    call_id: str | None = None
    response: str | None = None
    is_accuracy: bool = False
    """Whether `score` is the reward function's `acc`, which is from 0 to 1 whatever its range."""
    reward: float | None = None
    """The score that the run recorded, with any penalty or partial credit."""
    finish_reason: str | None = None
    """This is "length" for a response that was cut off."""
    model: str | None = None
    form: Literal["line", "dump", "call"] = "line"
    """Whether it is anyone's line with a `row_id`, a line of verl's dumps, or a traced call."""


@dataclass(frozen=True)
class Unreadable:
    line: int


def read_rollouts(dump: Dump) -> Iterator[Rollout | Unreadable]:
    """A rollout with several outputs is its last one, with the first one's prompt."""
    for session, group in groupby(_entries(dump), key=_session):
        if session is None:
            yield from group
        else:
            outputs = [output for output in group if isinstance(output, Rollout)]
            yield replace(outputs[-1], prompt=outputs[0].prompt, row_id=outputs[0].row_id)


def _session(entry: Rollout | Unreadable) -> str | None:
    return entry.session if isinstance(entry, Rollout) else None


def _entries(dump: Dump) -> Iterator[Rollout | Unreadable]:
    for record in _records(dump):
        if isinstance(record, Unreadable):
            yield record
        elif isinstance(record, dict) and "input" in record and record.keys() & {"score", "acc"}:
            if not _V1_PADDING.match(str(record.get("uid"))):
                yield _dumped(record)
        elif flat := rollout_record(record):
            yield _traced(flat)
        elif isinstance(record, dict) and _text(record.get("row_id")) and record.keys() & _RESULTS:
            yield _line(record, record.get("response"))


def _records(dump: Dump) -> Iterator[object]:
    with dump.open() as file:
        encoding = encoding_of(file.peek()[:64])
        if dump.name.lower().endswith((".jsonl", ".ndjson")) and encoding == "utf-8-sig":
            yield from (_parsed(line, n) for n, line in enumerate(file, start=1) if line.strip())
            return
        try:
            yield from exported_records(io.TextIOWrapper(file, encoding, newline=""))
        except (ValueError, RecursionError) as error:
            raise DataError(f"Can't read rollouts from {dump.name}: {error}.") from error


def _parsed(line: bytes, number: int) -> object:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return Unreadable(number)


def _line(record: dict[str, object], response: object) -> Rollout:
    # `score` may have a length penalty or partial credit in it, and `acc` never has.
    accuracy, reward = _number(record.get("acc")), _number(record.get("score"))
    model = _text(record.get("model"))
    return Rollout(
        row_id=_text(record.get("row_id")),
        prompt=None,
        ground_truth=None,
        score=reward if accuracy is None else accuracy,
        is_validation=False,
        response=response if isinstance(response, str) else None,
        is_accuracy=accuracy is not None,
        reward=reward,
        finish_reason=_text(record.get("finish_reason")),
        model=model and model.encode(errors="replace").decode(),
    )


def _dumped(record: dict[str, object]) -> Rollout:
    truth, session = record.get("gts"), _V1_UID.fullmatch(str(record.get("uid")))
    return replace(
        _line(record, record.get("output", record.get("response"))),
        form="dump",
        session=session[1] if session else None,
        prompt=_text(record["input"]),
        ground_truth=truth if isinstance(truth, str) else json.dumps(truth, ensure_ascii=False),
        # Both trainers add this key to validation dumps, and nothing else tells those apart.
        is_validation="reward" in record,
    )


def _traced(flat: Flat) -> Rollout:
    call, reward = as_call(flat), _number(flat.get("output.reward_score"))
    return Rollout(
        form="call",
        call_id=call.id,
        row_id=call.row_id,
        prompt=_text(flat.get("output.prompt_text")),
        ground_truth=call.ground_truth,
        score=reward,
        reward=reward,
        response=call.response,
        is_validation=bool(call.is_validation),
    )


def _text(value: object) -> str | None:
    return value if isinstance(value, str) and value else None


def _number(value: object) -> float | None:
    """v0 writes numpy's scalars as text, so `acc` may be "True"."""
    try:
        number = float({"True": "1", "False": "0"}.get(str(value), str(value)))
    except ValueError:
        return None
    return number if math.isfinite(number) else None
