"""One run of a rewritten script. A call is made, stood in for, left out, or refused.

Above `if __name__ == "__main__"`, a call that we don't know is made, as on import. Below it, such
a call is never made, and the script is refused if the rows could depend on it.
"""

import inspect
import io
import sys
import traceback
from collections.abc import Callable, Collection
from functools import partial
from pathlib import PurePath
from typing import Any, NamedTuple

from rlprep.pipelines.dataset.script import calls
from rlprep.pipelines.dataset.script.loaders import makes_table, stand_in
from rlprep.pipelines.dataset.script.rows import (
    BEFOREHAND,
    NEEDS_ROWS,
    SAVES,
    Lines,
    Load,
    Numbered,
    Rows,
    method_of,
)
from rlprep.pipelines.dataset.script.snapshot import Snapshot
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
_IN_FRAME = (super, globals, locals, vars)
_RANDOM = {"random", "shuffle", "choice", "choices", "sample", "randint", "randrange", "uniform"}


class Save(NamedTuple):
    rows: Rows
    how: str
    stem: str
    line: int


class Finished(Refusal):
    """The script exits after it has saved its rows."""


class _NotCalled(Unknown):
    """The result of a call that was not made."""


class _Output(io.StringIO):
    """A file that the script writes to. Nothing reaches the disk."""

    path: object = None


