"""Taking two answers apart, into lists, tuples and matrices, until single values are left."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from rlprep_verl.maths.names import is_name, is_word, named, renamed, without_remarks
from rlprep_verl.maths.parser import UnreadableError
from rlprep_verl.maths.quantities import same_quantity
from rlprep_verl.maths.relations import RELATIONS, same_statement
from rlprep_verl.maths.values import TooLargeError
from rlprep_verl.notation.brackets import inside_of, split, tokens
from rlprep_verl.notation.echo import hands_back
from rlprep_verl.notation.latex import squeezed
from rlprep_verl.notation.numerals import NUMERAL
from rlprep_verl.notation.wording import words_of

_INEQUALITIES = RELATIONS.keys() - {"="}
_SET_SYMBOLS = {r"\cup", r"\cap", r"\setminus", r"\mid", r"\emptyset", r"\mathbb", r"\{"}
_SET_TOKENS = _INEQUALITIES | _SET_SYMBOLS
_JOINT = re.compile(r",? ?(?:\\text\{ ?,? ?(?:or|and|OR|[或和]) ?\}|\b(?:or|and)\b|[或和]) ?")
_CASES = re.compile(r"\\begin\{cases\}([^&]*)\\end\{cases\}")
# `1,000`, unless it opens a tuple or is part of a longer list.
_THOUSANDS = re.compile(r"(?<![0-9.,(\[])(?<!\\\{)[1-9][0-9]{0,2}(?:,[0-9]{3})+(?![0-9]|,[0-9])")
_MATRIX = re.compile(r"([^&]*?)\\begin\{[pb]matrix\}(.*?)(?:\\\\ ?)?\\end\{[pb]matrix\}")
_HAS_A_COEFFICIENT = re.compile(r"-|(?!\\?(?:sin|cos|tan|cot|sec|csc)).*[0-9]")
_YES_OR_NO = re.compile(r"(yes|no|true|false)(?:$|[,.;:!] (.*))")
_QUALIFIER = r"or|but|unless|maybe|however|actually|wait|if|yes|no(?! [a-z])|true|false"
_ASKS_FOR_ORDER = re.compile(
    r"(?:creasing|scending|alphabetical|in that) order|in order,|从[大小]到[大小]"
    r"|from (?:the )?(?:least|smallest|lowest|greatest|largest|highest) to"
)


def same_answer(reference: str, answer: str, question: str) -> bool | None:
    """Both are tidied LaTeX. None if the numbers are too large to tell."""
    comparison = _Comparison(question)

    def is_equal(formula: str) -> bool:
        with suppress(TooLargeError):
            return comparison.whole(reference, formula)
        return False

    try:
        is_same = comparison.whole(reference, answer)
        return is_same and not hands_back(reference, answer, question, is_equal)
    except TooLargeError:
        return None
    except Exception:  # No text of a response may end a run, and an error is no match.
        return False


@dataclass(frozen=True)
class _Comparison:
    question: str

    def whole(self, reference: str, answer: str) -> bool:
        if verdict := _YES_OR_NO.fullmatch(words_of(reference).strip().lower()):
            said = _YES_OR_NO.fullmatch(words_of(answer).strip().lower())
            if said and not verdict[2]:
                return said[1] == verdict[1] and not re.search(
                    rf"\b(?:{_QUALIFIER})\b", said[2] or ""
                )
        reference, answer = without_remarks(reference, answer)
        # The reference settles whether `2,500` is one number or two.
        number, plain = (
            _THOUSANDS.sub(lambda n: n[0].replace(",", ""), t) for t in (reference, answer)
        )
        return self.same(number, plain) or (plain != answer and self.same(number, answer))

    def same(self, reference: str, answer: str) -> bool:
        reference, answer = _unbraced(reference), _unbraced(answer)
        if not reference or not answer:
            return False
        if squeezed(reference) == squeezed(answer):
            return True
        if {*tokens(reference), *tokens(answer)} & _SET_TOKENS or "real" in answer:
            with suppress(UnreadableError):
                if same_statement(reference, answer):
                    return True
        expected, given = _members(reference), _members(answer)
        if expected == [reference] and len(given) > 1 and re.search(r"\bor\b", answer):
            # `\frac{3}{4} or 0.75` is one value written twice, so each form must be right.
            return all(self.same(reference, form) for form in given)
        if expected != [reference] or given != [answer]:
            return self.same_members(expected, given) or self.same_as_tuple(reference, answer)
        # Of `\sqrt{2} \approx 1.41`, a reference accepts either side. An answer means the first.
        forms, (first, *rounded) = _forms(reference), _forms(answer)
        if forms != [reference] or first != answer:
            is_rounding = all(NUMERAL.match(form) and not split(form, "=")[1:] for form in rounded)
            return is_rounding and any(self.same(form, first) for form in forms)
        try:
            return self.same_named(reference, answer)
        except UnreadableError:
            return False

    def in_order(self, expected: Sequence[str], given: Sequence[str]) -> bool:
        return len(expected) == len(given) and all(map(self.same, expected, given))

    def same_members(self, expected: Sequence[str], given: Sequence[str]) -> bool:
        if len(expected) != len(given):
            return False
        has_names = _have_names(expected), _have_names(given)
        # `x=1, y=2` names its order, so a bare `2, 1` is another answer.
        if any(has_names) and not all("=" in "".join(items) for items in (expected, given)):
            return self.in_order(_by_name(expected), _by_name(given))
        if not any(has_names) and _ASKS_FOR_ORDER.search(self.question):
            return self.in_order(expected, given)
        left = list(given)
        for item in expected:
            identical = [other for other in left if squeezed(other) == squeezed(item)]
            match = next((other for other in identical or left if self.same(item, other)), None)
            if match is None:
                return False
            left.remove(match)
        return True

    def same_as_tuple(self, reference: str, answer: str) -> bool:
        """`x=1, y=2` against `(1, 2)`."""
        sides = []
        for text in reference, answer:
            name, value = named(text) if len(_members(text)) == 1 else (None, text)
            if _have_names(items := _members(value)):
                sides.append(_by_name(items))
            elif value[:1] + value[-1:] == "()" and (inside := inside_of(value)):
                items = split(inside, ",")
                names = split(inside_of(name) or "", ",") if name else []
                is_named = len(names) == len(items)
                sides.append(_by_name([*map("{}={}".format, names, items)]) if is_named else items)
            else:
                return False
        return self.in_order(*sides)

    def same_named(self, reference: str, answer: str) -> bool:
        (name, expected), (other_name, given) = named(reference), named(answer)
        if name and other_name and is_word(name) == is_word(other_name):
            body = renamed(given, other_name, name)
            return self.same(expected, body) if body else same_statement(reference, answer)
        if name and (other_name or not RELATIONS.keys() & tokens(answer)):
            return self.same(expected, given)
        sides, other_sides = split(reference, "="), split(answer, "=")
        if len(other_sides) > 1 and not RELATIONS.keys() & tokens(reference):
            return self.same_as_working(reference, split(given, "="))
        if len(sides) > 1 and len(other_sides) == 1:
            if {"x", "y"} <= set(tokens(reference)) and "x" in tokens(answer):
                return same_statement(reference, f"y = {answer}")  # A curve, as its function.
            if re.search(rf"{re.escape(squeezed(sides[0]))}\$?[.?]", squeezed(self.question)):
                sides = sides[1:]  # In `a+b=5`, the left side is what the question asks for.
            # The reference shows its own working, as in `\frac{2}{4} = \frac{1}{2}`.
            return all(self.same(side, answer) for side in sides)
        if len(sides) > 1:
            return self.in_order(sides, other_sides) or same_statement(reference, answer)
        if other_name:
            return self.same(reference, given)
        return self.same_sequence(reference, answer)

    def same_as_working(self, reference: str, sides: Sequence[str]) -> bool:
        """Every side of `m+n = 2+3 = 5` must be right, except a first that names the quantity."""
        if is_name(sides[-1]) and not is_name(sides[0]):
            sides = sides[::-1]
        first = squeezed(sides[0])
        is_asked = not _HAS_A_COEFFICIENT.match(first) or first in squeezed(self.question)
        has_name = len(sides) > 1 and is_asked and re.search("[a-zA-Z]", first) is not None
        return all(self.same(reference, side) for side in sides[has_name:])

    def same_sequence(self, reference: str, answer: str) -> bool:
        """Tuples, intervals and matrices keep their order, and intervals their brackets."""
        ours, theirs = _matrix(reference), _matrix(answer)
        if ours and theirs:
            return len(ours) == len(theirs) and all(map(self.in_order, ours, theirs))
        if rows := ours or theirs:
            other = answer if ours else reference
            entries = rows[0] if len(rows) == 1 else [entry for row in rows for entry in row]
            is_vector = len(entries) == max(len(rows), len(rows[0])) and other[0] in "(\\"
            items = split(inside_of(other) or "", ",")
            return is_vector and self.in_order(*((entries, items) if ours else (items, entries)))
        expected, given = (split(inside_of(text) or "", ",") for text in (reference, answer))
        if len(expected) > 1 and len(given) > 1:
            return _brackets(reference) == _brackets(answer) and self.in_order(expected, given)
        return same_quantity(reference, answer, self.question)


def _unbraced(text: str) -> str:
    text = text.strip()
    while text.startswith("{") and (inside := inside_of(text)) is not None:
        text = inside.strip()
    return text


def _forms(text: str) -> list[str]:
    r"""The values on either side of `\approx`."""
    first, *others = split(text, r"\approx")
    return others if others and is_name(first) else [first, *others]


def _members(text: str) -> list[str]:
    r"""The items of a list or set. `\pm` makes two."""
    if _INEQUALITIES & set(tokens(text)):
        return split(text, ";")
    if text.startswith(r"\{") and (inside := inside_of(text)) is not None:
        text = inside
    elif system := _CASES.fullmatch(text):
        text = ",".join(row.rstrip(",.") for row in split(system[1], "\\\\") if row)
    members, items = [], split(_JOINT.sub(",", text), ",", ";")
    # An `or` inside brackets makes no list, and must stay to be read as a hedge.
    for item in items if len(items) > 1 else [text.strip()]:
        item = item if r"\pm" in item else item.replace(r"\mp", r"\pm")
        signs = "+-" if item.count(r"\pm") == 1 and not item.startswith(r"\{") else [r"\pm"]
        members += [item.replace(r"\pm", sign) for sign in signs]
    return members


def _have_names(items: Sequence[str]) -> bool:
    """Whether each item is the value of another variable."""
    names = {named(item)[0] for item in items}
    return len(names) == len(items) > 1 and all(name and not is_word(name) for name in names)


def _by_name(items: Sequence[str]) -> Sequence[str]:
    """`y=2, x=1` stands for (1, 2). Names that form no series stay in their written order."""
    if not _have_names(items):
        return items
    ordered = sorted(items, key=lambda item: named(item)[0] or "")
    ends = [ord((named(item)[0] or "").rstrip("}")[-1]) for item in ordered]
    return ordered if ends == list(range(ends[0], ends[0] + len(ends))) else items


def _brackets(text: str) -> tuple[str, str]:
    first, *_, last = tokens(text)
    return ("(", ")") if (first, last) == (r"\langle", r"\rangle") else (first, last)


def _matrix(text: str) -> list[list[str]] | None:
    """Its entries, each times the factor that stands before the matrix."""
    if not (matrix := _MATRIX.fullmatch(text)) or r"\begin" in matrix[2]:
        return None
    rows = [split(row, "&") for row in split(matrix[2], "\\\\")]
    if factor := matrix[1].strip():
        if len(split(factor[1:], "+", "-")) > 1:
            return None
        return [[f"{factor}({entry})" for entry in row] for row in rows]
    return rows


def _check_the_libraries() -> None:
    """Raise if they are broken, which `same_answer` would report as a wrong answer every time."""
    for reference, answer in (r"\sin^2 x", r"1-\cos^2 x"), (r"5\text{ m}", r"500\text{ cm}"):
        if not _Comparison("").whole(reference, answer):
            raise RuntimeError(f"{reference} is found to differ from {answer}.")


_check_the_libraries()
