"""The verdict on a row, through the index as in a build."""

import polars as pl
import pytest

from rlprep.pipelines.likeness.benchmark import Benchmark
from rlprep.pipelines.likeness.problems import problems

TANK = "A tank holds 1,200,000 litres and loses 15 litres a day. What is left after 3 days?"
ROOTS = r"Let $x$ satisfy $x^2 + \frac{1}{2} x \le (3 + 4)$. Find the largest value of $x$."
SHORT = "What is $17 + 26$?"
CHINESE = "已知一个长方形的长为 12 米、宽为 7 米。求这个长方形的面积。"
FIGURE = "What is the area of the figure? [asy]draw((0,0)--(8,5));[/asy]"
BASE = "Add the numbers 25 and 17 together. Give your answer in base 8."
COINS = "A coin lands heads with probability 0.5 and is tossed 6 times. Find the expected heads."
WORDS = "Who was the first person to walk across the northern desert without a guide?"
FACTORS = "How many positive factors does 48 have?"
CRATES = "In how many ways can a grocer pack 9 pears and 4 plums into 3 {}?"
PROBLEMS = [TANK, ROOTS, SHORT, CHINESE, FIGURE, BASE, COINS, WORDS, FACTORS]


def drafts(questions, answer="5", **columns):
    return pl.DataFrame({"question": questions, "ground_truth": answer, **columns})


def compared(found):
    copy_of, is_look_alike, uncompared_chars = found.row(0)
    assert uncompared_chars is None
    return copy_of, is_look_alike


def verdict(benchmark, row):
    return compared(Benchmark(problems(benchmark)).search(row))


@pytest.fixture(scope="module")
def search():
    benchmark = Benchmark(problems(drafts(PROBLEMS)))
    return lambda question, answer: compared(benchmark.search(drafts([question], answer)))


@pytest.mark.parametrize("answer", ["5", "99"], ids=["same answer", "rewritten answer"])
@pytest.mark.parametrize(
    ("original", "copy"),
    [
        (TANK, TANK.upper().replace(" ", "\n ")),
        (TANK, "Think hard. " + TANK.replace("tank holds", "ta nkhol ds")),
        (TANK, TANK.replace("1,200,000", "1200000")),
        (TANK, TANK.replace("1,200,000", r"$1,\!200{,}000$")),
        (TANK, TANK.replace("holds", "contains")),
        (TANK, TANK.replace("loses", "loses exactly")),
        (TANK, TANK.replace("a day", "daily")),
        (TANK, f"Worksheet 4 - {TANK} Use at most 200 words."),
        (ROOTS, ROOTS.replace(r"\frac{1}{2}", r"\dfrac12").replace(r"\le", "≤")),
        (ROOTS, ROOTS.replace("(3 + 4)", r"\left(3+4\right)").replace("$x$", r"\(x\)")),
        (ROOTS, ROOTS.replace("largest", "lagrest")),
        (ROOTS, ROOTS.replace("largest", "greatest")),
        (SHORT, "Compute 17+26."),
        (SHORT, f"**Question:** {SHORT}"),
        (SHORT, f"{SHORT} (A) 43 (B) 33"),
        (FACTORS, f"You have 10 minutes. {FACTORS}"),
        (CHINESE, "请解答下面的题目。" + CHINESE.replace(" ", "").replace("求", "计算")),
        (FIGURE, f"Look closely. {FIGURE}"),
        (BASE, "Add the numbers 25 and 17 together."),
        (COINS, COINS.replace("0.5", ".5")),
        (WORDS, f"Answer briefly: {WORDS}"),
        (TANK, f"Give your answer in \\boxed{{}}\n\n{TANK}"),
        (TANK, f"Write your answer as a number: {TANK}"),
        (TANK, TANK.replace("15", "**15**").replace(". ", ".<br>")),
        (TANK, "- " + TANK.replace(". ", ".\n- ")),
        (TANK, TANK.replace("15", "\N{ARABIC-INDIC DIGIT ONE}\N{ARABIC-INDIC DIGIT FIVE}")),
        (SHORT, f"<problem>{SHORT}</problem>"),
        (SHORT, f"<|im_start|>{SHORT}<|im_end|>\n---"),
    ],
)
def test_a_copy_is_traced_to_its_problem(search, original, copy, answer):
    assert search(copy, answer) == (PROBLEMS.index(original), False)


