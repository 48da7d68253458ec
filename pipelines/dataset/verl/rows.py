"""Converts rows in verl's format, from a file or a user's function, into rlprep's drafts.

Each helper pops the fields that it has a place for. Whatever is left goes into `meta`.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import polars as pl

from rlprep.pipelines.dataset.verl.bare_problem import bare_question, split_options
from rlprep.pipelines.dataset.verl.prompt import (
    images_of,
    is_system,
    prompt_of,
    text_of,
    with_system,
)
from rlprep.pipelines.errors import DataError, UsageError, first_line
from rlprep.pipelines.kinds import kind_for, kind_with
from rlprep.pipelines.kinds.base import SCORER_META_KEYS, Kind, listed
from rlprep.pipelines.prompts import asked_format
from rlprep.pipelines.read.formats.values import as_json, as_text, conformed, spelled
from rlprep.pipelines.rows.context import setting_of
from rlprep.pipelines.rows.dialogue import last_user
from rlprep.pipelines.rows.draft import DRAFT, OPTIONAL, TOOL_AGENT, unusual_format
from rlprep.pipelines.rows.identity import SETTING_KEY
from rlprep.pipelines.rows.optional_columns import PLAIN_AGENT
from rlprep.pipelines.source import Record, RowFunction, Skip, Source
from rlprep.schemas.manifest import Reason
from rlprep.schemas.row_rules import TRUTH
from rlprep_verl.registry import answer_format, is_path, path_in_row, scorer_for

# These fields describe the file that a row came from, or are worked out again.
_OUTDATED = ("split", "dataset_version", "need_tools_kwargs")
_QUESTION_COLUMNS = ("question", "problem", "prompt", "query")


def passthrough(record: Record, index: int, split: str) -> Record:
    return record


def draft_rows(
    source: Source, function: RowFunction, records: Sequence[Record | str], first: int, split: str
) -> pl.DataFrame:
    """Convert the records. A string in place of one is the reason why it could not be read."""

    def attempt(record: Record | str, index: int) -> Record:
        if isinstance(record, str):
            return _faulty(record)
        try:
            row = function(record, index, split)
        except UsageError:
            raise  # The script is at fault, and not this row.
        except (Exception, SystemExit) as error:
            return _faulty(f"your function raised {type(error).__name__}: {first_line(error)}")
        if row is None or isinstance(row, Skip):
            return _skipped(source, row or Skip("your function returned None"), record)
        try:
            return _draft(source, row)
        except (ValueError, RecursionError) as error:
            return _faulty(str(error))

    drafts = [attempt(record, index) for index, record in enumerate(records, start=first)]
    optional = {**OPTIONAL, "reason": pl.String}
    used = {name: dtype for name, dtype in optional.items() if any(name in row for row in drafts)}
    return pl.DataFrame(drafts, schema={**DRAFT, **used})


def _skipped(source: Source, skip: Skip, record: Record) -> Record:
    """The draft is kept for leaks. Without one, a column that is named as a question stands in."""
    draft: Record = {}
    asked = next((record[key] for key in _QUESTION_COLUMNS if record.get(key)), None)
    for row in {"prompt": asked}, skip.row:
        with suppress(ValueError, RecursionError, DataError):
            draft = _draft(source, row)
    return draft | _faulty(str(skip.reason) or "skipped") | {"reason": Reason.FILTERED.value}


def _faulty(cause: str) -> Record:
    return {"fault": cause.encode(errors="replace").decode()}


def _draft(source: Source, given: object) -> Record:
    row = _fields(given, "the row")
    reward = _fields(row.pop("reward_model", None) or {}, "reward_model")
    info = _fields(row.pop("extra_info", None) or {}, "extra_info")
    if any(listed(row.get(key)) for key in ("videos", "audios")):
        raise ValueError("the row has video or audio, which rlprep can't publish")

    own_source = as_text(row.pop("data_source", None), "data_source") or source.name
    own_scorer = as_text(info.pop("scorer", None), "extra_info.scorer")
    own_style = as_text(reward.pop("style", None), "reward_model.style") or "rule"
    data_source, named = source.data_source or own_source, source.scorer or own_scorer
    scorer = named or _implied_scorer(own_style, own_source, data_source)
    if is_path(scorer):
        raise ValueError(path_in_row(scorer))
    kind = kind_for(scorer)
    ability = source.ability or as_text(row.pop("ability", None), "ability")
    prompt, is_dialogue = prompt_of(row)
    prompt = with_system(source, prompt)
    rule_style = "rule" if own_style == "model" else own_style
    is_published = all(isinstance(info.get(key), str) for key in ("row_id", "origin", "meta"))
    is_settled = is_published and scorer == own_scorer
    draft = {
        "data_source": data_source,
        "ability": ability or kind.ability,
        "style": "model" if kind.needs_reward_model else rule_style,
        "scorer": scorer,
        "prompt": prompt,
        "ground_truth": _ground_truth(reward, kind, is_named=bool(named), is_settled=is_settled),
        "solution": _solution(info),
        **_agent(row, info),
        **images_of(row.pop("images", None)),
    }

    if is_published:
        draft["row_id"] = as_text(info["row_id"], "extra_info.row_id")
        draft["question"], draft["origin"], meta = _published_problem(info)
        # Under another `data_source` or scorer, the prompt still asks for what it did.
        is_implied = kind_for(own_scorer).is_built_in and "answer_format" not in meta
        asked = answer_format(own_source, str(own_scorer)) if is_implied else None
    else:
        place = last_user(prompt) if is_dialogue else None
        problem = prompt if place is None else [prompt[place]]
        draft["question"], meta = _found_problem(problem, info, kind)
        if is_dialogue and (setting := setting_of(prompt, ())):
            meta[SETTING_KEY] = setting
        # An instruction that we don't know is still part of the question.
        text = text_of(prompt)
        asked = asked_format(text.replace(draft["question"], "")) or asked_format(text)
    if source.answer_format:
        meta.pop("answer_format", None)
    if unusual := unusual_format(source.answer_format or asked, data_source, scorer):
        meta["answer_format"] = unusual
    if kind.has_options:
        draft["options"] = conformed(meta.get("options"), "options", pl.List(pl.String))

    info = {key: value for key, value in info.items() if key not in _OUTDATED}
    _add_to_meta(meta, extra_info=info, row=row, reward_model=reward)
    return draft | {"meta": as_json(meta, "extra_info")}


def _fields(value: object, name: str) -> Record:
    if isinstance(value, str) and value.lstrip().startswith("{"):
        value = _decoded(value, name)
    if not isinstance(value, Mapping):
        raise ValueError(f"{name} is {type(value).__name__}, not an object with fields")
    return dict(value)


def _decoded(text: str, name: str) -> object:
    try:
        return spelled.decode(text.strip())
    except ValueError:
        raise ValueError(f"{name} is text that is not JSON") from None


def _implied_scorer(style: str, own_source: str, data_source: str) -> str:
    if style == "model":
        return kind_with(lambda kind: kind.needs_reward_model).name
    # A new `data_source` only regroups the metrics, unless the old one meant nothing to us.
    usual = scorer_for(own_source)
    return scorer_for(data_source) if kind_for(usual).is_stock else usual


def _solution(info: Record) -> str | None:
    is_text = isinstance(info.get("answer"), str)
    return as_text(info.pop("answer"), "extra_info.answer") if is_text else ""


def _published_problem(info: Record) -> tuple[str | None, str | None, Record]:
    """The question, origin and meta of a row that rlprep made."""
    for key in "index", "row_id":
        info.pop(key, None)
    return (
        as_text(info.pop("question", None), "extra_info.question"),
        as_text(info.pop("origin"), "extra_info.origin"),
        _fields(info.pop("meta"), "extra_info.meta"),
    )


def _found_problem(prompt: list[Any], info: Record, kind: Kind) -> tuple[str, Record]:
    """The question of a row that rlprep didn't make, and the meta that holds its options."""
    text, meta = text_of([message for message in prompt if not is_system(message)]), {}
    if kind.has_options:
        text, options = split_options(text)
        stated = listed(info.get("options"))
        meta["options"] = options or stated
        if stated == meta["options"]:
            info.pop("options", None)
    question = bare_question(text, info.get("question"))
    if question == info.get("question"):
        del info["question"]
    return question, meta


