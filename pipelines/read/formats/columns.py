"""Finds the requested columns in a file, ignoring differences in case and spacing."""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache

from rlprep.pipelines.errors import DataError, suggestion
from rlprep.pipelines.read.formats.labels import OPTION_LIST
from rlprep.pipelines.source import ANY, Columns, ColumnType, IfPresent

_PARTS_OF_A_PROBLEM = ("input", "context", "body", "passage", "choices", "options")
_PARTS_OF_A_DIALOGUE = {
    **dict.fromkeys(("system", "instructions"), "make it the first message of each dialogue"),
    **dict.fromkeys(("tools", "functions"), "name it as 'tool_schemas'"),
}


class RecipeColumns(dict[str, ColumnType]):
    """The columns that a recipe names, with the recipe key of each for use in error messages."""

    def __init__(self) -> None:
        super().__init__()
        self.named_by: dict[str, str] = {}


def reads_whole_rows(columns: Columns) -> bool:
    """Tell whether whole rows go to a Python function: a user's, or the reader of verl's rows."""
    return not isinstance(columns, RecipeColumns) and list(columns) in ([], ["prompt"])


def dtype_of(wanted: ColumnType | IfPresent) -> ColumnType:
    return wanted.dtype if isinstance(wanted, IfPresent) else wanted


def read_as(name: str, columns: Columns) -> ColumnType:
    """Return the type to read a column as. A recipe's options are texts, whatever is stored."""
    dtype = dtype_of(columns[name])
    is_options = isinstance(columns, RecipeColumns) and columns.named_by.get(name) == "options"
    return OPTION_LIST if is_options and dtype is ANY else dtype


@lru_cache(maxsize=4096)
def _normalized(name: str) -> str:
    # The minus of a list position stays, so that `answers.-1` is not the column `answers.1`.
    ignored = r"[\s_\ufeff\u200b]|(?<!\.)-|-(?!\d)"
    return re.sub(ignored, "", unicodedata.normalize("NFKC", name)).casefold()


def locate(name: str, found: Collection[str]) -> tuple[str, ...] | None:
    """Return the file's column for a name, followed by the fields and positions inside it."""
    alike = [other for other in found if other == name]
    alike = alike or [other for other in found if _normalized(other) == _normalized(name)]
    if len(alike) > 1:
        raise DataError(f"it has several columns called {name!r}")
    if alike:
        return (alike[0],)
    outer, _, field = name.rpartition(".")
    return (*path, field) if outer and field and (path := locate(outer, found)) else None


def missing_from(found: Collection[str], columns: Columns) -> list[str]:
    required = (name for name, wanted in columns.items() if not isinstance(wanted, IfPresent))
    return [name for name in required if locate(name, found) is None]


def left_out(found: Collection[str], columns: Columns) -> list[str]:
    """Return the columns that a recipe doesn't use, though they sound like part of the problem."""
    used = {path[0] for name in columns if (path := locate(name, found))}
    is_dialogue = isinstance(columns, RecipeColumns) and "messages" in columns.named_by.values()
    parts = (*_PARTS_OF_A_PROBLEM, *(_PARTS_OF_A_DIALOGUE if is_dialogue else ()))
    return [name for name in found if _normalized(name) in parts and name not in used]


def remedy_for(name: str) -> str:
    """How to use a column that was left out."""
    return _PARTS_OF_A_DIALOGUE.get(_normalized(name), "use it in 'question' or 'options'")


def absent_optional(found: Collection[str], columns: Columns) -> list[str]:
    """Return each `x` of a template's `{x?}` for which there is neither `x` nor `x?`."""
    optional = (name for name in columns if isinstance(columns.get(f"{name}?"), IfPresent))
    return [name for name in optional if not (locate(name, found) or locate(f"{name}?", found))]


def require_columns(found: Collection[str], columns: Columns) -> None:
    if missing := missing_from(found, columns):
        raise no_column(missing[0], found, columns)


def no_column(name: str, found: Collection[str], columns: Columns) -> DataError:
    key = columns.named_by.get(name) if isinstance(columns, RecipeColumns) else None
    hint = suggestion(name, [other for other in found if other not in columns])
    if reads_whole_rows(columns):
        hint = " Unless its rows are in verl's format, give the keys 'question' and 'answer'."
    elif key in ("options", "meta") and "," in name:
        hint = f" Write several as [{name}]."
    named = f", which the key {key!r} names" if key else ""
    listed = ", ".join(other[:40] for other in list(found)[:30]) or "none"
    return DataError(f"it has no column {name!r}{named}.{hint} Its columns are: {listed}")


def require_fields(
    name: str, path: tuple[str, ...], fields: Collection[str], columns: Columns
) -> None:
    """Raise if a required dotted name ends in a field that is not among the struct's `fields`."""
    if path[-1] not in fields and not isinstance(columns[name], IfPresent):
        outer = ".".join(path[:-1])
        raise no_column(name, [f"{outer}.{field}" for field in fields] or [outer], columns)
