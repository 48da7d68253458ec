"""Our errors, sorted by who can mend them, and helpers for the text of their messages."""

import difflib
import errno
import os
import re
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path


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


_SECRETS = [
    # A password may hold any character. A path has one slash where its URL had two.
    r"(://|\b(?:https?|s3a?):/)[^\s/:\[]*:(?!\d+(?:[/\s]|\W?$|\W\s)).*@",
    r"(://|\b(?:https?|s3a?):/)[^\s/:]*:(?:\S*|\d+ [^/'\"\n]*)@",
    # A lone word is a token, except to services such as Azure, where it is the container.
    r"(\b(?:https?|s3a?|gc?s)://?)[^\s/]*@",
    r"((?:://|\b(?:https?|s3a?):/)[^\s?]*)\?[^\s'\"]+",
    r"(\bhttps?:/[^\s#]*)#[^\s'\"]+",
    # Elsewhere `#` may be part of a name, so it is cut only after a file's suffix.
    r"(://[^\s#]*/[^\s#/]*\.\w+)#[^\s'\"]+",
    # Pydantic quotes both ends of a long input, so what is left of a URL doesn't look like one.
    r"(, )input_value=.*, (?=input_type=)",
]


def redacted(text: str) -> str:
    """The text without the password, the token, the query or the fragment of any URL in it."""
    for secret in _SECRETS:
        text = re.sub(secret, r"\1", text, flags=re.IGNORECASE)
    return text


def local_only(path: Path) -> Path:
    """Refuse a URL that was given as a path, or its password would become a folder's name."""
    if re.match(r"\w\w+:/", str(path)):
        raise UsageError("A URL was given where only a local file or folder can be used.")
    return path


def redacted_cause(error: BaseException) -> BaseException:
    """The error, to chain to one of ours. If it quotes a secret, its redacted traceback instead."""
    text = "".join(traceback.format_exception(error))
    return error if (safe := redacted(text)) == text else Exception(safe)


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """The error, and each one that it was raised from."""
    seen = []
    while error is not None and error not in seen:
        yield error
        seen.append(error)
        error = error.__cause__


_NO_ROOM = (*map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)), "disk is full")


@contextmanager
def full_tmpdir_errors() -> Iterator[None]:
    """Wraps work that writes only under TMPDIR, so that no input is blamed for a full disk."""
    try:
        yield
    except Exception as error:
        said = " ".join(
            str(cause)
            for cause in causes(error)
            if isinstance(cause, OSError) or hasattr(cause, "sqlite_errorcode")
        )
        # Some libraries keep only the words of an error, and not its number.
        for words in _NO_ROOM:
            if words in said:
                from tempfile import tempdir  # It is set once a temporary file has been made.

                raise ServiceError(
                    f"The temporary folder {tempdir or os.environ.get('TMPDIR', '/tmp')} is full "
                    f"({words}). Set TMPDIR to a folder with room for the uncompressed dataset."
                ) from error
        raise


def first_line(error: BaseException) -> str:
    """The start of a library's error message, to quote in one of ours."""
    line = redacted(str(error).strip().partition("\n")[0][:3000])
    return line[:300].rstrip(".") or type(error).__name__


def unexpected(error: BaseException) -> str:
    """The sentence for an error that is none of ours."""
    return redacted(f"Unexpected {type(error).__name__}: {first_line(error)}.")


def counted(number: int, noun: str) -> str:
    """Such as `1 row` or `1,200 rows`."""
    return f"{number:,} {noun}{'s' * (number != 1)}"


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
