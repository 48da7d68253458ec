"""The usual way to take the repeats out of DAPO: `datasets`, with a set of the prompts seen."""

import sys

import datasets

source, target = sys.argv[1:]
seen = set()


def is_new(row):
    prompt = row["prompt"][0]["content"]
    is_seen = prompt in seen
    seen.add(prompt)
    return not is_seen


datasets.disable_progress_bars()
datasets.load_dataset(source, split="train").filter(is_new).to_parquet(f"{target}/train.parquet")
