"""Makes a source of a script that was written for verl, from the record of its run."""

import inspect
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

from rlprep.pipelines.dataset.script.input import config_of, one_input
from rlprep.pipelines.dataset.script.rows import NEEDS_ROWS
from rlprep.pipelines.dataset.script.run import Run, Save
from rlprep.pipelines.dataset.script.state import watched
from rlprep.pipelines.dataset.script.steps import SkippedRowError, Step, map_step
from rlprep.pipelines.dataset.script.trace import explained, trace
from rlprep.pipelines.dataset.script.unknown import Refusal
from rlprep.pipelines.errors import UsageError
from rlprep.pipelines.source import Record, RowFunction, Skip, Source
from rlprep.schemas.dataset_spec import DatasetSpec
from rlprep.schemas.manifest import Role
from rlprep.schemas.values import is_hub_id

_VERL_KEYS = (
    *("data_source", "prompt", "ability", "reward_model", "extra_info", "images", "agent_name"),
    *("videos", "audios"),
)
_SPLIT_WORDS = ("train", "test", "validation", "valid", "val", "dev", "eval")
_ALL_SPLITS = ""


def script_source(path: Path, run: Run, data: DatasetSpec | None) -> Source:
    try:
        return _source(path, run, data)
    except Refusal as refusal:
        # What is loaded above `__main__` and never saved may be a table that the function reads.
        tables = run.loads_above or {rows.load.line for rows in run.made if not run.is_main}
        tables -= {save.rows.load.line for save in run.saves}
        if tables and (run.has_main or run.saves or not run.saves_on):
            with suppress(Refusal, UsageError):
                return _source(path, trace(path, tables=tables), data)
        if data and data.from_:
            with suppress(Refusal, UsageError):
                if (by_hand := _read_by_hand(path)).saves:
                    return _source(path, by_hand, data)
        raise explained(path, refusal) from None


def _read_by_hand(path: Path) -> Run:
    """A run in which the JSON files whose rows are saved stand for the input."""
    run = trace(path, reads_by_hand=True)
    tables = {rows.load.line for rows in run.made} - {save.rows.load.line for save in run.saves}
    return trace(path, tables=tables, reads_by_hand=True) if tables and run.saves else run


def _source(path: Path, run: Run, data: DatasetSpec | None) -> Source:
    saves = _saves(run)
    if _maps_nothing(run, saves):
        _check_function(path, run)
    stated = (run.names.get(key) for key in ("data_source", "DATA_SOURCE"))
    hub_id = next((text for text in stated if isinstance(text, str) and is_hub_id(text)), None)
    config = None
    if saves:
        load = one_input([save.rows.load for save in saves.values()])
        config = config_of(load, data)
        if load.hub_id and not (data and data.from_):
            hub_id = load.hub_id
        elif data and not data.from_:
            hub_id = None
    upstream = {name: save.rows.split or name for name, save in saves.items()}
    is_renamed = any(s.rows.load.hub_id and upstream[name] != name for name, s in saves.items())
    roles: dict[str, Role] = {n: "evaluation" if _is_held_out(n) else "training" for n in saves}
    return Source(
        name=path.stem,
        hub_id=hub_id,
        config=config,
        splits=roles if is_renamed else {},
        upstream_splits=upstream if is_renamed else {},
        transform=_row_function(partial(_steps, path, run, saves, data), path),
    )


def _saves(run: Run) -> dict[str, Save]:
    """What the script saves, by the name of the split that it is published as."""
    if run.refusal:
        raise run.refusal
    # Beside parquet files, other formats are samples or copies, which verl doesn't read.
    saves = [save for save in run.saves if save.how == "to_parquet"] or run.saves
    if not saves:
        if run.left_out:
            raise run.left_out
        if run.writes_on and run.has_main:
            raise Refusal(run.writes_on, NEEDS_ROWS)
        if run.saves_on and run.has_main:
            why = "is not reached when the arguments have their defaults. Change the defaults"
            raise Refusal(run.saves_on, why)
        saves = [Save(rows, "", "", rows.load.line) for rows in run.made if not rows.is_used]
    for line, name, value in run.shared:
        if run.names.get(name) is not value:
            raise Refusal(line, f"needs `{name}`, which changes later. Pass it as an argument")
    found: dict[str, Save] = {}
    for save in saves:
        if save.rows.refusal:
            raise save.rows.refusal
        for other in [found.setdefault(_published_as(save), save), *found.values()]:
            is_same_input = (
                other.rows.load is save.rows.load and other.rows.split == save.rows.split
            )
            is_same_name = _published_as(other) == _published_as(save)
            if is_same_input != is_same_name or (
                is_same_name and other.rows.steps != save.rows.steps
            ):
                raise Refusal(
                    save.line,
                    f"saves other rows for a split, or the same rows again, after line "
                    f"{other.line}. Keep one file for each split of the input",
                )
    return found


