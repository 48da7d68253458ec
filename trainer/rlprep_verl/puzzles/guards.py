"""What an answer must meet before reasoning-gym's check sees it.

These rules come from reading the checks of one version, so no other version is ever called.
"""

import json
import math
import re
from collections.abc import Callable
from fractions import Fraction
from typing import Any

PACKAGE, VERSION = "reasoning-gym", "0.1.25"

Entry = dict[str, Any]

REFUSED = {
    "boxnet": "its check passes over illegal moves, so a list of all moves solves any board",
    "composite": "it only mixes other puzzles",
    "propositional_logic": "its check pays a premise that is repeated, and tautologies",
}

_MAX_MOVES_PER_NEEDED = 4
_NUMBER = r"-?[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?"
_FUNCTIONS = "a?(?:sin|cos|tan)h?|sec|csc|cot|exp|log|ln|sqrt|Abs|pi"
# With no quote, comma, attribute or other name, sympy's parser can only build a formula.
_FORMULA = re.compile(
    rf"(?:(?:[0-9]+(?:\.[0-9]+)?|{_FUNCTIONS}|[A-Za-z])(?![\w.])|[-+*/() ]){{1,2000}}"
)
_HEX_SUM = re.compile(r"(?:0x[0-9a-f]+\b|<<|>>|[-+*() ])+")
_LISTED_NUMBERS = re.compile(r"[-0-9.,'\"\[\] ]+")

RUN_FROM_ROW = {
    "bitwise_arithmetic": ("problem", _HEX_SUM),
    "intermediate_integration": ("integrand", _FORMULA),
    "number_sorting": ("answer", _LISTED_NUMBERS),
    "polynomial_multiplication": ("answer", _FORMULA),
    "simple_integration": ("integrand", _FORMULA),
}
"""The field of the entry that a check runs as code, and what that field must look like."""


def _is_reference(answer: str, entry: Entry) -> bool:
    return bool(answer == entry["answer"])


def _is_formula(answer: str, entry: Entry) -> bool:
    return bool(_FORMULA.fullmatch(answer))


def _reaches_target(answer: str, entry: Entry) -> bool:
    """Whether the four operations make exactly the target from exactly the given numbers."""
    from sympy import parse_expr

    if not re.fullmatch(r"[-+*/()0-9 ]{1,500}", answer) or re.search(r"[*/] *[*/]", answer):
        return False
    facts = entry["metadata"]
    uses_all = sorted(map(int, re.findall("[0-9]+", answer))) == sorted(facts["numbers"])
    return uses_all and bool(parse_expr(answer) == facts.get("target", 24))


def _has_same_numbers(answer: str, entry: Entry) -> bool:
    def numbers(text: str) -> list[float]:
        return list(map(float, re.findall(_NUMBER, re.sub(r",(?=[0-9]{3}\b)", "", text))))

    return numbers(answer) == numbers(entry["answer"])


def _has_same_letters(answer: str, entry: Entry) -> bool:
    return "".join(answer.lower().split()) == "".join(entry["answer"].lower().split())


def _is_close(answer: str, entry: Entry) -> bool:
    return math.isclose(Fraction(answer), Fraction(entry["answer"]), rel_tol=1e-3)


GUARDS: dict[str, Callable[[str, Entry], bool]] = {
    # These checks pass the answer to `eval` or to sympy's parser.
    "binary_matrix": _is_reference,
    "spiral_matrix": _is_reference,
    "string_insertion": _is_reference,
    "n_queens": lambda answer, entry: answer in entry["metadata"]["valid_answers"],
    "intermediate_integration": _is_formula,
    "polynomial_multiplication": _is_formula,
    "simple_integration": _is_formula,
    "countdown": _reaches_target,
    "puzzle24": _reaches_target,
    # These give full marks to any text, to `0`, to a list of NaN, or to a wrong number nearby.
    "game_of_life_halting": _has_same_letters,
    "coin_flip": _is_close,
    "complex_arithmetic": lambda answer, _: "nan" not in answer.lower(),
    "decimal_arithmetic": _is_close,
    "number_format": _has_same_numbers,
    "number_sorting": _has_same_numbers,
    # These read only the start of an answer, so a second one could follow.
    "advanced_geometry": lambda answer, entry: answer.count(",") == entry["answer"].count(","),
    "figlet_font": _has_same_letters,
    "fraction_simplification": _has_same_numbers,
    "game_of_life": lambda answer, entry: json.loads(answer) == json.loads(entry["answer"]),
    "gsm_symbolic": _has_same_numbers,
    "letter_jumble": _has_same_letters,
    "spell_backward": _has_same_letters,
    "time_intervals": _has_same_numbers,
    "word_sorting": _has_same_letters,
    # These pass over illegal moves, so a long enough walk at random could arrive.
    "rush_hour": lambda answer, entry: (
        len(re.findall("[-+]", answer)) <= _MAX_MOVES_PER_NEEDED * entry["metadata"]["min_moves"]
    ),
    "sokoban": lambda answer, entry: (
        len(re.findall("[LRUD]", answer)) <= _MAX_MOVES_PER_NEEDED * len(entry["answer"])
    ),
}
