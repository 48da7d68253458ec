"""Scripts written for verl give the rows that they would have saved, or are refused by line."""

import json
import os
import runpy
import sys
from textwrap import dedent, indent

import pytest

from rlprep.pipelines.dataset.source_file import load_source
from rlprep.pipelines.errors import UsageError
from rlprep.schemas.dataset_spec import DatasetSpec
from tests.pipelines.building import built, published
from tests.support.upstream import write_jsonl

ROWS = {
    split: [{"q": f"{split} {n} + 1?", "a": str(n + 1), "ok": n != 1} for n in range(3)]
    for split in ("train", "test")
}
HEAD = """\
import argparse, functools, json, os, random, re
import datasets
from verl.utils.hdfs_io import copy, makedirs
def row(q, a, **info):
    return {"data_source": "openai/gsm8k", "prompt": [{"role": "user", "content": q}],
            "reward_model": {"ground_truth": a}, "extra_info": {"n": 0, **info}}
def plain(e):
    return row(e["q"], e["a"])
"""
FILES = 'data_files={"train": "train.jsonl", "test": "test.jsonl"}'
LOAD = f'ds = datasets.load_dataset("json", {FILES})\nd = ds["train"]\n'
SAVE = '\nd.map(plain).to_parquet("train.parquet")\n'

HONOURED = {
    "verl's own": """
        parser = argparse.ArgumentParser()
        parser.add_argument("--local_dir", default=".")
        parser.add_argument("--hdfs_dir", default=None)
        parser.add_argument("--tail", default=" Go.")
        args = parser.parse_args()
        tail = args.tail.upper() if args.tail else ""
        assert len(d) > 1
        print(f"{len(d)} rows", d[0], len(d.filter(lambda e: e["ok"])))
        def make_map_fn(split):
            def process_fn(example, idx):
                return row(example.pop("q") + tail, example.pop("a"), n=idx, part=split)
            return process_fn
        train = d.map(function=make_map_fn("train"), with_indices=True)
        test = ds["test"].map(function=make_map_fn("held out"), with_indices=True)
        folder = os.path.expanduser(args.local_dir)
        os.makedirs("made", exist_ok=True)
        train.to_parquet(os.path.join(folder, "train.parquet"))
        test.to_parquet(f"{folder}/test.parquet")
        with open("example.json", "w") as f:
            json.dump(train[0], f)
        for i in range(min(2, len(train))):
            print(train[i]["prompt"])
        train.select(range(1)).to_json("sample.json")
        if args.hdfs_dir is not None:
            makedirs(args.hdfs_dir)
            copy(src=folder, dst=args.hdfs_dir)
    """,
    "a loop, a lambda and values that change": """
        words = []
        for split in ["train", "test"]:
            words.append(split)
            part = ds[split].map(lambda e, i: row(e["q"] + split + str(words), e["a"], n=i), True)
            part.to_parquet(split + ".parquet")
    """,
    "main and helpers": """
        def convert(part, name, tail):
            def process_fn(e, tail, mark):
                return row(f"{e['problem']}{tail}{mark:>3}", e["a"])
            part = part.rename_column("q", "problem").map(lambda e: {"a": e["a"] + "0"})
            function = functools.partial(process_fn, mark="!")
            part = part.map(function, fn_kwargs={"tail": tail}, remove_columns=part.column_names)
            part.to_parquet(f"{name}.parquet")
        def main():
            for name, part in ds.items():
                convert(part, name, re.sub("t", "T", name))
        main()
    """,
    "all splits at once, and a class": """
        class Wording:
            def __init__(self, tail):
                super().__init__()
                self.tail = tail
            def __call__(self, e):
                return row(e["q"] + self.tail, e["a"])
        ds = ds.map(wording := Wording(" Now."))
        wording.tail = " Later."
        ds["test"] = ds["test"].map(lambda e: {"ability": "held"}).remove_columns(["ok"])
        ds["train"].to_parquet("train.parquet")
        if "test" in ds:
            ds["test"].to_parquet("test.parquet")
    """,
    "plain loops": """
        rows = []
        for i, e in enumerate(d):
            made = row(e["q"], e["a"], n=i)
            rows.append(made)
        datasets.Dataset.from_list(rows).to_parquet("train.parquet")
        datasets.Dataset.from_list([plain(e) for e in ds["test"]]).to_parquet("test.parquet")
    """,
}


