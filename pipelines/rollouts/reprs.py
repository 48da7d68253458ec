"""Reading the Python reprs that pandas writes into a CSV of Weave calls. Nothing is evaluated."""

import ast
import re
import warnings

_START = re.compile(r"\s*(\{|[\w.]+\()")
# Texts are matched only to be passed over. The rest is an object's default repr, which is not
# Python, or a list of numbers such as token ids, which is long and never needed.
_UNWANTED = re.compile(
    r"""('(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+")|<(?:[^<>]++|<[^<>]*+>)*+>|\[[-0-9.e, ]++\]"""
)


def from_repr(text: str) -> object:
    """The dict that the text spells, with None for what isn't plain data. Other text stays."""
    if not _START.match(text):
        return text
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(_UNWANTED.sub(lambda m: m[1] or "None", text.strip()), mode="eval")
        value = _value(tree.body)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return text
    return value if isinstance(value, dict) else text


def _value(node: ast.expr | None) -> object:
    match node:
        case ast.Constant(str() | int() | float() as value):
            return value
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
            return -number
        case ast.Dict(keys, values):
            return {str(_value(k)): _value(v) for k, v in zip(keys, values, strict=True)}
        # A wrapper, such as WeaveDict({...}), ObjectRecord({...}) or np.float64(1.0).
        case ast.Call(args=[inner], keywords=[]):
            return _value(inner)
        # A dataclass or a model, such as AgentLoopOutput(reward_score=1.0).
        case ast.Call(args=[], keywords=fields):
            return {str(field.arg): _value(field.value) for field in fields}
    return None
