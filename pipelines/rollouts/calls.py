"""Reading the rollouts that Weave and MLflow export."""

import io
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from rlprep.pipelines.errors import DataError
from rlprep.pipelines.read.formats.text import decoded
from rlprep.pipelines.rollouts.records import exported_records
from rlprep.pipelines.rollouts.reprs import from_repr

# A trace is decoded with its special tokens. verl's reward manager leaves them out.
_SPECIAL_TOKEN = re.compile(r"<[|\uff5c][^<>\s]{1,40}[|\uff5c]>|</s>|<eos>|<end_of_turn>|<pad>")
_INFO = "inputs.kwargs.extra_info"
_SAMPLE = "attributes.sample_index"
_ROW_KEYS = {f"{_INFO}.index", f"{_INFO}.row_id"}
_NESTED_COLUMNS = ("attributes.", "inputs.", "inputs.kwargs.", "output.")
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
_MAX_DEPTH = 6
_FLOAT_PRECISION_LIMIT = 2**53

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
    """Read an export in JSON, JSON Lines or CSV. Its keys may be nested or dotted."""
    try:
        text = io.StringIO(decoded(path.read_bytes()), newline="")
        records = list(map(rollout_record, exported_records(text)))
    except OSError as error:
        raise DataError(f"Can't read {path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise DataError(
            f"{path} is not an export of Weave calls or MLflow traces: {error}."
        ) from error
    calls = [as_call(record) for record in records if record]
    if not calls:
        raise DataError(
            f"{path} holds no rollout: nothing in it has {_SAMPLE} or {_INFO}.row_id. Export the "
            "agent loop's calls with all their columns."
        )
    return calls


def rollout_record(record: object) -> Flat | None:
    """Flatten an exported record to dotted keys, or return None if it is not a rollout."""
    flat = _flat(_from_mlflow(record))
    # A rollout's inner calls, to the model and to tools, carry its attributes but not its row.
    marks = _ROW_KEYS if flat.get("parent_id") else {*_ROW_KEYS, _SAMPLE}
    return flat if flat.keys() & marks else None


def _from_mlflow(record: object) -> object:
    """Give an MLflow trace the shape of a Weave call. Anything else stays as it is."""
    match record:
        case {"info": dict(info), "data": {"spans": list(spans)}}:
            call = {"id": info.get("trace_id"), "attributes": info.get("tags")}
            for span in (span.get("attributes") or {} for span in spans if isinstance(span, dict)):
                inputs = _parsed(span.get("mlflow.spanInputs"))
                if isinstance(inputs, dict) and "kwargs" in inputs:
                    output = _parsed(span.get("mlflow.spanOutputs"))
                    return call | {"inputs": inputs, "output": output}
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
    if isinstance(record, str) and prefix in _NESTED_COLUMNS:
        record = from_repr(record)
    if not isinstance(record, Mapping) or depth > _MAX_DEPTH:
        return {} if record is None else {prefix[:-1]: record}
    flat: Flat = {}
    for key, value in record.items():
        flat |= _flat(value, f"{prefix}{str(key).strip().lower()}.", depth + 1)
    return flat


def as_call(record: Flat) -> Call:
    def text(key: str) -> str | None:
        return None if record.get(key) is None else str(record[key])

    def name(key: str) -> str | None:
        return (text(key) or "").strip() or None

    def number(key: str) -> int | None:
        digits = re.fullmatch(r"([0-9]{1,19})(\.0*)?", name(key) or "")
        # A large index that was stored as a float may have been rounded to another row's.
        if not digits or (digits[2] and int(digits[1]) >= _FLOAT_PRECISION_LIMIT):
            return None
        return int(digits[1])

    index = number(f"{_INFO}.index")
    validate, response = name("attributes.validate"), text("output.response_text")
    return Call(
        id=name("id"),
        sample_index=number(_SAMPLE) if index is None else index,
        row_id=name(f"{_INFO}.row_id"),
        dataset_version=name(f"{_INFO}.dataset_version"),
        split=name(f"{_INFO}.split"),
        data_source=name("inputs.kwargs.data_source"),
        ground_truth=text("inputs.kwargs.reward_model.ground_truth"),
        is_validation=None if validate is None else _BOOLEANS.get(validate.lower()),
        step=number("attributes.step"),
        response=None if response is None else _SPECIAL_TOKEN.sub("", response),
    )
