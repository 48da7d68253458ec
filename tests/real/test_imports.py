"""The command loads `datasets` and pandas only for what needs them."""

import re
import subprocess
import sys

from tests.support.upstream import gsm8k_repo, gsm8k_rows, write_jsonl

WATCHED = """
import atexit, sys
from rlprep.flows.cli.main import main
atexit.register(lambda: print("loaded:", *sorted({"datasets", "pandas"} & sys.modules.keys())))
main()
"""

WITH_PANDAS = """
import polars as pl, pyarrow as pa
from rlprep import Source

def row(record, number, split):
    import pandas as pd

    frame = pl.from_pandas(pd.DataFrame({"q": [record["q"]]})).to_pandas()
    assert pa.array(pd.Series([float("nan")])).null_count == 1
    prompt = [{"role": "user", "content": pa.table(frame)["q"][0].as_py()}]
    truth = {"style": "rule", "ground_truth": "2"}
    return {"data_source": "openai/gsm8k", "prompt": prompt, "reward_model": truth}

SOURCE = Source(name="acme/own", transform=row)
"""


def loaded(folder, *arguments):
    command = [sys.executable, "-c", WATCHED, "build", *arguments, "--direct"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert all(re.fullmatch(r"  \w+ +[\d.]+ s.*", line) for line in done.stderr.splitlines()[1:])
    return done.stdout.rpartition("loaded:")[2].split()


def test_only_the_first_build_of_an_unusual_layout_loads_them(hub, tmp_path):
    repo = gsm8k_repo(hub.root / "openai/gsm8k", train=gsm8k_rows(3), test=gsm8k_rows(2, 50))
    assert loaded(tmp_path, "openai/gsm8k") == []
    next(repo.glob("main/train-*")).rename(repo / "main/train-rows.v2.parquet")
    assert loaded(tmp_path, "openai/gsm8k") == ["datasets", "pandas"]
    assert loaded(tmp_path, "openai/gsm8k") == []
    assert loaded(tmp_path, "openai/gsm8k", "--sample") == []
    assert loaded(tmp_path, "openai/gsm8k", "--from", f"{repo}/main/*.parquet") == []


def test_a_users_code_gets_pandas_with_pyarrow_and_polars(tmp_path):
    write_jsonl(tmp_path / "rows.jsonl", [{"q": "What is 1 plus 1?"}])
    (tmp_path / "own.py").write_text(WITH_PANDAS)
    assert loaded(tmp_path, "own.py", "--from", "rows.jsonl") == ["pandas"]
