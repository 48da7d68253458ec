"""Finds a chat template's frame by rendering it once with placeholders for the message contents.

Every operation on a placeholder is intercepted. Moving or joining text is allowed. A search,
comparison or strip is recorded in the frame, which then fits only contents that give the same
result as a placeholder. Any other operation ends the trace, and rows are rendered one by one.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from inspect import unwrap
from typing import Any

from jinja2 import Undefined, nodes
from jinja2.filters import FILTERS
from jinja2.runtime import Context, Macro
from jinja2.utils import Namespace
from jinja2.visitor import NodeTransformer

from rlprep.pipelines.tokens.cost import CHARS_PER_STEP
from rlprep.pipelines.tokens.frame import MAX_MESSAGES, PLACEHOLDER, WHITESPACE, Frame, placeholder
from rlprep.pipelines.tokens.meter import JINJA_LOCALS, spend, through
from rlprep.pipelines.tokens.template import ChatEnvironment, ChatTemplate

_TYPE_CHECKS = {"default", "d", "defined", "undefined", "none", "string", "mapping", "iterable"}
_TYPE_CHECKS |= {"sequence", "boolean", "true", "false", "number", "integer", "float"}
# These apply another filter or test to each item, and that one is intercepted in its turn.
_OF_COLLECTIONS = {"length", "count", "list", "first", "last", "reverse", "items", "map"}
_OF_COLLECTIONS |= {"select", "reject", "selectattr", "rejectattr"}
_SEARCHES = {"startswith", "endswith", "split", "rsplit", "replace", "count"}
_MAX_COPIES = 4
_STRIPS = {"trim", "strip", "lstrip", "rstrip"}
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "eq": lambda left, right: bool(left == right),
    "ne": lambda left, right: bool(left != right),
    "in": lambda left, right: left in right,
    "notin": lambda left, right: left not in right,
}


def trace(template: ChatTemplate, roles: Sequence[str]) -> Frame | None:
    """Return the frame, or None if the output may depend on the contents in any other way."""
    constants = [value for value in template.variables.values() if not callable(value)]
    if len(roles) > MAX_MESSAGES:
        return None
    tracer = _Tracer()
    messages = [{"role": role, "content": placeholder(n)} for n, role in enumerate(roles)]
    try:
        tree = _Watch().visit(tracer.metered(template.source)).set_environment(tracer)
        watched = template.compiled(tracer, tree)
        _as_constant([template.source, roles, constants])
        tracer.frame.text = template.render(messages, watched)
    except Exception:  # If the fault is the template's own, each row's rendering will report it.
        return None
    # Filling a frame isn't metered, so it must not multiply the contents.
    copies = len(PLACEHOLDER.findall(tracer.frame.text))
    return tracer.frame if copies <= _MAX_COPIES * len(roles) else None


class _UntraceableError(Exception):
    pass


def _has_placeholder(value: object) -> bool:
    """Tell whether the value may hold a placeholder. An opaque object is assumed to."""
    spend(1)
    if isinstance(value, str):
        spend(len(value) // CHARS_PER_STEP)
        return PLACEHOLDER.search(value) is not None
    if isinstance(value, Mapping):
        return _has_placeholder(list(value.items()))
    if isinstance(value, list | tuple):
        return any(map(_has_placeholder, value))
    return not isinstance(value, int | float | range | Undefined | None)


def _as_constant(value: Any) -> Any:
    if _has_placeholder(value):
        raise _UntraceableError
    return value


def _as_sliceable(value: Any) -> Any:
    """Guard a value that is sliced or iterated. A list of messages may be, but not a content."""
    return _as_constant(value) if isinstance(value, str) else value


def _as_printable(value: Any) -> Any:
    """Guard a value that is printed. Printing a collection would escape the contents in it."""
    return value if isinstance(value, str) else _as_constant(value)


class _Tracer(ChatEnvironment):
    def __init__(self) -> None:
        super().__init__()
        self.frame = Frame()
        self.finalize = _as_printable
        for table in self.filters, self.tests:
            # The meter's own filters, whose names start with `_`, change no value.
            table.update({n: self._watched(n, each) for n, each in table.items() if n[0] != "_"})
        guards = _as_constant, _as_sliceable, _as_printable, self._compare
        self.filters.update({guard.__name__: guard for guard in guards})

    def getitem(self, obj: Any, argument: Any) -> Any:
        # An index takes a character out of a text. A name only looks for an attribute.
        return super().getitem(
            obj if isinstance(argument, str) else _as_sliceable(obj), _as_constant(argument)
        )

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        return super().call_binop(context, operator, _as_constant(left), _as_constant(right))

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        if not (isinstance(function, Macro) or function is Namespace):
            given = {k: v for k, v in kwargs.items() if k not in JINJA_LOCALS}
            owner, name = getattr(function, "__self__", None), getattr(function, "__name__", "")
            _as_constant([args, given])
            if isinstance(owner, str):
                self._record(name, owner, args, given)
            elif isinstance(owner, list | tuple):
                _as_constant(owner)
            elif getattr(function, "__wrapped__", None):
                # The sandbox wraps `str.format`, whose text is itself a pattern.
                _as_constant(getattr(function.__wrapped__, "__self__", None))
        return super().call(context, function, *args, **kwargs)

    def _watched(self, name: str, function: Any) -> Callable[..., Any]:
        skipped = int(hasattr(function, "jinja_pass_arg"))

        @wraps(function)
        def watched(*args: Any, **kwargs: Any) -> Any:
            value, *others = args[skipped:]
            if name not in ("default", "d"):
                _as_constant([others, kwargs])
            if name in _OF_COLLECTIONS:
                _as_sliceable(value)
            elif unwrap(function) is FILTERS["string"]:
                _as_printable(value)
            elif name not in _TYPE_CHECKS:
                self._record(name, value, others, kwargs)
            return function(*args, **kwargs)

        return watched

    def _record(self, name: str, text: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> None:
        if not _has_placeholder(text):
            return
        first = args[0] if args else None
        if not isinstance(text, str) or kwargs:
            raise _UntraceableError
        if name in _STRIPS:
            self.frame.stripped.update(WHITESPACE if first is None else first)
        # In the other searches, further arguments are positions, which depend on the content.
        elif name in _SEARCHES and (len(args) == 1 or name in ("replace", "split", "rsplit")):
            if not (first and isinstance(first, str)):
                raise _UntraceableError
            self.frame.searched.add(first)
        else:
            raise _UntraceableError

    def _compare(self, left: Any, operator: str, right: Any) -> bool:
        if operator in ("eq", "ne"):
            text, other = (left, right) if _has_placeholder(left) else (right, left)
            if isinstance(_as_constant(other), str):
                if isinstance(text, str) and _has_placeholder(text):
                    self.frame.searched.add(other)
            elif isinstance(other, list | tuple | Mapping):
                _as_constant(text)
        elif isinstance(right, str) and _has_placeholder(right):
            self.frame.searched.add(_as_constant(left))
        else:
            # Only a mapping's keys are searched, and those never hold a placeholder.
            _as_constant([left, None if isinstance(right, Mapping) else right])
        return _COMPARISONS[operator](left, right)


class _Watch(NodeTransformer):
    """Routes through a filter the operations that Jinja compiles to plain Python."""

    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
        match node := super().generic_visit(node, *args, **kwargs):
            case nodes.Compare(ops=[only]) if only.op in _COMPARISONS:
                return through("_compare", node.expr, nodes.Const(only.op), only.expr)
            case nodes.Compare():
                node.expr = through("_as_constant", node.expr)
                for operand in node.ops:
                    operand.expr = through("_as_constant", operand.expr)
            case nodes.Getitem(arg=nodes.Slice()):
                node.node = through("_as_sliceable", node.node)
            case nodes.For(recursive=True) | nodes.EvalContextModifier():
                raise _UntraceableError
            case nodes.For():
                node.iter = through("_as_sliceable", node.iter)
            case nodes.Concat():
                node.nodes = [through("_as_printable", each) for each in node.nodes]
            case nodes.Pair():
                node.key = through("_as_constant", node.key)
            case nodes.Call() | nodes.Filter() | nodes.Test() if node.dyn_args:
                node.dyn_args = through("_as_sliceable", node.dyn_args)
        return node
