"""Reads a dialogue in OpenAI's, ShareGPT's or the Responses API's form as plain messages.

Calls and reasoning are written into the assistant's text, which every chat template is given.
Whatever has no place in such a message raises ValueError.
"""

import json
import re
from typing import Any, NamedTuple

from rlprep.pipelines.read.formats.values import as_text, conformed
from rlprep.pipelines.rows.tool_schemas import object_in, structure_in
from rlprep.pipelines.source import IMAGES, Record
from rlprep.schemas.row_rules import MEDIA_TAGS, ROLES

_ROLES = {
    **{role: role for role in ROLES},
    "developer": "system",
    "human": "user",
    **dict.fromkeys(("gpt", "model", "function_call", "reasoning"), "assistant"),
    **dict.fromkeys(("observation", "function", "function_call_output"), "tool"),
}
_TEXT_PARTS = ("text", "input_text", "output_text", "summary_text", "reasoning_text")
_IMAGE_PARTS = ("image", "image_url", "input_image")
# These say how a message was stored or trained on, and no model reads them.
_BOOKKEEPING = ("id", "status", "call_id", "tool_call_id", "annotations", "weight", "loss")
_DATA_URL = re.compile(r"data:image/[\w.+-]+;base64,")


class Dialogue(NamedTuple):
    messages: list[Record]
    images: list[Record]
    """The images whose bytes stood in the messages."""
    places: list[int]
    """For each item of the input, the place of the message that it became part of."""


def read_dialogue(cell: str | None, name: str, *, has_images: bool = False) -> Dialogue:
    """`has_images` says that a column holds the images, so that a part only marks the place."""
    items = structure_in(cell, name)
    if not (isinstance(items, list) and items):
        raise ValueError(f"{name} is not a list of messages" if items else f"{name} is empty")
    reader, places = _Reader(has_images), []
    for place, item in enumerate(items):
        reader.add(object_in(item, f"{name}[{place}]"), f"{name}[{place}]")
        places.append(len(reader.messages) - 1)
    return Dialogue(reader.messages, reader.images, places)


