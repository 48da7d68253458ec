"""Our errors, sorted by who can mend them, and helpers for the text of their messages."""

import difflib
import re
from collections.abc import Iterable


class RlprepError(Exception):
    """A failure whose message is meant for the user."""

    def __init__(self, message: str) -> None:
        super().__init__(redacted(message))


class UsageError(RlprepError):
    """The request is wrong: an unknown name, a bad option."""


class DataError(RlprepError):
    """The input or the store holds something that can't be used. A retry would fail alike."""


class ServiceError(RlprepError):
    """The Hub, the store or Prefect refused, or could not be reached."""


class TransientError(ServiceError):
    """A fault that a retry may cure, such as a 429, a 503 or a dropped connection."""


class NoAnswerError(TransientError):
    """A request timed out. It has used up most of the user's patience, so it is retried once."""


def redacted(text: str) -> str:
    """The text without the password, the token or the signed query of any URL in it."""
    text = re.sub(r"(?<=://)[^\s/:]*:\S*@", "", text)
    # Only HTTP takes a lone word as a secret. For Azure it is the container.
    text = re.sub(r"(https?://)[^\s/]*@", r"\1", text)
    return re.sub(r"(://[^\s?]*)\?[^\s'\"]+", r"\1", text)


def first_line(error: BaseException) -> str:
    """The start of a library's error message, to quote in one of ours."""
    return str(error).strip().partition("\n")[0][:300].rstrip(".") or type(error).__name__


def suggestion(wanted: str, known: Iterable[str], likeness: float = 0.6) -> str:
    """A sentence, with its leading space, that offers the nearest known name; or nothing."""
    by_key: dict[str, str] = {}
    for name in known:
        by_key |= {name.casefold(): name, name.rpartition("/")[2].casefold(): name}
    nearest = difflib.get_close_matches(wanted.casefold(), by_key, n=1, cutoff=likeness)
    return f" Did you mean {by_key[nearest[0]]}?" if nearest else ""


def excerpt(text: str, width: int = 90) -> str:
    """The start of a text, on one line."""
    line = " ".join(text[: width * 10].split())
    return line if len(line) <= width else f"{line[: width - 1]}…"


_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def visible(text: str) -> str:
    """Spell out, as `\\x1b`, the characters that would drive a terminal or reorder other text."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)
