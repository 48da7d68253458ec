"""Marks where two texts differ, by word, and by character in scripts without spaces."""

import re
from itertools import groupby

from markupsafe import Markup

from rlprep.pipelines.report.typeset import pieces, plain

_WORD = re.compile(r"[^\W\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]+|\s+|.", re.DOTALL)
# Aligning takes quadratic time. Past this, all between the first and last difference is marked.
_MOST_ALIGNED = 10_000

_Words = list[tuple[str, Markup | None]]


def differences(old: str | None, new: str | None, as_typed: bool = False) -> tuple[Markup, Markup]:
    """Both texts as HTML, with `del` in one and `ins` in the other. A formula is one word."""
    from rapidfuzz.distance import Indel, Postfix, Prefix  # Many reports have no pair.

    left, right = _words(old or "", as_typed), _words(new or "", as_typed)
    a, b = [typed for typed, _ in left], [typed for typed, _ in right]
    head = Prefix.similarity(a, b)
    tail = Postfix.similarity(a[head:], b[head:])
    lost, gained = set(range(head, len(a) - tail)), set(range(head, len(b) - tail))
    if max(len(lost), len(gained)) <= _MOST_ALIGNED:
        edits = Indel.editops(a, b)
        lost = {edit.src_pos for edit in edits if edit.tag == "delete"}
        gained = {edit.dest_pos for edit in edits if edit.tag == "insert"}
    return _marked(left, lost, "del"), _marked(right, gained, "ins")


def _words(text: str, as_typed: bool) -> _Words:
    words: _Words = []
    for typed, made in [(text, None)] if as_typed else pieces(text):
        is_formula = made is not None and made.startswith("<math")
        words += [(typed, made)] if is_formula else [(w, None) for w in _WORD.findall(typed)]
    return words


def _marked(words: _Words, changed: set[int], tag: str) -> Markup:
    # A space between two changed words is marked too, so that they read as one change.
    changed |= {n + 1 for n in changed if n + 2 in changed and words[n + 1][0] == " "}
    html = []
    for is_changed, run in groupby(enumerate(words), lambda each: each[0] in changed):
        text = "".join(
            "".join(made or "" for _, made in same)
            if is_made
            else plain("".join(t for t, _ in same))
            for is_made, same in groupby((word for _, word in run), lambda word: bool(word[1]))
        )
        html.append(f"<{tag}>{text}</{tag}>" if is_changed else text)
    return Markup("".join(html))
