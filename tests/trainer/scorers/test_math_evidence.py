"""Answers that only look equal, or are equal only in part, beside right ones of the same kind."""

# ruff: noqa: E501

import random
from fractions import Fraction

import pytest

from rlprep_verl.maths.structure import _Comparison
from rlprep_verl.maths.values import TooLargeError
from rlprep_verl.notation.latex import tidied
from tests.trainer.scoring import boxed, score

# Each line is a reference, then right answers, then `||`, then wrong ones. `¦` parts them.
CASES = r"""
5 ¦ 10/2 ¦ \log_2 32 ¦ {5} ¦ x=2+3=5 ¦ m+n=5 ¦ 5=x || 2(3) ¦ 5_2+0 ¦ 4=5 ¦ 2x=5 ¦ x=4=5 ¦ 5+0x ¦ 5\frac{x}{x}
5 ¦ 5 \text{ ways} ¦ 5\text{ cm}^2 ¦ \$5 ¦ 5 \text{ red balls} ¦ 5\text{个} ¦ 5^{\text{th}} || 5\text{ squared} ¦ 5\text{ thirds} ¦ 5\text{ dozen} ¦ 5\text{亿} ¦ 5\text{ factorial} ¦ 5\text{ x} ¦ 5 abc ¦ 5\text{ and a half} ¦ 5\text{ degrees below zero} ¦ 5\text{ flipped} ¦ \text{not } 5 ¦ \text{Negative: } 5 ¦ 5\text{ Millionen} ¦ 5 \approx \text{no}
5 ¦ \sqrt{25} || \sum_{k=1}^{5} 1 ¦ \lim_{x\to 5} x ¦ \int_0^5 1 dx ¦ 5+e^{-5000} ¦ 5\cos(10^{-60}) ¦ 5\tanh(400) ¦ \frac{0}{0} ¦ \infty-\infty ¦ 5+\frac{0}{\ln 6-\ln 2-\ln 3} ¦ x \ge 5 ¦ [5,6] ¦ 5 \text{ for all odd } n
0 ¦ \ln 6-\ln 2-\ln 3 ¦ \sin\pi || 10^{-999} ¦ e^{-10^4} ¦ 0^0 ¦ \frac{1}{\infty} ¦ 0 \text{ is wrong} ¦ x-x ¦ \emptyset
5000000 ¦ 5\text{ million} ¦ 500\text{万} ¦ 5e6 ¦ 5*10**6 ¦ 5,000,000 || 5 ¦ 5\text{ billion}
5\text{ m} ¦ 5 m ¦ 5\text{ meters} ¦ 500\text{ cm} ¦ 5\,\mathrm{m} ¦ 5 metres || 5\text{ miles} ¦ 5\text{ s} ¦ 5\text{ m}^2 ¦ 5\text{ apples} ¦ 5\% ¦ 5^\circ ¦ 5\text{ m/s} ¦ 5 s ¦ 5\text{ square meters}
12\text{ square feet} ¦ 12\text{ ft}^2 ¦ 12 \text{ sq. ft.} || 12\text{ feet} ¦ 12\text{ cubic feet}
9.8\,\mathrm{m/s^2} ¦ 9.8\text{ m}\cdot\text{s}^{-2} ¦ 9.80 || 9.8\text{ m/s}
20^\circ\text{C} ¦ 20\text{ degrees Celsius} ¦ 20 || 20^\circ\text{F} ¦ 20\text{ K}
\$5 ¦ 5\text{ dollars} ¦ 500\text{ cents} ¦ 5.00 || £5 ¦ 5\text{ cents} ¦ 5\text{ euros}
5\text{ cats} ¦ 5 \text{ black cats} || 5\text{ dogs}
30^\circ ¦ \frac{\pi}{6} ¦ 30\text{ degrees} ¦ \frac{\pi}{6}\text{ rad} || 30\text{ radians} ¦ 30\%
x ¦ \sqrt[3]{x^3} ¦ \frac{x^2}{x} || \sqrt{x^2} ¦ (\sqrt{x})^2 ¦ e^{\ln x} ¦ \lfloor x\rfloor ¦ \max(x,-10^{30}) ¦ x+\max(0,1-|x-500|) ¦ \frac{2x^2}{|x|+x} ¦ \arcsin(\sin x) ¦ x+10^{-40}
n ¦ \frac{n!}{(n-1)!} ¦ \binom{n}{1} || n+\sin(\pi n) ¦ \min(n,2^{64}) ¦ n \bmod 1000003 ¦ \lceil n\rceil
x+10^6 ¦ 1000000+x || |x+10^6|
1000x+1 || |1000x+1|
a+b+c+d || |a+b+c+d| ¦ a+b+c+|d| ¦ a+b+c+\min(d,999)
\ln x ¦ \frac{\log x}{\log e} ¦ ln(x) || \ln|x| ¦ \log x
\sqrt{ab} ¦ \sqrt{a}\sqrt{b} || \sqrt{|ab|}
\sqrt{\frac{2GM}{R}} ¦ \frac{\sqrt{2 G M}}{\sqrt{R}} || \sqrt{\frac{2GM}{r}}
\lfloor n/2\rfloor ¦ \lceil\frac{n-1}{2}\rceil || n/2 ¦ \lceil n/2\rceil
(-1)^n ¦ (-1)^{n+2} || 1 ¦ (-1)^{n+1}
2^{2^n} ¦ 4^{2^{n-1}} || 4^n
\sin 2x ¦ 2\sin x\cos x ¦ 2*sin(x)*cos(x) || 2\sin x ¦ \sin^2 x
\frac{x}{2} ¦ 0.5x ¦ x/2 ¦ \frac12 x || 1/2x
\frac{1}{2x} ¦ 1/(2x) || 1/2x
2\pi ¦ 2pi ¦ 2*pi ¦ 2π ¦ 6.28319 || 6.28 ¦ 2
x^2+1 ¦ x**2+1 ¦ x²+1 ¦ x ** 2 + 1 || x2+1
f(x+1) ¦ f(1+x) || f(x)+f(1) ¦ fx+f
\sum_{k=1}^{n} k^2 ¦ \sum_{j=1}^n j^2 ¦ \frac{n(n+1)(2n+1)}{6} || \sum_{k=1}^{n} k
\int_0^1 e^{x^2} dx ¦ \int_{0}^{1} e^{t^2}\,dt || \int_0^2 e^{x^2} dx
2^{2008} ¦ 4^{1004} || 2^{2008}+1 ¦ 2^{2008}+\sqrt{2}
-2 ¦ \sqrt[3]{-8} || \sqrt{4}
2i ¦ \sqrt{-4} ¦ 2e^{i\pi/2} || 2I ¦ 2
12.5 ¦ \frac{25}{2} || \sqrt{156} ¦ \frac{88}{7}-0.07
0.125 || \frac{1000}{8001}
0.457 ¦ \frac{16}{35} || \frac{4571}{10000} ¦ 0.4571
100.00 || \sqrt{10000.1}
125 || 0,125
2,500 ¦ 2500 || 500, 2
x<3 ¦ (-\infty,3) ¦ x\in(-\infty,3) ¦ (-inf, 3) || 2x<6 ¦ y<3 ¦ x<3, x>0 ¦ [-\infty,3) ¦ x<x+1
(-2,2) ¦ -2<x<2 ¦ x>-2 \text{ and } x<2 ¦ (-2,0]\cup(0,2) || x^2<4 ¦ |x|<2 ¦ (-2,0)\cup(0,2) ¦ -2,2 ¦ x>-2 \text{ or } x<2
x\ne 1 ¦ (-\infty,1)\cup(1,\infty) ¦ \mathbb{R}\setminus\{1\} ¦ x != 1 || \mathbb{R} ¦ 1 ¦ x=1
[1,n) ¦ 1\le x<n || [1,n] ¦ [1,m)
(2,1) || \emptyset ¦ (3,1) ¦ 2<x<1
x=2 ¦ 2 || 2x=4 ¦ x-2=0 ¦ x^3=8 ¦ x=x ¦ 0=0
x+y=1 ¦ 2x+2y-2=0 ¦ y=1-x || 0=0 ¦ (x+y-1)^2=0 ¦ x+y\le 1 ¦ x+y=x+y ¦ x(x+y-1)=0 ¦ 1
x\le y ¦ y\ge x ¦ x<=y || x\ge y ¦ x<y
b<a<c ¦ c>a>b || a<b<c
(1,2) ¦ y=2, x=1 ¦ (x,y)=(1,2) || y=1, x=2 ¦ \{1,2\}
\text{Maximum: } 2, \text{Minimum: } 1 ¦ Minimum = 1, Maximum = 2 || Maximum: 1, Minimum: 2
f(n)=n ¦ f(n)=n \text{ for all positive integers } n || f(n)=n \text{ for all even } n ¦ g(n)=n
\begin{pmatrix}1/5\\2/5\end{pmatrix} ¦ \frac15\begin{pmatrix}1\\2\end{pmatrix} ¦ (0.2,0.4) || \begin{pmatrix}2/5\\1/5\end{pmatrix} ¦ \begin{pmatrix}1/5&2/5\end{pmatrix}
xy ¦ yx ¦ x y ¦ y \cdot x || x
abc ¦ cba ¦ a \cdot b \cdot c || ab
IV || VI
ten || net
\text{Yes} ¦ yes ¦ \text{Yes, since it is convex} || \text{Yes, or no} ¦ \text{Yes, no} ¦ \text{No, yes} ¦ \text{Yesterday} ¦ \text{Yes, but actually it is not}
f(1)=0 ¦ 0 || f(2)=0
xy=1 || 1
P(X>2)=\frac34 ¦ 0.75 || P(X<2)=\frac34
7 ¦ P(X>2)=7 || 7‰ ¦ 7✗
"""


