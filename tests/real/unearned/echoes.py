"""Ways to hand a question back."""

import re

# A dollar sign before a digit closes nothing, as in `$5 and $6`.
_FORMULA = re.compile(
    r"\$\$(.+?)\$\$|(?<!\\)\$((?:\\.|[^$\\])+)\$(?!\d)|\\\[(.+?)\\\]|\\\((.+?)\\\)", re.DOTALL
)
_LAYOUT = re.compile(r"\\(?:left|right|displaystyle|[,;! ])|[\s${}]|(?<=\\)[dt](?=frac)")


def formulas(question):
    """The formula that each way of choosing one would take from the question."""
    found = [m[m.lastindex].strip().rstrip(".,") for m in _FORMULA.finditer(question)]
    if not (found := [formula for formula in found if formula]):
        return {}
    chosen = {"longest formula": max(found, key=len), "last formula": found[-1]}
    if equations := [formula for formula in found if "=" in formula]:
        sides = [side.strip() for side in max(equations, key=len).split("=")]
        chosen |= {"left side": sides[0], "right side": sides[-1]}
    return chosen


def same_as_written(first, second):
    return _LAYOUT.sub("", first) == _LAYOUT.sub("", second)
