"""The usual way to prepare GSM8K for verl: load, map each row in Python, and write parquet."""

import argparse
import re
from pathlib import Path

import datasets
import pyarrow.parquet as pq

INSTRUCTION = 'Let\'s think step by step and output the final answer after "####".'
FINAL_ANSWER = re.compile(r"#### (-?[0-9.,]+)")


def to_verl(row, index, split):
    number = FINAL_ANSWER.search(row["answer"])[1].replace(",", "")
    return {
        "data_source": "openai/gsm8k",
        "prompt": [{"role": "user", "content": f"{row['question']} {INSTRUCTION}"}],
        "ability": "math",
        "reward_model": {"style": "rule", "ground_truth": number},
        "extra_info": {"split": split, "index": index, **row},
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("target", type=Path)
    parser.add_argument("--num-proc", type=int)
    parser.add_argument("--tokenizer", help="then keep the rows that verl's length filter keeps")
    parser.add_argument("--max-prompt-tokens", type=int)
    arguments = parser.parse_args()
    datasets.disable_progress_bars()
    for split, rows in datasets.load_dataset(str(arguments.source / "main")).items():
        rows.map(
            to_verl,
            with_indices=True,
            fn_kwargs={"split": split},
            remove_columns=rows.column_names,
            num_proc=arguments.num_proc,
        ).to_parquet(arguments.target / f"{split}.parquet")
    if arguments.tokenizer:
        filter_as_verl(arguments.target, arguments.tokenizer, arguments.max_prompt_tokens)


def filter_as_verl(folder, tokenizer, limit):
    """verl filters as it loads, and saves nothing. So only the indexes are saved, to compare."""
    from omegaconf import OmegaConf
    from transformers import AutoTokenizer
    from verl.utils.dataset.rl_dataset import RLHFDataset

    settings = {
        "max_prompt_length": limit,
        "filter_overlong_prompts": True,
        "filter_overlong_prompts_workers": 2,
    }
    files, loaded = [str(folder / "train.parquet")], AutoTokenizer.from_pretrained(tokenizer)
    kept = RLHFDataset(files, loaded, OmegaConf.create(settings)).dataframe
    pq.write_table(kept._indices.table, folder / "kept.parquet")


if __name__ == "__main__":
    main()
