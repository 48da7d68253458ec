"""What is wrong with one row, as verl would be given it."""

import io
from collections.abc import Iterator
from typing import Any

from rlprep.pipelines.check.faults import Fault, Stage
from rlprep.pipelines.rows.optional_columns import PLAIN_AGENT
from rlprep.pipelines.source import Record

DROP = "Mend or drop these rows. An rlprep build sets them aside."

_ROLES = ("system", "developer", "user", "assistant", "tool")
_TAGS = {"images": "<image>", "videos": "<video>", "audios": "<audio>"}


def part(row: Record, column: str) -> Record:
    """A struct column's fields, or none where it is null or no struct."""
    value = row.get(column)
    return value if isinstance(value, dict) else {}


def row_faults(row: Record, *, decodes_images: bool) -> Iterator[Fault]:
    """A missing column is the schema's fault, and passed over here.

    `decodes_images` says that the images are of Hugging Face's type, which can open a path.
    """
    if "prompt" in row:
        yield from _prompt_faults(row["prompt"])
    if isinstance(row.get("prompt"), list) and any(row.get(column) for column in _TAGS):
        yield from _tag_faults(row)
    for image in row.get("images") or ():
        yield from _image_faults(image, decodes_images)
    if row.get("data_source", "") is None:
        yield Fault("null_source", "reward", "data_source", "It is null.", DROP)
    if "reward_model" in row:
        yield from _truth_faults(row)
    if row.get("agent_name", "") is None:
        remedy = f"Set it on every row: {PLAIN_AGENT!r} for one without tools."
        yield Fault("null_agent", "rollout", "agent_name", "It is null.", remedy)
    if uses_tools(row):
        yield from _tool_faults(part(row, "extra_info"))


def uses_tools(row: Record) -> bool:
    if agent := row.get("agent_name"):
        return bool(agent != PLAIN_AGENT)
    info = part(row, "extra_info")
    return bool(info.get("need_tools_kwargs") or any(part(info, "tools_kwargs").values()))


def _prompt_faults(prompt: Any) -> Iterator[Fault]:
    def fault(code: str, stage: Stage | None, message: str) -> Fault:
        return Fault(code, stage, "prompt", message, DROP)

    if prompt is None:
        yield fault("null_prompt", "read", "It is null.")
        return
    if not prompt or not isinstance(prompt, list):
        yield fault("empty_prompt", "rollout", "It holds no messages.")
        return
    for place, message in enumerate(prompt):
        fields = message if isinstance(message, dict) else {}
        if lacking := [key for key in ("role", "content") if fields.get(key) is None]:
            if not fields.get("tool_calls"):
                yield fault("null_message", "rollout", f"prompt[{place}] has no {lacking[0]}.")
                return
        elif fields["role"] not in _ROLES:
            role = str(fields["role"])[:40]
            yield fault("odd_role", None, f"Chat templates may drop or refuse the role {role!r}.")
    if not any(str(message.get("content") or "").strip() for message in prompt):
        yield fault("blank_prompt", None, "Its text is blank.")
    elif prompt[-1].get("role") == "assistant":
        yield fault("answered_prompt", None, "It ends with the assistant's own message.")


def _tag_faults(row: Record) -> Iterator[Fault]:
    texts = [m.get("content") for m in row["prompt"] if isinstance(m, dict)]
    for column, tag in _TAGS.items():
        tags = sum(text.count(tag) for text in texts if isinstance(text, str))
        if tags != (count := len(row.get(column) or ())):
            message = f"The prompt has {tags} {tag} tags, and the row {count} {column}."
            yield Fault("tag_count", "read", column, message, f"Give each one tag. Or: {DROP}")


def _image_faults(image: Any, opens_paths: bool) -> Iterator[Fault]:
    from PIL import Image  # Slow to import, and most files have no images.

    if not isinstance(image, str | dict):
        yield Fault("bad_image", "read", "images", "An image is no struct and no path.", DROP)
    elif isinstance(image, str) or "bytes" not in image or (opens_paths and not image["bytes"]):
        message = "An image is only a path or URL, which was not opened."
        yield Fault("image_path", None, "images", message, "See that every node can reach it.")
    else:
        stage: Stage = "read"
        try:
            with Image.open(io.BytesIO(image["bytes"])) as opened:
                # For a plain struct, verl reads only the header until the rollout.
                stage = "read" if opens_paths else "rollout"
                opened.load()
        except Exception:  # Each image format's decoder has its own exceptions.
            yield Fault("bad_image", stage, "images", "An image's bytes don't decode.", DROP)


def _truth_faults(row: Record) -> Iterator[Fault]:
    reward, column = part(row, "reward_model"), "reward_model.ground_truth"
    if reward.get("style") == "model":
        return
    if (truth := reward.get("ground_truth")) is None:
        yield Fault("null_truth", "reward", column, "It is null.", DROP)
    elif isinstance(truth, str) and not truth.strip():
        yield Fault("empty_truth", None, column, "It is empty, so no response is right.", DROP)


def _tool_faults(info: Record) -> Iterator[Fault]:
    tools = info.get("tools_kwargs", {})
    if tools is None or (isinstance(tools, dict) and None in tools.values()):
        yield Fault(
            "null_tool",
            "rollout",
            "extra_info.tools_kwargs",
            "It is null for a tool. A call of that tool gives the model an error text, and the "
            "rollout is scored all the same.",
            "Give every row arguments for every tool, or convert the file with rlprep.",
        )
