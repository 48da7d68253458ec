"""A user's own source file: a `SOURCE` like ours, or a `process_fn` as in verl's scripts."""

import ast
import importlib
import inspect
import sys
import traceback
from collections.abc import Callable, Collection
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import polars as pl

from rlprep.pipelines.dataset.old_imports import allow_old_imports
from rlprep.pipelines.dataset.verl_script import as_module, bound_names
from rlprep.pipelines.errors import UsageError, first_line, suggestion
from rlprep.pipelines.source import Record, RowFunction, Source, Transform
from rlprep.schemas.values import is_hub_id

_VERL_KEYS = (
    "data_source",
    "prompt",
    "ability",
    "reward_model",
    "extra_info",
    "images",
    "agent_name",
)
_FUNCTIONS = ("make_map_fn", "process_fn")

# The modules that earlier source files imported in this process, and the folders of those files.
_imported: set[str] = set()
_folders: list[str] = []


def load_source(path: Path) -> Source:
    """Runs the file, as Python would on import. It may import the modules beside it."""
    names, left_out = _run(path.expanduser().absolute())
    if isinstance(source := names.get("SOURCE"), Source):
        if mistake := _mistake(source):
            raise UsageError(f"{path}: {mistake}")
        return source
    if not any(callable(names.get(name)) for name in _FUNCTIONS):
        raise UsageError(
            f"{path} defines neither SOURCE = Source(...), process_fn(example, idx) nor "
            "make_map_fn(split). `rlprep new dataset --code` writes one to start from."
        )
    stated = (names.get(key) for key in ("data_source", "DATA_SOURCE"))
    hub_id = next((text for text in stated if isinstance(text, str) and is_hub_id(text)), None)
    return Source(name=path.stem, hub_id=hub_id, transform=_row_function(names, left_out))


def _mistake(source: Source) -> str | None:
    """Finds a mistake in the declaration that would otherwise fail far from its cause."""
    if wrong := [r for r in source.splits.values() if r not in ("training", "evaluation")]:
        return f"a split is for 'training' or 'evaluation', not {wrong[0]!r}."
    if not isinstance(transform := source.transform, Transform):
        if not callable(transform):
            return "transform is neither a Transform nor a function (example, index, split)."
        return "a function writes its own instruction." if source.instruction else None
    given = {key: value for key, value in vars(transform).items() if key not in ("meta", "tools")}
    for group, members in ("meta", transform.meta), ("tools", transform.tools):
        given |= {f"{group}[{key!r}]": value for key, value in members.items()}
    for key, value in given.items():
        if value is not None and not isinstance(value, pl.Expr):
            return f'{key} must be a polars expression, such as pl.col("name").'
        for column in [] if value is None else value.meta.root_names():
            if column and column not in source.columns:
                hint = suggestion(column, source.columns)
                return f"{key} reads {column!r}, which `columns` doesn't declare.{hint}"
    return None


def _run(path: Path) -> tuple[dict[str, Any], set[str]]:
    """Returns the file's globals, and the names that it would set only as a script."""
    _prepare_imports(path.parent)
    module = ModuleType("__rlprep_source__")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    before = set(sys.modules)
    try:
        tree = ast.parse(path.read_bytes(), str(path))
        exec(compile(as_module(tree), str(path), "exec"), vars(module))
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f" on line {frame.lineno}" for frame in frames if frame.filename == str(path)]
        cause = f"{type(error).__name__}: {first_line(error)}"
        raise UsageError(f"{path} can't be loaded{''.join(lines[-1:])}: {cause}.") from error
    finally:
        _imported.update(name for name in sys.modules.keys() - before if _is_beside(name, path))
    return vars(module), bound_names(tree) - vars(module).keys()


def _prepare_imports(folder: Path) -> None:
    # A long-lived process must see every edit. Bytecode files hide a second one within a second.
    while _imported:
        sys.modules.pop(_imported.pop(), None)
    sys.dont_write_bytecode = True
    importlib.invalidate_caches()
    # The folder goes after installed packages, which it must not shadow, but before the folders
    # of other source files, whose modules may have the same names.
    installed = [entry for entry in sys.path if entry not in _folders]
    _folders[:] = [f for f in dict.fromkeys([str(folder), *_folders]) if f not in installed]
    sys.path[:] = installed + _folders
    allow_old_imports(set(_folders) - {str(folder)})


def _is_beside(module: str, path: Path) -> bool:
    package = module.partition(".")[0]
    top = sys.modules.get(package)
    places = [getattr(top, "__file__", None), *getattr(top, "__path__", ())]
    is_ours = package in ("rlprep", "rlprep_verl")
    return not is_ours and any(place and Path(place).parent == path.parent for place in places)


def _row_function(names: dict[str, Any], left_out: Collection[str]) -> RowFunction:
    @cache
    def for_split(split: str) -> Callable[[Record, int], Any]:
        function = names["make_map_fn"](split) if "make_map_fn" in names else names["process_fn"]
        parameters = inspect.signature(function).parameters
        if "split" in parameters:
            return lambda example, index: function(example, index, split=split)
        return function if len(parameters) > 1 else lambda example, _: function(example)

    def row(example: Record, index: int, split: str) -> Record:
        try:
            result = for_split(split)(example, index)
        except NameError as error:
            if error.name not in left_out:
                raise
            raise NameError(
                f"{error.name!r} is set by code under `__main__` that is not run. Set it above"
            ) from None
        if not isinstance(result, dict):
            raise TypeError(f"it returned {type(result).__name__}, not a dict")
        # As under `datasets.map`, what the function leaves in the example stays.
        return {key: example[key] for key in _VERL_KEYS if key in example} | result

    return row
