"""Taking two answers apart, into lists, tuples, names and units, until single values are left."""

import re
from collections.abc import Sequence

from rlprep_verl.latex import squeezed
from rlprep_verl.maths.brackets import inside_of, split, tokens
from rlprep_verl.maths.quantities import same_quantity
from rlprep_verl.maths.values import same_value

_ROW_BREAK = r"\\"
_RELATIONS = ("<", ">", r"\le", r"\ge", r"\ne", r"\lt", r"\gt")

_OR = re.compile(r",? ?(?:\\text\{ ?or ?\}|\bor\b) ?")
_AND = re.compile(r",? ?(?:\\text\{ ?and ?\}|\band\b) ?")
# What may be named left of `=`: `x_1`, `f^{-1}(x)`, `(x, y)`, `\angle ABC`.
_SYMBOL = r"(?:[a-zA-Z]|\\[a-zA-Z]+)(?:_(?:\w|\{[^{}]*\}|\{\\text\{[^{}]*\}\}))?'?"
_CALL = rf"{_SYMBOL}(?:\^\{{-1\}})?(?:\({_SYMBOL}(?:,{_SYMBOL})*\))?"
_NAME = re.compile(rf"{_CALL}|\({_CALL}(?:,{_CALL})+\)|(?:\\angle)?[A-Z]{{1,4}}")
# `1,000`, unless it opens a tuple or is part of a longer list.
_THOUSANDS = re.compile(r"(?<![0-9.,(\[])[1-9][0-9]{0,2}(?:,[0-9]{3})+(?![0-9]|,[0-9])")
# A closing remark without a bound: `for all integers n`, `k \in \mathbb{Z}`.
_CONDITION = re.compile(
    r",? ?(?:\\text\{ ?)?\b(?:for (?:all|any|every|some)|where)\b(?:(?!\\[lgn]e\b)[^0-9<>=])*$"
    r"|[,;]? ?\(?[a-z] ?\\in ?\\mathbb ?\{?[NZR]\}?\)?$"
)
_ONLY = re.compile(r"\\text\{ ?[Oo]nly ?\}")
# `Maximum:` or `Case 1:` before an item.
_LABEL = re.compile(r"^(?:\\text\{)?[A-Z][a-z]+(?: [0-9A-Z])?(?:: ?\}?|\}:)")
_VECTOR = re.compile(r"\\begin\{[pb]matrix\}([^&]*)\\end\{[pb]matrix\}")


def same_answer(reference: str, answer: str) -> bool:
    """Both are tidied LaTeX."""
    reference, answer = _without_remarks(_ONLY.sub("", reference), _ONLY.sub("", answer))
    plain = [_THOUSANDS.sub(lambda n: n[0].replace(",", ""), text) for text in (reference, answer)]
    try:
        return _same(reference, answer) or (plain != [reference, answer] and _same(*plain))
    except RecursionError:  # Hundreds of brackets, one inside the other.
        return False


def _without_remarks(reference: str, answer: str) -> tuple[str, str]:
    """Drop `for all integers n` where only one side says it, and let that side name its `n`."""
    bare = [_CONDITION.sub("", text) or text for text in (reference, answer)]
    remarks = [text[len(kept) :] for text, kept in zip((reference, answer), bare, strict=True)]
    if all(remarks) and not all(r"\mathbb{Z}" in remark for remark in remarks):
        return reference, answer
    ours, theirs = ({t for t in tokens(_named(text)[1]) if t.isalpha()} for text in bare)
    if len(ours - theirs) == len(theirs - ours) == 1:
        (wanted,), (used,) = ours - theirs, theirs - ours
        is_period = all(
            f"{n}\\pi" in squeezed(text) for n, text in zip((wanted, used), bare, strict=True)
        )
        if (
            is_period
            or re.search(rf"\b{wanted}\b", remarks[0])
            or re.search(rf"\b{used}\b", remarks[1])
        ):
            bare[1] = _with_symbol(bare[1], used, wanted)
    return bare[0], bare[1]


def _same(reference: str, answer: str) -> bool:
    reference, answer = reference.strip(), answer.strip()
    if not reference or not answer:
        return False
    if squeezed(reference) == squeezed(answer):
        return True
    expected, given = _members(reference), _members(answer)
    if expected != [reference] or given != [answer]:
        return _same_members(expected, given) or _same_as_tuple(reference, answer)
    # The reference may offer an exact and a rounded form. An answer is held to its first.
    if len(forms := split(reference, r"\approx")) > 1 or r"\approx" in answer:
        exact = next((form for form in split(answer, r"\approx") if not _is_name(form)), answer)
        if forms != [reference] or exact != answer:
            return any(_same(form, exact) for form in forms if not _is_name(form))
    return _same_named(reference, answer)


