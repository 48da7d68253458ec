"""Finding a template's frame, by rendering it once with marks in place of the contents.

Every operation on a marked value is watched. One that only moves or joins text is let through. One
that searches, compares or strips is noted in the frame, which then fits only contents that give the
same result as a mark. Any other ends the trace, and such rows are rendered one by one.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import Any

from jinja2 import Undefined, nodes
from jinja2.filters import FILTERS
from jinja2.runtime import Context, Macro
from jinja2.utils import Namespace
from jinja2.visitor import NodeTransformer

from rlprep.pipelines.tokens.frame import MARK, MOST_MESSAGES, WHITESPACE, Frame, mark
from rlprep.pipelines.tokens.template import ChatEnvironment, ChatTemplate

_BLIND = {"default", "d", "defined", "undefined", "none", "string", "mapping", "iterable"}
_BLIND |= {"sequence", "boolean", "true", "false", "number", "integer", "float"}
# What these do to each item goes through another filter or test, which is watched in its turn.
_OF_COLLECTIONS = {"length", "count", "list", "first", "last", "reverse", "items", "map"}
_OF_COLLECTIONS |= {"select", "reject", "selectattr", "rejectattr"}
_SEARCHES = {"startswith", "endswith", "split", "rsplit", "replace", "count"}
_STRIPS = {"trim", "strip", "lstrip", "rstrip"}
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "eq": lambda left, right: bool(left == right),
    "ne": lambda left, right: bool(left != right),
    "in": lambda left, right: left in right,
    "notin": lambda left, right: left not in right,
}


def trace(template: ChatTemplate, roles: Sequence[str]) -> Frame | None:
    """None if the output may depend on the contents in a way that a frame can't express."""
    constants = [value for value in template.variables.values() if not callable(value)]
    if len(roles) > MOST_MESSAGES or _is_marked([template.source, roles, constants]):
        return None
    tracer = _Tracer()
    messages = [{"role": role, "content": mark(n)} for n, role in enumerate(roles)]
    try:
        tree = _Watch().visit(tracer.parse(template.source)).set_environment(tracer)
        tracer.frame.text = tracer.from_string(tree).render(template.variables, messages=messages)
    except Exception:  # If the fault is the template's own, each row's rendering will report it.
        return None
    return tracer.frame


class _UntraceableError(Exception):
    pass


def _is_marked(value: object) -> bool:
    """Whether it may hold a mark. An object that can't be looked into may."""
    if isinstance(value, str):
        return MARK.search(value) is not None
    if isinstance(value, Mapping):
        return _is_marked(list(value.items()))
    if isinstance(value, list | tuple):
        return any(map(_is_marked, value))
    return not isinstance(value, int | float | range | Undefined | None)


def _unmarked(value: Any) -> Any:
    if _is_marked(value):
        raise _UntraceableError
    return value


def _whole(value: Any) -> Any:
    """For what is about to be taken apart: a list of messages may be, but not a content."""
    return _unmarked(value) if isinstance(value, str) else value


def _printable(value: Any) -> Any:
    """Printing a collection escapes the texts in it."""
    return value if isinstance(value, str) else _unmarked(value)


