r"""Equations, inequalities and sets of real numbers: `2x - y = 1`, `x \ne 3`, `(0, 1] \cup \{2\}`.

Nothing is solved here, or `x^2 < 4` would be an answer to `Solve x^2 < 4`.
"""

import itertools
import re
from collections.abc import Callable, Sequence
from functools import cmp_to_key
from typing import TypeAlias

from rlprep_verl.maths.formula import Call, Formula, call, negated, variables
from rlprep_verl.maths.parser import UnreadableError, parse
from rlprep_verl.maths.values import is_multiple, same_value, sign
from rlprep_verl.notation.brackets import inside_of, split, tokens

RELATIONS = {"=": {0}, r"\ne": {-1, 1}, "<": {-1}, r"\le": {-1, 0}, ">": {1}, r"\ge": {0, 1}}
"""The signs that the left side less the right may have."""

_OR, _AND = r"\cup", r"\cap"
_WORDS = [
    (re.compile(r",? ?(?:\\text\{ ?(?:or|或) ?\}|\bor\b|或|\\lor|\\vee)"), _OR),
    (re.compile(r"(?<=[])}]) ?U(?= ?[(\[\\])"), _OR),
    (re.compile(r",? ?(?:\\text\{ ?(?:and|且) ?\}|\band\b|且|\\land|\\wedge)"), _AND),
    (re.compile(r"\\backslash|-(?= ?\\\{)"), r"\setminus"),
]
_ALL = re.compile(r"\\mathbb ?\{?R\}?|(?:\\text\{ ?)?[Aa]ll real numbers ?\}?")
# `\{x \mid x > 1\}`.
_SET_BUILDER = re.compile(r"\\\{ ?([a-z]) ?(?:\\in ?\\mathbb\{R\} ?)?(?:\||\\mid|:)(.*)\\\}")
_INFINITIES = {Call("infty"): -1, negated(Call("infty")): 1}
_MAX_UNORDERED_BOUNDS = 6

_Test: TypeAlias = Callable[[Sequence[int]], bool]
"""Whether a number is in a set, given its side of each bound: -1 below, 0 on it, 1 above."""


def same_statement(reference: str, answer: str) -> bool:
    """Raises `UnreadableError` if either is no equation, inequality or set."""
    if all(_is_chain(text) for text in (reference, answer)):
        expected, given = _links(reference), _links(answer)
        # A reference with one variable is a set of numbers, which the answer must spell out.
        if len(set().union(*(variables(formula) for _, formula in expected))) > 1:
            return len(expected) == len(given) and any(
                all(map(_same_link, expected, order)) for order in (given, given[::-1])
            )
        if len(expected) == len(given) == 1 and not _is_solved(reference):
            return _same_link(expected[0], given[0])
    line = _NumberLine()
    is_expected, is_given = line.read(reference), line.read(answer)
    return all(is_expected(sides) == is_given(sides) for sides in line.places())


def _is_chain(text: str) -> bool:
    is_joined = len(split(_with_set_operators(text), _OR, _AND, ",", r"\in")) > 1
    return len(split(text, *RELATIONS)) > 1 and not is_joined


def _is_solved(text: str) -> bool:
    return any(isinstance(parse(side), str) for side in split(text, *RELATIONS))


def _with_set_operators(text: str) -> str:
    for words, operator in _WORDS:
        text = words.sub(operator.replace("\\", r"\\") + " ", text)
    return text


def _chain(text: str) -> list[tuple[Formula, set[int], Formula]]:
    sides = [parse(side) for side in split(text, *RELATIONS)]
    signs = [RELATIONS[token] for token in tokens(text) if token in RELATIONS]
    if not signs or len(signs) != len(sides) - 1:
        raise UnreadableError(text)
    return list(zip(sides, signs, sides[1:], strict=False))


def _links(text: str) -> list[tuple[set[int], Formula]]:
    """Each relation of a chain, as the signs that one formula may have."""
    return [
        (_mirrored(signs), call("+", right, negated(left)))
        if -1 not in signs
        else (signs, call("+", left, negated(right)))
        for left, signs, right in _chain(text)
    ]


def _mirrored(signs: set[int]) -> set[int]:
    return {-each for each in signs}


def _same_link(expected: tuple[set[int], Formula], given: tuple[set[int], Formula]) -> bool:
    (signs, reference), (other_signs, answer) = expected, given
    if signs != other_signs or not variables(reference):
        return False
    return is_multiple(reference, answer, positive=signs != _mirrored(signs))


