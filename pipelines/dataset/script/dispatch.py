"""Decides whether a script's call is made, stood in for, left out, or refused.

Above `if __name__ == "__main__"`, a call that we don't know is made, as on import. Below it, such
a call is never made, and the script is refused if the rows could depend on it.
"""

import sys
from functools import partial
from pathlib import PurePath
from typing import Any

from rlprep.pipelines.dataset.script import calls
from rlprep.pipelines.dataset.script.loaders import Lines, makes_table, stand_in
from rlprep.pipelines.dataset.script.rows import (
    BEFOREHAND,
    NEEDS_ROWS,
    SAVES,
    Load,
    Rows,
    method_of,
)
from rlprep.pipelines.dataset.script.run import Finished, Output, Run
from rlprep.pipelines.dataset.script.unknown import (
    Refusal,
    Unknown,
    Unresolved,
    attribute_of,
    cause,
    ending_in,
    known_end,
    or_unknown,
)
from rlprep.pipelines.errors import first_line

_MOVE = 'If the rows need it, move it above `if __name__ == "__main__":`. If not, delete it'


class NotCalled(Unknown):
    """The result of a call that was not made."""


def dispatch(run: Run, callee: Any, line: int, /, *args: Any, **options: Any) -> Any:
    if isinstance(callee, partial):
        return dispatch(run, callee.func, line, *callee.args, *args, **callee.keywords | options)
    run.line, name = line, calls.full_name(callee)
    last, given = name.rpartition(".")[2], [*args, *options.values()]
    if method := method_of(callee):
        return method(*args, **options)
    if line not in run.tables and (standing := stand_in(run, name, args, options)):
        return standing[0]
    if (how := calls.saves_as(name)) and len(given) > 1 and isinstance(given[0], Rows):
        return run.save(given[0], how, given[1])
    if calls.is_idle(name):
        run.writes_on = line if last == "write_text" else run.writes_on
        return Unknown(line, f"calls `{last}`, which rlprep leaves out. {_MOVE}")
    if isinstance(callee, Unknown) and attribute_of(callee) in SAVES:
        raise Refusal((why := cause(callee)).line, why.why)
    if last in SAVES:
        raise Refusal(line, NEEDS_ROWS)
    if name.startswith("argparse.") and last in ("parse_args", "parse_known_args"):
        words = given[0] if given and type(given[0]) is list else []
        return calls.default_arguments(callee, callee.__self__, line, words)
    if name in ("sys.exit", "sitebuiltins.Quitter"):
        return _exit(run, *args)
    if last == "open" and name.startswith(("io.", "pathlib.")):
        return _open(run, callee, args, options)
    if calls.is_pure(name):
        return _pure(run, callee, name, args, options)
    if any(map(_holds_rows, given)):
        return _given_the_rows(run, last)
    is_work = run.saves or (run.saves_on and not run.has_main and calls.is_outward(name))
    if not (run.is_main or is_work or isinstance(callee, Unknown)):
        return callee(*args, **options)
    if makes_table(name):
        return Unknown(line, NEEDS_ROWS)
    return _not_called(run, callee, name, given)


def _pure(run: Run, callee: Any, name: str, args: Any, options: Any) -> Any:
    """Make a call that has no effect outside the script. Unknown arguments give an unknown."""
    owner = getattr(callee, "__self__", None)
    subject = args[0] if args else owner
    if name.endswith(("exists", "isfile", "is_file")) and calls.is_output(subject):
        return False  # An earlier run's output must not make the script skip a split.
    only_stores = isinstance(owner, list | dict | set) or name.startswith(("argparse", "functools"))
    unknown = [each for each in [*args, *options.values()] if isinstance(each, Unknown)]
    if unknown and not only_stores and name != "builtins.setattr":
        is_path = name in ("posixpath.join", "pathlib.Path", "builtins.str") and args
        return ending_in(unknown[0], known_end(args[-1]) if is_path else "")
    try:
        compute = partial(callee, *args, **options)
        return compute() if only_stores else or_unknown(compute)
    except OSError as error:
        return Unknown(run.line, f"can't be run: {first_line(error)}. {_MOVE}")


def _open(run: Run, callee: Any, args: Any, options: Any) -> Any:
    place = 0 if isinstance(getattr(callee, "__self__", None), PurePath) else 1
    path = callee.__self__ if place == 0 else args[0] if args else options.get("file")
    if set(options.get("mode", args[place] if len(args) > place else "r")) & set("wax+"):
        run.writes_on = run.line
        output = Output()
        output.path = path
        return output
    may_be_input = run.reads_by_hand and run.is_main and run.line not in run.tables
    if may_be_input and (isinstance(path, Unknown) or str(path).endswith((".json", ".jsonl"))):
        run.made.append(lines := Lines(run, Load(run.line, None, {}), "train"))
        return lines
    return _pure(run, callee, "io.open", args, options)


def _exit(run: Run, status: object = None) -> Unknown:
    if run.saves:
        raise Finished(run.line, "")
    if status:
        raise Refusal(run.line, "ends the script. Give its arguments defaults that pass")
    return Unknown(run.line, f"ends the script. {_MOVE}")


def _given_the_rows(run: Run, name: str) -> Unknown:
    why = f"gives the rows to `{name}`, which rlprep can't apply. {BEFOREHAND}"
    run.left_out = run.left_out or Refusal(run.line, why)
    return NotCalled(run.line, why)


def _not_called(run: Run, callee: Any, full_name: str, given: list[Any]) -> Unknown:
    package, name = full_name.partition(".")[0], full_name.rpartition(".")[2]
    if name in ("seed", "manual_seed", "set_seed"):
        run.seeded_on = run.line
        return Unknown(run.line, f"calls `{name}`. {_MOVE}")
    if isinstance(callee, Unknown):
        why = cause(callee)
    else:
        why = Unresolved(run.line, f"calls `{name}`, whose effect rlprep can't tell. {_MOVE}")
    if any(isinstance(each, list | dict | set) or run.is_own(each) for each in given):
        run.left_out = run.left_out or why
    if package and package not in sys.stdlib_module_names:
        run.skipped_in.setdefault(package, why)
    # A method of an unknown value changes only that value, and what it is given.
    return (NotCalled if full_name else Unknown)(why.line, why.why)


def _holds_rows(value: object) -> bool:
    items = list(value.values()) if isinstance(value, dict) else value
    return any(isinstance(i, Rows) for i in (items if isinstance(items, list | tuple) else [items]))
