"""Scripts that read and write their rows with `open`, `json` or pandas."""

import pytest

from rlprep.pipelines.errors import UsageError
from tests.pipelines.dataset.script.scripts import HEAD, LOAD, made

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
