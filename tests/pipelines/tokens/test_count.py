import pytest

from rlprep.pipelines.errors import DataError, UsageError
from tests.pipelines.tokens.tiny import AROUND, chat, counted, counter, tiny_tokenizer

HELLO = [chat(user="hello")]


def test_a_batch_of_many_shapes_is_counted_row_by_row(tmp_path):
    template = "{% for m in messages %}{{ m.content | trim }}.{% endfor %}"
    shapes = [chat(user="abc"), chat(system="é", user="abc"), chat(user=" a "), chat(user="")]
    ours = counter(tiny_tokenizer(tmp_path, template))
    assert counted(ours, shapes * 300) == [4, 7, 2, 1] * 300


def test_a_broken_prompt_has_no_length(tmp_path):
    ours = counter(tiny_tokenizer(tmp_path))
    assert counted(ours, [None, [], [None], chat(user=None), *HELLO]) == [*[None] * 4, 5 + AROUND]
    assert counted(ours, [None]) == [None]


def test_a_prompt_is_never_cut_or_padded(tmp_path):
    cut = {"direction": "Right", "max_length": 4, "strategy": "LongestFirst", "stride": 0}
    pad = {"strategy": "BatchLongest", "direction": "Right", "pad_id": 0, "pad_type_id": 0}
    document = {"truncation": cut, "padding": pad | {"pad_token": "!"}}
    ours = counter(tiny_tokenizer(tmp_path, document=document, model_max_length=4))
    prompts = [*HELLO, chat(user="ab " * 2_000_000)]
    assert counted(ours, prompts) == [5 + AROUND, 6_000_000 + AROUND]


def test_special_and_added_tokens_come_from_the_older_files_too(tmp_path):
    files = {
        "special_tokens_map.json": {"bos_token": {"content": "<begin>"}},
        "added_tokens.json": {"hello": 300},
    }
    folder = tiny_tokenizer(tmp_path, "{{ bos_token }}{{ messages[0].content }}", files)
    assert counted(counter(folder), HELLO) == [2]


def test_a_template_file_beats_the_config_and_a_processors_beats_both(tmp_path):
    tiny_tokenizer(tmp_path, "a", {"chat_template.jinja": "ab"})
    assert counted(counter(tmp_path), HELLO) == [2]
    tiny_tokenizer(tmp_path, "a", {"chat_template.json": {"chat_template": "abc"}})
    assert counted(counter(tmp_path), HELLO) == [3]


@pytest.mark.parametrize("in_files", [False, True])
def test_named_templates_are_chosen_by_tools_or_by_name(tmp_path, in_files):
    named = {"tool_use": "ab", "rag": "abc"}
    files = {f"additional_chat_templates/{name}.jinja": text for name, text in named.items()}
    listed = [{"name": name, "template": text} for name, text in {"default": "a", **named}.items()]
    if in_files:
        tiny_tokenizer(tmp_path, None, files | {"chat_template.jinja": "a"})
    else:
        tiny_tokenizer(tmp_path, listed)
    counters = counter(tmp_path), counter(tmp_path, [{}]), counter(tmp_path, chat_template="rag")
    assert [counted(each, HELLO) for each in counters] == [[1], [2], [3]]
    with pytest.raises(UsageError, match="one of: default, rag, tool_use"):
        counter(tmp_path, chat_template="other")


def test_tojson_keeps_order_html_and_accents(tmp_path):
    ours = counter(tiny_tokenizer(tmp_path, "{{ tools | tojson }}"), [{"b": "<é>", "a": 1}])
    assert ours.template.render([]) == '[{"b": "<é>", "a": 1}]'


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"template": None}, "has no chat template, and verl needs one"),
        ({"template": "{% if %}"}, "fault on line 1"),
        ({"template": [1]}, "no list of named ones"),
        ({"files": {"tokenizer.json": "{"}}, "tokenizer.json is not JSON"),
        ({"files": {"tokenizer.json": {}}}, "can't be used"),
        ({"added_tokens_decoder": []}, "can't be used"),
    ],
)
def test_an_unusable_tokenizer_is_explained(tmp_path, keys, message):
    with pytest.raises((DataError, UsageError), match=message):
        counter(tiny_tokenizer(tmp_path, **keys))
