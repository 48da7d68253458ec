import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rlprep.pipelines.tokens.frame_probe import trace
from rlprep.pipelines.tokens.template import ChatTemplate
from tests.pipelines.building import seeded
from tests.pipelines.tokens.tiny import chat

START = "{% set a, b = messages[0].content, messages[1]['content'] %}"
TRACEABLE = [
    "{% for m in messages[::-1] %}<{{ m.role }}>{{ m.get('content') }}{% endfor %}",
    "{{ a ~ b + a }}{% if a and b is string %}!{% endif %}",
    "{{ a | trim }}|{{ (' ' + b).lstrip() }}|{{ b.rstrip('>') }}",
    "{% if '<a>' in a + b %}found{% endif %}",
    "{% if '<a>' not in '<' + a + '>' %}absent{% endif %}",
    "{% if a.startswith('<a') or b.endswith('a>') %}edge{% endif %}",
    "{{ a.split('>')[-1] }}{{ b | replace('aa', 'b') }}",
    "{% if a == 'aa' or b != '' %}same{% endif %}",
    "{% macro show(x) %} {{ x }} {% endmacro %}{{ show(a) | trim }}",
    "{% set n = namespace(t='') %}{% set n.t = n.t + a %}{{ n.t | string | default('x') }}",
    "{{ (messages | selectattr('role', 'equalto', 'user') | list | last).content }}",
    "{% generation %}{{ a }}{% endgeneration %}",
]
UNTRACEABLE = [
    *("{{ a | length }}", "{{ a[0] }}", "{{ a[:3] }}", "{{ a | upper }}", "{{ a.lower() }}"),
    *("{{ a | tojson }}", "{{ messages | tojson }}", "{{ messages }}", "{{ '' ~ messages }}"),
    *("{{ messages | string }}", "{{ a == b }}", "{{ a < 'b' }}", "{{ a in 'aab' }}"),
    *("{{ a in ['aa'] }}", "{{ 'aa' in [a] }}", "{{ {'aa': 1}[a] }}", "{{ 'aa' in {a: 1} }}"),
    *("{% for c in a %}.{% endfor %}", "{{ a.split() | length }}", "{{ a | first }}"),
    *("{{ '%5s' % a }}", "{{ '{:5}'.format(a) }}", "{{ a.format() }}", "{{ a is lower }}"),
    *("{{ messages | map(attribute='content') | map('length') | sum }}", "{{ [a].count('aa') }}"),
    *("{{ messages | selectattr('content', 'eq', 'aa') | list | length }}", "{{ [a] == ['aa'] }}"),
    *("{% filter upper %}{{ a }}{% endfilter %}", "{{ a.startswith('a', 1) }}", "\U000f0000"),
    "{% autoescape true %}{{ a }}{% endautoescape %}",
]
ROLES = ["system", "user"]
texts = st.text("<a> \n\x1c", max_size=6)


@pytest.mark.parametrize("source", TRACEABLE)
def test_a_frame_gives_the_templates_text_wherever_it_fits(source):
    template = ChatTemplate(START + source, {})
    frame = trace(template, ROLES)
    contents = [pl.col("a"), pl.col("b")]

    @seeded
    @given(st.lists(st.tuples(texts, texts), min_size=8, max_size=8))
    def check(pairs):
        plain = ("What is 1 + 1?", "Say which.")
        rows = pl.DataFrame([plain, *pairs], ["a", "b"], orient="row")
        fitting = rows.filter(*map(frame.fits, contents)).with_columns(text=frame.filled(contents))
        assert fitting.row(0)[:2] == plain
        for a, b, text in fitting.iter_rows():
            assert text == template.render(chat(system=a, user=b))

    check()


@pytest.mark.parametrize("source", UNTRACEABLE)
def test_a_template_that_looks_into_a_content_has_no_frame(source):
    template = ChatTemplate(START + source, {})
    template.render(chat(system="aa", user="b"))
    assert trace(template, ROLES) is None
