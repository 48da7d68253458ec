"""The parts of a script for verl, and the rows that rlprep makes with one."""

from rlprep.pipelines.dataset.source_file import load_source
from rlprep.schemas.dataset_spec import DatasetSpec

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


def made(path, split="train", **keys):
    transform = load_source(path, DatasetSpec(dataset=str(path), **keys)).transform
    return [transform(dict(each), n, split) for n, each in enumerate(ROWS.get(split, ROWS["test"]))]
