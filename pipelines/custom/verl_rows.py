"""Rows in verl's format, from a file or a user's function, as drafts of ours.

Nothing is dropped: whatever has no place in our row goes into `meta`.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from pipelines.errors import DataError, first_line
from pipelines.features import PLAIN_AGENT
from pipelines.prompts import asked_format, without_instruction
from pipelines.read.values import as_json, as_text, conformed, spelled
from pipelines.rows import DRAFT, OPTIONAL, TOOL_AGENT, unusual_format, usual_ability
from pipelines.source import IMAGES, MESSAGES, Record, RowFunction, Source
from rlprep_verl.registry import BUILT_IN, MODEL, scorer_for
from schemas.choice import LETTERS

_OPTION_LINE = re.compile(r"^\(?([A-Z])[).:]\s*(.*)$", re.MULTILINE)
# What describes a row's place in the file that it came from, or is worked out again.
_OUTDATED = ("split", "dataset_version", "need_tools_kwargs")


def as_it_is(record: Record, index: int, split: str) -> Record:
    return record


def draft_rows(
    source: Source, function: RowFunction, records: Sequence[Record | str], first: int, split: str
) -> pl.DataFrame:
    """A record that is a text says why it could not be read. An exception rejects one row."""
    drafts = []
    for index, record in enumerate(records, start=first):
        if isinstance(record, str):
            drafts.append({"fault": record})
            continue
        try:
            row = function(record, index, split)
        except Exception as error:
            drafts.append(
                {
                    "fault": _printable(
                        f"your function raised {type(error).__name__}: {first_line(error)}"
                    )
                }
            )
            continue
        try:
            drafts.append(_draft(source, row))
        except (ValueError, RecursionError) as error:
            drafts.append({"fault": _printable(str(error))})
    used = {name: dtype for name, dtype in OPTIONAL.items() if any(name in row for row in drafts)}
    return pl.DataFrame(drafts, schema={**DRAFT, **used})


def _printable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _draft(source: Source, given: object) -> Record:
    row = _fields(given, "the row")
    reward, info = (
        _fields(row.pop(key, None) or {}, key) for key in ("reward_model", "extra_info")
    )
    is_ours = all(isinstance(info.get(key), str) for key in ("row_id", "origin", "meta"))
    meta = _fields(info.pop("meta"), "extra_info.meta") if is_ours else {}
    found_source = as_text(row.pop("data_source", None), "data_source")
    data_source = source.data_source or found_source or source.name
    style = as_text(reward.pop("style", None), "reward_model.style") or "rule"
    named = source.scorer or as_text(info.pop("scorer", None), "extra_info.scorer")
    scorer = named or (MODEL if style == "model" else scorer_for(data_source))
    prompt = _prompt(source, row.pop("prompt", None))
    draft = {
        "data_source": data_source,
        "ability": source.ability
        or as_text(row.pop("ability", None), "ability")
        or usual_ability(scorer),
        "style": "model" if scorer == MODEL else "rule" if style == "model" else style,
        "scorer": scorer,
        "prompt": prompt,
        "ground_truth": _ground_truth(reward, scorer, is_named=bool(named)),
        "solution": info.pop("answer") if isinstance(info.get("answer"), str) else "",
        **_agent(row, info),
    }
    as_text(draft["solution"], "extra_info.answer")
    if images := conformed(row.pop("images", None), "images", IMAGES):
        draft["images"] = images
    if any(row.get(key) for key in ("videos", "audios")):
        raise ValueError("the row has video or audio, which rlprep can't publish")
    if is_ours:
        draft |= {key: as_text(info.pop(key, None), key) for key in ("question", "origin")}
        info = {
            key: value for key, value in info.items() if key not in ("index", "row_id", "scorer")
        }
    else:
        draft["question"] = _question(prompt, info, meta, scorer)
        wording = "\n".join(m["content"] or "" for m in prompt if m).replace(draft["question"], "")
        asked = source.answer_format or asked_format(wording)
        if unusual := unusual_format(asked, data_source, scorer):
            meta["answer_format"] = unusual
    if scorer == "choice":
        draft["options"] = conformed(meta.get("options"), "options", pl.List(pl.String))
    left = {"extra_info": info, "": row, "reward_model": reward}
    for prefix, fields in left.items():
        for key, value in fields.items():
            if value is not None and not (fields is info and key in _OUTDATED):
                is_taken = key in meta or key in ("options", "answer_format")
                meta[f"{prefix or 'row'}.{key}" if is_taken else key] = value
    return draft | {"meta": as_json(meta, "extra_info")}


def _fields(value: object, name: str) -> Record:
    if isinstance(value, str) and value.lstrip().startswith("{"):
        try:
            value = spelled.decode(value)
        except ValueError:
            raise ValueError(f"{name} is text that is not JSON") from None
    if not isinstance(value, Mapping):
        raise ValueError(f"{name} is {type(value).__name__}, not an object with fields")
    return dict(value)


def _prompt(source: Source, given: object) -> list[Any]:
    if isinstance(given, str) and not re.match(r"\s*\[\s*\{", given):
        given = [{"role": "user", "content": given}]
    messages = conformed(given, "prompt", MESSAGES)
    if not isinstance(messages, list):
        raise ValueError("prompt is missing")
    for message in given if isinstance(given, list) else ():
        if others := [k for k, v in (message or {}).items() if v and k not in ("role", "content")]:
            raise ValueError(
                f"prompt has a message with the field {others[0]!r}, which would be lost"
            )
    if source.system is not None:
        messages = [message for message in messages if not message or message["role"] != "system"]
    return [{"role": "system", "content": source.system}] * bool(source.system) + messages


def _question(prompt: list[Any], info: Record, meta: Record, scorer: str) -> str:
    """The bare problem. A choice's options are moved from it into `meta`."""
    said = [m["content"] or "" for m in prompt if m and m["role"] != "system"]
    text = without_instruction("\n\n".join(said))
    lines = list(_OPTION_LINE.finditer(text))
    is_lettered = len(lines) > 1 and "".join(line[1] for line in lines) == LETTERS[: len(lines)]
    if scorer == "choice" and is_lettered:
        meta["options"] = [line[2].strip() for line in lines]
        text = text[: lines[0].start()].rstrip().removesuffix("Options:").rstrip()
    elif scorer == "choice":
        meta["options"] = info.pop("options", None)
    # The file's own bare question is better, unless it leaves out what tells problems apart.
    own = info.get("question")
    if (
        isinstance(own, str)
        and own.strip()
        and own in text
        and (scorer == "choice" or not is_lettered)
    ):
        rest = text.replace(own, "")
        if len(rest) < 1000 and not re.search(r"[0-9]", rest):
            return str(info.pop("question"))
    return text