def _members(text: str) -> list[str]:
    r"""The items of a list or set. `\pm` makes two."""
    if any(relation in tokens(text) for relation in _RELATIONS):
        return split(text, ";") if ";" in text else [text]
    if text.startswith(r"\{") and (inside := inside_of(text)) is not None:
        text = inside
    items = [_LABEL.sub("", item) for item in split(_OR.sub(",", _AND.sub(",", text)), ",", ";")]
    members = []
    for item in items:
        signs = "+-" if item.count(r"\pm") == 1 else "+"
        members += [item.replace(r"\pm", sign) if len(signs) > 1 else item for sign in signs]
    return members


def _same_members(expected: Sequence[str], given: Sequence[str]) -> bool:
    if len(expected) != len(given):
        return False
    # `x=1, y=2` names its order, so a bare `2, 1` is another answer.
    for named, other in (expected, given), (given, expected):
        if len({_named(item)[0] for item in named} - {None}) > 1 and "=" not in "".join(other):
            return all(map(_same, expected, given))
    left = list(given)
    for item in expected:
        twins = [other for other in left if squeezed(other) == squeezed(item)]
        match = next((other for other in twins or left if _same(item, other)), None)
        if match is None:
            return False
        left.remove(match)
    return True


def _same_as_tuple(reference: str, answer: str) -> bool:
    """`x=1, y=2` against `(1, 2)`."""
    sides = []
    for text in reference, answer:
        value = _named(text)[1] if len(split(text, ",")) == 1 else text
        items = _members(value)
        if len(items) > 1 and len({_named(item)[0] for item in items} - {None}) == len(items):
            sides.append(items)
        elif value.startswith("(") and value.endswith(")") and (inside := inside_of(value)):
            sides.append(split(inside, ","))
        else:
            return False
    return len(sides[0]) == len(sides[1]) and all(map(_same, *sides))


def _same_named(reference: str, answer: str) -> bool:
    (name, expected), (other_name, given) = _named(reference), _named(answer)
    if name and other_name:
        if name == other_name:
            return _same(expected, given)
        renamed = _renamed(given, other_name, name)
        return _same(expected, renamed) if renamed else same_value(reference, answer)
    states = [bool({"=", *_RELATIONS} & set(tokens(text))) for text in (reference, answer)]
    if name and not states[1]:
        return _same(expected, answer)
    if not states[0] and "=" in tokens(answer) and len(sides := split(answer, "=")) > 1:
        return _same(reference, sides[-1])
    if not name and not states[1] and "y" in tokens(reference) and "x" in tokens(answer):
        return same_value(reference, f"y = {answer}")  # A curve, given as its function.
    if r"\in" in tokens(reference + " " + answer) and (name or other_name):
        return _same(expected, given)
    return _same_sequence(reference, answer)


def _named(text: str) -> tuple[str | None, str]:
    r"""The name and the value in `x = 3`, `f(x) = 2x` or `x \in [0, 1]`."""
    name, *values = split(text, "=", r"\in")
    return (squeezed(name), values[-1]) if values and _is_name(name) else (None, text)


def _is_name(text: str) -> bool:
    return not text or (text != r"\pi" and _NAME.fullmatch(squeezed(text)) is not None)


def _renamed(body: str, name: str, wanted: str) -> str | None:
    """The body of `f(n)`, as that of `f(x)`."""
    ours, theirs = (re.fullmatch(r"(.+)\(([a-z])\)", each) for each in (name, wanted))
    if not (ours and theirs and ours[1] == theirs[1]) or theirs[2] in tokens(body):
        return None
    return _with_symbol(body, ours[2], theirs[2])


def _with_symbol(text: str, old: str, new: str) -> str:
    return "".join(new if token == old else token for token in tokens(text))


def _same_sequence(reference: str, answer: str) -> bool:
    """Tuples and intervals keep their order and their brackets."""
    if bool(_VECTOR.fullmatch(reference)) != bool(_VECTOR.fullmatch(answer)):
        reference, answer = (
            _VECTOR.sub(lambda column: f"({column[1].replace(_ROW_BREAK, ',')})", text)
            for text in (reference, answer)
        )
    insides = [inside_of(text) if text[0] in "([" else None for text in (reference, answer)]
    expected, given = (split(inside or "", ",") for inside in insides)
    if len(expected) > 1 and len(given) > 1:
        brackets_agree = (reference[0], reference[-1]) == (answer[0], answer[-1])
        return brackets_agree and len(expected) == len(given) and all(map(_same, expected, given))
    return same_quantity(reference, answer)
