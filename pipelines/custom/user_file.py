"""A user's own source file: a `SOURCE` like ours, or a `process_fn` as in verl's scripts."""

import ast
import inspect
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from pipelines.errors import UsageError, first_line
from pipelines.source import Record, RowFunction, Source
from schemas.values import is_hub_id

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

_imported: set[str] = set()


def load_source(path: Path) -> Source:
    """Runs the file, as Python would on import. It may import the modules beside it."""
    names = _run(path.expanduser().absolute())
    if isinstance(source := names.get("SOURCE"), Source):
        return source
    if not any(callable(names.get(name)) for name in _FUNCTIONS):
        raise UsageError(
            f"{path} defines neither SOURCE = Source(...), process_fn(example, idx) nor "
            "make_map_fn(split). `rlprep new dataset --code` writes one to start from."
        )
    stated = (names.get(key) for key in ("data_source", "DATA_SOURCE"))
    hub_id = next((text for text in stated if isinstance(text, str) and is_hub_id(text)), None)
    return Source(name=path.stem, hub_id=hub_id, transform=_row_function(names))


def _run(path: Path) -> dict[str, Any]:
    # A long-lived process must see edits, also two in one second, which bytecode files hide.
    for name in _imported:
        sys.modules.pop(name, None)
    sys.dont_write_bytecode = True
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    names: dict[str, Any] = {"__name__": "__rlprep_source__", "__file__": str(path)}
    module = type(sys)(names["__name__"])
    vars(module).update(names)
    sys.modules[module.__name__] = module
    before = set(sys.modules)
    try:
        tree = ast.parse(path.read_bytes(), str(path))
        tree.body += _definitions_under_main(tree)
        exec(compile(tree, str(path), "exec"), vars(module))
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f" on line {frame.lineno}" for frame in frames if frame.filename == str(path)]
        cause = f"{type(error).__name__}: {first_line(error)}"
        raise UsageError(f"{path} can't be loaded{''.join(lines[-1:])}: {cause}.") from error
    finally:
        _imported.update(name for name in sys.modules.keys() - before if _is_beside(name, path))
    return vars(module)


def _is_beside(module: str, path: Path) -> bool:
    top = sys.modules.get(module.partition(".")[0])
    places = [getattr(top, "__file__", None), *getattr(top, "__path__", ())]
    is_ours = module.partition(".")[0] in ("schemas", "pipelines", "flows")
    return not is_ours and any(place and Path(place).parent == path.parent for place in places)


def _definitions_under_main(tree: ast.Module) -> list[ast.stmt]:
    """verl's scripts define their function and its constants in the `__main__` block."""
    kept: list[ast.stmt] = []
    for block in tree.body:
        if isinstance(block, ast.If) and "__main__" in ast.unparse(block.test):
            for statement in block.body:
                if isinstance(statement, ast.FunctionDef | ast.Import | ast.ImportFrom):
                    kept.append(statement)
                elif isinstance(statement, ast.Assign):
                    with suppress(ValueError, TypeError):
                        ast.literal_eval(statement.value)
                        kept.append(statement)
    return kept


def _row_function(names: dict[str, Any]) -> RowFunction:
    @cache
    def for_split(split: str) -> Callable[[Record, int], Any]:
        function = names["make_map_fn"](split) if "make_map_fn" in names else names["process_fn"]
        parameters = inspect.signature(function).parameters
        if "split" in parameters:
            return lambda example, index: function(example, index, split=split)
        return function if len(parameters) > 1 else lambda example, _: function(example)

    def row(example: Record, index: int, split: str) -> Record:
        result = for_split(split)(example, index)
        if not isinstance(result, dict):
            raise TypeError(f"it returned {type(result).__name__}, not a dict")
        # As under `datasets.map`, what the function leaves in the example stays.
        return {key: example[key] for key in _VERL_KEYS if key in example} | result

    return row