def _ground_truth(reward: Record, scorer: str, *, is_named: bool) -> str | None:
    truth = reward.pop("ground_truth", None)
    if not isinstance(truth, Mapping | list | tuple):
        return as_text(truth, "reward_model.ground_truth") or ("" if scorer == MODEL else None)
    target = truth.get("target") if isinstance(truth, Mapping) else truth
    if scorer == "qa" and target is not None:
        answers = target if isinstance(target, list | tuple) else [target]
        found = as_json({"target": answers}, "reward_model.ground_truth")
    elif not is_named:
        raise DataError(
            "Its reward_model.ground_truth is structured, and will be published as JSON text, "
            "which a stock scorer may misread. Name the scorer that grades it: `scorer: NAME`"
        )
    elif scorer not in BUILT_IN:
        return as_json(truth, "reward_model.ground_truth")
    elif target is None or isinstance(target, Mapping | list | tuple):
        raise ValueError(
            f"reward_model.ground_truth has no single `target` for the {scorer} scorer"
        )
    else:
        found = str(as_text(target, "reward_model.ground_truth.target"))
    if isinstance(truth, Mapping) and len(truth) > 1:
        reward["ground_truth"] = {key: value for key, value in truth.items() if key != "target"}
    return found


def _agent(row: Record, info: Record) -> Record:
    # A parquet struct gives each row every row's tools, the others as None.
    tools = _without_none(_fields(info.pop("tools_kwargs", None) or {}, "extra_info.tools_kwargs"))
    agent = as_text(row.pop("agent_name", None), "agent_name") or (
        TOOL_AGENT if tools else PLAIN_AGENT
    )
    if agent == PLAIN_AGENT and not tools:
        return {}
    return {"agent_name": agent, "tools_kwargs": as_json(tools, "extra_info.tools_kwargs")}


def _without_none(fields: Mapping[str, Any]) -> Record:
    return {
        key: _without_none(value) if isinstance(value, Mapping) else value
        for key, value in fields.items()
        if value is not None
    }
