"""What is known of the functions that scripts call. Nothing is assumed of any other."""

import re
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import PurePath
from typing import Any

from rlprep.pipelines.dataset.script.unknown import Unknown, imported_as

_PURE = re.compile(
    r"""builtins\.(abs|all|any|bool|chr|dict|enumerate|filter|float|format|frozenset|getattr|hasattr
        |int|isinstance|iter|len|list|map|max|min|next|ord|range|repr|reversed|round|set|setattr
        |sorted|str|sum|tuple|type|zip|\w+Error|Exception|SystemExit)
    |rlprep_source__\.\w+\.__init__
    |builtins\.(str|bytes|int|float|list|tuple|dict|set|frozenset)\.\w+
    |(argparse|collections|copy|dataclasses|enum|functools|itertools|math|operator|re|string
        |textwrap|types|typing)\..+
    |(posixpath|genericpath)\.(?!get)\w+
    |(os|posix)\.(getenv|getcwd|fspath|cpu_count|_Environ\.get)
    |json\.(loads?|dumps) | yaml\.safe_load | io\.\w+\.(read\w*|close)
    |pathlib\.\w+(\.(home|cwd|expanduser|resolve|absolute|joinpath|with_\w+|as_posix|read_text
        |exists|is_file|is_dir))?""",
    re.VERBOSE,
)
# These report, make folders, or copy files that are finished.
_IDLE = re.compile(
    r"""builtins\.print | (logging|loguru|pprint|rich|warnings|traceback)\..+ | time\.sleep
    |(os|posix)\.(makedirs|mkdir) | shutil\.copy\w* | json\.dump | io\.\w+\.(write|flush)
    |pathlib\.\w+\.(mkdir|write_text|touch) | .*\bhdfs_io\.\w+ | verl\.utils\.fs\.(copy|makedirs)
    |huggingface_hub\..*\b(login|upload_file|upload_folder|create_repo)
    |datasets\..*\b((dis|en)able_(caching|progress_bars?)|set_verbosity\w*)""",
    re.VERBOSE,
)
# These may upload or delete. They are not run even above `__main__`, if the script has none.
_OUTWARD = re.compile(
    r"(subprocess|shutil)\..+|(os|posix)\.(system|popen|remove|unlink|rename|replace)"
    r"|pathlib\.\w+\.(unlink|write_bytes|rename)|pickle\.dump|pyarrow\..*\.write_\w+"
)
# Calls that only report, by the name alone, for a statement that is judged without being run.
QUIET_NAMES = frozenset(
    "print pprint info debug warning warn error makedirs mkdir dump dumps write open len str int "  # noqa: SIM905
    "repr min max sum round range enumerate zip list sorted type isinstance join format keys "
    "values items get strip split exists getsize head select".split()
)


def full_name(callee: Any) -> str:
    """Such as `json.dump` or `builtins.str.strip`."""
    if isinstance(callee, Unknown):
        return imported_as(callee)
    owner = getattr(callee, "__self__", None)
    name = getattr(callee, "__name__", type(callee).__name__)
    if owner is None or type(owner).__name__ == "module":
        kind = getattr(callee, "__objclass__", None)
    else:
        kind = owner if isinstance(owner, type) else type(owner)
    place = f"{kind.__module__}.{kind.__name__}" if kind else getattr(callee, "__module__", "")
    return f"{place}.{name}".lstrip("_").replace("pathlib._local", "pathlib")


def is_pure(name: str) -> bool:
    return bool(_PURE.fullmatch(name))


def is_idle(name: str) -> bool:
    return bool(_IDLE.fullmatch(name))


def is_outward(name: str) -> bool:
    return bool(_OUTWARD.fullmatch(name))


def saves_as(name: str) -> str | None:
    """The dataset's method that does the same as this function of rows and a file."""
    if re.fullmatch(r"pyarrow\.parquet\..*write_table", name):
        return "to_parquet"
    return "to_json" if name == "json.dump" else None


def is_output(path: object) -> bool:
    return isinstance(path, str | PurePath) and str(path).endswith(".parquet")


def default_arguments(
    parse: Callable[..., Any], parser: ArgumentParser, line: int, words: list[str]
) -> Any:
    """Parse only the words that the script spells out. A required argument is unknown."""
    groups = [group for group in parser._mutually_exclusive_groups if group.required]
    needed = [action for action in parser._actions if action.required]
    needed += [action for group in groups for action in group._group_actions]
    for group in groups:
        group.required = False
    for action in needed:
        action.required = False
    result = parse(words)
    arguments: Namespace = result[0] if isinstance(result, tuple) else result
    for action in [] if words else needed:
        name = (action.option_strings or [action.dest])[-1]
        why = (
            f"requires the argument {name}, and rlprep passes none to a script. Make it an "
            "option with a `default`, in place of `required`"
        )
        setattr(arguments, action.dest, Unknown(line, why))
    return result
