"""Runs in verl's environment: the lengths that verl and transformers find."""

from pathlib import Path
from unittest.mock import patch

import verl
from hydra import compose, initialize_config_dir
from omegaconf import OmegaConf
from verl.utils import hf_tokenizer
from verl.utils.dataset import rl_dataset


def main(request):
    configs = str(Path(verl.__file__).parent / "trainer/config")
    with initialize_config_dir(configs, version_base=None):
        loads = {name: load(**case) for name, case in request["loads"].items()}
    tokenizers = {}
    counts = {}
    for name, case in request["counts"].items():
        if case["folder"] not in tokenizers:
            tokenizers[case["folder"]] = hf_tokenizer(case["folder"])
        tokenizer = tokenizers[case["folder"]]
        counts[name] = [length(tokenizer, prompt, case["options"]) for prompt in case["prompts"]]
    return {"loads": loads, "counts": counts}


def load(folder, overrides):
    """Every length that the filter works out, and the rows that it keeps."""
    filtering = ["data.filter_overlong_prompts=true", "data.filter_overlong_prompts_workers=null"]
    data = compose("ppo_trainer", [*overrides, *filtering]).data
    lengths, normalize = [], rl_dataset.normalize_token_ids

    def noting(output):
        ids = normalize(output)
        lengths.append(len(ids))
        return ids

    tokenizer = hf_tokenizer(folder)
    with patch.object(rl_dataset, "normalize_token_ids", noting):
        dataset = rl_dataset.RLHFDataset([*data.train_files, *data.val_files], tokenizer, data)
    return {
        "lengths": lengths,
        "kept": [info["origin"] for info in dataset.dataframe["extra_info"][:]],
        "tools": dataset.tool_schemas,
        "options": OmegaConf.to_container(data.apply_chat_template_kwargs, resolve=True),
    }


def length(tokenizer, prompt, options):
    try:
        encoded = tokenizer.apply_chat_template(prompt, add_generation_prompt=True, **options)
    except Exception:
        return None
    return len(encoded["input_ids"])
