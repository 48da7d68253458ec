"""Rollouts, as Weave and MLflow export them."""

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pipelines.errors import DataError
from pipelines.read.text import decoded

# A trace is decoded with its special tokens. verl's reward manager leaves them out.
_SPECIAL_TOKEN = re.compile(r"<[|\uff5c][^<>\s]{1,40}[|\uff5c]>|</s>|<eos>|<end_of_turn>|<pad>")
_INFO = "inputs.kwargs.extra_info"
_MAX_DEPTH = 6

Flat = dict[str, object]


@dataclass(frozen=True)
class Call:
    """One rollout. A field is None where the export lacks it."""

    id: str | None = None
    sample_index: int | None = None
    row_id: str | None = None
    dataset_version: str | None = None
    split: str | None = None
    data_source: str | None = None
    ground_truth: str | None = None
    is_validation: bool | None = None
    step: int | None = None
    response: str | None = None


def read_calls(path: Path) -> list[Call]:
    """From JSON, JSON Lines or CSV, with keys nested or dotted."""
    try:
        records = [_flat(_from_mlflow(record)) for record in _records(decoded(path.read_bytes()))]
    except OSError as error:
        raise DataError(f"Can't read {path}: {error.strerror}.") from error
    except (ValueError, csv.Error, RecursionError) as error:
        raise DataError(
            f"{path} is not an export of Weave calls or MLflow traces: {error}."
        ) from error
    # A rollout's inner calls, to the model and to tools, carry its attributes but not its row.
    calls = [_call(r) for r in records if not r.get("parent_id") or f"{_INFO}.index" in r]
    if not (calls := [call for call in calls if call.sample_index is not None or call.row_id]):
        raise DataError(f"{path} holds no rollout: nothing in it has a sample_index or a row_id.")
    return calls


def _records(text: str) -> Iterator[object]:
    text = text.strip()
    if not text.startswith(("{", "[")):
        csv.field_size_limit(max(len(text), csv.field_size_limit()))
        separator = max(",;\t", key=text.partition("\n")[0].count)
        yield from csv.DictReader(io.StringIO(text, newline=""), delimiter=separator)
        return
    decoder, place = json.JSONDecoder(), 0
    while start := re.compile(r"\S").search(text, place):
        document, place = decoder.raw_decode(text, start.start())
        match document:
            case list(records) | {"calls": list(records)} | {"traces": list(records)}:
                yield from records
            case _:
                yield document


def _from_mlflow(record: object) -> object:
    """An MLflow trace in the shape of a Weave call. Anything else stays as it is."""
    match record:
        case {"info": dict(info), "data": {"spans": list(spans)}}:
            call = {"id": info.get("trace_id"), "attributes": info.get("tags")}
            for span in (span.get("attributes") or {} for span in spans if isinstance(span, dict)):
                inputs = _parsed(span.get("mlflow.spanInputs"))
                if isinstance(inputs, dict) and "kwargs" in inputs:
                    return call | {
                        "inputs": inputs,
                        "output": _parsed(span.get("mlflow.spanOutputs")),
                    }
            return call
    return record


def _parsed(value: object) -> object:
    if isinstance(value, str) and value.startswith("{"):
        with suppress(ValueError):
            return json.loads(value)
    return value


def _flat(record: object, prefix: str = "", depth: int = 0) -> Flat:
    if not prefix.endswith(("response_text.", "ground_truth.")):
        record = _parsed(record)
    if not isinstance(record, Mapping) or depth > _MAX_DEPTH:
        return {} if record in (None, "") and "response" not in prefix else {prefix[:-1]: record}
    flat: Flat = {}
    for key, value in record.items():
        flat |= _flat(value, f"{prefix}{str(key).strip().lower()}.", depth + 1)
    return flat


def _call(record: Flat) -> Call:
    def text(*keys: str) -> str | None:
        return next((str(record[key]) for key in keys if record.get(key) is not None), None)

    def number(*keys: str) -> int | None:
        digits = re.fullmatch(r"\s*([0-9]{1,19})(?:\.0*)?\s*", text(*keys) or "")
        return int(digits[1]) if digits else None

    validate, response = text("attributes.validate"), text("output.response_text")
    return Call(
        id=text("id"),
        sample_index=number(f"{_INFO}.index", "attributes.sample_index"),
        row_id=text(f"{_INFO}.row_id"),
        dataset_version=text(f"{_INFO}.dataset_version"),
        split=text(f"{_INFO}.split"),
        data_source=text("inputs.kwargs.data_source"),
        ground_truth=text("inputs.kwargs.reward_model.ground_truth"),
        is_validation=None if validate is None else validate.strip().lower() in ("true", "1"),
        step=number("attributes.step"),
        response=None if response is None else _SPECIAL_TOKEN.sub("", response),
    )
