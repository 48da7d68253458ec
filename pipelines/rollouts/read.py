"""Reading rollouts from the dumps of verl's two trainers and from exported traces."""

import io
import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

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
    """This is kept only for a trace, which usually has no score."""
    is_accuracy: bool = False
    """Whether `score` is the reward function's `acc`, which is from 0 to 1 whatever its range."""


@dataclass(frozen=True)
class Unreadable:
    line: int


def read_rollouts(dump: Dump) -> Iterator[Rollout | Unreadable]:
    """A rollout with several outputs takes the first one's prompt and the last one's score."""
    for session, group in groupby(_entries(dump), key=_session):
        if session is None:
            yield from group
        else:
            outputs = [output for output in group if isinstance(output, Rollout)]
            yield replace(outputs[0], score=outputs[-1].score, is_accuracy=outputs[-1].is_accuracy)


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


def _dumped(record: dict[str, object]) -> Rollout:
    truth, session = record.get("gts"), _V1_UID.fullmatch(str(record.get("uid")))
    # `score` may have a length penalty in it, and `acc` never has.
    accuracy = _number(record.get("acc"))
    return Rollout(
        session=session[1] if session else None,
        row_id=_text(record.get("row_id")),
        prompt=_text(record["input"]),
        ground_truth=truth if isinstance(truth, str) else json.dumps(truth, ensure_ascii=False),
        score=_number(record.get("score")) if accuracy is None else accuracy,
        is_accuracy=accuracy is not None,
        # Both trainers add this key to validation dumps, and nothing else tells those apart.
        is_validation="reward" in record,
    )


def _traced(flat: Flat) -> Rollout:
    call = as_call(flat)
    return Rollout(
        call_id=call.id,
        row_id=call.row_id,
        prompt=_text(flat.get("output.prompt_text")),
        ground_truth=call.ground_truth,
        score=_number(flat.get("output.reward_score")),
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
