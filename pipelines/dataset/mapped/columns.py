"""The expressions for a recipe's columns, and for its templates such as `{story} {hint?}`."""

import re
from string import Formatter

import polars as pl

from rlprep.pipelines.errors import UsageError
from rlprep.pipelines.kinds.base import unquoted
from rlprep.pipelines.read.formats.columns import RecipeColumns, dtype_of
from rlprep.pipelines.source import ANY, ColumnType, IfPresent

_BRACES = "Write a column as {name}, and a brace of your own twice: {{ }}."
_PAIRS = ("()", "[]", "{}", '""', "''", "$$")


def is_pattern(name: str) -> bool:
    """Whether polars would take this column's name for a pattern that selects other columns."""
    return name == "*" or (name.startswith("^") and name.endswith("$"))


class MappedColumns:
    """Collects the columns that expressions ask for. The first use of one decides its type."""

    def __init__(self) -> None:
        self.wanted = RecipeColumns()
        self.prepared: dict[str, pl.Expr] = {}

    def use(self, key: str, name: str, dtype: ColumnType, *, is_optional: bool = False) -> pl.Expr:
        if is_pattern(name):
            raise UsageError(f"{key}: {name!r} looks like a pattern. Name each column in full.")
        wanted: dict[str, ColumnType | IfPresent] = self.wanted  # type: ignore[assignment]
        first = wanted.setdefault(name, IfPresent(dtype) if is_optional else dtype)
        if not is_optional:
            wanted[name] = dtype_of(first)
            self.wanted.named_by.setdefault(name, key)
        return pl.col(name)

    def is_json(self, name: str) -> bool:
        return dtype_of(self.wanted[name]) is ANY

    def once(self, name: str, value: pl.Expr) -> pl.Expr:
        """A column that is worked out once for each batch, however many expressions use it."""
        self.prepared[hidden := f"\0{name}"] = value
        return pl.col(hidden)

    def text(
        self, key: str, name: str, dtype: ColumnType = pl.String, *, is_optional: bool = False
    ) -> pl.Expr:
        """A cell without the padding and line ends that depend on how its file was saved."""
        cell = self.use(key, name, dtype, is_optional=is_optional)
        cell = unquoted(cell) if self.is_json(name) else cell.str.strip_chars()
        return cell.str.replace_all("\r\n", "\n", literal=True).replace("", None)

    def filled(self, key: str, template: str, dtype: ColumnType = pl.String) -> pl.Expr:
        """The text of a column or a template. It is null if a column that it needs is empty."""
        if "{" not in template:
            return self.text(key, template, dtype)
        literals, names = _parsed(key, template)
        parts = []
        for place, name in enumerate(names):
            before, after = literals[place : place + 2]
            if name == "?" or not name.endswith("?"):
                parts += [pl.lit(before), self.text(key, name)]
                continue
            # The question mark may also be the end of a column's name, as in `Why?`.
            cell = pl.coalesce(self.text(key, n, is_optional=True) for n in (name, name[:-1]))
            closing = _closing(before, after, is_first=place == 0)
            literals[place + 1] = after.removeprefix(closing)
            parts.append((before + cell + closing).fill_null(""))
        return pl.concat_str(*parts, pl.lit(literals[-1])).str.strip_chars().replace("", None)


def _parsed(key: str, template: str) -> tuple[list[str], list[str]]:
    """The texts before, between and after a template's columns, and the columns' names."""
    try:
        pieces = list(Formatter().parse(template))
    except ValueError as error:
        raise UsageError(f"{key}: {error}. {_BRACES}") from None
    literals, names = [""], []
    for literal, column, spec, conversion in pieces:
        literals[-1] += literal
        if column is not None:
            # Python would format with `!` and `:`. Here they are part of a column's name.
            name = column + (f"!{conversion}" if conversion else "") + (f":{spec}" if spec else "")
            if not name:
                raise UsageError(f"{key}: {{}} names no column. {_BRACES}")
            names.append(name)
            literals.append("")
    if not names:
        raise UsageError(f"{key}: the template names no column. {_BRACES}")
    return literals, names


def _closing(before: str, after: str, *, is_first: bool) -> str:
    """The start of the text after an optional column that would be left dangling without it."""
    if before[-1:] + after[:1] in _PAIRS:
        return after[:1]
    dangling = re.match(r"\s*[.,:;|-]+\s+", after) if is_first else None
    return dangling[0] if dangling else ""
