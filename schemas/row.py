"""The columns of a published row and of a rejected one.

Only plain `string` and `list` appear, with no Hugging Face metadata: the large and view types
don't concatenate with the files that verl's own scripts write.
"""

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
REJECTED_ROW = pa.schema(_REJECTED_COLUMNS)