def _ground_truth(reward: Record, kind: Kind, *, is_named: bool, is_settled: bool) -> str | None:
    """A text is settled if rlprep published it for this scorer, and so has read it already."""
    truth = listed(reward.pop("ground_truth", None))
    if not isinstance(truth, Mapping | list):
        if not (text := as_text(truth, TRUTH)):
            return None if kind.needs_answer else ""
        truth = text if is_settled else kind.from_text(text)
    elif is_named or kind.reads_structures:
        truth, reward["ground_truth"] = kind.from_structure(truth)
    else:
        raise DataError(
            f"its {TRUTH} is structured, and will be published as JSON text, which a stock "
            "scorer may misread. Name the scorer that grades it, with --scorer or `scorer: NAME`"
        )
    return truth if truth is None or isinstance(truth, str) else as_json(truth, TRUTH)


def _agent(row: Record, info: Record) -> Record:
    # A parquet struct gives each row every row's tools, the others as None.
    tools = _without_none(_fields(info.pop("tools_kwargs", None) or {}, "extra_info.tools_kwargs"))
    implied = TOOL_AGENT if tools else PLAIN_AGENT
    agent = as_text(row.pop("agent_name", None), "agent_name") or implied
    if agent == PLAIN_AGENT and not tools:
        return {}
    return {"agent_name": agent, "tools_kwargs": as_json(tools, "extra_info.tools_kwargs")}


def _without_none(fields: Mapping[str, Any]) -> Record:
    return {
        key: _without_none(value) if isinstance(value, Mapping) else value
        for key, value in fields.items()
        if value is not None
    }


def _add_to_meta(meta: Record, **left: Record) -> None:
    """Add the leftover fields to `meta`. A name that is taken gets its parent's as a prefix."""
    for place, fields in left.items():
        for key, value in fields.items():
            if value is not None:
                meta[f"{place}.{key}" if key in meta or key in SCORER_META_KEYS else key] = value
