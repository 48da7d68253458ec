import base64
import io
import json

import pytest
from PIL import Image

from rlprep.pipelines.build import build
from rlprep.pipelines.prompts import CHOOSE
from rlprep.pipelines.runner import ThreadRunner
from rlprep.schemas.recipe import Recipe
from tests.pipelines.building import published
from tests.pipelines.read.mapping import QA, answers, as_csv, mapped, pairs, refused, saved
from tests.support.upstream import write_jsonl, write_parquet


def png():
    Image.new("RGB", (2, 2)).save(buffer := io.BytesIO(), "png")
    return buffer.getvalue()


IMAGE = {"bytes": png(), "path": None}


@pytest.fixture(params=[write_jsonl, write_parquet], ids=["jsonl", "parquet"])
def holding(request, tmp_path):
    return lambda *rows: request.param(tmp_path / "own", rows)


def test_a_template_joins_columns_and_needs_them_all(holding):
    file = holding({"the text": "{x}", "q": "Q", "a": 1}, {"the text": None, "q": "Q", "a": 1})
    whole, lacking = mapped(file, question="{the text}\n\n{{{q}}}")
    assert whole.question == "{x}\n\n{Q}"
    assert "upstream's the text is null" in lacking.fault


@pytest.mark.parametrize(
    ("template", "whole", "lacking"),
    [
        ("{q}\n\nInput: {i?}\n{absent?}", "Q\n\nInput: I", "Q"),
        ("{i?}: {q} ({i?}).", "I: Q (I).", "Q."),
        ("{q} {{{i?}}} {why?}", "Q {I} W", "Q W"),
    ],
)
def test_an_empty_optional_column_goes_with_its_separator(tmp_path, template, whole, lacking):
    file = saved(tmp_path / "own.csv", "q,i,why?,a\nQ,I,W,1\nQ, ,W,1\n,I,W,1\n")
    rows = mapped(file, question=template, checked=False)
    assert [row.question for row in rows] == [whole, lacking, None]


def test_a_template_takes_list_items_by_position(holding):
    file = holding({"t": [{"v": "Q"}, {"v": "R"}], "a": ["x", "y"]})
    assert pairs(file, question="{t.0.v} {t.1.v} {t.2.v?}", answer="a.-1") == [("Q R", "y")]


def test_last_options_may_be_empty_but_a_gap_is_rejected(tmp_path):
    file = saved(tmp_path / "own.csv", "q,x,y,z,a\nQ,1,2,,B\nQ,1,,3,C\n")
    short, gap = mapped(file, options=["x", "y", "z"], scorer=None)
    content = f"Q\n\nOptions:\nA) 1\nB) 2\n\n{CHOOSE}"
    assert (short.draft["prompt"], short.fault) == ([{"role": "user", "content": content}], None)
    assert gap.fault.startswith("extra_info.meta.options needs 2 to 26 options, none missing")


def test_a_cell_may_spell_a_list_of_options(tmp_path):
    cells = ['["x", 1.0]', "['x', '1.0']", "['x' '1.0']", "[" * 50_000]
    file = saved(tmp_path / "own.csv", as_csv([["q", "o", "a"], *(["Q", o, "1.0"] for o in cells)]))
    assert answers(file, options="o", scorer="choice", answer_is="text") == [
        *"BB",
        *["'o' is not a list"] * 2,
    ]


def test_meta_keeps_its_types_and_dots_reach_into_structs(holding):
    file = holding({"q": "Q", "a": "x", "level": 3, "info": {"tags": ["é"]}, "why": "So."})
    (row,) = mapped(file, meta=["level", "info.tags", "q"], solution="why")
    assert json.loads(row.draft["meta"]) == {"level": 3, "info.tags": ["é"], "q": "Q"}
    assert row.draft["solution"] == "So."


def test_a_value_that_nests_too_deeply_is_one_rejected_row(tmp_path):
    lines = [f'{{"q": "Q", "a": 1, "m": {"[" * depth}{"]" * depth}}}\n' for depth in (64, 70)]
    assert pairs(saved(tmp_path / "own.jsonl", "".join(lines)), meta="m") == [
        ("Q", "1"),
        "'m' nests over 64 levels deep",
    ]


def test_the_wording_and_the_labels_are_the_recipes(holding):
    keys = {"system": "Be brief.", "instruction": r"Use \boxed{}.", "ability": "trivia"}
    (row,) = mapped(holding({"q": "Q", "a": "x"}), data_source="quiz", **keys)
    assert [message["content"] for message in row.draft["prompt"]] == [
        "Be brief.",
        r"Q Use \boxed{}.",
    ]
    assert json.loads(row.draft["meta"]) == {"answer_format": "boxed"}
    assert (row.draft["data_source"], row.draft["ability"], row.fault) == ("quiz", "trivia", None)


