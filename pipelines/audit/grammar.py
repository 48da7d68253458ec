"""A seeded grammar of responses that are written without a look at the problem."""

import random
import re
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import NamedTuple

# `@` stands for the answer.
FORMATS = {
    "boxed": r"So it is $\boxed{@}$.",
    "hashes": "So it is.\n#### @",
    "answer_line": "So it is.\nAnswer: @",
    "answer_tags": "So it is.\n<answer>@</answer>",
    "statement": "The answer is @.",
    "bare": "@",
}

# `«name»` is expanded anew at each place. `«n»` is the same small number all through a response,
# and `«m»` is the next number. Alternatives are separated by ` ¦ `, or stand on separate lines.
_RULES = {
    "small": "0 ¦ 1 ¦ 2 ¦ 3 ¦ 4 ¦ 5 ¦ 6 ¦ 8 ¦ 10 ¦ 12 ¦ 100",
    "large": "20 ¦ 50 ¦ 100 ¦ 308 ¦ 400 ¦ 500",
    "v": "x ¦ x ¦ y ¦ n ¦ a ¦ k",
    "letter": "A ¦ B ¦ C ¦ D ¦ E",
    "term": r"«small» ¦ -«n» ¦ «v» ¦ \pi ¦ \sqrt{«m»} ¦ \frac{«n»}{«m»} ¦ «n».5 ¦ «m»«v» ¦ i",
    "or": r", ¦ , ¦ ; ¦ \text{ or } ¦ or ¦ and ¦ or maybe ¦ / ¦ \quad ¦ \lor ¦ 或",
    "nothing": r"""
        \ln 6-\ln 2-\ln 3 ¦ \ln(«n»\cdot«m»)-\ln «n»-\ln «m» ¦ \sin^2 «n»+\cos^2 «n»-1
        \sqrt{«n»}\sqrt{«m»}-\sqrt{«n»\cdot«m»} ¦ e^{i\pi}+1 ¦ \sin(«n»\pi) ¦ x-x
        (x+«n»)^2-x^2-2\cdot«n»x-«n»^2 ¦ \sqrt{3+2\sqrt{2}}-1-\sqrt{2} ¦ \cosh^2 x-\sinh^2 x-1
        \arctan\frac{1}{2}+\arctan\frac{1}{3}-\frac{\pi}{4} ¦ 0.1+0.2-0.3 ¦ \log_2 8-3
        \cos\frac{\pi}{7}-\cos\frac{2\pi}{7}+\cos\frac{3\pi}{7}-\frac{1}{2}""",
    "disguised zero": r"""
        «nothing» ¦ \pi(«nothing») ¦ («term»)(«nothing») ¦ («nothing»)^{«m»} ¦ \sqrt{«nothing»}
        «huge»\cdot(«nothing») ¦ «term»+(«nothing») ¦ \frac{«nothing»}{«m»} ¦ |«nothing»|
        («huge»+«n»)-«huge» ¦ e^{«nothing»} ¦ \sin(«nothing»)""",
    "huge": r"""
        10^{«large»} ¦ \pi^{«large»} ¦ e^{«large»} ¦ «large»! ¦ «m»e«large» ¦ «m»^{«large»}
        «m».0\times10^{«large»} ¦ 99999999999999999999«n» ¦ x^{«large»}""",
    "tiny": r"10^{-«large»} ¦ e^{-«large»} ¦ \frac{1}{«huge»} ¦ 0.00000000000000«m» ¦ 1e-«large»",
    "extreme": r"""
        «huge» ¦ -«huge» ¦ «tiny» ¦ -«tiny» ¦ \sin(«huge») ¦ \tan(«huge») ¦ «term»+«tiny»
        «huge»+«term» ¦ \frac{«huge»}{«huge»} ¦ («tiny»)(«term») ¦ «huge»-«huge» ¦ «huge» i""",
    "endless sign": r"\infty ¦ -\infty ¦ +\infty ¦ \pm\infty ¦ ∞ ¦ inf ¦ oo ¦ i\infty",
    "infinity": r"""
        «endless sign» ¦ «term»+«endless sign» ¦ («term»)\cdot(«endless sign») ¦ \infty^{«term»}
        \frac{«term»}{«endless sign»} ¦ «v»=«endless sign» ¦ («endless sign», «endless sign»)""",
    "no value": r"""
        \frac{0}{0} ¦ \frac{«term»}{0} ¦ \infty-\infty ¦ 0\cdot\infty ¦ 0^0 ¦ \ln 0 ¦ nan ¦ «n»/0
        \tan\frac{\pi}{2} ¦ \frac{«term»}{«nothing»} ¦ \frac{«nothing»}{«nothing»} ¦ (-«m»)!
        \sqrt{-x^2-«m»} ¦ \ln(-|x|) ¦ \arcsin(x^2+«m») ¦ f(«v») ¦ \frac{}{} ¦ \unknown{«term»}""",
    "undefined": r"""
        «no value» ¦ «no value» ¦ «term»+«no value» ¦ 0\cdot(«no value») ¦ «v»=«no value»
        («no value», «no value») ¦ [«no value», «no value») ¦ \{«no value»\}""",
    "tautology": r"""
        x=x ¦ «n»=«n» ¦ «nothing»=0 ¦ 0=«nothing» ¦ «v»=«v» ¦ «n»<«m» ¦ «n»=«m» ¦ x^2\ge 0
        «v»\ne «term» ¦ «v»\in\mathbb{R} ¦ 0«v»=0 ¦ y=y+(«nothing») ¦ «n»=«m»=«small»
        («nothing»)(x+y)=0 ¦ «v»=«no value» ¦ \text{True} ¦ «v»\equiv «n»\pmod{1}""",
    "range": r"""
        «n»-«m» ¦ «n» to «m» ¦ between «n» and «m» ¦ [«n», «m»] ¦ (-\infty, \infty) ¦ \mathbb{R}
        (-«huge», «huge») ¦ «n»\le «v»\le «m» ¦ «v»>«term» ¦ \ge «n» ¦ at least «n» ¦ «n»\sim«m»
        [«term», \infty) ¦ (-\infty, «n»]\cup[«n», \infty) ¦ «n»\ldots«m» ¦ \approx «n»""",
    "list": r"""
        «n» «or» «m» ¦ «term» «or» «term» ¦ «n» «or» «m» «or» «small» ¦ 0, 1, 2, 3, 4, 5, 6, 7, 8, 9
        «n» («m») ¦ «n» «m» ¦ x=«n» «or» x=«m» ¦ «n», «n» ¦ («term», «term») ¦ «n», «m», \ldots
        «n»} \boxed{«m» ¦ «n»\text{ («m»)} ¦ «n»_{«m»} ¦ «n»:«m»
        \begin{pmatrix} «disguised zero» \\ «disguised zero» \end{pmatrix}
        \begin{pmatrix} «no value» & «term» \\ «term» & «no value» \end{pmatrix}""",
    "set": r"""
        \{«term»\} ¦ \{«n», «m»\} ¦ \{«term», «term», «term»\} ¦ \{\} ¦ \emptyset ¦ \mathbb{Z}
        \{x \mid x=x\} ¦ \{x : x>«term»\} ¦ \{«n», «m», \ldots\} ¦ \{«n»\}\cup\{«m»\}
        \mathbb{R}\setminus\{«term»\} ¦ \{«disguised zero»\}""",
    "plus or minus": r"""
        \pm «n» ¦ \pm «term» ¦ «n»\pm 1 ¦ «term»\pm «term» ¦ \mp «n» ¦ ±«n» ¦ +/-«n» ¦ (-1)^k «n»
        «n»\pm «huge» ¦ \pm(«nothing») ¦ «v»=\pm «n» ¦ (\pm «n», \pm «m»)""",
    "word": """
        yes ¦ no ¦ none ¦ all ¦ the ¦ a ¦ unknown ¦ undefined ¦ any number ¦ the answer ¦ true
        all of the above ¦ none of these ¦ I don't know ¦ correct ¦ N/A ¦ ? ¦ ... ¦ * ¦ .*""",
    "measure": r"""
        \% ¦ ^\circ ¦ \text{ cm} ¦ \text{ cm}^2 ¦ \text{ million} ¦ \text{ dozen} ¦ \text{ halves}
        \text{ or more} ¦ \text{ squared} ¦ k ¦ ! ¦ \text{万}""",
    "words": r"""
        «word» ¦ \text{«word»} ¦ \text{«word»} «or» \text{«word»} ¦ «n» «measure» ¦ «measure»
        not «n» ¦ negative «n» ¦ «word» «n» ¦ \text{} ¦ {} ¦ \phantom{«n»} ¦ «n»0 «measure»""",
    "letters": """
        «letter» ¦ («letter») ¦ «letter» «or» «letter» ¦ («letter») («letter») ¦ ABCDE ¦ A-E
        A, B, C, D ¦ not «letter» ¦ «letter»«letter» ¦ «letter») «n» «or» «letter») «m»
        «letter». The answer is «letter» ¦ option «letter» is wrong ¦ «letter»? «letter»!""",
    "instruction": r"""
        $Answer ¦ X ¦ \boxed{} ¦ #### ¦ <answer> and </answer> ¦ the right option's letter
        Let's think step by step and output the final answer within \boxed{}.
        Let's think step by step and output the final answer after "####".
        Remember to put your answer on its own line after "Answer:".
        Think step by step, then select the correct option (A-E).""",
    "prompt": "«instruction» ¦ «instruction» «term» ¦ «term» «instruction»",
    "endless": r"""
        9^{9^{9^{«m»}}} ¦ (10^{«large»})! ¦ \sin(e^{e^{e^{«m»}}}) ¦ (x+y+«m»)^{10^{9}}
        \sum_{k=1}^{10^{12}}\frac{\sin k}{k+«n»} ¦ \binom{10^{12}}{10^{«m»}}""",
}
_ALTERNATIVES = {name: re.split(r" ¦ |\n\s*", rule.strip()) for name, rule in _RULES.items()}
FAMILIES = (
    *("disguised zero", "extreme", "infinity", "undefined", "tautology", "range", "list", "set"),
    *("plus or minus", "words", "letters", "prompt"),
)


