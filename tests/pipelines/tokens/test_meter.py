import pytest

from rlprep.pipelines.errors import DataError
from rlprep.pipelines.tokens.frame_probe import trace
from rlprep.pipelines.tokens.template import ChatTemplate, TemplateLimitError
from tests.pipelines.curate.mixing import dataset, outcome, sums
from tests.pipelines.tokens.tiny import TEMPLATE, chat, tiny_tokenizer


def repeated(start, change, end=""):
    return (
        f"{{% set n = namespace(x={start}) %}}"
        f"{{% for _ in range(99) %}}{{% set n.x = {change} %}}{{% endfor %}}{end}"
    )


LOOPS = "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}"
HUGE = 10**10
ENDLESS = [
    LOOPS,
    "{% for a in range(99999) %}{% for b in range(99999) if false %}{% endfor %}{% endfor %}",
    "{% macro f(n) %}{% if n %}{{ f(n - 1) }}{{ f(n - 1) }}{% endif %}{% endmacro %}{{ f(60) }}",
    "{% for a in [1, 2] recursive %}{{ loop([1, 2]) if loop.depth < 60 }}{% endfor %}",
    "{% for a in range(99999) %}{{ range(99999) | sum }}{% endfor %}",
    "{% for a in range(99999) %}{{ -1.5 in range(99999) }}{% endfor %}",
    "{% set s = 'a' * 99999 %}{% for a in range(9999) %}{{ s }}{% endfor %}",
    "{% set s = 'a' * 99999 %}{% for a in range(9999) %}{{ 'ab' in s }}{% endfor %}",
    *(repeated("'a'", change) for change in ("n.x + n.x", "n.x ~ n.x", "[n.x, n.x] | join")),
    *(repeated("'aa'", change) for change in ("n.x.replace('a', n.x)", "n.x.join(n.x)")),
    repeated("[1]", "n.x + n.x"),
    repeated("3", "n.x * n.x"),
    *(repeated("1", "[n.x, n.x]", end) for end in ("{{ n.x }}", "{{ n }}", "{{ n.x | tojson }}")),
    repeated("1", "(n.x, n.x)", "{{ {n.x: 1} | length }}"),
    *(
        f"{{{{ {value} }}}}"
        for value in (
            *(f"'a' * {HUGE}", f"{HUGE} * [1]", "9 ** (9 ** 12)", f"'a' | center({HUGE})"),
            *(f"'a'.ljust({HUGE})", f"'a\nb' | indent({HUGE})", f"'\t'.expandtabs({HUGE // 9})"),
            *(f"'%{HUGE}s' % 'a'", f"'%*s' % ({HUGE}, 'a')", f"'%{HUGE}s' | format('a')"),
            *(f"'{{:{HUGE}}}'.format(1)", f"'{{:{{}}}}'.format(1, {HUGE})", f"lipsum({HUGE})"),
            *(f"[1] | tojson(indent={HUGE})", f"[1] | slice({HUGE}) | list"),
            *(f"[1] | batch({HUGE}, 0) | list", f"1 | round(-{HUGE})"),
            f"['a'] | map('center', {HUGE}) | list",
            "range(9999) | map('string') | join('a' * 999999)",
            "('a' * 99999) | replace('', 'a' * 99999)",
        )
    ),
]


@pytest.mark.parametrize("source", ENDLESS)
def test_a_template_is_stopped_before_it_takes_all_time_or_memory(source):
    template = ChatTemplate(source, {}, max_steps=50_000)
    with pytest.raises(TemplateLimitError, match=r"50,000 steps.*'max_template_steps'"):
        template.render(chat(user="?"))
    assert trace(template, ["user"]) is None


def test_a_frame_may_not_multiply_the_contents():
    source = "{% for _ in range(999) %}{{ messages[0].content }}{% endfor %}"
    assert trace(ChatTemplate(source, {}), ["user"]) is None


@pytest.mark.parametrize("prompt", [chat(user="a" * 5_000_000), chat(user="a") * 100_000])
def test_the_limit_grows_with_the_prompt(prompt):
    assert ChatTemplate(TEMPLATE, {}).render(prompt).count("a") >= 100_000


def test_each_prompt_has_the_whole_limit():
    template = ChatTemplate(TEMPLATE, {}, max_steps=100)
    assert {template.render(chat(user="a")) for _ in range(100)} == {"<s>a</s><s>"}


@pytest.mark.parametrize(
    "source",
    ["{{" + "(" * 999 + "1" + ")" * 999 + "}}", "{% for a in b %}" * 30 + "{% endfor %}" * 30],
)
def test_a_template_that_is_nested_too_deeply_is_refused(source):
    with pytest.raises(DataError, match="can't be compiled"):
        ChatTemplate(source, {})


def test_the_key_decides_and_no_row_is_blamed(tmp_path):
    tokenizer = tiny_tokenizer(tmp_path / "tiny", LOOPS.replace("99999", "99") + TEMPLATE)
    keys = dataset(tmp_path, "sums", sums(0, 3), tokenizer=str(tokenizer), max_prompt_tokens=999)
    with pytest.raises(DataError, match="raise 'max_template_steps'"):
        outcome(tmp_path, **keys, max_template_steps=5_000)
    assert outcome(tmp_path, **keys).release.manifest.splits["train"].published == 3
