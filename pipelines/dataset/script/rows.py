"""Stands for a dataset in a script. It holds no rows, and records what is done to them."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple, NoReturn, Protocol

from rlprep.pipelines.dataset.script.pandas_rows import as_series, is_by_row
from rlprep.pipelines.dataset.script.steps import (
    Step,
    columns_step,
    filter_step,
    loop_step,
    map_step,
    rename_step,
)
from rlprep.pipelines.dataset.script.unknown import Refusal, Unknown, Unresolved, cause
from rlprep.pipelines.source import Record

SAVES = ("to_parquet", "to_json", "to_csv", "save_to_disk", "push_to_hub")
BEFOREHAND = "Do that beforehand, give the result to --from, and delete it from the script"
NEEDS_ROWS = (
    "needs all the rows, but rlprep gives a script one at a time. Read them with `load_dataset` "
    "and make each with `map`, or run the script yourself and give its files to --from"
)
_SAME_ROWS = ("flatten_indices", "to_pandas", "to_list", "tolist", "copy")
_IN_PLACE = (
    *("append", "extend", "insert", "pop", "remove", "clear", "sort", "reverse", "update"),
    "set_transform",
)
_IDLE_OPTIONS = (
    *("num_proc", "desc", "load_from_cache_file", "keep_in_memory", "writer_batch_size"),
    *("cache_file_name", "new_fingerprint", "batch_size"),
)
_REMEDIES = {
    "shuffle": "Delete it: verl shuffles the rows as it trains",
    "train_test_split": "Delete it, and hold rows out with --test-share",
}


class Load(NamedTuple):
    """A call that reads the input."""

    line: int
    hub_id: str | None
    options: Mapping[str, Any]


class Recorder(Protocol):
    """What the rows need of a `Run`, which imports this module."""

    line: int
    made: list["Rows"]

    def here(self) -> int: ...
    def snapshot(self, value: Any) -> Any: ...
    def split_names(self) -> tuple[str, ...]: ...
    def save(self, rows: "Rows", how: str, path: object) -> None: ...


class ColumnNames(Unknown):
    """A dataset's `column_names`, which is of use only to remove them all."""

    steps: tuple[Step, ...] = ()

    def __getitem__(self, key: object) -> Any:
        return self if isinstance(key, str) else Unknown(self._line, self._why)

    def _other(self, *_: object) -> Any:
        return Unknown(self._line, self._why)

    __radd__ = _other


