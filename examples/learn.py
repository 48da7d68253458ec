"""Trains a tiny model with TRL's GRPOTrainer on a release, on a CPU. `make learn` runs this.

The task is to copy a digit, so it tests the wiring from a CSV file to a reward. A second release
has its answers shuffled between rows, and the model should fail to learn it.
"""

import os
import random
import subprocess
import tempfile
from pathlib import Path
from statistics import mean

os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", HF_HUB_OFFLINE="1")  # These are read on import.

import datasets
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers
from trl import GRPOConfig, GRPOTrainer

from rlprep_verl.adapters.trl import reward

ANIMALS = ["cat", "dog", "hen", "fox", "owl", "pig", "cow", "bee", "ant", "elk"]
PROBLEMS = [(a, n, part) for a in ANIMALS for n in "1234" for part in ("legs", "ears", "eyes")]
QUESTIONS = [f"{animal} has {n} {part} . how many ?" for animal, n, part in PROBLEMS]
ANSWERS = [n for _, n, _ in PROBLEMS]
RECIPE = """\
name: acme/legs
from: legs.csv
question: question
answer: answer
scorer: number
instruction: ""
test_share: 0.2
"""


def export(answers: list[str], folder: Path) -> datasets.Dataset:
    """Build a release from a CSV file, export it for TRL, and load its training rows."""
    lines = [f"{question},{answer}\n" for question, answer in zip(QUESTIONS, answers, strict=True)]
    (folder / "legs.csv").write_text("question,answer\n" + "".join(lines))
    (folder / "legs.yaml").write_text(RECIPE)
    for command in ("build legs.yaml --direct", "export acme/legs rows --for trl"):
        words = ["rlprep", *command.split(), "--store", "store"]
        done = subprocess.run(words, cwd=folder, capture_output=True, text=True, check=False)
        if done.returncode:
            raise SystemExit(done.stderr)
    return datasets.Dataset.from_parquet(str(folder / "rows/train.parquet"), cache_dir=str(folder))


def train(rows: datasets.Dataset, folder: Path) -> list[float]:
    """Train a random Llama with a token for each word. Returns the mean reward of each step."""
    words = ["<pad>", "<eos>", *sorted(set(" ".join(QUESTIONS).split()))]
    by_word = Tokenizer(models.WordLevel({word: n for n, word in enumerate(words)}, "<pad>"))
    by_word.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=by_word, pad_token="<pad>", eos_token="<eos>"
    )
    tokenizer.chat_template = "{{ messages[-1].content }}"
    transformers.set_seed(0)
    size = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2}
    llama = transformers.LlamaConfig(vocab_size=len(words), num_attention_heads=4, **size)
    settings = GRPOConfig(
        output_dir=str(folder / "run"),
        max_steps=100,
        per_device_train_batch_size=128,  # Eight prompts, with 16 responses each.
        num_generations=16,
        max_completion_length=1,
        learning_rate=1e-3,
        lr_scheduler_type="constant",
        seed=0,
        use_cpu=True,
        bf16=False,
        gradient_checkpointing=False,
        logging_steps=1,
        disable_tqdm=True,
        save_strategy="no",
        report_to="none",
    )
    model = transformers.LlamaForCausalLM(llama)
    trainer = GRPOTrainer(model, reward, settings, train_dataset=rows, processing_class=tokenizer)
    trainer.remove_callback(transformers.PrinterCallback)
    trainer.train()
    return [step["reward"] for step in trainer.state.log_history if "reward" in step]


if __name__ == "__main__":
    torch.set_num_threads(1)
    datasets.disable_progress_bars()
    transformers.logging.set_verbosity_error()
    shuffled = random.Random(0).sample(ANSWERS, len(ANSWERS))
    for name, answers in (("right", ANSWERS), ("shuffled", shuffled)):
        with tempfile.TemporaryDirectory() as folder:
            rewards = train(export(answers, Path(folder)), Path(folder))
        first, last = rewards[0], mean(rewards[-10:])
        trend = f"{first:.2f} at first, {last:.2f} in the last ten steps"
        print(f"{name} answers: mean reward {trend}")  # noqa: T201
