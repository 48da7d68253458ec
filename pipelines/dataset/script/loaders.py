"""Stand-ins for the calls with which a script reads its input."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rlprep.pipelines.dataset.script.rows import Lines, Numbered, Recorder, Rows, loaded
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


def stand_in(
    run: Recorder, name: str, args: Sequence[Any], options: Mapping[str, Any]
) -> tuple[Any] | None:
    """The result of the call, if it is one that makes a dataset."""
    package, last = name.partition(".")[0], name.rpartition(".")[2]
    first = args[0] if args else options.get("path")
    if (package, last) == ("datasets", "load_dataset"):
        given = dict(zip(_PARAMETERS, args, strict=False)) | dict(options)
        hub_id = first if isinstance(first, str) and _is_on_hub(first) else None
        return (loaded(run, hub_id, given.pop("split", None), _telling(given)),)
    if (package, last) == ("datasets", "load_from_disk"):
        return (loaded(run, None, None, _telling(options)),)
    if _FROM_FILE.fullmatch(name):
        return (loaded(run, None, "train", _telling(options)),)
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


def _is_on_hub(place: str) -> bool:
    return is_hub_id(place) and not Path(place).exists()


def makes_table(name: str) -> bool:
    return bool(re.fullmatch(r"datasets\..*\.from_\w+|pandas\b.*\.DataFrame", name))


def _telling(options: Mapping[str, Any]) -> dict[str, Any]:
    return {k: v for k, v in options.items() if k not in _IDLE_OPTIONS and v is not None}