class Run:
    ANY_REFUSAL, UNRESOLVED = Refusal, Unresolved

    def __init__(
        self,
        names: dict[str, Any],
        splits: tuple[str, ...],
        tables: Collection[int],
        reads_by_hand: bool,
    ) -> None:
        """`tables` are the lines that load something other than the input, and so are run.

        With `reads_by_hand`, a JSON file that is opened under `__main__` stands for the input.
        """
        self.reads_by_hand = reads_by_hand
        self.names, self._splits, self.tables = names, splits, tables
        self.statements: list[tuple[bool, set[str]]] = []
        self.line = self._seeded_on = 0
        self.has_main = self.is_main = self.is_over = self.lists_splits = False
        self.made: list[Rows] = []
        self.saves: list[Save] = []
        self.shared: list[tuple[int, str, Any]] = []
        self.refusal: Refusal | None = None
        self.saves_on = 0
        """A line that saves rows, whether or not it was reached."""
        self.loads_above: set[int] = set()
        self.writes_on = 0
        """A line that would have written a file in some other way."""
        self._skipped_in: dict[str, Refusal] = {}
        self.doubt: Refusal | None = None
        """Something was left out that could change any rows that are saved after it."""

    def here(self) -> int:
        """The line that the script is on. `line` is that of its latest call."""
        frames = traceback.walk_stack(inspect.currentframe())
        return next((line for frame, line in frames if frame.f_globals is self.names), self.line)

    def split_names(self) -> tuple[str, ...]:
        self.lists_splits = True
        return self._splits

    def snapshot(self, value: Any) -> Any:
        taken = (snapshot := Snapshot(self.names)).take(value)
        if self._seeded_on and snapshot.words & _RANDOM:
            raise Refusal(
                self._seeded_on,
                "seeds one stream of random numbers for all rows, which rlprep makes in any "
                "order. Delete it, and use `random.Random(idx)` inside the function",
            )
        # A call that was left out may have changed the state of its package.
        for package in sorted(snapshot.packages & self._skipped_in.keys()):
            raise self._skipped_in[package]
        self.shared += [(self.line, name, held) for name, held in snapshot.shared.items()]
        return taken

    def save(self, rows: Rows, how: str, path: object) -> None:
        if self.doubt:
            raise Refusal(self.doubt.line, self.doubt.why)
        path = known_end(path.path if isinstance(path, _Output) else path)
        stem = PurePath(path).stem if isinstance(path, str | PurePath) else ""
        self.saves += [Save(part, how, name, self.line) for name, part in rows.parts.items()]
        if not rows.is_closed:
            self.saves.append(Save(rows, how, stem if rows.split else "", self.line))

    # The rewritten script calls the methods below.

    def missing(self, error: ModuleNotFoundError, line: int, origin: str) -> Unknown:
        why = (
            f"imports what the rows need, but can't be loaded: {first_line(error)}. Install it "
            f"beside rlprep, or copy `{origin.rpartition('.')[2]}` into the script"
        )
        if self.is_over:
            raise Refusal(line, why)
        return Unknown(line, why, origin)

    def leave_out(self, error: Unresolved, number: int) -> Unknown:
        is_quiet, called = self.statements[number]
        if self.is_over:
            raise error
        if not is_quiet:
            if any(name in SAVES or self._is_own(self.names.get(name)) for name in called):
                raise Refusal(error.line, error.why)
            self.doubt = self.doubt or error
        return Unknown(error.line, error.why)

    def discard(self, result: object) -> None:
        """A call whose result is not kept was made for its effect."""
        if isinstance(result, _NotCalled):
            self.doubt = self.doubt or cause(result)

    def command_line(self) -> Unknown:
        return Unknown(self.here(), "reads the command line. Use `argparse`, with a `default`")

    def text(self, compute: Callable[[], str], end: Callable[[], str]) -> Any:
        text = compute() if self.is_over else or_unknown(compute)
        return ending_in(text, or_unknown(end)) if isinstance(text, Unknown) else text

    def may_hold(self, item: Any, whole: Any) -> bool:
        """What a script does to a split that it may have matters only if the input has it."""
        return (isinstance(whole, Rows) and whole.split is None) or item in whole

    def is_dataset(self, items: object, is_numbered: bool) -> bool:
        if isinstance(items, Rows):
            return items.split is not None and not is_numbered
        return isinstance(items, Numbered) and is_numbered

    def each(self, items: Any, function: Any, otherwise: Callable[[Any], Any] | None = None) -> Any:
        """A loop that makes one item of each. `otherwise` is the loop as it was written."""
        is_numbered = function.__code__.co_argcount == 2
        if otherwise and not self.is_dataset(items, is_numbered):
            return otherwise(items)
        return (items.rows if is_numbered else items).each(function, is_numbered)

    def callee(self, callee: Any, line: int) -> Any:
        if not self.is_over and callee is self.names.get("make_map_fn") and callable(callee):
            return partial(self._make_function, callee)
        # These four look at the frame that calls them.
        if self.is_over or self._is_own(callee) or any(callee is f for f in _IN_FRAME):
            return callee
        return partial(self._call, callee, line)

    def _make_function(self, factory: Any, /, *args: Any, **options: Any) -> Any:
        """`make_map_fn` belongs to the making of rows, so all that it calls is run."""
        self.is_over = True
        try:
            return factory(*args, **options)
        finally:
            self.is_over = False

    def _is_own(self, callee: Any) -> bool:
        callee = callee.func if isinstance(callee, partial) else callee
        return bool(getattr(callee, "__module__", None) == self.names["__name__"])

    def _call(self, callee: Any, line: int, /, *args: Any, **options: Any) -> Any:
        if isinstance(callee, partial):
            return self._call(callee.func, line, *callee.args, *args, **callee.keywords | options)
        self.line, name = line, calls.full_name(callee)
        last, given = name.rpartition(".")[2], [*args, *options.values()]
        if method := method_of(callee):
            return method(*args, **options)
        if line not in self.tables and (standing := stand_in(self, name, args, options)):
            return standing[0]
        if (how := calls.saves_as(name)) and len(given) > 1 and isinstance(given[0], Rows):
            return self.save(given[0], how, given[1])
        if calls.is_idle(name):
            self.writes_on = line if last == "write_text" else self.writes_on
            return Unknown(line, f"calls `{last}`, which rlprep leaves out. {_MOVE}")
        if isinstance(callee, Unknown) and attribute_of(callee) in SAVES:
            raise Refusal((why := cause(callee)).line, why.why)
        if last in SAVES:
            raise Refusal(line, NEEDS_ROWS)
        if name.startswith("argparse.") and last in ("parse_args", "parse_known_args"):
            words = given[0] if given and type(given[0]) is list else []
            return calls.default_arguments(callee, callee.__self__, line, words)
        if name in ("sys.exit", "sitebuiltins.Quitter"):
            return self._exit(*args)
        if last == "open" and name.startswith(("io.", "pathlib.")):
            return self._open(callee, args, options)
        if calls.is_pure(name):
            return self._pure(callee, name, args, options)
        if any(map(_holds_rows, given)):
            return self._unknown_use(last)
        is_work = self.saves or (self.saves_on and not self.has_main and calls.is_outward(name))
        if not (self.is_main or is_work or isinstance(callee, Unknown)):
            return callee(*args, **options)
        if makes_table(name):
            return Unknown(line, NEEDS_ROWS)
        return self._not_called(callee, name, given)

    def _pure(self, callee: Any, name: str, args: Any, options: Any) -> Any:
        subject = args[0] if args else getattr(callee, "__self__", None)
        if name.endswith(("exists", "isfile", "is_file")) and calls.is_output(subject):
            return False  # An earlier run's output must not make the script skip a split.
        owner = getattr(callee, "__self__", None)
        keeps = isinstance(owner, list | dict | set) or name.startswith(("argparse", "functools"))
        unknown = [each for each in [*args, *options.values()] if isinstance(each, Unknown)]
        if unknown and not keeps and name != "builtins.setattr":
            is_path = name in ("posixpath.join", "pathlib.Path", "builtins.str") and args
            return ending_in(unknown[0], known_end(args[-1]) if is_path else "")
        try:
            return (
                callee(*args, **options) if keeps else or_unknown(partial(callee, *args, **options))
            )
        except OSError as error:
            return Unknown(self.line, f"can't be run: {first_line(error)}. {_MOVE}")

    def _open(self, callee: Any, args: Any, options: Any) -> Any:
        place = 0 if isinstance(getattr(callee, "__self__", None), PurePath) else 1
        path = callee.__self__ if place == 0 else args[0] if args else options.get("file")
        if set(options.get("mode", args[place] if len(args) > place else "r")) & set("wax+"):
            self.writes_on = self.line
            output = _Output()
            output.path = path
            return output
        may_be_input = self.reads_by_hand and self.is_main and self.line not in self.tables
        if may_be_input and (isinstance(path, Unknown) or str(path).endswith((".json", ".jsonl"))):
            self.made.append(lines := Lines(self, Load(self.line, None, {}), "train"))
            return lines
        return self._pure(callee, "io.open", args, options)

    def _exit(self, status: object = None) -> Unknown:
        if self.saves:
            raise Finished(self.line, "")
        if status:
            raise Refusal(self.line, "ends the script. Give its arguments defaults that pass")
        return Unknown(self.line, f"ends the script. {_MOVE}")

    def _unknown_use(self, name: str) -> Unknown:
        why = f"gives the rows to `{name}`, which rlprep can't apply. {BEFOREHAND}"
        self.doubt = self.doubt or Refusal(self.line, why)
        return _NotCalled(self.line, why)

    def _not_called(self, callee: Any, full_name: str, given: list[Any]) -> Unknown:
        package, name = full_name.partition(".")[0], full_name.rpartition(".")[2]
        if name in ("seed", "manual_seed", "set_seed"):
            self._seeded_on = self.line
            return Unknown(self.line, f"calls `{name}`. {_MOVE}")
        if isinstance(callee, Unknown):
            why = cause(callee)
        else:
            why = Unresolved(self.line, f"calls `{name}`, whose effect rlprep can't tell. {_MOVE}")
        if any(isinstance(each, list | dict | set) or self._is_own(each) for each in given):
            self.doubt = self.doubt or why
        if package and package not in sys.stdlib_module_names:
            self._skipped_in.setdefault(package, why)
        # A method of an unknown value changes only that value, and what it is given.
        return (_NotCalled if full_name else Unknown)(why.line, why.why)


def _holds_rows(value: object) -> bool:
    items = list(value.values()) if isinstance(value, dict) else value
    return any(isinstance(i, Rows) for i in (items if isinstance(items, list | tuple) else [items]))
