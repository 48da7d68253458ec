"""What counts as a row's context, and what is only wording or spacing."""

import polars as pl
import pytest

from rlprep.pipelines.rows.code_layout import structure
from rlprep.pipelines.rows.context import context_of, extended_ids
from rlprep.pipelines.rows.wording import details, facts

LOOP = "for i in x:\n    a(i)\n    b(i)\nc()"


@pytest.mark.parametrize(
    "message",
    [
        "You are Qwen, created by Alibaba Cloud. You are a helpful assistant.",
        r"Please reason step by step, and put your final answer within \boxed{}.",
        "1. Think carefully.\n2. Answer in 50 words.",
    ],
)
def test_stock_sentences_are_surely_wording(message):
    assert details(message) == ""


@pytest.mark.parametrize("message", ["You are a pirate.", "Answer in French.", "请逐步思考。"])
def test_a_role_or_a_direction_is_a_detail_and_no_fact(message):
    assert details(message)
    assert not facts(message)


@pytest.mark.parametrize(
    "message",
    [
        *("Account balance: 3 USD.", "The user lives in Paris.", "You are in Paris.", "42."),
        *("Use base 8.", "Use this passage: cats purr.", 'The word is "box".', "# .\n. #"),
    ],
)
def test_a_fact_is_kept_whatever_wording_surrounds_it(message):
    assert facts(f"Be brief.\n{message}\nYou are a pirate.") == facts(message) != ""


@pytest.mark.parametrize("form", ["Run:\n```python\n{}\n```", "Run:\n{}", "<code>{}</code>"])
def test_nesting_counts_and_its_spelling_does_not(form):
    def of(code):
        return structure(form.format(code))

    assert of(LOOP) != of(LOOP.replace("    b", "b"))
    assert of('print("a  b")') != of('print("a b")')
    for old, new in ("    ", "\t"), ("    ", "  "), ("\n", " \r\n\n"), ("(i)", "( i )"):
        assert of(LOOP.replace(old, new)) == of(LOOP)


def test_prose_and_drawings_have_no_structure():
    drawing = 'for (i) {\n  label("a b");\n}'
    for text in f"[asy]{drawing}[/asy]", f"```asy\n{drawing}\n```", "Say ``a  b''\n   twice.":
        assert structure(text) == []


def tools(**arguments):
    given = {"tool": {"create_kwargs": arguments}}
    return context_of([], "Who? Say it.", given, ['{"target": ["Zoë"]}', "nq"]).tools


def test_arguments_that_copy_the_row_are_no_context():
    assert not tools(ground_truth={"target": ["Zoë"]}, question="Who?", data_source="nq", x=None)
    assert tools(ground_truth="Ann")
    assert tools(name="Zoë")
    assert tools(problem_id="it")
    assert tools(a=1, b=2) == tools(b=2.0, a=1) != tools(a=2, b=1)


def test_an_extended_id_stays_the_same_for_good():
    prompt = [{"role": "system", "content": "Be brief. x is 3."}, {"role": "user", "content": LOOP}]
    context = context_of(prompt, LOOP, {"bash": {"image": "a"}}, [])
    ids = extended_ids(pl.DataFrame({"problem": [1], "answer": [2]}), [context])
    assert ids.to_list() == ["b72b355030a3947c238376d52db74311"]
