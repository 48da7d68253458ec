"""Every source's real rows, cut into many chunks, under each option alone and in pairs.

By default each source gets a share of the combinations, on its first rows. `ALL_OPTIONS=pairs`
gives every source every combination, and `ALL_OPTIONS=rows` does so on all its rows.
"""

import json
import os
import tempfile
from itertools import combinations
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import rlprep
from rlprep.pipelines.sources import all_sources, sample_folder
from tests.pipelines.curate.mixing import dumped
from tests.support.chunking import cut_small
from tests.support.upstream import write_jsonl

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

EXTENT = os.environ.get("ALL_OPTIONS")
SOURCES = all_sources()
ROWS, SHARES = 200, 2 * len(SOURCES)
OPTIONS = (
    *("decontaminate", "near_dedup", "tokenizer", "max_prompt_tokens", "tools", "rollouts"),
    *("easy_first", "test_share", "split", "shard_bytes", "system", "instruction", "mix"),
)
COMBINATIONS = [*combinations(OPTIONS, 1), *combinations(OPTIONS, 2)]
MEMBER_KEYS = ("dataset", "from", "roles", "test_share", "split")
TOOL = {"type": "function", "function": {"name": "add", "description": "Adds numbers."}}
# A source may have a test split already, or too few rows to leave any.
REFUSALS = ("test_share", "test-share", "were rejected", "is left after curation")


def first_rows(upstream: Path, folder: Path) -> Path:
    for path in filter(Path.is_file, upstream.rglob("*")):
        copy = folder / path.relative_to(upstream)
        copy.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".parquet":
            pq.write_table(pq.read_table(path).slice(0, ROWS), copy, row_group_size=ROWS // 4)
        elif path.suffix == ".jsonl":
            copy.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:ROWS]))
        elif path.suffix == ".json" and isinstance(rows := json.loads(path.read_bytes()), list):
            copy.write_text(json.dumps(rows[:ROWS]))
        else:
            copy.write_bytes(path.read_bytes())
    return folder


def build(folder, keys):
    return rlprep.build(keys, store=tempfile.mkdtemp(dir=folder))


def keys_by_option(folder, plain, tokenizer):
    split = next(iter(plain.manifest.splits))
    rows = plain.scan(split).head(ROWS // 4).collect().to_dicts()
    lines = [line for n, row in enumerate(rows) for line in dumped(row, [1, n % 2, n % 3 > 0, 0])]
    rollouts = {"rollouts": str(write_jsonl(folder / "1.jsonl", lines))}
    problems = [{"q": row["extra_info"]["question"], "a": "1"} for row in rows[:3]]
    exam = {"name": "acme/exam", "from": str(write_jsonl(folder / "exam.jsonl", problems))}
    exam |= {"question": "q", "answer": "a", "scorer": "number"}
    counted = {"tokenizer": str(tokenizer)}
    return {
        "decontaminate": {"decontaminate": str(write_jsonl(folder / "exam.yaml", [exam]))},
        "near_dedup": {"near_dedup": True},
        "tokenizer": counted,
        "max_prompt_tokens": counted | {"max_prompt_tokens": 200, "tokens_per_image": 16},
        "tools": counted | {"tools": str(write_jsonl(folder / "tools.json", [TOOL]))},
        "rollouts": rollouts | {"min_pass_rate": 0.3},
        "easy_first": rollouts | {"easy_first": True},
        "test_share": {"test_share": 0.3},
        "split": {"split": split},
        "shard_bytes": {"shard_bytes": 1 << 16},
        "system": {"system": "You are careful."},
        "instruction": {"instruction": "Think first."},
        "mix": {},
    }


def as_mix(keys):
    own = {key: keys.pop(key) for key in MEMBER_KEYS if key in keys}
    other = {"dataset": "openai/aqua_rat", "sample": True, "weight": 1, "repeat": True}
    return keys | {"name": "acme/mix", "mix": [own | {"weight": 3}, other]}


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.name)
def test_options_build_or_are_refused(source, shared_data, tokenizer, tmp_path, monkeypatch):
    upstream = shared_data / "hub" / source.repo
    if not upstream.is_dir():
        upstream = sample_folder(source)
    elif EXTENT != "rows":
        upstream = first_rows(upstream, tmp_path / "upstream")
    data = {"dataset": source.name, "from": str(upstream)}
    plain = build(tmp_path, data)
    if not plain.train_files:  # Only training rows are curated.
        data["roles"] = {next(iter(plain.manifest.splits)): "training"}
        plain = build(tmp_path, data)
    options = keys_by_option(tmp_path, plain, tokenizer)
    if EXTENT != "rows":
        cut_small(monkeypatch, rows=ROWS // 2, bytes_per_row=1000)
        assert build(tmp_path, data).version == plain.version
    for names in COMBINATIONS if EXTENT else COMBINATIONS[SOURCES.index(source) :: SHARES]:
        keys = data | {key: value for name in names for key, value in options[name].items()}
        try:
            release = build(tmp_path, as_mix(keys) if "mix" in names else keys)
        except rlprep.Error as error:
            if not any(reason in str(error) for reason in REFUSALS):
                pytest.fail(f"{names}: {error}")
            continue
        for name, split in release.manifest.splits.items():
            assert split.published == release.scan(name).collect().height, names
            assert split.read == split.published + sum(split.rejected.values()), names


def test_all_of_dapo_is_counted_without_a_limit(shared_data, tokenizer, tmp_path):
    name = "BytedTsinghua-SIA/DAPO-Math-17k"
    keys = {"dataset": name, "from": str(shared_data / "hub" / name), "tokenizer": str(tokenizer)}
    assert build(tmp_path, keys).manifest.splits["train"].published == 16906
