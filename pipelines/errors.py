"""What can go wrong, sorted by who can mend it. Every message names a cause and a remedy."""

import difflib
from collections.abc import Iterable


class RlprepError(Exception):
    """A failure whose message is meant for the user."""


class UsageError(RlprepError):
    """The request is wrong: an unknown name, a bad option."""


class DataError(RlprepError):
    """The input or the store holds something that can't be used. A retry would fail alike."""


class ServiceError(RlprepError):
    """The Hub, the store or Prefect refused, or could not be reached."""


class PassingError(ServiceError):
    """A fault that a retry may cure, such as a 429, a 503 or a dropped connection."""


class NoAnswerError(PassingError):
    """A request timed out. It has used up most of the user's patience, so it is retried once."""


def suggestion(wanted: str, known: Iterable[str]) -> str:
    """A sentence, with its leading space, that offers the nearest known name; or nothing."""
    by_key: dict[str, str] = {}
    for name in known:
        by_key |= {name.casefold(): name, name.rpartition("/")[2].casefold(): name}
    nearest = difflib.get_close_matches(wanted.casefold(), by_key, n=1)
    return f" Did you mean {by_key[nearest[0]]}?" if nearest else ""