class _Reader:
    def __init__(self, has_images: bool) -> None:
        self.has_images = has_images
        self.messages: list[Record] = []
        self.images: list[Record] = []
        self.calls: list[tuple[object, str]] = []
        """The id and the name of each call so far."""
        self.answered: list[int] = []
        """For each of the results that now end the dialogue, the place of its call."""

    def add(self, item: Record, where: str) -> None:
        """Each step pops the fields that it has a place for, and none may be left."""
        form, speaker = item.pop("type", None), item.pop("role", None) or item.pop("from", None)
        said = str(speaker or form if form in (None, "message", *ROLES, "human") else form).lower()
        if not (role := _ROLES.get(said := said.strip())):
            what = f"the unknown role or type {said[:40]!r}" if speaker or form else "no role"
            raise ValueError(f"{where} has {what}")
        key = next((k for k in ("content", "value", "output") if item.get(k) is not None), "")
        content, images = item.pop(key, None), len(self.images)
        if role == "assistant":
            text = self._reply(said, content, item, where)
        else:
            text = self._text(content, where, is_result=role == "tool")
        last = self.messages[-1] if self.messages else {}
        if role == "tool":
            self._add_result(text, item, where, may_move=images == len(self.images))
        elif role == "assistant" == last.get("role"):
            last["content"] = "\n".join(filter(None, (last["content"], text)))
        elif role != "system" or text.strip():
            self.messages.append({"role": role, "content": text})
            self.answered = []
        if lost := [k for k, value in item.items() if value and k not in _BOOKKEEPING]:
            raise ValueError(f"{where} has the field {lost[0][:40]!r}, which would be lost")

    def _reply(self, said: str, content: Any, item: Record, where: str) -> str:
        thought = item.pop("reasoning_content", None) or item.pop("reasoning", None)
        calls = item.pop("tool_calls", None) or item.pop("function_call", None)
        if said == "reasoning":
            summary = item.pop("summary", None)
            if thought := content or summary:
                item.pop("encrypted_content", None)
            content = None
        elif said == "function_call":
            own = {key: item.pop(key, None) for key in ("name", "arguments", "call_id")}
            calls, content = content or own, None
        if isinstance(calls, str):
            calls = structure_in(json.dumps(calls), f"the call in {where}")
        calls = calls if isinstance(calls, list) else [calls] if calls else []
        thought = self._text(thought, where).strip()
        pieces = [thought and f"<think>\n{thought}\n</think>", self._text(content, where)]
        return "\n".join(filter(None, pieces + [self._call(call, where) for call in calls]))

    def _call(self, given: Any, where: str) -> str:
        call = object_in(given, where := f"a call in {where}")
        function = object_in(call.get("function") or call, where)
        if not (isinstance(name := function.get("name"), str) and name):
            raise ValueError(f"{where} has no name")
        given = next(
            filter(None, map(function.get, ("arguments", "parameters", "args", "input"))), None
        )
        written = {"name": name, "arguments": object_in(given, f"`arguments` of {where}")}
        self.calls.append((call.get("call_id") or call.get("id"), name))
        return f"<tool_call>\n{json.dumps(written, ensure_ascii=False)}\n</tool_call>"

    def _add_result(self, text: str, item: Record, where: str, *, may_move: bool) -> None:
        """Ids are not kept, so results are put in the order of their calls."""
        id_, name = item.get("tool_call_id") or item.get("call_id"), item.pop("name", None)
        if name and all(name != called for _, called in self.calls):
            text = f"{name}: {text}"
        known = [n for n, (other, _) in enumerate(self.calls) if id_ and other == id_]
        call = known[-1] if known else len(self.calls)
        later = sum(other > call for other in self.answered)
        if later and not may_move:
            raise ValueError(f"{where} has an image, and is out of the order of the calls")
        self.messages.insert(len(self.messages) - later, {"role": "tool", "content": text})
        self.answered.append(call)

    def _text(self, content: Any, where: str, *, is_result: bool = False) -> str:
        parts = content if isinstance(content, list) else [content]
        types = [part.get("type") if isinstance(part, dict) else None for part in parts]
        is_data = not isinstance(content, str | None) and not any(
            each in (*_TEXT_PARTS, *_IMAGE_PARTS, "input_file") for each in types
        )
        if is_result and is_data:
            return str(as_text(json.dumps(content, ensure_ascii=False), where))
        return "\n".join(self._part(part, where) for part in parts)

    def _part(self, part: Any, where: str) -> str:
        if not isinstance(part, dict):
            return as_text(part, where) or ""
        form = part.get("type") or ("text" if "text" in part else None)
        if form in _TEXT_PARTS:
            return as_text(part.get("text"), where) or ""
        if form not in _IMAGE_PARTS:
            raise ValueError(f"{where} has a part of the type {str(form)[:40]!r}, which is no text")
        image = part.get("image_url") or part.get("image") or part.get("url")
        encoded = None
        if isinstance(image, dict):
            encoded, image = image.get("bytes"), image.get("url")
        if isinstance(image, str) and (opening := _DATA_URL.match(image)):
            encoded = image[opening.end() :]
        if encoded and self.has_images:
            raise ValueError(f"{where} holds an image, and so does `images`: give them in one")
        if not (encoded or self.has_images):
            raise ValueError(f"{where} has an image without bytes, which no trainer could show")
        self.images += conformed([{"bytes": encoded}], where, IMAGES) if encoded else []
        return MEDIA_TAGS["images"]


def last_user(messages: list[Any]) -> int | None:
    """The place of the user's last message, which is a dialogue's question."""
    return max((n for n, m in enumerate(messages) if m and m["role"] == "user"), default=None)
