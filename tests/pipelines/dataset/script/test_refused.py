"""A script whose rows rlprep can't make one at a time is refused, and the line is named."""

import os

import pytest

from rlprep.pipelines.errors import UsageError
from tests.pipelines.dataset.script.scripts import HEAD, SAVE, made


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('d = d.filter(lambda b: b["ok"], batched=True)', "`filter` `batched`"),
        ("d = d.select(range(2))", "`select`"),
        ('d = d.sort("a")', "`sort`"),
        ('d = d.train_test_split(0.1)["train"]', "--test-share"),
        ("d = datasets.concatenate_datasets([d, d])", "`concatenate_datasets`"),
        ("d = datasets.Dataset.from_dict(d[:2])", "all the rows"),
        ("d = datasets.Dataset.from_pandas(d.to_pandas().drop_duplicates())", "`drop_duplicates`"),
        ('d = datasets.Dataset.from_list([e for e in d if e["ok"]])', "all the rows"),
        ("d = d.map(lambda b: b, batched=True)", "`batched`"),
        ('d = d.map(lambda q: {}, input_columns="q")', "`input_columns`"),
        ('d = d.shuffle().map(lambda e, i: {"n": i}, with_indices=True)', "verl shuffles"),
        ('d = datasets.load_dataset("a/b", split="train[:2]")', "a part of a split"),
        ('d = datasets.load_dataset("a/b", revision="v1")["train"]', "`revision: v1`"),
        ('d = datasets.load_dataset("a/b", data_files="x.json")["train"]', "--from"),
        ("if len(d) > 2: d = d.select(range(2))", "all the rows"),
        ('d = ds["dev"] if "dev" in ds else d', "all the rows"),
        ("d.set_transform(plain)", "`set_transform`"),
        ('os.system("touch ran")', "`system`.*move it above"),
        ('functools.partial(os.system, "touch ran")()', "`system`"),
        ('random.seed(1); d = d.map(lambda e: {"n": random.random()})', r"random.Random\(idx\)"),
        ('n = len(d); d = d.map(lambda e: {"n": n})', "all the rows"),
        ('t = input(); d = d.map(lambda e: {"q": t})', "`input`"),
        ('t = open("absent.txt").read(); d = d.map(lambda e: {"q": t})', "absent.txt"),
        ('import sys; t = sys.argv[1]; d = d.map(lambda e: {"q": t})', "the command line"),
        ('t = ["a"]; x = random.shuffle(t); d = d.map(lambda e: {"q": t[0]})', "`shuffle`"),
    ],
)
def test_a_line_that_would_change_the_rows_is_named(script, line, words, tmp_path):
    with pytest.raises(UsageError, match=f"line 12, `.*{words}"):
        made(script(line + SAVE))
    assert os.listdir(tmp_path) == ["mine.py"]  # noqa: PTH208


@pytest.mark.parametrize(
    "body",
    [
        "def process_fn(e): return plain(e)\nd = d.select([0]).map(process_fn)",
        'def process_fn(e): return plain(e)\nf = open("out.jsonl", "w")\nf.write("{}")',
        'def process_fn(e): return plain(e)\nif False: d.select([0]).to_parquet("train.parquet")',
        'rows = []\nfor e in d:\n    if e["ok"]: rows.append(plain(e))' + SAVE,
        'r = [plain(e) for e in d]\nr.pop()\ndatasets.Dataset.from_list(r).to_parquet("a")',
        SAVE + 'd.map(lambda e: row("?", "1")).to_parquet("train_2.parquet")',
        SAVE + 'd.map(plain).to_parquet("test.parquet")',
        'for c in "ab": datasets.load_dataset("a/b", c)["train"].map(plain).to_parquet(c)',
    ],
)
def test_other_ways_to_choose_rows_are_refused(script, body):
    with pytest.raises(UsageError, match="can't be honoured: line"):
        made(script(body))


@pytest.mark.parametrize("rest", ["", "\nd.map(process_fn).to_parquet('train.parquet')"])
@pytest.mark.parametrize(
    ("start", "body"),
    [
        ("0", "global kept; kept += 1; return row(e['q'], e['a'], n=kept)"),
        ("set()", "assert e['q'] not in kept; kept.add(e['q']); return plain(e)"),
        ("{'n': 0}", "kept['n'] += 1; return row(e['q'], e['a'], n=kept['n'])"),
        ("itertools.count()", "return row(e['q'], e['a'], n=next(kept))"),
        ("random.Random(1)", "return row(e['q'], e['a'], n=kept.random())"),
    ],
)
def test_a_function_that_remembers_earlier_rows_is_refused(script, start, body, rest):
    head = f"{HEAD}import itertools\nkept = {start}\ndef process_fn(e): {body}\n"
    with pytest.raises(UsageError, match=r"line 11, .*keeps `kept` from one row to the next"):
        made(script(rest, head=head))


def test_a_cache_or_a_tally_that_changes_no_row_is_allowed(script):
    head = HEAD + (
        "cache, calls = {}, 0\ndef process_fn(e):\n"
        " global calls; calls += 1; return row(cache.setdefault(e['q'], e.pop('q')), e['a'])\n"
    )
    assert made(script("", head=head)) == made(script(SAVE))
