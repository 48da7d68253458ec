"""Maths, code, images and differences in a dataset's text."""

import io
import json
import re

import pytest
from PIL import Image

from rlprep.pipelines.report.cells import code_tests, indented
from rlprep.pipelines.report.differences import differences
from rlprep.pipelines.report.mathml import mathml
from rlprep.pipelines.report.thumbnails import thumbnail
from rlprep.pipelines.report.typeset import pieces, plain, prose, typeset, typeset_answer


def formulas(text):
    return [typed for typed, made in pieces(text) if made and made.startswith("<math")]


@pytest.mark.parametrize(
    "formula",
    [
        *("$x$", "$ 2 + y $", "$5$", "$$a$$", "$$$n$$$", r"\(a\)", r"\[a \\[2pt] b\]", r"$\$5$"),
        *(r"$\sin x \quad y$", "$m∠1 = 30$"),
        *(r"$5\text{ red apples}$", r"\begin{align*}a&=b\end{align*}", r"$\mbox{a b}$"),
    ],
)
def test_a_formula_is_found_even_after_a_price(formula):
    assert formulas(f"Pay $3 for {formula}th.") == [formula]


@pytest.mark.parametrize(
    "text",
    [
        *("$5 and $10", "$5-$10", "5$ or 10$", r"\$5 + \$x", "$2.50 each, $ 3", "$HOME/$USER"),
        *("$.5 each. Tax: $1", "3 $ cans of soup, 2 $"),
        *("$a = $b;", "`$x$`", "```sh\n$x$\n```", '[asy]label("$A$");[/asy]', "$50% + x$"),
    ],
)
def test_prices_and_code_are_not_maths(text):
    assert formulas(text) == []


@pytest.mark.parametrize(
    "latex",
    [
        *(r"\frac{1}", r"\href{a}{b}", r"\def\a{\a}\a", "x+" * 2000, "x\u202e", "</math><b>}"),
        *("{" * 990 + "x" + "}" * 990, r"\sqrt{" * 50 + "x" + "}" * 50),
    ],
    ids=lambda latex: ascii(latex[:12]),
)
def test_a_formula_that_is_broken_long_or_deep_is_shown_as_typed(latex):
    assert typeset(f"$${latex}$$") == plain(f"$${latex}$$")


def test_only_listed_markup_leaves_a_formula():
    made = mathml(r"\color{red}\textbf{<script>}\hspace{-9em}\hspace{900em}<x")
    assert set(re.findall(r"<(\w[^>]*)>", made)) <= {"math", "mrow", "mtext", "mspace", "mo", "mi"}
    assert "&lt;script&gt;" in made


def test_a_control_character_does_not_pass_for_latex():
    made = typeset("$\frac{1}{<b>} \right)$")
    assert re.findall("<mark[^>]*>(.*?)</mark>", made) == [r"\x0c", r"\r"]
    assert "<b>" not in made


def test_a_message_sets_only_paired_backticks_as_code():
    assert prose("Run `a <b>`, not ``` or `c") == "Run <code>a &lt;b&gt;</code>, not ``` or `c"


def test_an_answer_needs_no_delimiters():
    assert "<mfrac>" in typeset_answer(r"\frac{1}{2}")
    assert typeset_answer("New York") == "New York"


def test_images_take_the_place_of_their_tags_while_there_are_any():
    made = typeset("a<image>b<image>", iter(['/1?"']))
    assert re.fullmatch(r'a<img src="/1\?&#34;" alt="[^"]+">b&lt;image&gt;', made)


def test_a_thumbnail_is_small_and_a_broken_image_has_none():
    file = io.BytesIO()
    Image.new("LA", (900, 700)).save(file, "PNG")
    assert len(thumbnail(file.getvalue())) < 5000
    assert thumbnail(b"no image") is None


def test_differences_are_marked_by_word_and_in_chinese_by_character():
    assert differences("a red <b>", "a rod <b>")[1] == "a <ins>rod</ins> &lt;b&gt;"
    assert differences("他有三个苹果", "他有五个苹果")[0] == "他有<del>三</del>个苹果"
    assert differences("$x+1$", "$x+2$", as_typed=True)[0] == "$x+<del>1</del>$"


def test_of_long_texts_all_between_the_outer_differences_is_marked():
    middle = " b" * 6000
    assert differences(f"a x{middle} x c", f"a y{middle} y c")[0] == f"a <del>x{middle} x</del> c"


def test_tests_and_other_json_are_laid_out():
    tests = code_tests(json.dumps({"inputs": ["1\n", [2]], "outputs": ["3", 4]}), most=1)
    assert (tests["count"], tests["cases"]) == (2, [{"input": "1\n", "expected output": "3"}])
    assert code_tests('{"inputs": 1}', most=1) is None
    assert indented('{"a": "\\ud800"}') == '{\n  "a": "\\ud800"\n}'
    assert [indented(text) for text in ("[1, 2]", "12", "[" * 10_000)] == [None] * 3