def test_images_get_their_tags_and_must_match_them_and_decode(tmp_path):
    cases = [
        ("Q", [IMAGE, IMAGE]),
        ("See <image>.", [IMAGE]),
        ("Q", None),
        ("<image><image>", [IMAGE]),
        ("See <image>.", []),
        ("Q", [{"bytes": b"junk", "path": None}]),
    ]
    file = write_parquet(tmp_path / "own", [{"q": q, "a": "x", "i": i} for q, i in cases])
    assert [row.fault or row.question for row in mapped(file, images="i")] == [
        "<image><image>Q",
        "See <image>.",
        "Q",
        "images: 1 of them, but the prompt has 2 <image> tags",
        "images: none, but the question has an <image> tag",
        "images[0] can't be decoded as an image in a format that rlprep opens: "
        "PNG, JPEG, GIF, WEBP, BMP, TIFF, PPM, AVIF",
    ]


@pytest.mark.parametrize(
    ("write", "image"),
    [
        (write_parquet, IMAGE),
        (write_parquet, IMAGE["bytes"]),
        (write_jsonl, {"bytes": base64.b64encode(IMAGE["bytes"]).decode()}),
    ],
    ids=["struct", "bytes", "base64"],
)
def test_a_column_may_hold_one_image_or_none(tmp_path, write, image):
    file = write(tmp_path / "own", [{"q": "Q", "a": "x", "i": i} for i in (image, None)])
    one, none = mapped(file, images="i")
    assert (one.question, one.draft["images"], one.fault) == ("<image>Q", [IMAGE], None)
    assert (none.question, none.fault) == ("Q", None)


def test_a_path_is_no_image(tmp_path):
    assert pairs(saved(tmp_path / "own.csv", "q,a,i\nQ,1,cat.png\n"), images="i") == [
        """'i' is text, where an image is wanted as {"bytes": BASE64}"""
    ]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"question": "{txet}?"}, "'txet', which the key 'question' names. Did you mean text?"),
        ({"meta": "levle"}, "'levle', which the key 'meta' names. Did you mean level?"),
        ({"meta": "q, a"}, "'q, a', which the key 'meta' names. Write several as [q, a]."),
        ({"answer": "s.txt"}, "'s.txt', which the key 'answer' names. Did you mean s.text?"),
        ({"answer": "level."}, "'level.', which the key 'answer' names. Did you mean level?"),
    ],
)
def test_a_missing_column_names_its_key_and_the_nearest_column(holding, keys, message):
    file = holding({"q": "Q", "a": 1, "text": "T", "level": 1, "s": {"text": "x"}})
    assert refused(file, **keys).startswith(f"Can't read FILE: it has no column {message}")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"scorer": None}, "The key 'scorer' is missing."),
        ({"scorer": "maths"}, "No scorer is called 'maths'. Did you mean math?"),
        ({"scorer": "choice"}, "The scorer `choice` needs the key 'options'."),
        ({"options": "o"}, "The key 'options' goes with the scorer `choice`, not `qa`."),
        ({"options": ["x", "x"], "scorer": None}, "options: one column stands twice."),
        ({"options_in_question": True}, "The key 'options_in_question' goes with the scorer"),
        ({"answer": "{a"}, "answer: expected '}' before end of string."),
        ({"answer": None}, "The key 'answer' is missing."),
        ({"meta": "options"}, "meta: 'options' is a key that scorers read"),
        ({"meta": "*"}, "meta: '*' looks like a pattern."),
        ({"meta": "^a\nb$"}, "meta: '^a\\nb$' looks like a pattern."),
        ({"question": "{q"}, "question: expected '}' before end of string. Write a column as"),
        ({"question": r"{q} \boxed{}"}, "question: {} names no column."),
        ({"answer_pattern": "(a"}, "answer_pattern is no usable pattern: unclosed group."),
    ],
)
def test_a_wrong_mapping_is_refused_before_any_file_is_read(keys, message):
    assert refused("absent.csv", **keys).startswith(message)


def test_held_out_rows_keep_their_side_as_rows_are_added(tmp_path):
    def held_out(numbers, **keys):
        file = write_jsonl(tmp_path / "own.jsonl", [{"q": f"Is {n}?", "a": n} for n in numbers])
        keys |= QA | {"scorer": "number", "test_share": 0.25, "store": str(tmp_path / "store")}
        release = build(Recipe(from_=str(file), **keys), ThreadRunner()).release
        train, test = (
            {int(row["reward_model"]["ground_truth"]) for row in published(release, split)}
            for split in ("train", "test")
        )
        assert sorted([*train, *test]) == sorted(numbers)
        return test

    before, after = held_out(range(200)), held_out(range(399, -1, -1))
    assert 30 < len(before) < 70
    assert {number for number in after if number < 200} == before
    assert held_out(range(200), seed=1) != before
