"""Reads what a row in verl's format shows to the model: its messages and its images."""

import io
import re
from collections.abc import Mapping
from typing import Any

from rlprep.pipelines.errors import first_line
from rlprep.pipelines.kinds.base import listed
from rlprep.pipelines.read.formats.values import as_json, conformed, parsed_list
from rlprep.pipelines.rows.dialogue import read_dialogue
from rlprep.pipelines.rows.tool_schemas import tools_section, with_section
from rlprep.pipelines.source import IMAGES, MESSAGES, Record, Source


def prompt_of(row: Record) -> tuple[list[Any], bool]:
    """The prompt, and whether it was more than plain messages. Its images join the row's."""
    given = listed(row.pop("prompt", None))
    if isinstance(given, str) and not re.match(r"""\s*\[\s*\{\s*["']""", given):
        given = [{"role": "user", "content": given}]
    written = parsed_list(given) if isinstance(given, str) else given
    written = [written] if isinstance(written, Mapping) else written
    if isinstance(written, list) and not all(map(_is_plain, written)):
        has_images = bool(listed(row.get("images")))
        dialogue = read_dialogue(as_json(written, "prompt"), "prompt", has_images=has_images)
        row.update({"images": dialogue.images} if dialogue.images else {})
        return dialogue.messages, True
    if not isinstance(messages := conformed(given, "prompt", MESSAGES), list):
        raise ValueError("prompt is missing")
    return messages, False


def _is_plain(message: object) -> bool:
    return not isinstance(message, Mapping) or not (
        isinstance(listed(message.get("content")), list)
        or any(listed(value) for key, value in message.items() if key not in ("role", "content"))
    )


def with_system(source: Source, messages: list[Any]) -> list[Any]:
    """The recipe's system message replaces the row's, except for the tools that it offers."""
    if source.system is None:
        return messages
    system = [{"role": "system", "content": source.system}] if source.system else []
    others = [message for message in messages if not is_system(message)]
    return with_section(system + others, tools_section(messages))


def is_system(message: Record | None) -> bool:
    return message is not None and message["role"] == "system"


def text_of(messages: list[Any]) -> str:
    return "\n\n".join(message["content"] or "" for message in messages if message)


def images_of(given: Any) -> Record:
    if (given := listed(given)) is None:
        return {}
    if not (isinstance(given, str) and given.lstrip().startswith("[")):
        given = [_image(each) for each in (given if isinstance(given, list) else [given])]
    images = conformed(given, "images", IMAGES)
    return {"images": images} if images else {}


def _image(image: Any) -> object:
    """verl also takes a path or a Pillow image. A path is refused later, for lack of bytes."""
    if isinstance(image, str | bytes):
        return {"path" if isinstance(image, str) else "bytes": image}
    if isinstance(image, Mapping) and image.get("bytes") is not None:
        # verl hands fields such as `max_pixels` to the image processor.
        for key, value in image.items():
            if key not in ("bytes", "path") and listed(value):
                raise ValueError(f"images has an image with the field {key!r}, which would be lost")
    if not hasattr(image, "getbands"):
        return image
    encoded = io.BytesIO()
    try:
        image.convert("RGB").save(encoded, "PNG")  # verl converts to RGB too.
    except (OSError, SyntaxError, SystemError) as error:
        raise ValueError(f"images has an image that can't be read: {first_line(error)}") from None
    return {"bytes": encoded.getvalue()}
