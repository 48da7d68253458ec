"""What is wrong with a file's rows, as verl would be given them.

The row rules decide which rows are at fault, as they do in a build. This module brings anyone's
rows into the shape that the rules read, and says what each broken rule means for a run.
"""

import json
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import polars as pl

from rlprep.pipelines.check.faults import Fault, Stage
from rlprep.pipelines.kinds import kind_for
from rlprep.pipelines.rows.optional_columns import (
    IMAGE_FORMATS,
    OTHER_FORMAT,
    PLAIN_AGENT,
    image_defect,
    open_image,
)
from rlprep.pipelines.source import Record
from rlprep.schemas.row import ROW
from rlprep.schemas.row_rules import (
    MEDIA_TAGS,
    NO_BYTES,
    ROLES,
    TRUTH_RULES,
    UNDECODABLE,
    VERL_RULES,
    Rule,
)

DROP = "Mend or drop these rows. An rlprep build sets them aside."

# This stands in for a value that no rule should find fault with.
_VALID = "sound"
_FAULTS: dict[str, tuple[str, Stage | None, str, str]] = {
    "prompt_is_present": ("null_prompt", "read", "It is null.", DROP),
    "prompt_has_messages": ("empty_prompt", "rollout", "It holds no messages.", DROP),
    "content_has_text": ("blank_prompt", None, "A message's text is blank.", DROP),
    "user_speaks": ("no_user_message", None, "It has no user message.", DROP),
    "assistant_is_not_last": (
        "answered_prompt",
        None,
        "It ends with the assistant's own message.",
        "verl opens a new turn after it, and won't continue it. Remove it, unless that is meant.",
    ),
    "source_is_present": ("null_source", "reward", "It is null.", DROP),
    "truth_is_present": ("null_truth", "reward", "It is null.", DROP),
    "truth_has_text": ("empty_truth", None, "It is empty, so no response is right.", DROP),
    "images_have_bytes": (
        "image_path",
        None,
        "An image is only a path or URL, which was not opened.",
        "See that every node can reach it.",
    ),
    "images_fit": ("large_image", None, "An image has more pixels than Pillow trusts.", DROP),
    "images_are_not_thin": (
        "thin_image",
        "rollout",
        "An image is over 200 times as long as it is wide, which Qwen's image processors refuse.",
        f"Pad the image. Or: {DROP}",
    ),
    "agent_is_named": (
        "null_agent",
        "rollout",
        "It is null.",
        f"Set it on every row: {PLAIN_AGENT!r} for one without tools.",
    ),
    "tools_have_arguments": (
        "null_tool",
        "rollout",
        "It is null for a tool. A call of that tool gives the model an error text, and the "
        "rollout is scored all the same.",
        "Give every row arguments for every tool, or convert the file with rlprep.",
    ),
}
_CODES = {
    "truth_keeps_backslashes": "lost_backslash",
    "prompt_keeps_backslashes": "lost_backslash",
    "prompt_is_not_templated": "templated_prompt",
}


def part(row: Record, column: str) -> Record:
    """A struct column's fields, which are empty if it is null or not a struct."""
    value = row.get(column)
    return value if isinstance(value, dict) else {}


def row_faults(rows: Sequence[Record], *, decodes_images: bool) -> dict[int, list[Fault]]:
    """The faults by each row's place. A missing column is the schema's fault, and is skipped.

    `decodes_images` says that the images are of Hugging Face's type, which can open a path.
    """
    from rlprep.schemas.contract import OPTIONAL_COLUMNS, broken_rules  # Pandera is slow to import.

    shaped = [_for_rules(row, decodes_images) for row in rows]
    frame = pl.DataFrame(shaped, schema=pl.Schema(ROW) | OPTIONAL_COLUMNS)
    faults = defaultdict(list)
    for rule, places in broken_rules(frame, (*VERL_RULES, *TRUTH_RULES)).items():
        for place in places:
            faults[place].append(_fault(rule, rows[place], shaped[place], decodes_images))
    return faults


def uses_tools(row: Record) -> bool:
    if agent := row.get("agent_name"):
        return bool(agent != PLAIN_AGENT)
    info = part(row, "extra_info")
    return bool(info.get("need_tools_kwargs") or any(part(info, "tools_kwargs").values()))


