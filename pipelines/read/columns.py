"""Finding the wanted columns among a file's, whatever their case and spacing."""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache

from pipelines.errors import DataError, suggestion
from pipelines.source import Columns, ColumnType, IfPresent


def dtype_of(wanted: ColumnType | IfPresent) -> ColumnType:
    return wanted.dtype if isinstance(wanted, IfPresent) else wanted


@lru_cache(maxsize=4096)
def _plain(name: str) -> str:
    return re.sub(r"[\s_\-\ufeff\u200b]+", "", unicodedata.normalize("NFKC", name)).casefold()


def locate(name: str, found: Collection[str]) -> tuple[str, ...] | None:
    """The file's column for a name, and then the fields to follow inside it."""
    alike = [other for other in found if other == name]
    alike = alike or [other for other in found if _plain(other) == _plain(name)]
    if len(alike) > 1:
        raise DataError(f"it has several columns called {name!r}")
    if alike:
        return (alike[0],)
    outer, dot, field = name.rpartition(".")
    return (*path, field) if dot and (path := locate(outer, found)) else None


def missing_from(found: Collection[str], columns: Columns) -> list[str]:
    required = (name for name, wanted in columns.items() if not isinstance(wanted, IfPresent))
    return [name for name in required if locate(name, found) is None]


def require_columns(found: Collection[str], columns: Columns) -> None:
    if not (missing := missing_from(found, columns)):
        return
    name, listed = missing[0], ", ".join(other[:40] for other in list(found)[:30]) or "none"
    hint = suggestion(name, [other for other in found if other not in columns])
    if list(columns) == ["prompt"]:
        hint = " Unless its rows are in verl's format, give the keys 'question' and 'answer'."
    raise DataError(f"it has no column {name!r}.{hint} Its columns are: {listed}")
