"""Scripts written for verl give the rows that they would have saved."""

import json
import runpy
import sys
from textwrap import indent

import pytest

from rlprep.pipelines.dataset.source_file import load_source
from rlprep.pipelines.errors import UsageError
from rlprep.schemas.dataset_spec import DatasetSpec
from tests.pipelines.building import built, published
from tests.pipelines.dataset.script.scripts import HEAD, LOAD, ROWS, SAVE, made
from tests.support.upstream import write_jsonl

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