@dataclass(eq=False, repr=False)
class Rows:
    run: Recorder
    load: Load
    split: str | None
    """None stands for all splits, as a `DatasetDict` holds them."""
    steps: tuple[Step, ...] = ()
    refusal: Refusal | None = None
    """This counts only if the rows are saved: a script may sort a copy to print it."""
    shuffled_on: int = 0
    """The line that shuffled them, if any did."""
    parts: dict[str, "Rows"] = field(default_factory=dict)
    """The splits that the script has replaced."""
    is_closed: bool = False
    """Whether it has no splits but those."""
    is_used: bool = False
    """Whether the script made other rows from these."""

    @property
    def _column_steps(self) -> tuple[Step, ...]:
        return tuple(step for step in self.steps if not step.is_filter)

    def __getitem__(self, key: object) -> Any:
        if isinstance(key, Unknown):
            return self.refused(cause(key))
        if self.split is None and isinstance(key, str):
            return self.parts[key] if key in self.parts else self._derived(split=key, parts={})
        return Unknown(self.run.here(), NEEDS_ROWS)

    def __setitem__(self, key: object, value: object) -> None:
        if self.split is None and isinstance(key, str) and isinstance(value, Rows):
            self.parts[key] = value
        else:
            self.refusal = Refusal(self.run.here(), f"changes a column. {BEFOREHAND}")

    def __iter__(self) -> Iterator[str]:
        if self.split is not None:
            self._fail()
        loaded = () if self.is_closed else self.run.split_names()
        return iter(dict.fromkeys([*loaded, *self.parts]))

    def _fail(self, *_: object) -> NoReturn:
        raise Unresolved(self.run.here(), NEEDS_ROWS)

    __len__ = __contains__ = __delitem__ = __add__ = __format__ = _fail

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        if name == "column_names":
            names = ColumnNames(self.run.here(), NEEDS_ROWS)
            names.steps = self._column_steps
            return names
        return _Method(self, name)

    def call(self, name: str, /, *args: Any, **options: Any) -> Any:
        if name in SAVES:
            places = (v for k, v in options.items() if k.startswith("path"))
            return self.run.save(self, name, next(iter([*args, *places]), None))
        if self.split is None and name in ("keys", "values", "items"):
            pairs = {split: self[split] for split in self}
            return getattr(pairs, name)()
        given = [each for each in [*args, *options.values()] if isinstance(each, str)]
        if name in _SAME_ROWS or (name == "to_dict" and given == ["records"]):
            return self._derived()
        if name == "iterrows":
            return Numbered(self._derived(Step(as_series)))
        parts = {key: part.call(name, *args, **options) for key, part in self.parts.items()}
        try:
            changed = self._after_method(name, *args, **options)
        except Refusal as refusal:
            changed = self.refused(refusal)
            if options.get("inplace") or name in _IN_PLACE:
                self.refusal = changed.refusal
        changed.parts = parts
        changed.split = None if name == "train_test_split" else self.split
        return changed

    def each(
        self, function: Any, with_indices: bool, item: Callable[[Record], Any] = lambda row: row
    ) -> "Rows":
        """The list that a loop makes by calling the function on the `item` of every row."""
        try:
            self._check_order(with_indices)
            copy = self.run.snapshot(function)
        except Refusal as refusal:
            return self.refused(refusal)
        return self._derived(loop_step(copy, with_indices, item, function))

    def _check_order(self, with_indices: bool) -> None:
        if with_indices and self.shuffled_on:
            why = "changes the index that each row gets, which rlprep can't do"
            raise Refusal(self.shuffled_on, f"{why}. {_REMEDIES['shuffle']}")

    def refused(self, refusal: Refusal) -> "Rows":
        return self._derived(refusal=self.refusal or refusal)

    def _derived(self, *steps: Step, **changes: Any) -> "Rows":
        changes = {"parts": dict(self.parts), "is_used": False, **changes}
        self.is_used = True
        self.run.made.append(after := replace(self, steps=self.steps + steps, **changes))
        return after

    def _after_method(self, name: str, /, *args: Any, **options: Any) -> "Rows":
        given = [*args, *options.values()]
        match name, given:
            case "map", _:
                return self._map(*args, **options)
            case "filter", _:
                return self._filter(*args, **options)
            case "apply", [function, *_] if len(args) == 1 and is_by_row(options):
                return self._derived(Step(as_series)).each(function, False)
            case "shuffle", _:
                return self._derived(shuffled_on=self.run.line)
            case "rename_column", [str(), str()] if len(args) == len(given):
                return self._derived(rename_step({args[0]: args[1]}))
            case "rename_columns", [dict() as names]:
                return self._derived(rename_step(self.run.snapshot(names)))
            case "remove_columns" | "select_columns", [str() | list() as names]:
                return self._derived(
                    columns_step(self._names(names), keep=name == "select_columns")
                )
        remedy = _REMEDIES.get(name, BEFOREHAND)
        raise Refusal(self.run.line, f"uses `{name}`, which rlprep can't apply. {remedy}")

    def _names(self, names: Any) -> list[str]:
        names = self.run.snapshot(names)
        return [names] if isinstance(names, str) else list(names or ())

    def _filter(
        self, function: Any = None, with_indices: Any = False, *more: Any, **keys: Any
    ) -> "Rows":
        extra, line = keys.pop("fn_kwargs", None), self.run.line
        self._check_call("filter", "true or false", function, more, keys)
        self._check_order(with_indices)
        keeps = partial(self.run.snapshot(function), **self.run.snapshot(extra or {}))
        return self._derived(filter_step(keeps, with_indices, line, function))

    def _check_call(
        self, name: str, result: str, function: Any, more: tuple[Any, ...], keys: Record
    ) -> None:
        others = [key for key, value in keys.items() if key not in _IDLE_OPTIONS and value]
        if others or more or not callable(function):
            raise Refusal(
                self.run.line,
                f"gives `{name}` {f'`{others[0]}`' if others else 'arguments'} that rlprep can't "
                f"apply. Give it a function that takes one example and returns {result}",
            )

    def _map(
        self, function: Any = None, with_indices: Any = False, *more: Any, **keys: Any
    ) -> "Rows":
        removed, extra = keys.pop("remove_columns", None), keys.pop("fn_kwargs", None)
        self._check_call("map", "one", function, more, keys)
        self._check_order(with_indices)
        removes_all = isinstance(removed, ColumnNames) and removed.steps == self._column_steps
        names = None if removes_all else self._names(removed)
        extra = self.run.snapshot(extra or {})
        copy = partial(self.run.snapshot(function), **extra)
        return self._derived(map_step(copy, bool(with_indices), names, function))


class _Method(Unknown):
    """An attribute of a dataset. Unless it is called, it is a fact about the rows."""

    def __init__(self, rows: Rows, name: str) -> None:
        super().__init__(rows.run.here(), NEEDS_ROWS)
        self._rows, self._name = rows, name

    def __getitem__(self, key: object) -> Any:
        return self._rows.call(self._name)

    def __setitem__(self, key: object, value: object) -> None:  # type: ignore[override]
        self._rows[None] = value


class Numbered(Unknown):
    """What `enumerate` gives for a dataset."""

    def __init__(self, rows: Rows) -> None:
        super().__init__(rows.run.here(), NEEDS_ROWS)
        self.rows = rows


def method_of(callee: object) -> Callable[..., Any] | None:
    return partial(callee._rows.call, callee._name) if isinstance(callee, _Method) else None
