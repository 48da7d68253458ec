"""The names that become paths in a store. Nothing else is ever joined into one."""

import re

LATEST = "latest"
VERSION = "[0-9a-f]{12}"

_PART = r"[A-Za-z0-9_-][A-Za-z0-9._-]{0,99}"
_PART_RULE = "up to 100 letters, digits, '.', '_' or '-', not starting with a dot"


def release_name(text: str) -> str:
    """`owner/name`, where one word gets the owner `local`."""
    if "://" in text:  # It isn't repeated, because it may hold a secret.
        raise ValueError("a URL is not a valid name: use OWNER/NAME, and give a store to --store")
    if not re.fullmatch(f"(?:{_PART}/)?{_PART}", text):
        raise ValueError(f"{text!r} is not a valid name: use OWNER/NAME, each part {_PART_RULE}")
    return text if "/" in text else f"local/{text}"


def split_release(text: str) -> tuple[str, str]:
    """The name and the version or ref in `NAME[@VERSION|@REF]`."""
    name, at, pin = text.partition("@")
    return release_name(name), ref_name(pin) if at else LATEST


def split_name(text: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,63}", text, re.ASCII) or text.startswith("rejected-"):
        raise ValueError(f"{text!r} is not a valid split: use letters, digits, '.', '_' and '-'")
    return text


def ref_name(text: str) -> str:
    if not re.fullmatch(_PART, text):
        raise ValueError(f"{text!r} is not a valid version or ref: use {_PART_RULE}")
    return text
