"""What a rewritten script calls in place of its own calls, loops and failed statements."""

from collections.abc import Callable
from functools import partial
from typing import Any

from rlprep.pipelines.dataset.script.dispatch import NotCalled, dispatch
from rlprep.pipelines.dataset.script.rows import SAVES, Numbered, Rows
from rlprep.pipelines.dataset.script.run import Run
from rlprep.pipelines.dataset.script.unknown import (
    Refusal,
    Unknown,
    Unresolved,
    cause,
    ending_in,
    or_unknown,
)
from rlprep.pipelines.errors import first_line

# These look at the frame that calls them, so they can't be wrapped.
_IN_FRAME = (super, globals, locals, vars)


class Hooks:
    ANY_REFUSAL, UNRESOLVED = Refusal, Unresolved

    def __init__(self, run: Run) -> None:
        self.run = run
        self.statements: list[tuple[bool, set[str]]] = []
        """The `Rewriter`'s list, by whose numbers the script names its statements."""

    def missing(self, error: ModuleNotFoundError, line: int, origin: str) -> Unknown:
        why = (
            f"imports what the rows need, but can't be loaded: {first_line(error)}. Install it "
            f"beside rlprep, or copy `{origin.rpartition('.')[2]}` into the script"
        )
        if not self.run.is_tracing:
            raise Refusal(line, why)
        return Unknown(line, why, origin)

    def leave_out(self, error: Unresolved, number: int) -> Unknown:
        is_quiet, called = self.statements[number]
        if not self.run.is_tracing:
            raise error
        if not is_quiet:
            if any(name in SAVES or self.run.is_own(self.run.names.get(name)) for name in called):
                raise Refusal(error.line, error.why)
            self.run.left_out = self.run.left_out or error
        return Unknown(error.line, error.why)

    def discard(self, result: object) -> None:
        """A call whose result is not kept was made for its effect."""
        if isinstance(result, NotCalled):
            self.run.left_out = self.run.left_out or cause(result)

    def command_line(self) -> Unknown:
        return Unknown(self.run.here(), "reads the command line. Use `argparse`, with a `default`")

    def text(self, compute: Callable[[], str], end: Callable[[], str]) -> Any:
        text = or_unknown(compute) if self.run.is_tracing else compute()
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
        if not self.run.is_tracing:
            return callee
        if callee is self.run.names.get("make_map_fn") and callable(callee):
            return partial(self._make_function, callee)
        if self.run.is_own(callee) or any(callee is f for f in _IN_FRAME):
            return callee
        return partial(dispatch, self.run, callee, line)

    def _make_function(self, factory: Any, /, *args: Any, **options: Any) -> Any:
        """`make_map_fn` belongs to the making of rows, so all that it calls is run."""
        self.run.is_tracing = False
        try:
            return factory(*args, **options)
        finally:
            self.run.is_tracing = True
