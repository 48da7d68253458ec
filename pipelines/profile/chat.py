"""A row as chat messages, and a server's message as the text that training would see."""

import base64
import io
import json
import re
from typing import Any

from rlprep.pipelines.source import Record


def messages_of(row: Record) -> list[dict[str, Any]]:
    """Each `<image>` tag becomes the row's next image, as it does in verl."""
    urls = [_data_url(image["bytes"]) for image in row.get("images") or ()]
    messages = []
    for message in row["prompt"]:
        content = message["content"]
        if urls and "<image>" in content:
            content = [
                {"type": "image_url", "image_url": {"url": urls.pop(0)}}
                if part == "<image>"
                else {"type": "text", "text": part}
                for part in filter(None, re.split("(<image>)", content))
            ]
        messages.append({"role": message["role"], "content": content})
    return messages


def _data_url(data: bytes) -> str:
    from PIL import Image

    with Image.open(io.BytesIO(data)) as image:
        if (kind := image.format or "") not in ("PNG", "JPEG"):  # Every server reads these two.
            mode = "RGBA" if image.has_transparency_data else "RGB"
            image.convert(mode).save(converted := io.BytesIO(), kind := "PNG")
            data = converted.getvalue()
    return f"data:image/{kind.lower()};base64,{base64.b64encode(data).decode()}"


def response_text(message: dict[str, Any]) -> str:
    """Put back the reasoning and the tool calls that the server's parsers took out."""
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "".join(part.get("text") or "" for part in content)
    calls = [_call_text(call["function"]) for call in message.get("tool_calls") or ()]
    text = "\n".join(filter(None, [content.rstrip("\n") if calls else content, *calls]))
    if reasoning := message.get("reasoning") or message.get("reasoning_content"):
        # With nothing after it, the thinking never ended, and an answer inside it doesn't count.
        ending = "\n</think>\n\n" + text.lstrip("\n") if text else ""
        text = "<think>\n" + reasoning.strip("\n") + ending
    return text.encode(errors="replace").decode()  # UTF-8 can't hold a lone surrogate.


def _call_text(function: dict[str, Any]) -> str:
    """Arguments stay as the model wrote them, so that broken ones score as broken."""
    name, arguments = json.dumps(function["name"], ensure_ascii=False), function.get("arguments")
    if not (arguments and isinstance(arguments, str)):
        arguments = json.dumps(arguments or {}, ensure_ascii=False)
    return f'<tool_call>\n{{"name": {name}, "arguments": {arguments}}}\n</tool_call>'