def _for_rules(row: Record, decodes_images: bool) -> Record:
    prompt = row.get("prompt", [{"role": "user", "content": _VALID}])
    if prompt is not None:
        prompt = list(map(_message, prompt)) if isinstance(prompt, list) else []
    reward = part(row, "reward_model") if "reward_model" in row else {"ground_truth": _VALID}
    scorer = part(row, "extra_info").get("scorer")
    if reward.get("ground_truth") == "" and scorer and not kind_for(str(scorer)).needs_answer:
        reward = reward | {"ground_truth": _VALID}
    tools = part(row, "extra_info").get("tools_kwargs", {}) if uses_tools(row) else {}
    if tools is not None:
        tools = (
            {n: v if v is None else {} for n, v in tools.items()} if isinstance(tools, dict) else {}
        )
    media = {column: row.get(column) or () if "prompt" in row else () for column in MEDIA_TAGS}
    return {
        "data_source": _text(row.get("data_source", _VALID)),
        "prompt": prompt,
        "reward_model": {key: _text(reward.get(key)) for key in ("style", "ground_truth")},
        "images": [_image_defect(image, decodes_images) for image in media["images"]],
        "videos": [None] * len(media["videos"]),
        "audios": [None] * len(media["audios"]),
        "agent_name": _text(row.get("agent_name", _VALID)),
        "tools_kwargs": json.dumps(tools),
    }


def _message(message: Any) -> Record:
    fields = message if isinstance(message, dict) else {}
    role, content = _text(fields.get("role")), fields.get("content")
    if fields.get("tool_calls"):  # Such a message needs no text.
        return {"role": role or "assistant", "content": _text(content or _VALID)}
    return {"role": role, "content": "" if content == [] else _text(content)}


def _text(value: object) -> str | None:
    """Decoded JSON may hold a lone surrogate, which polars refuses."""
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="replace").decode()
    return None if value is None else _VALID


def _image_defect(image: Any, decodes_images: bool) -> str | None:
    if not isinstance(image, str | dict):
        return UNDECODABLE
    if isinstance(image, str) or "bytes" not in image or (decodes_images and not image["bytes"]):
        return NO_BYTES
    return image_defect(image["bytes"]) if image["bytes"] else UNDECODABLE


def _fault(rule: Rule, row: Record, shaped: Record, decodes_images: bool) -> Fault:
    if rule.name in _FAULTS:
        code, stage, message, remedy = _FAULTS[rule.name]
        return Fault(code, stage, rule.field, message, remedy)
    prompt, subject = shaped["prompt"], rule.name.partition("_")[0]
    if rule.name == "images_decode":
        place = [(defect or "").startswith(UNDECODABLE) for defect in shaped["images"]].index(True)
        return _bad_image(row["images"][place], shaped["images"][place], decodes_images)
    if rule.name == "role_is_known":
        role = next(m["role"] for m in prompt if m["role"] not in (*ROLES, None))
        message = f"Chat templates may drop or refuse the role {role[:40]!r}."
        return Fault("odd_role", None, "prompt", message, DROP)
    if rule.name in (f"{column}_match_tags" for column in MEDIA_TAGS):
        tag = MEDIA_TAGS[subject]
        tags = sum((m["content"] or "").count(tag) for m in prompt)
        message = f"The prompt has {tags} {tag} tags, and the row {len(shaped[subject])} {subject}."
        return Fault("tag_count", "read", subject, message, f"Give each one tag. Or: {DROP}")
    if rule.name in ("role_is_present", "content_is_present"):
        message = f"prompt[{[m[subject] for m in prompt].index(None)}] has no {subject}."
        return Fault("null_message", "rollout", "prompt", message, DROP)
    # Any other rule speaks for itself. Its message may go on, after a full stop, with a remedy.
    cause, _, remedy = rule.message.partition(". ")
    remedy = f"{remedy}." if remedy else DROP if rule.rejects else "Mend it, unless that is meant."
    return Fault(_CODES.get(rule.name, rule.name), None, rule.field, f"It {cause}.", remedy)


def _bad_image(image: Any, defect: str, decodes_images: bool) -> Fault:
    if not isinstance(image, dict):
        return Fault("bad_image", "read", "images", "An image is no struct and no path.", DROP)
    stage: Stage = "read"
    # For a plain struct, verl reads only the header until the rollout.
    with suppress(Exception), open_image(image["bytes"]):
        stage = "read" if decodes_images else "rollout"
    formats = f" as any of {', '.join(IMAGE_FORMATS)}" if defect == OTHER_FORMAT else ""
    return Fault("bad_image", stage, "images", f"An image's bytes don't decode{formats}.", DROP)
