"""The row filter for the key `where`."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from rlprep.pipelines.dataset.filters.where_sql import DTYPES, Type, Use, parse, refused
from rlprep.pipelines.dataset.member import Member
from rlprep.pipelines.dataset.row_filter import Drafted, RowFilter
from rlprep.pipelines.errors import DataError, UsageError, excerpt, first_line, suggestion
from rlprep.pipelines.kinds.base import unquoted
from rlprep.pipelines.read.formats.columns import dtype_of, locate
from rlprep.pipelines.read.formats.jsonl import value_of
from rlprep.pipelines.read.formats.values import as_json, parsed_list, spelled
from rlprep.pipelines.rows.pass_rate import RATE_FIELDS
from rlprep.pipelines.source import ANY, Columns, IfPresent, Record, Transform
from rlprep.schemas.dataset_ref import BuiltInSource
from rlprep.schemas.manifest import Reason
from rlprep.schemas.recipe import Recipe

FIELDS = ("question", "ground_truth", "data_source", "scorer")
_WANTED = {"number": "a number", "boolean": "true or false", "list": "a list"}
_MOST_NAMES = 100


@dataclass(frozen=True, eq=False)
class Where(RowFilter):
    text: str
    condition: pl.Expr
    uses: tuple[Use, ...]
    label: str
    reads: Columns
    """The upstream column for each name that may be one, with the type that it is read as."""
    fails_fast: bool = False
    """Whether a file's columns and `meta` show all the names that the expression could mean."""
    has_one_file: bool = False

    @property
    def columns(self) -> Columns:
        return self.reads

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(use.name for use in self.uses))

    def apply(self, batch: Drafted) -> Drafted:
        texts, known = self._texts(batch)
        if self.fails_fast:
            for name in (name for name in self.names if not _is_among(name, known)):
                if self.has_one_file or (batch.is_training and suggestion(name, known, 0.8)):
                    raise _unknown(name, known)
        batch, condition = self._for_batch(batch, texts)
        typed, meta = self._typed(texts), batch.column("meta")
        verdict = self._verdict(condition, typed, meta)
        # A row that its function failed to make is invalid, unless it is plainly unwanted.
        is_open = batch.column("reason").is_null()
        fails = ~verdict.fill_null(meta.is_null()) & is_open
        tallies = Counter({self._key("has", name): 1 for name in known})
        tallies[self._key("kept")] = int((verdict & is_open).sum())
        for use in (use for use in self.uses if use.type != "text"):
            text, value = texts[use.name], typed[use.column]
            odd = text.filter(fails & value.is_null() & (text.str.strip_chars() != ""))
            tallies[self._key("fit", use.column)] = value.count()
            tallies[self._key("odd", use.column)] = len(odd)
            for example in odd.unique().sort().head(3):
                tallies[self._key("like", use.column, excerpt(example, 40))] = 1
        batch = replace(batch, tallies=batch.tallies + tallies)
        return batch.reject(Reason.FILTERED, self._details(texts, fails))

    def _for_batch(self, batch: Drafted, texts: dict[str, pl.Series]) -> tuple[Drafted, pl.Expr]:
        """The batch, and the condition that judges it now."""
        return batch, self.condition

    def _typed(self, texts: dict[str, pl.Series]) -> dict[str, pl.Series]:
        return {use.column: _as_type(texts[use.name], use.type) for use in self.uses}

    def _verdict(
        self, condition: pl.Expr, typed: dict[str, pl.Series], any_column: pl.Series
    ) -> pl.Series:
        try:
            frame = pl.DataFrame({"rows": any_column, **typed})
            return frame.with_columns(verdict=condition)["verdict"]
        except pl.exceptions.PolarsError as error:
            raise refused(
                self.text, f"On {self.label}, polars says: {first_line(error)}."
            ) from None

    def _texts(self, batch: Drafted) -> tuple[dict[str, pl.Series], list[str]]:
        """Each name's values as text, and the names that this batch is known to have."""
        texts = {n: batch.column(n.lower()) for n in self.names if n.lower() in FIELDS}
        if not (others := [name for name in self.names if name not in texts]):
            return texts, []
        meta = batch.column("meta")
        decoded = {text: spelled.decode(text) for text in meta.drop_nulls().unique()}
        keys = {key for fields in decoded.values() for key in fields}
        known = [*sorted(keys)[:_MOST_NAMES], *(batch.names if self.reads else ())]
        for name in others:
            found = {text: _in_meta(fields, name) for text, fields in decoded.items()}
            values = pl.Series([found.get(text) for text in meta], dtype=pl.String)
            if name in self.reads:
                values = values.fill_null(_as_json(batch.upstream[name], self.reads[name]))
            texts[name] = pl.select(unquoted(pl.lit(values).replace("null", None))).to_series()
            known += [name] * bool(values.count())
        return texts, known

    def _details(self, texts: dict[str, pl.Series], fails: pl.Series) -> pl.Series:
        shown = [pl.lit(f"where {excerpt(self.text, 200)}")]
        for place, (name, text) in enumerate(texts.items()):
            value = pl.lit(text)
            is_long = value.str.len_chars() > 60
            cut = pl.when(is_long).then(value.str.head(59) + "…").otherwise(value)
            quoted = "'" + cut.str.replace_all(r"\s+", " ") + "'"
            is_number = value.cast(pl.Float64, strict=False).is_not_null()
            shown += [
                pl.lit(f"{', ' if place else ': '}{name} is "),
                pl.when(is_number).then(cut).otherwise(quoted).fill_null("null"),
            ]
        return pl.select(pl.when(fails).then(pl.concat_str(shown))).to_series()

    def warnings(self, tallies: Counter[str]) -> Iterator[str]:
        """Raises for a name that no row has, or has with the type that the expression needs."""
        own = _keys_under(self._key("has", ""), tallies)
        every = [k.split("\0", 4)[4] for k in tallies if k.startswith("where\0") and "\0has\0" in k]
        for name in (name for name in self.names if not _is_among(name, own)):
            if not _is_among(name, every):
                raise _unknown(name, every)
            yield (
                f"where: no row of {self.label} has {name!r}, so it is null there. To keep such "
                f"rows, add `OR {name} IS NULL`, or give `where` to single members of the mix."
            )
        for use in self.uses:
            if not (count := tallies[self._key("odd", use.column)]):
                continue
            like = sorted(_keys_under(self._key("like", use.column, ""), tallies))[:3]
            message = (
                f"where: {use.name} is used as {_WANTED[use.type]}, but in {count:,} "
                f"row{'s' * (count != 1)} of {self.label} it looks like "
                + ", ".join(map(repr, like))
            )
            remedy = f"Compare it as text, as in {use.name} = '{like[0]}'."
            if not (tallies[self._key("fit", use.column)] or tallies[self._key("kept")]):
                raise UsageError(f"{message}. {remedy}")
            yield f"{message}. That counts as null, so they were filtered out. {remedy}"

    def _key(self, *parts: str) -> str:
        return "\0".join(["where", self.label, self.text, *parts])