def _maps_nothing(run: Run, saves: dict[str, Save]) -> bool:
    """Whether the file only defines its function, which is then found by its name."""
    return not (run.saves or any(save.rows.steps for save in saves.values()))


def _is_held_out(name: str) -> bool:
    return "train" not in name


def _published_as(save: Save) -> str:
    """The input's name for the split, unless the saved file's name gives it another use."""
    split = save.rows.split or _ALL_SPLITS
    words = [word for word in re.findall("[a-z]+", save.stem.lower()) if word in _SPLIT_WORDS]
    if len(words) != 1:
        return split
    is_nameless = not save.rows.load.hub_id and split in ("train", _ALL_SPLITS)
    return words[0] if is_nameless or _is_held_out(words[0]) != _is_held_out(split) else split


def _check_function(path: Path, run: Run) -> None:
    function = run.names.get("make_map_fn", run.names.get("process_fn"))
    if not callable(function):
        raise UsageError(
            f"{path} defines neither SOURCE = Source(...), process_fn(example, idx) nor "
            "make_map_fn(split). `rlprep new dataset --code` writes one to start from."
        )
    run.snapshot(function)


def _by_name(names: dict[str, Any], split: str) -> Step:
    """The step of a file that only defines its function, and doesn't map it."""
    function = names["make_map_fn"](split) if "make_map_fn" in names else names["process_fn"]
    parameters = inspect.signature(function).parameters
    if "split" in parameters:
        return map_step(partial(function, split=split), True, [], function)
    return map_step(function, len(parameters) > 1, [], function)


def _steps(
    path: Path, run: Run, saves: dict[str, Save], data: DatasetSpec | None, split: str
) -> tuple[Step, ...]:
    if _maps_nothing(run, saves):
        return (_by_name(run.names, split),)
    if split not in saves and run.lists_splits:
        saves = _saves(trace(path, (split,), run.tables, run.reads_by_hand)) or saves
    if save := saves.get(split) or saves.get(_ALL_SPLITS):
        return save.rows.steps
    # The input has a split that the script doesn't save. It is treated as the others are.
    first, *others = saves.values()
    if data and not (data.from_ or data.split or _is_held_out(split)):
        why = f"saves a split, but no line saves the input's training split {split!r}"
        raise Refusal(first.line, f"{why}. Name the splits to build with --split")
    if all(_is_from_factory(run, save) for save in saves.values()):
        return (_by_name(run.names, split),)
    if not others or all(_functions(save) == _functions(first) for save in others):
        return first.rows.steps
    raise Refusal(
        first.line,
        f"saves one of the splits {', '.join(saves)}, which it treats differently, but the input "
        f"has {split!r} too. Save that as well, or name only the others under `from`",
    )


def _functions(save: Save) -> list[Any]:
    return [getattr(step.function, "__code__", step.function) for step in save.rows.steps]


def _is_from_factory(run: Run, save: Save) -> bool:
    """Whether the rows went only through `make_map_fn(split)`."""
    factory = getattr(run.names.get("make_map_fn"), "__code__", None)
    codes = _functions(save)
    return bool(
        factory and factory.co_argcount == len(codes) == 1 and codes[0] in factory.co_consts
    )


def _row_function(steps_for: Callable[[str], tuple[Step, ...]], path: Path) -> RowFunction:
    steps_of = cache(steps_for)  # `watched` makes the first call for each split, under its lock.

    def row(example: Record, index: int, split: str) -> Record | Skip:
        kept, skip = set(_VERL_KEYS), None
        for step in steps_of(split):
            try:
                example, made = step.apply(example, index)
                kept |= made
            except SkippedRowError as skipped:
                # A filtered row goes through the later maps, since its question may show a leak.
                skip = skip or skipped.skip
                if not step.is_filter:
                    return Skip(skip.reason, skipped.skip.row)
            except Exception:
                if skip is None:
                    raise
                return skip  # The filter was there to keep such a row from this step.
        result = {key: value for key, value in example.items() if key in kept}
        return Skip(skip.reason, result) if skip else result

    return guarded(row, lambda split: [step.apply for step in steps_of(split)], path)


def guarded(function: RowFunction, held_by: Callable[[str], object], path: Path) -> RowFunction:
    """The function, which stops the build if it keeps state or meets a line that is refused."""
    tested = watched(function, held_by)

    def row(example: Record, index: int, split: str) -> Record | Skip | None:
        try:
            return tested(example, index, split)
        except Refusal as refusal:
            raise explained(path, refusal) from None

    return row
