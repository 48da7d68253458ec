"""The columns of a published row and of a rejected one.

Only plain `string` and `list` appear, with no Hugging Face metadata: the large and view types
don't concatenate with the files that verl's own scripts write.
"""

from collections.abc import Collection

import pyarrow as pa

MESSAGE = pa.struct([("role", pa.string()), ("content", pa.string())])

REWARD_MODEL = pa.struct([("style", pa.string()), ("ground_truth", pa.string())])

EXTRA_INFO = pa.struct(
    [
        ("split", pa.string()),
        ("index", pa.int64()),
        ("origin", pa.string()),
        ("question", pa.string()),
        ("answer", pa.string()),
        ("row_id", pa.string()),
        ("dataset_version", pa.string()),
        ("scorer", pa.string()),
        ("meta", pa.string()),
    ]
)

ROW = pa.schema(
    [
        pa.field("data_source", pa.string()),
        pa.field("prompt", pa.list_(MESSAGE)),
        pa.field("ability", pa.string()),
        pa.field("reward_model", REWARD_MODEL),
        pa.field("extra_info", EXTRA_INFO),
    ]
)

IMAGES = pa.list_(pa.struct([("bytes", pa.binary()), ("path", pa.string())]))


def row_schema(optional_columns: Collection[str]) -> pa.Schema:
    """`ROW`, with the optional groups `images` and `tools`."""
    schema = ROW
    if "tools" in optional_columns:
        # JSON, because one struct can't hold different tools' arguments, nor an empty set of them.
        tools = [pa.field("need_tools_kwargs", pa.bool_()), pa.field("tools_kwargs", pa.json_())]
        info = pa.field("extra_info", pa.struct([*EXTRA_INFO, *tools]))
        schema = schema.set(len(ROW) - 1, info).append(pa.field("agent_name", pa.string()))
    return schema.append(pa.field("images", IMAGES)) if "images" in optional_columns else schema


_REJECTED_COLUMNS: dict[str, pa.DataType] = {
    "split": pa.string(),
    "row": pa.int64(),
    "origin": pa.string(),
    "reason": pa.string(),
    "detail": pa.string(),
    "question": pa.string(),
    "answer": pa.string(),
    "ground_truth": pa.string(),
}
FIRST_REJECTED_ROW = pa.schema(_REJECTED_COLUMNS)
"""The columns that the rejected files of every release have."""

MATCH_TEXTS = {"match_question": "question", "match_ground_truth": "ground_truth"}
"""In a file, each is null if it equals the row's own text, and empty if the match has none."""
MATCH = ("match_origin", *MATCH_TEXTS)
REJECTED_ROW = pa.schema(_REJECTED_COLUMNS | dict.fromkeys(("row_id", *MATCH), pa.string()))
