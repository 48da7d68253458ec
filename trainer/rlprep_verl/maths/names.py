"""What an answer says beside its value: a name before it, and a remark after it."""

import re

from rlprep_verl.notation.brackets import split, tokens
from rlprep_verl.notation.latex import squeezed
from rlprep_verl.notation.wording import changes_the_value, words_of

# What may be named left of `=`: `x_1`, `f^{-1}(2)`, `(x, y)`, `\angle ABC`, `|AB|`, `\cos\theta`.
_GROUP = r"\{(?:[^{}]|\{[^{}]*\})*\}"
_SYMBOL = rf"(?:(?!\\pi|\\sqrt|\\frac)\\[a-zA-Z]+(?:{_GROUP})?|[a-zA-Z])(?:_(?:\w|{_GROUP}))?'*"
_CALL = rf"{_SYMBOL}(?:\^\{{-1\}})?(?:\((?:{_SYMBOL}|-?[0-9]+)(?:,(?:{_SYMBOL}|-?[0-9]+))*\))?"
_NAME = re.compile(
    rf"{_CALL}|\({_CALL}(?:,{_CALL})+\)|(?:m?\\angle|\\triangle)?[A-Z]{{1,5}}|\[[A-Z]{{3,}}\]"
    rf"|\|(?:[A-Z]+|{_SYMBOL})\||\\(?:sin|cos|tan|Delta){_SYMBOL}|\\frac\{{d\w\}}\{{d\w\}}"
    r"|P\([^()]+\)|E\[[^][]+\]"
)
# `Maximum:`, `Case 1:` or `\text{Area} =` before an item.
_LABEL = re.compile(r"(?:\\text\{ ?)?([A-Z][a-z]{2,}(?: [a-z]+)*(?: [0-9A-Z])?) ?\}? ?[:=] ?\}?")
# A closing remark that only says what kind of number a letter is.
_KINDS = (
    r"all|any|every|some|an?|is|are|and|arbitrary|positive|real|natural|integers?|numbers?"
    r"|constants?|[a-zA-Z]|\\text|\\in|\\mathbb"
)
_REMARK = re.compile(
    rf",? ?(?:\\text\{{ ?)?(?:\bfor\b|\bwhere\b|\\forall)(?:[ ,{{}}]|(?:{_KINDS})(?![a-zA-Z]))*$"
    r"|[,;]? ?\(?[a-z] ?\\in ?\\mathbb ?\{?[NZR]\}?\)?$"
)
_ONLY = re.compile(r"\\text\{ ?[Oo]nly ?\}")


def named(text: str) -> tuple[str | None, str]:
    r"""The name and the rest, of `x = 3`, `f(x) = 2x`, `x \in [0, 1]` or `Maximum: 2`."""
    if (label := _LABEL.match(text)) and not changes_the_value(label[1], "", ""):
        return label[1].lower(), text[label.end() :]
    name, *values = split(text, "=", r"\in")
    if values and is_name(name) and (len(values) == 1 or r"\in" not in tokens(text)):
        return squeezed(name), "=".join(values)
    return None, text


def is_name(text: str) -> bool:
    is_denial = changes_the_value(words_of(text), "", "")
    return not text or (_NAME.fullmatch(squeezed(text)) is not None and not is_denial)


def is_word(name: str | None) -> bool:
    return name is not None and re.match(r"[a-z]{3}|\\text", name) is not None


def renamed(body: str, name: str, wanted: str) -> str | None:
    """What `name` is defined as, in terms of `wanted`: `f(n)` as `f(x)`, and `y` as `f(x)`."""
    if name == wanted or {name, wanted} == {"y", "f(x)"}:
        return body
    ours, theirs = (re.fullmatch(r"(.+)\(([a-z])\)", each) for each in (name, wanted))
    if not (ours and theirs and ours[1] == theirs[1]) or theirs[2] in tokens(body):
        return None
    return _with_symbol(body, ours[2], theirs[2])


def without_remarks(reference: str, answer: str) -> tuple[str, str]:
    """Drop `for all integers n` where only one side says it, and let that side name its `n`."""
    texts = [_ONLY.sub("", text) for text in (reference, answer)]
    bare = [_REMARK.sub("", text) or text for text in texts]
    remarks = [text[len(kept) :] for text, kept in zip(texts, bare, strict=True)]
    if all(remarks) and not all(re.search(r"\{Z\}|(?<!positive )integer", r) for r in remarks):
        return texts[0], texts[1]
    ours, theirs = ({t for t in tokens(named(text)[1]) if t.isalpha()} for text in bare)
    if len(ours - theirs) == len(theirs - ours) == 1:
        letters = [*(ours - theirs), *(theirs - ours)]
        pairs = list(zip(letters, bare, remarks, strict=True))
        is_period = all(n in "kmn" and f"{n}\\pi" in squeezed(text) for n, text, _ in pairs)
        if is_period or any(re.search(rf"\b{n}\b", remark) for n, _, remark in pairs):
            bare[1] = _with_symbol(bare[1], letters[1], letters[0])
    return bare[0], bare[1]


def _with_symbol(text: str, old: str, new: str) -> str:
    return "".join(new if token == old else token for token in tokens(text))
