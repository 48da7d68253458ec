"""Parquet files as people give them to verl, sound and broken, with what `check` must find."""

import io
import json
from collections.abc import Set
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

from tests.support.upstream import write_parquet


def chat(text, **more):
    return [{"role": "user", "content": text, **more}]


def truth(value):
    return {"style": "rule", "ground_truth": value}


def row(number=0, **changes):
    return {
        "data_source": "openai/gsm8k",
        "prompt": chat(f"What is {number} plus 1?"),
        "reward_model": truth(str(number + 1)),
        "extra_info": {"index": number},
    } | changes


def table(*rows, declared=None, **types):
    made = pa.Table.from_pylist(list(rows) or [row()])
    made = made.cast(pa.schema((f.name, types.get(f.name, f.type)) for f in made.schema))
    metadata = {"huggingface": json.dumps({"info": {"features": declared}})} if declared else None
    return made.replace_schema_metadata(metadata)


def _png():
    Image.new("RGB", (2, 2)).save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


def pictured(text="<image>?", data=None):
    return row(prompt=chat(text), images=[{"bytes": data or _png(), "path": "a.png"}])


def _with_tool(number, **tools):
    kwargs = {name: value and {"create_kwargs": value} for name, value in tools.items()}
    return row(number, agent_name="tool_agent", extra_info={"tools_kwargs": kwargs})


def _info(**fields):
    return table(row(extra_info=fields))


class Case(NamedTuple):
    tables: list[pa.Table]
    breaks: Set[tuple[str, str | None]] = frozenset()
    """The code and column of each finding that breaks training."""


def _clash(column, first, second):
    return Case([first, second], {("type_clash", column)})


def _alone(code, column, *rows):
    return Case([table(*rows)], {(code, column)})


_MESSAGE = pa.struct([("role", pa.string()), ("content", pa.string())])
_IMAGE = {"_type": "Image"}
_AS_IMAGE = table(pictured(), declared={"images": {"_type": "List", "feature": _IMAGE}})
_MAP = pa.array([[("a", 1)]], pa.map_(pa.string(), pa.int64()))
_TOOL_A = table(_with_tool(0, a={"x": 1}))
_TRUTH, _TOOLS = "reward_model.ground_truth", "extra_info.tools_kwargs"

CASES = {
    "sound": Case([table(row(0), row(1))]),
    "other_columns_and_fields": Case([table(row(level=3)), _info(split="train")]),
    "message_fields_in_another_order": Case(
        [table(), table(row(prompt=[{"content": "Hi", "role": "user"}]))]
    ),
    "null_field_first": Case([_info(level=None), _info(level=3)]),
    "null_struct_last": Case([table(), table(row(extra_info=None))]),
    "null_struct_first": _clash("extra_info", table(row(extra_info=None)), table()),
    "no_images_beside_images": Case([table(row(images=[])), table(pictured())]),
    "images_declared_old_and_new": Case(
        [table(pictured(), declared={"images": [_IMAGE]}), _AS_IMAGE]
    ),
    "dictionary": Case([table(), table(data_source=pa.dictionary(pa.int32(), pa.string()))]),
    "image_tag_without_images": Case([table(row(prompt=chat("<image> is a tag")))]),
    "json_extra_info": Case([table(row(extra_info='{"index": 1}'), extra_info=pa.json_())]),
    "text_index": _clash("extra_info.index", table(), _info(index="0")),
    "text_level": _clash("extra_info.level", _info(level=3), _info(level="hard")),
    "clash_after_the_first_file": Case(
        [table(), _info(level=3), _info(level="hard")], {("type_clash", "extra_info.level")}
    ),
    "integer_truth": _clash(_TRUTH, table(), table(row(reward_model=truth(1)))),
    "int32": _clash(
        "extra_info.index", table(), table(extra_info=pa.struct([("index", pa.int32())]))
    ),
    "large_string": _clash("data_source", table(), table(data_source=pa.large_string())),
    "string_view": _clash("data_source", table(), table(data_source=pa.string_view())),
    "large_list": _clash("prompt", table(), table(prompt=pa.large_list(_MESSAGE))),
    "large_types_alone": Case([table(prompt=pa.large_list(_MESSAGE))]),
    "extra_message_field": _clash("prompt", table(), table(row(prompt=chat("Hi", name="me")))),
    "image_struct_beside_image": _clash("images", table(pictured()), _AS_IMAGE),
    "map": Case([table().append_column("tags", _MAP)], {("unloadable_type", "tags")}),
    "no_rows": Case([table().slice(0, 0)], {("no_rows", None)}),
    "text_prompt": _alone("wrong_type", "prompt", row(prompt="What is 1 plus 1?")),
    "text_extra_info": _alone("wrong_type", "extra_info", row(extra_info='{"index": 0}')),
    "text_reward_model": _alone("wrong_type", "reward_model", row(reward_model="1")),
    "no_prompt": Case([table().drop_columns("prompt")], {("missing_column", "prompt")}),
    "null_prompt": _alone("null_prompt", "prompt", row(), row(prompt=None)),
    "null_second_message": _alone("null_message", "prompt", row(prompt=chat("Hi") + chat(None))),
    "null_truth": _alone("null_truth", _TRUTH, row(), row(1, reward_model=truth(None))),
    "two_tags_one_image": _alone("tag_count", "images", pictured("<image><image>")),
    "video_tag_beside_image": _alone("tag_count", "videos", pictured("<image><video>")),
    "undecodable_image": _alone("bad_image", "images", pictured(data=b"no picture")),
    "trace": _alone("reserved_column", "trace", row(trace="on")),
    "priority": _alone("reserved_column", "priority", row(priority=1)),
    "null_agent": _alone("null_agent", "agent_name", row(agent_name="a"), row(agent_name=None)),
    "agent_in_one_file": Case([_TOOL_A, table()], {("null_agent", "agent_name")}),
    "null_tool": _alone("null_tool", _TOOLS, _with_tool(0, a={"x": 1}), _with_tool(1, a=None)),
    "another_files_tool": Case(
        [_TOOL_A, table(_with_tool(1, b={"x": 1}))], {("null_tool", _TOOLS)}
    ),
    "unknown_source": _alone("no_scorer", "data_source", row(data_source="acme/quiz")),
    "search_without_a_struct": Case([table(row(data_source="searchR1_nq"))]),
}


def write_case(folder: Path, name: str) -> list[Path]:
    tables = enumerate(CASES[name].tables)
    return [write_parquet(folder / f"{name}-{number}.parquet", each) for number, each in tables]


def write_huge_group(path: Path) -> Path:
    """A few kilobytes, whose one row group holds one value often enough to pass 2 GiB."""
    text = pa.array(["x" * (10 << 20)])
    rows = 210
    notes = pa.DictionaryArray.from_arrays(pa.array([0] * rows), text)
    made = table(*map(row, range(rows))).drop_columns("extra_info")
    made = made.append_column("extra_info", pa.StructArray.from_arrays([notes], ["notes"]))
    # Without the Arrow schema, the column is read as plain strings.
    pq.write_table(
        made, path, compression="zstd", store_schema=False, dictionary_pagesize_limit=1 << 25
    )
    return path