@pytest.fixture
def script(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", sys.dont_write_bytecode)
    monkeypatch.setattr(sys, "argv", ["rlprep", "--tail", "ours"])
    monkeypatch.chdir(tmp_path)

    def write(body, load=LOAD, head=HEAD):
        main = indent(load + dedent(body), "    ")
        (path := tmp_path / "mine.py").write_text(f'{head}if __name__ == "__main__":\n{main}')
        return path

    return write


def made(path, split="train", **keys):
    transform = load_source(path, DatasetSpec(dataset=str(path), **keys)).transform
    return [transform(dict(each), n, split) for n, each in enumerate(ROWS.get(split, ROWS["test"]))]


@pytest.mark.parametrize("body", HONOURED.values(), ids=HONOURED)
def test_the_rows_are_those_that_datasets_saves(script, body, tmp_path, monkeypatch):
    import datasets
    import pyarrow.parquet as pq

    path = script(body)
    before = set(tmp_path.iterdir())
    ours = {split: made(path, split) for split in ROWS}
    assert set(tmp_path.iterdir()) == before

    parts = {split: datasets.Dataset.from_list(rows) for split, rows in ROWS.items()}
    monkeypatch.setattr(datasets, "load_dataset", lambda *_, **__: datasets.DatasetDict(parts))
    monkeypatch.setattr(sys, "argv", ["mine.py"])
    path.write_text(path.read_text().replace("from verl", "# from verl"))
    runpy.run_path(str(path), run_name="__main__")
    for split, rows in ours.items():
        saved = pq.read_table(f"{split}.parquet").to_pylist()
        for mine, theirs in zip(rows, saved, strict=True):
            assert mine.items() <= theirs.items()
            assert theirs.keys() - mine.keys() <= {"q", "a", "ok"}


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


def test_work_after_the_last_save_is_left_out(script, tmp_path):
    assert len(made(script("d = d.shuffle()" + SAVE + 'os.system("touch ran")'))) == 3
    assert not (tmp_path / "ran").exists()


def test_a_script_without_a_main_block_saves_nothing(script, tmp_path):
    (path := script("")).write_text(HEAD + LOAD + SAVE + 'os.system("touch ran")')
    assert len(made(path)) == 3
    assert list(tmp_path.iterdir()) == [path]


ARGUMENTS = """
    p = argparse.ArgumentParser()
    p.add_argument("input")
    p.add_argument("--out", required=True)
    p.add_argument("--tail", %s)
    args = p.parse_args()
    if not os.path.exists(args.input):
        raise FileNotFoundError(args.input)
    d = datasets.load_dataset("json", data_files=args.input, split="train")
    def process_fn(e):
        return row(e["q"] + args.tail, e["a"])
    os.makedirs(args.out)
    d.map(process_fn).to_parquet(f"{args.out}/train.parquet")
"""


def test_defaults_apply_and_paths_need_no_value(script, tmp_path):
    file = write_jsonl(tmp_path / "rows.jsonl", ROWS["train"][:1])
    [row] = published(built(file, str(script(ARGUMENTS % 'default=" Go."', load=""))))
    assert row["prompt"][0]["content"] == "train 0 + 1? Go."


def test_a_required_argument_that_the_rows_need_has_a_remedy(script):
    with pytest.raises(UsageError, match=r"requires the argument --tail.*`default`"):
        made(script(ARGUMENTS % "required=True", load=""))


@pytest.mark.parametrize("rest", ["", f'if __name__ == "__main__":\n{indent(LOAD, " ")}'])
def test_a_helper_of_verls_gets_no_stand_in(script, rest):
    (path := script("")).write_text(
        "import datasets\nfrom verl.utils.reward_score.math_reward import remove_boxed\n"
        "def answer(e):\n    try: return remove_boxed(e['a'])\n    except: return e['a']\n"
        "def process_fn(e): return {'a': answer(e)}\n" + rest
    )
    with pytest.raises(UsageError, match=r"line 2, .*'verl'.*copy `remove_boxed` into the script"):
        made(path)


def test_the_script_chooses_the_repository_and_config_unless_the_recipe_does(script):
    load = 'data_source = "c/d"\nd = datasets.load_dataset("a/b", "hard", split="train")'
    path = script(SAVE, load)
    for keys, expected in [
        ({}, ("a/b", "hard")),
        ({"config": "hard"}, ("a/b", None)),
        ({"from_": "rows.jsonl"}, ("c/d", None)),
    ]:
        source = load_source(path, DatasetSpec(dataset=str(path), **keys))
        assert (source.hub_id, source.config) == expected


def test_a_split_that_is_saved_for_testing_is_not_trained_on(script, tmp_path):
    load = 'd = datasets.load_dataset("a/b", split="train")\n'
    path = script('d.map(plain).to_parquet("aime_test.parquet")', load)
    release = built(write_jsonl(tmp_path / "rows.jsonl", ROWS["train"]), str(path))
    assert {name: s.role for name, s in release.manifest.splits.items()} == {"test": "evaluation"}


def test_a_split_of_any_name_is_found_by_a_script_that_lists_them(script):
    body = 'for s in ds: ds[s].map(lambda e: row(s, "1")).to_parquet(f"{s}.parquet")'
    assert made(script(body), "hard")[0]["prompt"][0]["content"] == "hard"


def test_a_table_that_is_loaded_above_main_is_really_read(script, tmp_path):
    (tmp_path / "hints.json").write_text(json.dumps([{"hint": "Count."}]))
    head = HEAD + 'import pandas as pd\nHINTS = list(pd.read_json("hints.json")["hint"])\n'
    path = script('d.map(lambda e: row(HINTS[0], "1")).to_parquet("train.parquet")', head=head)
    assert made(path)[0]["prompt"][0]["content"] == "Count."


def test_a_training_split_that_the_script_leaves_out_is_not_published(script):
    path = script(
        'd.map(plain).to_parquet("test.parquet")', 'd = datasets.load_dataset("a/b")["test"]\n'
    )
    with pytest.raises(UsageError, match=r"training split 'train'\. Name the splits"):
        made(path)
    assert len(made(path, from_="rows.jsonl")) == 3


TABLE = '\npd.DataFrame(rows).to_parquet("train.parquet")'
FRAME = 'df = pd.read_json("in.jsonl", lines=True)\n'
OPENED = 'with open("in.jsonl") as f:\n'
BY_HAND = HEAD + (
    "import pandas as pd\ndef process_fn(e, i): return row(e['q'], e['a'], n=i)\n"
    "def make_map_fn(split): return process_fn\n"
)


@pytest.mark.parametrize(
    "body",
    [
        OPENED
        + " data = json.load(f)\nrows = [process_fn(e, i) for i, e in enumerate(data)]"
        + TABLE,
        "data = [json.loads(line) for line in open('in.jsonl') if line.strip()]\n"
        "datasets.Dataset.from_list(data).map(process_fn, True).to_parquet('train.parquet')",
        "rows = []\nfn = make_map_fn('train')\n"
        + OPENED
        + " for i, line in enumerate(f):\n  rows.append(fn(json.loads(line), i))"
        + TABLE,
        "def read(path):\n data = []\n with open(path) as f:\n  for line in f:\n"
        "   if not line.strip(): continue\n   data.append(json.loads(line))\n return data\n"
        "rows = [process_fn(e, i) for i, e in enumerate(read('in.jsonl'))]\n"
        "json.dump(rows, open('out.json', 'w'))",
        "with open('in.jsonl') as f, open('out.jsonl', 'w') as out:\n"
        " for i, line in enumerate(f):\n"
        "  out.write(json.dumps(process_fn(json.loads(line), i)) + '\\n')",
        "keys = json.load(open('keys.json'))\ndata = json.load(open('in.json'))\n"
        "rows = [process_fn({k: e[k] for k in keys}, i) for i, e in enumerate(data)]" + TABLE,
        LOAD + "out = open('out.jsonl', 'w')\nfor e in d.map(process_fn, True):\n"
        " json.dump(e, out)\n out.write('\\n')",
        OPENED + " rows = [process_fn(e, i) for i, e in enumerate(json.loads(f.read()))]\n"
        "random.seed(1)\nrandom.shuffle(rows)\nprint(f'{len(rows)} rows')" + TABLE,
        FRAME + "rows = df.apply(lambda r: process_fn(r, r.name), axis=1).tolist()" + TABLE,
        FRAME + "df.apply(lambda r: pd.Series(process_fn(r, r.name)), axis=1).to_parquet('a')",
        FRAME + "rows = [process_fn(r.to_dict(), i) for i, r in df.iterrows()]" + TABLE,
        FRAME + "import pyarrow as pa, pyarrow.parquet as pq\n"
        "rows = [process_fn(e, i) for i, e in enumerate(df.to_dict('records'))]\n"
        "pq.write_table(pa.Table.from_pylist(rows), 'train.parquet')",
    ],
)
def test_rows_that_are_read_by_hand_or_with_pandas_are_mapped(script, body, tmp_path):
    expected = made(script("pass", "", BY_HAND))
    (tmp_path / "keys.json").write_text('["q", "a"]')
    assert made(script(body, "", BY_HAND), from_="rows.jsonl") == expected
    assert {each.name for each in tmp_path.iterdir()} == {"mine.py", "keys.json"}


@pytest.mark.parametrize(
    "body",
    [
        OPENED + " rows = [plain(e) for e in json.load(f) if e['ok']]" + TABLE,
        OPENED + " rows = [plain(e) for e in json.load(f)[:2]]" + TABLE,
        OPENED + " next(f)\n rows = [plain(json.loads(line)) for line in f]" + TABLE,
        OPENED + " f.readline()\n rows = [plain(json.loads(line)) for line in f]" + TABLE,
        OPENED + " rows = [plain(e) for e in json.load(f)]\nrows.pop()" + TABLE,
        OPENED + " rows = [plain(e) for e in json.load(f)]\njson.dump(rows[:1], open('o', 'w'))",
        LOAD + "out = open('out.jsonl', 'w')\nfor e in d.map(plain):\n"
        " if e['ok']: out.write(json.dumps(e) + '\\n')",
        FRAME + "rows = df[df['ok']].apply(plain, axis=1).tolist()" + TABLE,
        FRAME + "df['q'] = df.apply(lambda r: r.q * 2, axis=1)\n"
        "rows = df.apply(plain, axis=1).tolist()" + TABLE,
        FRAME + "rows = df.apply(plain).tolist()" + TABLE,
    ],
)
def test_rows_that_are_chosen_by_hand_are_refused(script, body):
    with pytest.raises(UsageError, match="can't be honoured: line"):
        made(script(body, "", BY_HAND), from_="rows.jsonl")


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


@pytest.mark.parametrize(
    "target", ["os.path.join(top, name)", "f'{top}/{name}'", "top + '/' + name"]
)
def test_a_saved_file_names_its_split_though_its_folder_is_unknown(script, target):
    head = BY_HAND + "def read(p):\n with open(p) as f: return [json.loads(x) for x in f]\n"
    body = f"""
        p = argparse.ArgumentParser()
        p.add_argument("top")
        top = p.parse_args().top
        for name in "train.parquet", "test.parquet":
            data = read(top)
            print(len(data))
            pd.DataFrame([row(name, e["a"]) for e in data]).to_parquet({target})
    """
    [first, *_] = made(script(body, "", head), "test", from_="rows.jsonl")
    assert first["prompt"][0]["content"] == "test.parquet"