@pytest.mark.parametrize("answer", ["5", "99"], ids=["same answer", "other answer"])
@pytest.mark.parametrize(
    "look_alike",
    [
        TANK.replace("15", "16"),
        TANK.replace("15", "1.5"),
        TANK.replace("15", "1 5"),
        TANK.replace("3 days", "four days"),
        ROOTS.replace("x^2 +", "x^2 -"),
        "What is $17 + 27$?",
        "What is $-17 + 26$?",
        "What is $17 + 26!$?",
        CHINESE.replace("12", "13"),
        FIGURE.replace("8", "9"),
        BASE.replace("base 8", "base 6"),
        COINS.replace("0.5", "5"),
    ],
)
def test_other_numbers_or_operators_make_no_copy(search, look_alike, answer):
    assert search(look_alike, answer)[0] is None


@pytest.mark.parametrize(
    "look_alike",
    [
        TANK.replace("15", "16"),
        ROOTS.replace("largest", "smallest"),
        ROOTS.replace("(3 + 4)", "3 + 4"),
    ],
)
def test_another_problem_from_the_template_is_a_look_alike(search, look_alike):
    assert search(look_alike, "99") == (None, True)


@pytest.mark.parametrize(
    "question",
    [
        "What is $17 + 26 + 9$?",
        f"Let the sign + stand for multiplication. {SHORT}",
        "A square has sides of 4 and is cut along 2 diagonals. What is the area of the figure?",
        "A baker sells 15 loaves a day for 3 days.",
        "",
    ],
)
def test_an_unrelated_row_is_neither(search, question):
    assert search(question, "99") == (None, False)


@pytest.mark.parametrize(
    ("original", "other"),
    [
        (CRATES.format("equal crates"), CRATES.format("unequal crates")),
        (
            CRATES.format("crates, if the pears here are not ripe but the plums here are ripe"),
            CRATES.format("crates, if the pears here are ripe but the plums here are not ripe"),
        ),
        (
            "How many three-digit multiples of 7 are there?",
            "What is the sum of all three-digit multiples of 7?",
        ),
        (TANK, f"Every night rain adds $r = 4$ litres. {TANK}"),
        (
            f"{TANK * 3} Who built the northern wall of the old pump house?",
            f"{TANK * 3} Which village drinks well water during summer months?",
        ),
    ],
    ids=["opposite", "moved negation", "other question", "further given", "shared passage"],
)
def test_an_edit_that_explains_another_answer_makes_no_copy(original, other):
    assert verdict(drafts([original]), drafts([other], "99"))[0] is None


@pytest.mark.parametrize("answer", ["5", "99"], ids=["same answer", "rewritten answer"])
@pytest.mark.parametrize(
    ("one", "other"),
    [
        (r"\frac{a+1}{\frac{b}{2}}", "(a+1)/(b/2)"),
        (r"1\frac12", "1½"),
        (r"\frac{3}{x}", r"{3 \over x}"),
        (r"\binom{7}{2}", r"{7 \choose 2}"),
        (r"\lvert x - 3 \rvert", "|x-3|"),
        (r"2\alpha \cdot \beta^{14}", "2\N{GREEK SMALL LETTER ALPHA}⋅β¹⁴"),
        (r"A \cap B", "A ∩ B"),
        (r"f^{\prime}(2)", "f'(2)"),
        ("2.00", "2"),
        ("AB - CD", "AB -CD"),
    ],
)
def test_other_notation_makes_a_copy(one, other, answer):
    original, copy = (f"With 4 + 5 given, work out ${each}$." for each in (one, other))
    assert verdict(drafts([original]), drafts([copy], answer))[0] == 0


@pytest.mark.parametrize(
    ("template", "one", "other"),
    [
        ("What is 12 {} 4?", "plus", "minus"),
        ("12 {} 4 等于多少?", "加", "减"),
        (r"Find $\{}(12, 18)$.", "gcd", "lcm"),
        ("What is the capital of {}?", "Iran", "Iraq"),
        ("Who was the father of King Henry {}?", "VII", "VIII"),
        ("{}", "What is 2+3*4?", "Compute (2+3)*4."),
        ("What is {}?", "24/4*2", "24/(4*2)"),
        ("With A = [1, 4] and B = [2, 6], how long is A {} B?", "∩", "\N{UNION}"),
        ("Let f(x) = 3x^2. Find {}(2).", "f'", "f''"),
        ("Find 2{} + 1.", "⁴", "4"),
        ("ما هو {} + ٢?", "٣", "٤"),
        ("{} का अर्थ क्या है?", "दिन", "दान"),
        ("What colour is {}?", "🍎", "🍌"),
    ],
)
def test_a_short_problem_that_turns_on_one_sign_or_word_is_another(template, one, other):
    assert verdict(drafts([template.format(one)]), drafts([template.format(other)], "9"))[0] is None