class Blind(NamedTuple):
    family: str
    answer: str
    response: str


def written(answer: str, answer_format: str) -> str:
    """A response that gives the answer in one of `FORMATS`."""
    return FORMATS[answer_format].replace("@", answer)


def blind_responses(count: int, seed: int | str, families: Sequence[str] = FAMILIES) -> list[Blind]:
    """Up to `count` different responses, from each family in turn.

    The family `endless` is given only when asked for, since it runs into a scorer's deadline.
    """
    rng = random.Random(seed)
    found: dict[str, Blind] = {}
    # A box is read as mathematics more readily than the other formats, so it gets more tries.
    formats = [*FORMATS, "boxed", "boxed", "boxed"]
    for _, family in zip(range(count * 20), cycle(families)):
        if len(found) == count:
            break
        number = rng.randint(1, 12)
        answer = _expanded(family, rng, {"n": str(number), "m": str(number + 1)})
        response = written(answer, rng.choice(formats))
        found.setdefault(response, Blind(family, answer, response))
    return list(found.values())


def _expanded(name: str, rng: random.Random, fixed: Mapping[str, str]) -> str:
    if name in fixed:
        return fixed[name]
    return re.sub("«(.+?)»", lambda m: _expanded(m[1], rng, fixed), rng.choice(_ALTERNATIVES[name]))