class _Tracer(ChatEnvironment):
    intercepted_binops = frozenset({"%", "*"})

    def __init__(self) -> None:
        super().__init__()
        self.frame = Frame()
        self.finalize = _printable
        for table in self.filters, self.tests:
            table.update({name: self._watched(name, each) for name, each in table.items()})
        self.filters.update(
            _unmarked=_unmarked, _whole=_whole, _printable=_printable, _compare=self._compare
        )

    def getitem(self, obj: Any, argument: Any) -> Any:
        # An index takes a character out of a text. A name only looks for an attribute.
        return super().getitem(
            obj if isinstance(argument, str) else _whole(obj), _unmarked(argument)
        )

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        return super().call_binop(context, operator, _unmarked(left), _unmarked(right))

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        if not (isinstance(function, Macro) or function is Namespace):
            # Jinja hands a call its local variables under these names.
            given = {k: v for k, v in kwargs.items() if k not in ("_loop_vars", "_block_vars")}
            owner, name = getattr(function, "__self__", None), getattr(function, "__name__", "")
            _unmarked([args, given])
            if isinstance(owner, str):
                self._note(name, owner, args, given)
            elif isinstance(owner, list | tuple):
                _unmarked(owner)
            elif getattr(function, "__wrapped__", None):
                # The sandbox wraps `str.format`, whose text is itself a pattern.
                _unmarked(getattr(function.__wrapped__, "__self__", None))
        return super().call(context, function, *args, **kwargs)

    def _watched(self, name: str, function: Any) -> Callable[..., Any]:
        skipped = int(hasattr(function, "jinja_pass_arg"))

        @wraps(function)
        def watched(*args: Any, **kwargs: Any) -> Any:
            value, *others = args[skipped:]
            if name not in ("default", "d"):
                _unmarked([others, kwargs])
            if name in _OF_COLLECTIONS:
                _whole(value)
            elif function is FILTERS["string"]:
                _printable(value)
            elif name not in _BLIND:
                self._note(name, value, others, kwargs)
            return function(*args, **kwargs)

        return watched

    def _note(self, name: str, text: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> None:
        if not _is_marked(text):
            return
        first = args[0] if args else None
        if not isinstance(text, str) or kwargs:
            raise _UntraceableError
        if name in _STRIPS:
            self.frame.stripped.update(WHITESPACE if first is None else first)
        # Further arguments of the others are positions in the text.
        elif name in _SEARCHES and (len(args) == 1 or name in ("replace", "split", "rsplit")):
            if not (first and isinstance(first, str)):
                raise _UntraceableError
            self.frame.sought.add(first)
        else:
            raise _UntraceableError

    def _compare(self, left: Any, operator: str, right: Any) -> bool:
        if operator in ("eq", "ne"):
            text, other = (left, right) if _is_marked(left) else (right, left)
            if isinstance(_unmarked(other), str):
                if isinstance(text, str) and _is_marked(text):
                    self.frame.sought.add(other)
            elif isinstance(other, list | tuple | Mapping):
                _unmarked(text)
        elif isinstance(right, str) and _is_marked(right):
            self.frame.sought.add(_unmarked(left))
        else:
            # Only a mapping's keys are searched, and those are never marked.
            _unmarked([left, None if isinstance(right, Mapping) else right])
        return _COMPARISONS[operator](left, right)


class _Watch(NodeTransformer):
    """Routes through a filter the operations that Jinja compiles to plain Python."""

    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
        match node := super().generic_visit(node, *args, **kwargs):
            case nodes.Compare(ops=[only]) if only.op in _COMPARISONS:
                return _through("_compare", node.expr, nodes.Const(only.op), only.expr)
            case nodes.Compare():
                node.expr = _through("_unmarked", node.expr)
                for operand in node.ops:
                    operand.expr = _through("_unmarked", operand.expr)
            case nodes.Getitem(arg=nodes.Slice()):
                node.node = _through("_whole", node.node)
            case nodes.For(recursive=True) | nodes.EvalContextModifier():
                raise _UntraceableError
            case nodes.For():
                node.iter = _through("_whole", node.iter)
            case nodes.Concat():
                node.nodes = [_through("_printable", each) for each in node.nodes]
            case nodes.Pair():
                node.key = _through("_unmarked", node.key)
            case nodes.Call() | nodes.Filter() | nodes.Test() if node.dyn_args:
                node.dyn_args = _through("_whole", node.dyn_args)
        return node


def _through(name: str, value: nodes.Node, *args: nodes.Expr) -> nodes.Expr:
    return nodes.Filter(value, name, list(args), [], None, None, lineno=value.lineno)
