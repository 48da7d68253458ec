"""The kinds of value that a recipe's keys take."""

import codecs
import math
import re
from pathlib import Path
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator

from rlprep.schemas.names import split_name

_DATA_SUFFIX = r"\.(?:parquet|jsonl?|ndjson|[ct]sv|txt|xlsx?|gz|bz2|xz|zst|zip|py|ya?ml)$"


def location(text: str) -> str:
    if not text.strip():
        raise ValueError("the location is empty")
    return without_secrets(text)


def without_secrets(text: str) -> str:
    """A name, path or URL that is safe to write into a manifest, a log or a flow run.

    A web URL loses its fragment, which no server sees. Anywhere else, `#` is part of a name.
    """
    if re.search(r"(?is)://(?:[^/]*:.*@|.*\?)|\b(?:https?|s3a?|gc?s)://[^/]*@", text):
        raise ValueError(
            "a URL may hold no password and no query, because it is printed and stored; "
            "put credentials in the environment"
        )
    return re.sub(r"(?is)(\bhttps?://[^#]*)#.*", r"\1", text)


def locations(texts: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(location, texts))


def checked_places(value: Any) -> Any:
    """Runs before pydantic, which would report one fault once for each shape that `from` takes."""
    by_split = value if isinstance(value, dict) else {"train": value}
    for split, places in by_split.items():
        split_name(str(split))
        several = places if isinstance(places, list | tuple) else [places]
        if not several or not all(isinstance(place, str) for place in several):
            raise ValueError("give a location, a list of them, or those of each split")
        for place in several:
            location(place)
    return value


def is_hub_id(text: str) -> bool:
    """Whether the text has the shape of a Hub id, as a relative path to a folder may too."""
    has_shape = re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", text, re.ASCII)
    return bool(has_shape) and not re.search(_DATA_SUFFIX, text, re.IGNORECASE)


def anchored(value: Any, folder: Path, *, may_be_hub_id: bool = True) -> Any:
    """A location, or several, with relative paths taken from this folder."""
    if isinstance(value, dict):
        return {key: anchored(item, folder, may_be_hub_id=False) for key, item in value.items()}
    if isinstance(value, tuple):
        return tuple(anchored(item, folder, may_be_hub_id=False) for item in value)
    is_on_hub = may_be_hub_id and is_hub_id(value) and not (folder / value).exists()
    return value if is_on_hub or re.match(r"~|[a-zA-Z0-9]{2,}:", value) else str(folder / value)


def time_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f"{name!r} is no time zone; use a name such as Europe/Oslo") from None
    return name


def encoding_name(name: str) -> str:
    try:
        b"a".decode(name, "replace")
    except (LookupError, ValueError):
        raise ValueError(f"{name!r} is no encoding; use a name such as cp1252 or gbk") from None
    return codecs.lookup(name).name


def one_or_several(value: object) -> object:
    """A key that takes a list takes one text too."""
    return [value] if isinstance(value, str) else value


def scorer_text(text: str) -> str:
    file, _, function = text.rpartition(":")
    if re.fullmatch(r"[\w.-]+", text) and not text.endswith(".py"):
        return text
    if not (file.endswith(".py") and function.isidentifier()):
        raise ValueError("give a scorer's name, or your own as path/to/file.py:function")
    location(file)
    return text


def rising(ends: tuple[float, float]) -> tuple[float, float]:
    if not -math.inf < ends[0] < ends[1] < math.inf:
        raise ValueError("give the lowest score and then the highest, as in [-1, 1]")
    return ends


Location = Annotated[str, AfterValidator(location)]
Locations = Location | tuple[Location, ...]
Places = Annotated[Locations | dict[str, Locations], BeforeValidator(checked_places)]
Texts = Annotated[tuple[str, ...], BeforeValidator(one_or_several)]