def lines():
    for line in CASES.strip().splitlines():
        right, _, wrong = line.partition("||")
        reference, *answers = right.split("¦")
        yield from ((reference.strip(), answer.strip(), 1) for answer in answers)
        yield from ((reference.strip(), answer.strip(), 0) for answer in wrong.split("¦"))


@pytest.mark.parametrize(("reference", "answer", "expected"), list(lines()))
def test_only_what_is_shown_to_be_equal_is_paid(reference, answer, expected):
    result = score("math", reference, boxed(answer))
    assert (result["score"], result["timed_out"]) == (expected, 0)


@pytest.mark.parametrize(
    ("reference", "response", "expected"),
    [
        ("5", "The answer is not $5$.", 0),
        ("5", "The answer is less than $5$.", 0),
        ("5", "The answer is $5$ million.", 0),
        ("5", "The answer is negative $5$.", 0),
        ("5", "The answer is $5$, or maybe $6$.", 0),
        ("5", "So there are $5$ ways to do it.", 1),
        (r"5\text{ m}", "The answer is $5$ km.", 0),
        (r"5\text{ m}", "The rope is $5$ meters long.", 1),
        (r"5\text{ m}", r"It is $\boxed{5}$ kilometers.", 0),
        (r"5\text{ m}", r"It is $\boxed{5}$ meters long.", 1),
        (r"5\text{ m}", r"It is \boxed{5} in total.", 1),
        ("4", "The answer is $4$, since the other side is $5$.", 1),
        ("5", "The answer is $4$, since the other side is $5$.", 0),
        (r"\sqrt2", r"The answer is half of $\sqrt{2}$.", 0),
        (r"\sqrt2", r"The answer is $\sqrt{2}$ because the side is $1$.", 1),
        (r"\frac{\sqrt3}{2}", "The answer is sqrt(3)/2.", 1),
        (r"\frac{\sqrt3}{2}", "So the height is sqrt(3)/2", 1),
        (r"\frac{\pi}{4}", "Answer: pi/4", 1),
    ],
)
def test_the_words_around_a_formula_count(reference, response, expected):
    assert score("math", reference, response)["score"] == expected


