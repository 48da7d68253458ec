"""Turning upstream columns into rows, by a source's transform and the steps that all share.

A draft is a flat frame with the columns of `DRAFT`, and of `OPTIONAL` where it needs them.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl
import pyarrow as pa

from rlprep.pipelines.kinds import kind_for
from rlprep.pipelines.prompts import asked_format, with_options
from rlprep.pipelines.read.formats.columns import dtype_of
from rlprep.pipelines.read.formats.values import as_json
from rlprep.pipelines.rows.context import setting_of
from rlprep.pipelines.rows.dialogue import last_user
from rlprep.pipelines.rows.identity import SETTING_KEY
from rlprep.pipelines.rows.tool_schemas import read_tools, with_tools
from rlprep.pipelines.source import (
    ANY,
    IMAGES,
    MESSAGES,
    Columns,
    ColumnType,
    IfPresent,
    Source,
    Transform,
)
from rlprep.schemas.row import MESSAGE
from rlprep_verl.registry import answer_format

TOOL_AGENT = "tool_agent"

_TEXTS = (
    "data_source",
    "ability",
    "style",
    "scorer",
    "question",
    "ground_truth",
    "solution",
    "meta",
)
DRAFT: dict[str, ColumnType] = {**dict.fromkeys(_TEXTS, pl.String), "prompt": MESSAGES}
OPTIONAL: dict[str, ColumnType] = {
    "options": pl.List(pl.String),
    "images": IMAGES,
    **dict.fromkeys(("agent_name", "tools_kwargs", "origin", "row_id", "fault"), pl.String),
}


@dataclass(frozen=True, kw_only=True)
class PreparedTransform(Transform):
    """A transform whose expressions share costly steps, which polars would repeat for each."""

    prepared: Mapping[str, pl.Expr]
    """Columns to add first, in this order."""
    dialogue: pl.Expr | None = None
    """The messages so far. The problem, as it is shown, replaces the user's last."""


def draft(source: Source, transform: Transform, upstream: pl.DataFrame) -> pl.DataFrame:
    dialogue = None
    if isinstance(transform, PreparedTransform):
        dialogue = transform.dialogue
        for name, step in transform.prepared.items():
            upstream = upstream.with_columns(step.alias(name))
    kind = kind_for(source.scorer)
    columns = {
        "data_source": _or(transform.data_source, source.data_source or source.name),
        "ability": pl.lit(source.ability or kind.ability),
        "style": pl.lit("model") if kind.needs_reward_model else _or(transform.style, "rule"),
        "scorer": pl.lit(source.scorer),
        "question": transform.question.cast(pl.String),
        "ground_truth": transform.ground_truth.cast(pl.String),
        "solution": _or(transform.solution, "").fill_null(""),
        "meta": _meta(source, transform, states_format=dialogue is None),
        "prompt": _prompt(source, transform),
    }
    optional = {"options": transform.options, "images": transform.images, "fault": transform.fault}
    columns |= {name: value for name, value in optional.items() if value is not None}
    if transform.tools:
        columns["agent_name"] = pl.lit(TOOL_AGENT)
        columns["tools_kwargs"] = _object([_tool(*each) for each in transform.tools.items()])
    if dialogue is None and transform.tool_schemas is None:
        return upstream.with_columns(**columns).select(list(columns))
    extra = {"dialogue": dialogue, "tools": transform.tool_schemas, "fault": transform.fault}
    columns |= {name: pl.lit(None, pl.String) if e is None else e for name, e in extra.items()}
    drafts = upstream.with_columns(**columns).select(list(columns))
    return _in_setting(source, drafts.cast({"tools": pl.String})).drop("dialogue", "tools")


def _in_setting(source: Source, drafts: pl.DataFrame) -> pl.DataFrame:
    """Put each problem into its dialogue, and offer its tools."""
    prompts, metas, faults = [], [], []
    rows = drafts.select("prompt", "meta", "fault", "dialogue", "tools", "data_source")
    for row in rows.to_arrow().to_pylist():
        prompt, meta, fault = row["prompt"], row["meta"], row["fault"]
        added: dict[str, object] = {}
        if (turns := row["dialogue"]) and (place := last_user(turns)) is not None:
            *system, turns[place] = prompt
            kept = (turn for turn in turns if source.system is None or turn["role"] != "system")
            prompt = [*system, *kept]
            said = [m["content"] for m in prompt if m["role"] == "system"]
            wording = "\n".join(filter(None, [*said, turns[place]["content"]]))
            asked = source.answer_format or asked_format(wording) or "statement"
            added["answer_format"] = unusual_format(asked, row["data_source"], source.scorer)
        try:
            added["tools"] = tools = read_tools(row["tools"])
            added[SETTING_KEY] = setting_of([m for m in prompt or () if m], tools)
            members = as_json({key: value for key, value in added.items() if value}, "tools")
            prompt = prompt and with_tools(prompt, tools)
            meta = meta and "{" + ",".join(filter(None, (meta[1:-1], members[1:-1]))) + "}"
        except (ValueError, RecursionError) as error:
            fault = fault or str(error).encode(errors="replace").decode()
        prompts.append(prompt)
        metas.append(meta)
        faults.append(fault)
    return drafts.with_columns(
        prompt=pl.Series(pa.array(prompts, pa.list_(MESSAGE))),
        meta=pl.Series(metas, dtype=pl.String),
        fault=pl.Series(faults, dtype=pl.String),
    )


