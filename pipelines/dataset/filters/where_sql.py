"""Turns the text of `where` into a polars expression that judges each row alone.

A CSV cell or a field of `meta` has no type, and a type guessed from one batch could differ in the
next. So each use of a name gets its type from the expression: a number in `level >= 3`, and text in
`level LIKE '3%'`. Polars parses the SQL, and the names in its tree are replaced by typed columns.
"""

import io
import json
import re
from typing import Any, Literal, NamedTuple

import polars as pl

from rlprep.pipelines.errors import UsageError, excerpt, first_line

Type = Literal["text", "number", "boolean", "list"]
DTYPES: dict[Type, pl.DataType] = {
    "text": pl.String(),
    "number": pl.Float64(),
    "boolean": pl.Boolean(),
    "list": pl.List(pl.String),
}

_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|--[^\n]*""")
_ONE_ROW = "It judges each row alone, so it can't hold an aggregate, a window or chance."
# These are sought before polars sees the text, since it would open a subquery's file to plan it.
_REFUSED = {
    r";": "Give one expression, and join conditions with AND or OR.",
    r"\$|/\*|#|//|(\b(?!in|or)\w{1,2}|&)'": "Write texts as 'text', and comments after --.",
    r"\bselect\b|\(\s*(from|with|values|table)\b|\bread_\w+\s*\(": (
        "It can't hold a query or read a file. Give only a condition, such as level >= 3."
    ),
    r"\bover\s*\(": _ONE_ROW,
    r"\b(current_(date|time|timestamp)|localtime(stamp)?)\b|\bnow\s*\(": (
        "It can't read the clock, because a recipe must give the same rows each time."
    ),
}
_COMPARISONS = ("Eq", "NotEq", "Lt", "LtEq", "Gt", "GtEq", "EqValidity", "NotEqValidity")
_LOGIC = ("And", "Or", "Xor", "LogicalAnd", "LogicalOr")
_NULL = json.loads(pl.lit(None).meta.serialize(format="json"))


class Use(NamedTuple):
    """A name, read as one type."""

    name: str
    type: Type

    @property
    def column(self) -> str:
        return f"{self.type} {self.name}"


def refused(text: str, why: str) -> UsageError:
    return UsageError(f"where: `{excerpt(text)}` can't be used. {why}")


def parse(text: str) -> tuple[pl.Expr, tuple[Use, ...]]:
    """The condition, and the typed columns that it reads."""
    bare = _QUOTED.sub(lambda found: {"'": "''", "-": " "}.get(found[0][0], " "), text)
    for pattern, why in _REFUSED.items():
        if re.search(pattern, bare, re.IGNORECASE):
            raise refused(text, why)
    typer = _Typer(text)
    try:
        tree = json.loads(pl.sql_expr(text.strip()).meta.serialize(format="json"))
        condition = _expression(typer.typed(tree, "boolean"))
        schema, facts = {use.column: DTYPES[use.type] for use in typer.uses}, condition.meta
        if schema and (facts.is_scalar(schema=schema) or not facts.is_row_separable(schema=schema)):
            raise refused(text, _ONE_ROW)
        if (dtype := typer.dtype(condition)) != pl.Boolean:
            raise refused(text, f"It gives {dtype}, not true or false. Compare it with a value.")
    except RecursionError:
        raise refused(
            text, "It is too long. List values with IN, or group conditions in brackets."
        ) from None
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, UnicodeError) as error:
        example = "level >= 3 AND \"my source\" IN ('amc', 'aime')"
        raise refused(text, f"Polars says: {first_line(error)}. An example: {example}") from None
    read = condition.meta.root_names()
    return condition, tuple(use for use in typer.uses if use.column in read)


def both(first: str, second: str) -> str:
    """One condition that needs both. The line breaks end any comment."""
    for text in first, second:
        parse(text)  # Once they are joined, a stray bracket could pair with one of ours.
    return f"({first}\n) AND ({second}\n)"


def conditions(condition: pl.Expr) -> list[pl.Expr]:
    """The parts of a condition that its outermost ANDs join."""
    match json.loads(condition.meta.serialize(format="json")):
        case {"BinaryExpr": {"op": "And" | "LogicalAnd"}}:
            return [part for side in condition.meta.pop() for part in conditions(side)]
    return [condition]


def _expression(tree: Any) -> pl.Expr:
    try:
        return pl.Expr.deserialize(io.StringIO(json.dumps(tree)), format="json")
    except pl.exceptions.ComputeError as error:  # Polars reads a tree only to a fixed depth.
        raise RecursionError from error


def _name(node: Any) -> str | None:
    match node:
        case {"Column": str(name)}:
            return name
        case {"Function": {"input": [outer], "function": {"StructExpr": {"FieldByName": field}}}}:
            return (parent := _name(outer)) and f"{parent}.{field}"
    return None


def _type_of(dtype: Any) -> Type | None:
    if dtype.is_numeric():
        return "number"
    return next((name for name, each in DTYPES.items() if dtype.base_type() == each), None)


def _cast(node: Any, dtype: str) -> Any:
    return {"Cast": {"expr": node, "dtype": {"Literal": dtype}, "options": "NonStrict"}}


class _Typer:
    def __init__(self, text: str) -> None:
        self.text = text
        self.uses: dict[Use, None] = {}

    def dtype(self, expression: pl.Expr) -> pl.DataType:
        """Found by running it on a row of nulls, which also shows a wrong type or pattern."""
        nulls = [pl.Series(use.column, [None], DTYPES[use.type]) for use in self.uses]
        return pl.DataFrame(nulls).select(expression).dtypes[0]

    def typed(self, node: Any, want: Type) -> Any:
        """The tree with a typed column for each name. `want` is the type that its place needs."""
        if name := _name(node):
            self.uses[use := Use(name, want)] = None
            return {"Column": use.column}
        match node:
            case {"Literal": _}:
                return node
            case {"BinaryExpr": {"left": left, "op": op, "right": right}}:
                if op in _COMPARISONS:
                    return self._compared(left, op, right)
                return self._binary(left, op, right, "boolean" if op in _LOGIC else "number")
            case {"Cast": {"expr": inner} as cast}:
                target = _type_of(self.dtype(_expression({"Cast": cast | {"expr": _NULL}})))
                # One row that can't be cast must not stop the build, so it gets a null.
                typed = self.typed(inner, target or "text")
                return {"Cast": cast | {"expr": typed, "options": "NonStrict"}}
            case {"Ternary": {"predicate": test, "truthy": yes, "falsy": no}}:
                want = self._shared([yes, no]) or want
                branches = {"truthy": self.typed(yes, want), "falsy": self.typed(no, want)}
                return {"Ternary": {"predicate": self.typed(test, "boolean"), **branches}}
            case {"Function": {"input": inputs, "function": function} as call}:
                return {"Function": call | {"input": self._arguments(function, inputs, want)}}
            case {"Alias": [_, str(word)]}:
                raise refused(self.text, f"The word {word!r} follows a whole condition.")
        raise refused(self.text, _ONE_ROW)

    def _binary(self, left: Any, op: str, right: Any, want: Type) -> Any:
        sides = {"left": self.typed(left, want), "right": self.typed(right, want)}
        return {"BinaryExpr": {"op": op, **sides}}

    def _compared(self, left: Any, op: str, right: Any) -> Any:
        types = [self._own(left), self._own(right)]
        if set(types) == {"text", "number"}:
            left, right = (_cast(side, "Float64") for side in (left, right))
            return self._binary(left, op, right, "number")
        if want := types[0] or types[1]:
            return self._binary(left, op, right, want)
        # Two names compare as numbers in a row where both hold one, and otherwise as texts.
        numbers = [_cast(self.typed(side, "text"), "Float64") for side in (left, right)]
        first, second = map(_expression, numbers)
        both = json.loads((first + second).is_not_null().meta.serialize(format="json"))
        as_numbers = {"BinaryExpr": {"left": numbers[0], "op": op, "right": numbers[1]}}
        as_texts = self._binary(left, op, right, "text")
        return {"Ternary": {"predicate": both, "truthy": as_numbers, "falsy": as_texts}}

    def _arguments(self, function: Any, inputs: list[Any], want: Type) -> list[Any]:
        called = json.dumps(function)
        if "IsIn" in called:
            value, among = inputs
            if _name(among):
                return [_cast(self.typed(value, "text"), "String"), self.typed(among, "list")]
            among = self.typed(among, "list")
            want = _type_of(self.dtype(_expression(among).explode())) or "text"
            typed = self.typed(value, want)
            return [_cast(typed, "Float64") if want == "number" else typed, among]
        if "ListExpr" in called:
            rest = [self.typed(each, "text") for each in inputs[1:]]
            rest = [_cast(each, "String") for each in rest] if "Contains" in called else rest
            return [self.typed(inputs[0], "list"), *rest]
        if re.search("Coalesce|FillNull|(Min|Max)Horizontal", called):
            want = self._shared(inputs) or want
        elif re.search("StringExpr|Null", called):
            want = "text"
        else:
            want = "boolean" if re.search('"Not"|Horizontal', called) else "number"
        return [self.typed(each, want) for each in inputs]

    def _shared(self, nodes: list[Any]) -> Type | None:
        return next(filter(None, map(self._own, nodes)), None)

    def _own(self, node: Any) -> Type | None:
        """The type that it has whatever its place. A name has none."""
        as_text, as_number = self.typed(node, "text"), self.typed(node, "number")
        return _type_of(self.dtype(_expression(as_text))) if as_text == as_number else None