def test_a_number_too_large_to_compare_is_reported_as_given_up():
    result = score("math", "9^{9^{9^9}}", boxed("9^{9^{9^9}}+1"))
    assert (result["score"], result["timed_out"]) == (0, 1)


def arithmetic(draws, depth):
    """A random sum as LaTeX, and its value by Python's fractions."""
    if not depth:
        number = draws.randrange(1, 30)
        return str(number), Fraction(number)
    (left, a), (right, b) = arithmetic(draws, depth - 1), arithmetic(draws, draws.randrange(depth))
    forms = [(f"({left})+({right})", a + b), (f"({left})-({right})", a - b)]
    forms += [(f"({left})({right})", a * b), (rf"\sqrt{{({left})^2}}", abs(a))]
    return draws.choice(forms + [(rf"\frac{{{left}}}{{{right}}}", a / (b or 1))] * bool(b))


def test_arithmetic_matches_its_value_and_no_neighbour_of_it():
    draws = random.Random(1)
    for _ in range(150):
        text, value = arithmetic(draws, 3)
        near = value + Fraction(1, 10 ** draws.randrange(40))
        scores = [score("math", str(each), boxed(text))["score"] for each in (value, near)]
        assert scores == [1, 0], text


def test_no_jumble_of_tokens_raises():
    pieces = sorted({piece for _, answer, _ in lines() for piece in (answer, *answer.split())})
    pieces += [*"()[]{}|^_=<,:!-.%", r"\in", r"\cup", r"\{", r"\}", r"\approx", r"\pm", r"\frac"]
    references = sorted({reference for reference, _, _ in lines()})
    draws, compared = random.Random(2), 0
    for _ in range(3000):
        texts = [draws.choice(references), "".join(draws.choices(pieces, k=draws.randrange(1, 4)))]
        try:
            # Not through `same_answer`, which would take a fault of ours for a wrong answer.
            compared += _Comparison("").whole(*map(tidied, draws.sample(texts, 2))) in (True, False)
        except TooLargeError:
            continue
    assert compared > 2900
