"""Stand-ins for the calls with which a script reads its input."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from rlprep.pipelines.dataset.script.rows import (
    BEFOREHAND,
    NEEDS_ROWS,
    Load,
    Numbered,
    Recorder,
    Rows,
)
from rlprep.pipelines.dataset.script.unknown import Refusal, Unknown, cause
from rlprep.schemas.values import is_hub_id

_FROM_FILE = re.compile(
    r"datasets\..*\.from_(json|parquet|csv)|pandas\b.*\.read_(json|parquet|csv)"
)
_CONVERTS = re.compile(
    r"datasets\..*\.from_(pandas|list)|pandas\b.*\.DataFrame(\.from_records)?|tqdm\..*"
    r"|pyarrow\..*\.from_(pandas|pylist)"
)
_PARAMETERS = ("path", "name", "data_dir", "data_files", "split")
# These change how the input is fetched or parsed, but not which rows it has.
_IDLE_OPTIONS = (
    *("trust_remote_code", "cache_dir", "token", "use_auth_token", "num_proc", "keep_in_memory"),
    *("download_mode", "verification_mode", "streaming", "lines", "engine", "sep", "delimiter"),
    *("encoding", "path", "path_or_paths", "path_or_buf", "dataset_path"),
)


class Lines(Rows):
    """A JSON file that the script opens itself. Each row of the input is one of its lines."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def call(self, name: str, /, *args: Any, **options: Any) -> Any:
        if args or name not in ("read", "readlines", "splitlines", "strip", "close", "copy"):
            self.refusal = Refusal(self.run.line, NEEDS_ROWS)
        return self

    def parsed(self) -> Rows:
        return Rows(self.run, self.load, self.split, (), self.refusal, self.shuffled_on)

    def each(self, function: Any, with_indices: bool, item: Any = None) -> Rows:
        return self.parsed().each(function, with_indices, lambda row: json.dumps(row) + "\n")


def stand_in(
    run: Recorder, name: str, args: Sequence[Any], options: Mapping[str, Any]
) -> tuple[Any] | None:
    """The result of the call, in a tuple since it may be None, if the call makes a dataset."""
    package, last = name.partition(".")[0], name.rpartition(".")[2]
    first = args[0] if args else options.get("path")
    if (package, last) == ("datasets", "load_dataset"):
        given = dict(zip(_PARAMETERS, args, strict=False)) | dict(options)
        hub_id = first if isinstance(first, str) and _is_on_hub(first) else None
        return (_loaded(run, hub_id, given.pop("split", None), given),)
    if (package, last) == ("datasets", "load_from_disk"):
        return (_loaded(run, None, None, options),)
    if _FROM_FILE.fullmatch(name):
        return (_loaded(run, None, "train", options),)
    if _CONVERTS.fullmatch(name) and args and (package == "tqdm" or isinstance(first, Rows)):
        return None if options.keys() & {"columns", "features", "schema", "exclude"} else (first,)
    if name in ("json.load", "json.loads") and isinstance(first, Lines) and not options:
        return (first.parsed(),)
    if name == "random.Random.shuffle" and isinstance(first, Rows):
        first.shuffled_on = run.line
        return (None,)
    if name == "builtins.list" and isinstance(first, Rows) and first.split:
        return (first.call("copy"),)
    if name == "builtins.enumerate" and len(args) == 1 and isinstance(first, Rows) and first.split:
        return None if options else (Numbered(first),)
    if (package, last) == ("datasets", "DatasetDict") and isinstance(first, dict):
        parts = [part for part in first.values() if isinstance(part, Rows)]
        if parts and len(parts) == len(first):
            return (Rows(run, parts[0].load, None, parts=dict(first), is_closed=True),)
    return None


def _loaded(run: Recorder, hub_id: str | None, split: Any, options: Mapping[str, Any]) -> Rows:
    options = {k: v for k, v in options.items() if k not in _IDLE_OPTIONS and v is not None}
    rows = Rows(run, Load(run.line, hub_id, options), split if isinstance(split, str) else None)
    if isinstance(split, Unknown):
        rows.split, rows.refusal = "train", cause(split)
    elif split is not None and not (isinstance(split, str) and re.fullmatch(r"[\w.-]+", split)):
        rows.refusal = Refusal(run.line, f"reads a part of a split, or several. {BEFOREHAND}")
    run.made.append(rows)
    return rows


def _is_on_hub(place: str) -> bool:
    return is_hub_id(place) and not Path(place).exists()


def makes_table(name: str) -> bool:
    return bool(re.fullmatch(r"datasets\..*\.from_\w+|pandas\b.*\.DataFrame", name))
