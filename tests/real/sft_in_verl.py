"""Runs in verl's environment: both trainers' own code prepares an export for fine-tuning."""

import datasets
from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM
from trl import SFTConfig, SFTTrainer
from verl.utils.dataset.multiturn_sft_dataset import MultiTurnSFTDataset


def main(request):
    tokenizer = AutoTokenizer.from_pretrained(request["tokenizer"])
    in_verl = MultiTurnSFTDataset(request["files"], tokenizer, {"pad_mode": "no_padding"})
    items = [in_verl[n] for n in range(len(in_verl))]
    size = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1}
    model = LlamaForCausalLM(LlamaConfig(vocab_size=len(tokenizer), num_attention_heads=2, **size))
    settings = SFTConfig("run", use_cpu=True, bf16=False, report_to="none")
    rows = datasets.Dataset.from_parquet(request["files"])
    in_trl = SFTTrainer(model, settings, train_dataset=rows, processing_class=tokenizer)
    return {
        "verl": [tokenizer.decode(item["input_ids"][item["loss_mask"] == 1]) for item in items],
        "trl": [tokenizer.decode(row["input_ids"]) for row in in_trl.train_dataset],
        "image": datasets.Dataset.from_parquet(request["images"])[0]["images"][0].size,
    }