class _NumberLine:
    """The bounds that two sets have between them."""

    def __init__(self) -> None:
        self.bounds: list[Formula] = []
        self.variable: str | None = None

    def places(self) -> list[Sequence[int]]:
        """Each bound and each gap. Bounds of unknown order, such as `n`, may lie anywhere."""
        count = len(self.bounds)
        if not any(map(variables, self.bounds)):
            order = sorted(self.bounds, key=cmp_to_key(_order))
            ranks = [2 * order.index(bound) + 1 for bound in self.bounds]
            return [[(at > r) - (at < r) for r in ranks] for at in range(2 * count + 1)]
        if count > _MAX_UNORDERED_BOUNDS:
            raise UnreadableError("too many bounds")
        return list(itertools.product((-1, 0, 1), repeat=count))

    def read(self, text: str) -> _Test:
        text = _with_set_operators(text).strip()
        if len(items := split(text, _OR)) > 1:
            return _union(list(map(self.read, items)))
        if len(items := split(text, _AND)) > 1:
            return _intersection(list(map(self.read, items)))
        if len(items := split(text, r"\in")) == 2:
            self._set_variable(parse(items[0]))
            return self.read(items[1])
        if len(items := split(text, r"\setminus")) == 2:
            whole, part = map(self.read, items)
            return lambda sides: whole(sides) and not part(sides)
        if _ALL.fullmatch(text) or text == r"\emptyset":
            return lambda _: text != r"\emptyset"
        if builder := _SET_BUILDER.fullmatch(text):
            outer, self.variable = self.variable, builder[1]
            test, self.variable = self.read(builder[2]), outer
            return test
        inside = inside_of(text)
        if inside is None:
            return self._condition(text)
        if text.startswith(r"\{"):
            return _union([self._compared_to(parse(item), {0}) for item in split(inside, ",")])
        ends = split(inside, ",")
        return self._interval(text, ends) if len(ends) == 2 else self.read(inside)

    def _interval(self, text: str, ends: list[str]) -> _Test:
        low, high = map(parse, ends)
        has_number = not variables(low) | variables(high) and not _INFINITIES.keys() & {low, high}
        # `(2, 1)` is a pair, and no spelling of the empty set.
        if text[0] not in "([" or text[-1] not in ")]" or (has_number and _order(low, high) > 0):
            raise UnreadableError(text)
        above = self._compared_to(low, {0, 1} if text[0] == "[" else {1})
        return _intersection([above, self._compared_to(high, {-1, 0} if text[-1] == "]" else {-1})])

    def _condition(self, text: str) -> _Test:
        chain = _chain(text)
        first, _, second = chain[0]
        is_second = len(chain) > 1 or not isinstance(first, str) or second == self.variable
        self._set_variable(second if is_second else first)
        tests = []
        for left, signs, right in chain:
            if self.variable not in (left, right):
                raise UnreadableError(text)
            bound, sides = (right, signs) if left == self.variable else (left, _mirrored(signs))
            tests.append(self._compared_to(bound, sides))
        return _intersection(tests)

    def _set_variable(self, variable: Formula) -> None:
        if not isinstance(variable, str) or self.variable not in (None, variable):
            raise UnreadableError("not one variable, standing alone")
        self.variable = variable

    def _compared_to(self, bound: Formula, signs: set[int]) -> _Test:
        if bound in _INFINITIES:
            if 0 in signs:  # No real number is infinite, so `[0, \infty]` is another set.
                raise UnreadableError("a set that holds infinity")
            return lambda _: _INFINITIES[bound] in signs
        if self.variable in variables(bound):
            raise UnreadableError("not solved")
        same = (place for place, known in enumerate(self.bounds) if same_value(known, bound))
        if (place := next(same, len(self.bounds))) == len(self.bounds):
            self.bounds.append(bound)
        return lambda sides: sides[place] in signs


def _intersection(tests: list[_Test]) -> _Test:
    return lambda sides: all(test(sides) for test in tests)


def _union(tests: list[_Test]) -> _Test:
    return lambda sides: any(test(sides) for test in tests)


def _order(left: Formula, right: Formula) -> int:
    if direction := sign(call("+", left, negated(right))):
        return direction
    raise UnreadableError("bounds that have no order")
