"""Load a file as verl does at launch, with its length filter on, and print the rows kept."""

import sys

from omegaconf import OmegaConf
from verl.utils import hf_tokenizer
from verl.utils.dataset.rl_dataset import RLHFDataset

if __name__ == "__main__":
    file, tokenizer, limit = sys.argv[1:]
    settings = {"max_prompt_length": int(limit), "filter_overlong_prompts_workers": 1}
    print(len(RLHFDataset(file, hf_tokenizer(tokenizer), OmegaConf.create(settings))))
