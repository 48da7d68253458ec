"""Reading rollouts from lines with a `row_id`, from verl's dumps and from exported traces."""

import io
import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from typing import Literal

from pydantic_core import from_json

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
_BOOLEANS = {"True": "1", "False": "0"}
_RESULTS = {"score", "acc", "response"}
_as_json = json.JSONEncoder(ensure_ascii=False).encode


# It is not frozen, since millions are made and a frozen one takes several times as long.
@dataclass(slots=True)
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
    held: Rollout | None = None
    for record in _records(dump):
        if (entry := _entry(record)) is None:
            continue
        if held and isinstance(entry, Rollout) and entry.session == held.session:
            entry.prompt, entry.row_id = held.prompt, held.row_id
        elif held:
            yield held
        held = entry if isinstance(entry, Rollout) and entry.session else None
        if not held:
            yield entry
    if held:
        yield held


def _entry(record: object) -> Rollout | Unreadable | None:
    if isinstance(record, dict) and "input" in record and ("score" in record or "acc" in record):
        return _dumped(record)
    if isinstance(record, Unreadable):
        return record
    if flat := rollout_record(record):
        return _traced(flat)
    if isinstance(record, dict) and _text(record.get("row_id")) and record.keys() & _RESULTS:
        return _line(record, record.get("response"))
    return None


def _records(dump: Dump) -> Iterator[object]:
    with dump.open() as file:
        encoding = encoding_of(file.peek()[:64])
        if dump.name.lower().endswith((".jsonl", ".ndjson")) and encoding == "utf-8-sig":
            yield from map(_parsed, file, count(1))
            return
        try:
            yield from exported_records(io.TextIOWrapper(file, encoding, newline=""))
        except (ValueError, RecursionError) as error:
            raise DataError(f"Can't read rollouts from {dump.name}: {error}.") from error


def _parsed(line: bytes, number: int) -> object:
    """A blank line gives None."""
    try:
        return from_json(line, cache_strings="keys")
    except ValueError:
        # Python's parser is slower, but it also takes a byte-order mark and a lone surrogate.
        with suppress(ValueError, RecursionError):
            return json.loads(line)
    return Unreadable(number) if line.strip() else None


def _line(record: dict[str, object], response: object) -> Rollout:
    # `score` may have a length penalty or partial credit in it, and `acc` never has.
    accuracy, reward = _number(record.get("acc")), _number(record.get("score"))
    score, row_id = reward if accuracy is None else accuracy, _text(record.get("row_id"))
    # Setting fields is faster than passing them by keyword.
    rollout = Rollout(row_id, None, None, score, False)
    rollout.response = response if isinstance(response, str) else None
    rollout.is_accuracy, rollout.reward = accuracy is not None, reward
    if "finish_reason" in record:
        rollout.finish_reason = _text(record["finish_reason"])
    if "model" in record and (model := _text(record["model"])):
        rollout.model = model.encode(errors="replace").decode()
    return rollout


def _dumped(record: dict[str, object]) -> Rollout | None:
    truth, uid = record.get("gts"), str(record.get("uid"))
    if uid.startswith("pad") and _V1_PADDING.match(uid):
        return None
    rollout = _line(record, record.get("output", record.get("response")))
    rollout.form, rollout.prompt = "dump", _text(record["input"])
    rollout.session = session[1] if (session := _V1_UID.fullmatch(uid)) else None
    rollout.ground_truth = truth if isinstance(truth, str) else _as_json(truth)
    # Both trainers add this key to validation dumps, and nothing else tells those apart.
    rollout.is_validation = "reward" in record
    return rollout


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
    if value is None:
        return None
    try:
        number = value if isinstance(value, float) else float(_BOOLEANS.get(str(value), str(value)))
    except ValueError:
        return None
    return number if math.isfinite(number) else None
