"""Telling whether an echo of the question is the answer itself."""

import re

_LAYOUT = re.compile(r"\\(?:left|right|displaystyle|[,;! ])|[\s${}]|(?<=\\)[dt](?=frac)")


def same_as_written(first, second):
    return _LAYOUT.sub("", first) == _LAYOUT.sub("", second)
