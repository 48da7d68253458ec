import json

import pytest

from rlprep.pipelines.read.formats import jsonl
from tests.pipelines.building import built, indexes, published, refusal, rejected
from tests.support.upstream import gsm8k_row

ONE, TWO = (json.dumps(gsm8k_row(q, 1), ensure_ascii=False).encode() for q in ("é\u2028?", "Two?"))
CANT_READ = "Can't read train.jsonl in REPO: "


def holding(repo, content):
    (repo / "train.jsonl").write_bytes(content)
    return repo


def questions(release):
    return [row["extra_info"]["question"] for row in published(release)]


@pytest.mark.parametrize(
    "content",
    [
        ONE + b"\n" + TWO,
        ONE + b"\r\n" + TWO + b"\r\n",
        b"\xef\xbb\xbf" + ONE + b"\n" + TWO + b"\n",
        b"\xef\xbb\xbf" + ONE + b"\n\xef\xbb\xbf" + TWO + b"\n",
        b"\n" + ONE + b"\n \t\r\n\n  " + TWO + b" \n\n",
        b"[" + ONE + b"," + TWO + b"]",
        (ONE + b"\n" + TWO).decode().encode("utf-16"),
    ],
    ids=[
        "no last newline",
        "crlf",
        "bom",
        "joined files with boms",
        "blank lines",
        "array",
        "utf-16",
    ],
)
def test_the_ways_to_save_a_file_give_the_same_rows(repo, content):
    release = built(holding(repo, content))
    assert (questions(release), indexes(release)) == (["é\u2028?", "Two?"], [0, 1])


def test_a_suffix_may_be_in_capitals(repo):
    (repo / "train.JSONL").write_bytes(TWO)
    assert questions(built(repo)) == ["Two?"]


def test_numbers_keep_their_spelling(repo):
    spellings = ["42", "1.0", "1e3", "12345678901234567890123", "true"]
    lines = [f'{{"question": {text}, "answer": "#### 1"}}\n' for text in spellings]
    assert questions(built(holding(repo, "".join(lines).encode()))) == spellings


@pytest.mark.parametrize(
    ("line", "detail"),
    [
        (b'{"question": "Q', "the line is not JSON: Unterminated string starting at column 14"),
        (b'{"question": "Q"} {}', "the line is not JSON: Extra data at column 19"),
        (b'{"question": "\xe9"}', "the line is not UTF-8"),
        (b"[1]", "the line is not a JSON object"),
        (b"[" * 200_000, "the line nests too deeply"),
        (b'{"question": ["Q"]}', "'question' is not text"),
        (rb'{"question": "\ud83d"}', "'question' holds half of a surrogate pair"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_is_rejected_and_keeps_its_place(repo, line, detail):
    release = built(holding(repo, b"\n".join([ONE, line, TWO])), max_invalid=1)
    assert (rejected(release), indexes(release)) == ([(1, "invalid", detail)], [0, 2])


def test_a_batch_may_hold_only_bad_or_blank_lines_even_the_first(repo, monkeypatch):
    monkeypatch.setattr(jsonl, "BATCH_BYTES", 1)
    content = b"\n".join([b"\n\n", b"oops", b"{}", ONE, b"oops", TWO])
    assert indexes(built(holding(repo, content), max_invalid=1)) == [2, 4]


def test_another_format_is_refused_as_a_whole(repo):
    assert refusal(holding(repo, b"question,answer\nQ,1\n")) == (
        f"{CANT_READ}it is not JSON Lines, with one object on each line "
        "(the line is not JSON: Expecting value at column 1)."
    )


def test_a_key_that_no_line_has_is_a_missing_column(repo):
    assert refusal(holding(repo, b'{"question": "Q", "answers": "#### 1"}\n')) == (
        f"{CANT_READ}it has no column 'answer'. Did you mean answers? "
        "Its columns are: question, answers."
    )


@pytest.mark.parametrize("content", [b"", b"\n\n", b"\xef\xbb\xbf"])
def test_a_blank_file_holds_no_rows(repo, content):
    assert refusal(holding(repo, content)) == (
        "Nothing was published: split 'train' of REPO has no rows."
    )