def test_numbered_statements_are_no_calculation():
    stem = "Statement 1 | Every {} ring has a unit. Statement 2 | Each {} has an inverse."
    options = [["True, True", "False, False"]]
    benchmark = drafts([stem.format("finite simple", "unit there")], "A", options=options)
    row = drafts([stem.format("local Boolean", "field element")], "A", options=options)
    assert verdict(benchmark, row)[0] is None


def test_one_changed_word_and_another_right_option_make_no_copy():
    stem = "By how much did the harvest grow between 1950 and 2016 in {}?"
    options = [["Twofold", "Ninefold"]]
    benchmark = drafts([stem.format("Peru")], "A", options=options)
    assert verdict(benchmark, drafts([stem.format("Chile")], "B", options=options))[0] is None


def test_a_short_problem_is_not_found_in_a_clause_of_a_longer_one():
    short = "Find the equation of the directrix of the parabola $y = x^2$."
    longer = "Among all long straight chords drawn of the parabola $y = x^2$ one is special. Which?"
    assert verdict(drafts([short]), drafts([longer], "99"))[0] is None


@pytest.mark.parametrize(
    ("options", "answer", "is_copy"),
    [(["Tin", "Iron"], "B", True), (["Iron", "Gold"], "B", False)],
)
def test_a_short_choice_is_a_copy_only_with_the_same_right_option(options, answer, is_copy):
    stem = ["Which metal is magnetic?"]
    benchmark = drafts(stem, "A", options=[["Iron", "Lead"]])
    assert (verdict(benchmark, drafts(stem, answer, options=[options]))[0] == 0) is is_copy


@pytest.mark.parametrize(("image", "match"), [(b"one", 0), (b"two", None)])
def test_the_same_words_about_another_image_are_no_copy(image, match):
    def shown(data):
        return drafts(["<image>Find x."], images=[[{"bytes": data, "path": ""}]])

    assert verdict(shown(b"one"), shown(image))[0] == match


@pytest.mark.parametrize(("losses", "days"), [(100, 1), (30, 30), (5, 40)])
def test_each_of_many_problems_from_one_template_is_found(losses, days):
    family = [
        TANK.replace("3 days", f"{day} days").replace("15 litres", f"{loss} litres")
        for loss in range(10, 10 + losses)
        for day in range(2, 2 + days)
    ]
    rows = drafts([f"Think hard. {text}" for text in family])
    found = Benchmark(problems(drafts(family))).search(rows)["copy_of"]
    assert found.to_list() == [*range(len(family))]


GRID = (
    "A frog starts on square 1 of a board and makes 20 jumps, each to a neighbour. "
    "Its score is $x^2 + 3y - 7$ at the end. How many paths give the largest score?"
)
TABLE = GRID.replace("board", r"board \begin{array}{cc} 1 & 2 \\ 4 & 3 \end{array}")


@pytest.mark.parametrize(
    ("ours", "theirs", "is_copy"),
    [
        ("167", "167", True),
        ("025", "25.0", True),
        (r"\frac58", "0.625", True),
        (r'["$\\dfrac{10}{16}$"]', "x = 5/8", True),
        (r"1\frac58", "1.625", True),
        ('{"target": "1,920"}', r"1920^\circ", True),
        ("167", "168", False),
        ("167", "-167", False),
        ("2", "2", False),
        (r"\frac12", "0.5", False),
        ("B", "B", False),
        ("1/0", "9" * 5000 + ".5", False),
        ("", "", False),
    ],
    ids=lambda value: str(value)[:20],
)
def test_only_an_equal_rare_answer_outweighs_added_numbers(ours, theirs, is_copy):
    assert (verdict(drafts([GRID], ours), drafts([TABLE], theirs))[0] == 0) is is_copy


@pytest.mark.parametrize(
    "change",
    [
        ("20", "21"),
        ("+", "-"),
        ("x^2", "-x^2"),
        ("3y - 7", "7y - 3"),
        ("3y", "3(4)"),
        ("20", "ten"),
    ],
)
def test_an_equal_rare_answer_does_not_outweigh_replaced_maths(change):
    assert verdict(drafts([GRID], "167"), drafts([GRID.replace(*change)], "167"))[0] is None


def test_forum_markup_makes_a_copy_whatever_the_answer():
    posted = (
        GRID.replace("+", r"\plus{}").replace("3y", r"3 \cdot y").replace("frog", "[i]frog[/i]")
    )
    benchmark = drafts([f"{posted}\n\n[i]Proposed by A. Writer[/i]"])
    assert verdict(benchmark, drafts([GRID], "99"))[0] == 0
