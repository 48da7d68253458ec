from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from rlprep.flows.markdown import block, span

PIECES = ["`", "```", "~~~", "\n", "\r", "\n\n", " ", "\\", "<b>", "![a](b)", "# ", "|", "\0", "x"]
texts = st.lists(st.sampled_from(PIECES)).map("".join)
parse = MarkdownIt().parse


@given(texts)
def test_no_text_leaves_its_block(text):
    kinds = [token.type for token in parse(f"{block(text)}\n\nafter")]
    assert kinds == ["fence", "paragraph_open", "inline", "paragraph_close"]


@given(texts)
def test_no_text_leaves_its_span(text):
    _, inline, _ = parse(f"before {span(text)} after")
    assert [token.type for token in inline.children] == ["text", "code_inline", "text"]


def test_controls_are_spelled_out():
    assert parse(block("a\0\u202eb"))[0].content == "a\\x00\\u202eb\n"


def test_characters_of_no_width_are_spelled_out():
    assert r"a\u200bb\u200e\x00" in block("a\u200bb\u200e\0")
