"""Runs inside the sandbox: lets assertions use the response's code, which has its own process.

Requests are pickled. Replies can't be trusted, so they are JSON and yield only plain data and
handles.
"""

import builtins
import io
import json
import operator
import os
import pickle
import signal
from collections import deque
from decimal import Decimal
from fractions import Fraction
from typing import Any

from rlprep_verl.sandbox.harness import load, silence

_COLLECTIONS = {kind.__name__: kind for kind in (list, tuple, set, frozenset, deque, bytes)}
_NUMBERS = {kind.__name__: kind for kind in (complex, Decimal, Fraction)}
# Comparison and arithmetic are left out, so that an object has no say in whether it is right.
_OPERATIONS: dict[str, Any] = {
    "call": lambda target, /, *args, **kwargs: target(*args, **kwargs),
    "instancecheck": lambda target, instance: isinstance(instance, target),
    **{act.__name__: act for act in (getattr, setattr, len, iter, next, bool, str, repr)},
    **{act.__name__: act for act in (operator.getitem, operator.setitem)},
}


class Response:
    """The process of the response's code. The code first runs when a name is asked for."""

    def __init__(self, sources: list[str]) -> None:
        requests, replies = os.pipe(), os.pipe()
        self._pid = os.fork()
        if not self._pid:
            try:
                silence(0, 1)
                os.close(requests[1])
                _serve(sources, requests[0], replies[1])
            finally:
                os._exit(1)
        os.close(requests[0])
        os.close(replies[1])
        self._requests, self._replies = os.fdopen(requests[1], "wb"), os.fdopen(replies[0])
        self._handles: dict[int, object] = {}
        self._numbers: dict[int, int] = {}
        self.was_asked = False
        methods = {f"__{name}__": self._method(name) for name in _OPERATIONS}
        # A handle stands for an object of the response, and equals only itself.
        self._handle = type("Handle", (), methods)

    def _method(self, name: str) -> Any:
        return lambda *args, **kwargs: self.ask(name, *args, **kwargs)

    def ask(self, operation: str, /, *args: Any, **kwargs: Any) -> Any:
        self.was_asked = True
        pickler: Any = type("Pickler", (pickle.Pickler,), {})(request := io.BytesIO())
        pickler.persistent_id = lambda value: self._numbers.get(id(value))
        pickler.dump((operation, args, kwargs))
        try:
            pickle.dump(request.getvalue(), self._requests)
            self._requests.flush()
            if not (line := self._replies.readline()):
                killer = os.WTERMSIG(os.waitpid(self._pid, 0)[1])
                os._exit(128 + killer if killer else 1)
            error, value, changed = self._decode(json.loads(line))
            # Only a function that returns nothing works in place. Any other could pass
            # `f(items) == sorted(items)` by emptying the list.
            for old, new in zip(args, changed if value is None else (), strict=False):
                if type(old) in (list, dict, set) and type(new) is type(old) and old != new:
                    old.clear()
                    (old.extend if type(old) is list else old.update)(new)
            if error and not issubclass(error := getattr(builtins, error), Exception):
                os._exit(1)
        except BaseException:
            os._exit(1)  # An assertion that expects an exception must not catch this.
        if error is StopIteration and operation != "next":
            error = RuntimeError  # It would end a loop over the tests early.
        if error:
            raise error(value)
        return value

    def _decode(self, data: Any) -> Any:
        if not isinstance(data, list):
            return data
        kind, content = data
        if kind == "handle":
            handle = self._handles.setdefault(content, self._handle())
            self._numbers[id(handle)] = content
            return handle
        if kind in _NUMBERS:
            return _NUMBERS[kind](content)
        return (dict if kind == "dict" else _COLLECTIONS[kind])(map(self._decode, content))

    def end(self) -> None:
        os.kill(self._pid, signal.SIGKILL)


def _serve(sources: list[str], reading: int, writing: int) -> None:
    requests, replies = os.fdopen(reading, "rb"), os.fdopen(writing, "w")
    request, names = pickle.load(requests), load(sources)
    operations = _OPERATIONS | {"name": names.__getitem__}
    objects: dict[int, Any] = {}
    while True:
        unpickler: Any = type("Unpickler", (pickle.Unpickler,), {})(io.BytesIO(request))
        unpickler.persistent_load = objects.__getitem__
        operation, args, kwargs = unpickler.load()
        try:
            value = operations[operation](*args, **kwargs)
            reply = _encode(("", value, args if value is None else ()), objects)
        except Exception as error:
            kind = next(kind for kind in type(error).__mro__ if kind.__module__ == "builtins")
            reply = _encode((kind.__name__, str(error), []), objects)
        replies.write(json.dumps(reply) + "\n")
        replies.flush()
        request = pickle.load(requests)


def _encode(value: Any, objects: dict[int, Any]) -> Any:
    if type(value).__module__ == "numpy" and hasattr(value, "tolist"):
        value = value.tolist()
    if value is None or isinstance(value, (int, float, str)):
        return value
    if isinstance(value, dict):
        return ["dict", [_encode(item, objects) for item in value.items()]]
    for name, kind in _COLLECTIONS.items():
        if isinstance(value, kind):
            return [name, [_encode(item, objects) for item in value]]
    if type(value) in _NUMBERS.values():
        return [type(value).__name__, str(value)]
    objects[id(value)] = value
    return ["handle", id(value)]