def unusual_format(asked: str | None, data_source: str, scorer: str | None) -> str | None:
    """The format that `meta` must record, because the scorer would assume another."""
    if not kind_for(scorer).is_built_in or asked == answer_format(data_source, str(scorer)):
        return None
    return asked


def _or(expression: pl.Expr | None, default: str) -> pl.Expr:
    return pl.lit(default) if expression is None else expression.cast(pl.String)


def _prompt(source: Source, transform: Transform) -> pl.Expr:
    if (messages := transform.messages) is None:
        shown = (transform.question if transform.shown is None else transform.shown).cast(pl.String)
        if transform.shown is None and transform.options is not None:
            shown = with_options(shown, transform.options)
        if source.instruction:
            shown += (" " if transform.options is None else "\n\n") + source.instruction
        messages = pl.concat_list(pl.struct(role=pl.lit("user"), content=shown))
    else:
        role, content = pl.element().struct["role"], pl.element().struct["content"]
        messages = messages.list.eval(pl.struct(role, content))  # This fixes the fields' order.
        if source.system is not None:
            messages = messages.list.filter(role.ne_missing("system"))
    if not source.system:
        return messages
    return pl.concat_list(pl.struct(role=pl.lit("system"), content=pl.lit(source.system)), messages)


def _meta(source: Source, transform: Transform, *, states_format: bool) -> pl.Expr:
    fields = {} if transform.options is None else {"options": transform.options}
    fields |= transform.meta
    wording = f"{source.system or ''}\n{source.instruction or ''}"
    asked = source.answer_format or asked_format(wording) or "statement"
    # The format that a scorer assumes depends on `data_source`, which may vary from row to row.
    varies = transform.data_source is not None and bool(transform.data_source.meta.root_names())
    is_unusual = unusual_format(asked, source.data_source or source.name, source.scorer)
    if states_format and (is_unusual or (varies and kind_for(source.scorer).is_built_in)):
        fields["answer_format"] = pl.lit(asked)
    return json_object(source.columns, fields)


def json_object(columns: Columns, fields: Mapping[str, pl.Expr]) -> pl.Expr:
    """The JSON text of an object. A field that is a column of type `ANY` is JSON already."""
    return _object([_member(columns, key, value) for key, value in fields.items()])


def _object(members: list[pl.Expr]) -> pl.Expr:
    """JSON text from its `"key":value` texts. A struct could be neither empty nor hold raw JSON."""
    return "{" + pl.concat_str(members, separator=",") + "}" if members else pl.lit("{}")


def _member(columns: Columns, key: str, value: pl.Expr) -> pl.Expr:
    declared = columns.get(value.meta.output_name()) if value.meta.is_column() else None
    if declared is not None and dtype_of(declared) is ANY:
        return _key(key) + value.fill_null("null")
    return pl.struct(value.alias(key)).struct.json_encode().str.head(-1).str.slice(1)


def _tool(name: str, kwargs: pl.Expr | None) -> pl.Expr:
    encoded = pl.lit("{}") if kwargs is None else kwargs.struct.json_encode()
    return _key(name) + _object([_key("create_kwargs") + encoded])


def _key(name: str) -> str:
    return f"{json.dumps(name, ensure_ascii=False)}:"


def assemble(
    drafts: pl.DataFrame, row_ids: pl.Series, *, origin: str, split: pl.Expr, first: int
) -> pl.DataFrame:
    """Rows in the published shape. `dataset_version` is empty, as it depends on all of them."""
    index = pl.int_range(first, first + pl.len(), dtype=pl.Int64)
    place = f"{origin}:" + index.cast(pl.String)
    return drafts.select(
        "data_source",
        "prompt",
        "ability",
        reward_model=pl.struct("style", "ground_truth"),
        extra_info=pl.struct(
            split=split,
            index=index,
            origin=pl.coalesce("origin", place) if "origin" in drafts.columns else place,
            question="question",
            answer="solution",
            row_id=pl.lit(row_ids),
            dataset_version=pl.lit(""),
            scorer="scorer",
            meta="meta",
        ),
    )


def columns_behind(source: Source, field: str) -> list[str]:
    """The upstream columns from which a field of the row is made."""
    if not isinstance(transform := source.transform, Transform):
        return []
    expression = {
        "extra_info.question": transform.question,
        "reward_model.ground_truth": transform.ground_truth,
        "extra_info.meta.options": transform.options,
    }.get(field)
    names = [] if expression is None else expression.meta.root_names()
    if isinstance(transform, PreparedTransform):
        for name, step in reversed(list(transform.prepared.items())):
            names += step.meta.root_names() if name in names else []
        names = [name for name in names if not isinstance(source.columns.get(name), IfPresent)]
    return [column for column in source.columns if column in names]
