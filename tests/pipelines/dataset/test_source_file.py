"""Users' own source files, and the manual's examples of them."""

import json
import re
import sys
from textwrap import dedent

import pytest

from rlprep.pipelines.dataset.source_file import load_source
from rlprep.pipelines.errors import UsageError
from tests.pipelines.building import built, indexes, published, rejected
from tests.support.parts import CHECKOUT
from tests.support.upstream import gsm8k_repo, gsm8k_row, gsm8k_rows, write_jsonl

SCRIPT, VECTORISED = re.findall(
    r"```python\n(.*?)```", (CHECKOUT / "docs/guides/source-files.md").read_text(), re.DOTALL
)
ROW = '{"data_source": "openai/gsm8k", "prompt": %s, "reward_model": {"ground_truth": %s}}'


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", sys.dont_write_bytecode)

    def file(code, name="mine.py"):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_text(dedent(code))
        return path

    return file


def first_row(path, example=None):
    return load_source(path).transform(example or {}, 0, "train")


def test_a_verl_script_builds_unchanged_from_the_hub(write, cli, hub, tmp_path):
    train = [*gsm8k_rows(2), {"question": "Why?", "answer": "No marker."}]
    gsm8k_repo(hub.root / "openai/gsm8k", train=train, test=[gsm8k_row("And 3?", 3)])
    result = cli("build", write(SCRIPT), "--config", "main", "--max-invalid", "0.5", "--json")
    counts = {name: (s["published"], s["rejected"]) for name, s in result.json["splits"].items()}
    assert counts == {"train": (2, {"invalid": 1}), "test": (1, {})}
    assert not (tmp_path / "train.parquet").exists()


def test_a_script_and_the_built_in_source_agree_on_row_ids(write, repo):
    gsm8k_repo(repo, train=gsm8k_rows(2))
    mine, ours = published(built(repo, str(write(SCRIPT)))), published(built(repo))
    assert [r["extra_info"]["row_id"] for r in mine] == [r["extra_info"]["row_id"] for r in ours]


def test_a_vectorised_source_builds(write, repo):
    file = write_jsonl(repo / "a.jsonl", [{"puzzle": "Half?", "worked": r"\boxed{.5}", "level": 3}])
    [row] = published(built(file, str(write(VECTORISED))))
    assert (row["data_source"], row["reward_model"]["ground_truth"]) == ("acme/puzzles", ".5")
    assert row["extra_info"]["meta"] == '{"level":3}'


def test_a_vectorised_source_takes_numbers_raw_json_and_a_tool_without_arguments(write, repo):
    code = """
        import polars as pl
        from rlprep.pipelines.source import ANY, IfPresent, Source, Transform
        SOURCE = Source(
            name="acme/echo",
            columns={"n": pl.Int64, "tags": IfPresent(ANY)},
            transform=Transform(
                question=pl.col("n"), ground_truth=pl.col("n"),
                data_source=pl.format("aime{}", "n"),
                meta={"tags": pl.col("tags")}, tools={"clock": None},
            ),
            instruction="Repeat it after ####.",
            scorer="number",
        )
    """
    [row] = published(
        built(write_jsonl(repo / "a.jsonl", [{"n": 7, "tags": [1]}]), str(write(code)))
    )
    assert row["prompt"][0]["content"] == "7 Repeat it after ####."
    assert json.loads(row["extra_info"]["meta"]) == {"tags": [1], "answer_format": "hashes"}
    assert row["extra_info"]["tools_kwargs"] == '{"clock":{"create_kwargs":{}}}'


def test_whatever_goes_wrong_in_a_function_rejects_one_row(write, repo):
    code = f"""
        import sys
        def process_fn(example, idx):
            if idx == 1:
                sys.exit("enough")
            return [] if idx == 2 else {ROW % ('f"Row {idx}"', '12 // example["n"]')}
    """
    file = write_jsonl(repo / "a.jsonl", [{"n": n} for n in (3, 1, 1, 0)])
    release = built(file, str(write(code)), max_invalid=1)
    assert indexes(release) == [0]
    assert [detail.removeprefix("your function raised ") for *_, detail in rejected(release)] == [
        "SystemExit: enough",
        "TypeError: it returned list, not a dict",
        "ZeroDivisionError: integer division or modulo by zero",
    ]


@pytest.mark.parametrize(
    ("parameters", "value", "expected"),
    [("example", "1", 1), ("example, idx", "idx", 0), ("example, idx, split", "split", "train")],
)
def test_a_function_takes_the_arguments_that_it_names(write, parameters, value, expected):
    path = write(f"def process_fn({parameters}): return {{'value': {value}}}")
    assert first_row(path, {"ability": "a", "other": 1}) == {"ability": "a", "value": expected}


def under_main(*lines):
    body = [*lines, "def process_fn(example): return {'text': text}"]
    return "if __name__ == '__main__':\n" + "".join(f"    {line}\n" for line in body)


def test_constants_under_main_may_be_computed_and_its_work_is_not_done(write):
    lines = ["a: str = 'x'", "text = f'{a}y'", "text += 'z'", "args = exit()", "out = args.out"]
    assert first_row(write(under_main(*lines, "exit()"))) == {"text": "xyz"}


@pytest.mark.parametrize(
    "change",
    ["text = input()", "if args.long: text = 2", "text = args.text", "text.append(args.x)"],
)
def test_a_constant_that_skipped_code_would_change_is_not_used_stale(write, change):
    with pytest.raises(UsageError, match=r"line [34], .*calls `input`.*move it above"):
        load_source(write(under_main("text = []", "args = input()", change)))


def test_an_edit_to_a_neighbouring_module_is_seen(write):
    path = write("from wording import TEXT\ndef process_fn(example): return {'text': TEXT}")
    for text in "ab":
        write(f"TEXT = {text!r}", "wording.py")
        assert first_row(path) == {"text": text}


def test_each_file_imports_its_own_neighbours(write):
    for folder in "aba":
        write(f"TEXT = {folder!r}", f"{folder}/wording.py")
        code = "from wording import TEXT\ndef process_fn(example): return {'text': TEXT}"
        assert first_row(write(code, f"{folder}/mine.py")) == {"text": folder}


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("x = 1", "defines neither SOURCE"),
        ("def (", "can't be loaded: SyntaxError"),
        ("\n1 / 0", "on line 2: ZeroDivisionError"),
        ("import absent\ndef process_fn(e): return absent.f(e)", "No module named 'absent'"),
        (VECTORISED.replace('col("puzzle")', 'col("puzle")'), "'puzle'.*Did you mean puzzle"),
        (VECTORISED.replace('pl.col("puzzle")', '"puzzle"'), "question must be a polars"),
        (VECTORISED.replace("scorer=", 'splits={"a": "test"}, scorer='), "not 'test'"),
    ],
    ids=["empty", "syntax", "raises", "import", "column", "text", "role"],
)
def test_a_mistake_in_the_file_is_named(write, code, message):
    with pytest.raises(UsageError, match=message):
        load_source(write(code))