def where_filter(member: Member, scratch: Path) -> RowFilter | None:
    if (text := member.data.where) is None:
        return None
    condition, uses = parse(text)
    transform, is_alone = member.source.transform, isinstance(member.data, Recipe)
    names = [use.name for use in uses if use.name.lower() not in FIELDS]
    if isinstance(transform, Transform):
        meta = [*transform.meta, *["options"] * (transform.options is not None)]
        names = [name for name in names if not _is_among(name, [*meta, "answer_format"])]
        if isinstance(member.data.ref, BuiltInSource):
            if isinstance(member.data, Recipe) and member.data.rollouts:
                names = [name for name in names if not rate_field(name)]
            if names and is_alone:
                raise _unknown(names[0], meta)
            names = []
    own = member.source.columns if isinstance(transform, Transform) else {}
    reads = {name: own.get(name, IfPresent(ANY)) for name in names}
    fails_fast = is_alone and isinstance(transform, Transform) and bool(names)
    return Where(
        text, condition, uses, member.label, reads, fails_fast, len(member.input.files) < 2
    )


def rate_field(name: str) -> str | None:
    """The field of a measured pass rate that this name spells, if any."""
    path = locate(name.removeprefix("meta."), RATE_FIELDS)
    return path[0] if path and len(path) == 1 else None


def _keys_under(prefix: str, tallies: Counter[str]) -> list[str]:
    return [key.removeprefix(prefix) for key in tallies if key.startswith(prefix)]


def _is_among(name: str, known: Collection[str]) -> bool:
    """A name with dots may reach into a known one, which only its values can show."""
    with suppress(DataError):  # Several names are spelled almost alike.
        paths = (locate(each, set(known)) for each in (name, name.removeprefix("meta.")))
        return name.lower() in FIELDS or any(paths)
    return True


def _unknown(name: str, known: Collection[str]) -> UsageError:
    names = list(dict.fromkeys([*FIELDS, *sorted(known)]))
    hint = suggestion(name.removeprefix("meta."), names) or " A text needs 'single quotes'."
    hint = " Give 'rollouts' to measure it." if rate_field(name) else hint
    return UsageError(
        f"where: no row has a column or a meta field {name!r}.{hint} "
        f"It can use: {', '.join(each[:40] for each in names[:30])}."
    )


def _in_meta(fields: Record, name: str) -> str | None:
    for each in dict.fromkeys([name.removeprefix("meta."), name]):
        with suppress(ValueError, DataError):
            if (value := value_of(fields, each)) is not None:
                return as_json(value, name)
    return None


def _as_json(values: pl.Series, declared: object) -> pl.Series:
    if dtype_of(declared) is ANY:  # type: ignore[arg-type]
        return values
    texts = [None if value is None else as_json(value, "where") for value in values.to_list()]
    return pl.Series(texts, dtype=pl.String)


def _as_type(texts: pl.Series, wanted: Type) -> pl.Series:
    """The values as this type. One that doesn't spell such a value is null."""
    if wanted == "text":
        return texts
    if wanted == "list":
        lists = (parsed_list(text) if text and text[0] == "[" else None for text in texts)
        items = [[str(x) for x in each] if isinstance(each, list) else None for each in lists]
        return pl.Series(items, dtype=DTYPES[wanted])
    words = texts.str.strip_chars().str.to_lowercase()
    if wanted == "boolean":
        return (words == "true").set(~words.is_in(["true", "false"]).fill_null(False), None)
    numbers = words.replace({"true": "1", "false": "0"}).cast(pl.Float64, strict=False)
    return numbers.set(~numbers.is_finite().fill_null(False), None)
