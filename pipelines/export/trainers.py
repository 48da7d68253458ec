"""Each other trainer's form of a row, and the command that trains it on an export."""

import json
import re
import shlex
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from rlprep_verl.adapters.skyrl import ENV_CLASS

_ADAPTERS = "rlprep_verl.adapters"
_REWARD_FILE = "rlprep_reward.py"
_BLOCK = pa.struct([("type", pa.string()), ("text", pa.string())])
_BLOCK_PROMPT = pa.list_(pa.struct([("role", pa.string()), ("content", pa.list_(_BLOCK))]))
# This makes `datasets` decode the images.
DECODED_IMAGES = json.dumps({"info": {"features": {"images": [{"_type": "Image"}]}}})


@dataclass(frozen=True)
class Written:
    """The files that hold rows, by split."""

    folder: Path
    train: Mapping[str, Path]
    val: Mapping[str, Path]
    held: Mapping[str, Path]
    """Every evaluation split, also those that are kept back from validation."""
    most_images: int


@dataclass(frozen=True)
class Trainer:
    title: str
    shape: Callable[[pa.Table], pa.Table]
    command: Callable[[Written], list[str]]
    """The command's parts, quoted for a shell."""
    side_files: Callable[[Written], dict[str, str]] = lambda _: {}
    carries_images: bool = False
    misreads: str = r"[\[*?]|::"
    """What its loader takes for syntax in a path. To `datasets` these are patterns and URLs."""
    notes: tuple[str, ...] = ()


def _replaced(rows: pa.Table, name: str, column: "pa.Array[Any]") -> pa.Table:
    return rows.set_column(rows.schema.get_field_index(name), name, column)


def _blocks(content: str) -> Iterator[dict[str, str]]:
    for piece in filter(None, re.split("(<image>)", content)):
        yield {"type": "image"} if piece == "<image>" else {"type": "text", "text": piece}


def _trl_rows(rows: pa.Table) -> pa.Table:
    """TRL puts each image where the prompt has a block for it, and knows no `<image>`."""
    if "images" not in rows.column_names:
        return rows
    prompts = [
        [message | {"content": list(_blocks(message["content"]))} for message in prompt or ()]
        for prompt in rows["prompt"].to_pylist()
    ]
    rows = _replaced(rows, "prompt", pa.array(prompts, _BLOCK_PROMPT))
    return rows.replace_schema_metadata({"huggingface": DECODED_IMAGES})


def _trl_name(split: str) -> str:
    """An evaluation split's name in `datasets`, which keeps `train` and `all` for other uses."""
    return f"held_{split}" if split in ("train", "all") else re.sub(r"\W", "_", split)


def dataset_card(written: Written) -> dict[str, str]:
    """Without this, `load_dataset(FOLDER)` guesses the splits from the names of all its files."""
    splits = {"train": [path.name for path in written.train.values()]}
    for split, path in written.held.items():
        splits.setdefault(_trl_name(split), []).append(path.name)
    files = [{"split": split, "path": names} for split, names in splits.items() if names]
    card = {"configs": [{"config_name": "default", "data_files": files}]}
    return {".huggingface.yaml": json.dumps(card, ensure_ascii=False) + "\n"}


def _trl_command(written: Written) -> list[str]:
    return [
        'trl grpo --model_name_or_path "$MODEL"',
        shlex.join(["--dataset_name", str(written.folder)]),
        *(shlex.join(["--dataset_test_split", _trl_name(name)]) for name in list(written.val)[:1]),
        f"--reward_funcs {_ADAPTERS}.trl.reward",
    ]


def _labelled(rows: pa.Table) -> pa.Table:
    """Only the label reaches these trainers' rewards, so it holds all that scoring reads."""
    scored = rows.select(["data_source", "reward_model", "extra_info"]).to_pylist()
    labels = [json.dumps(row, ensure_ascii=False) for row in scored]
    return rows.append_column("label", pa.array(labels, pa.string()))


def _openrlhf_rows(rows: pa.Table) -> pa.Table:
    if "images" in rows.column_names:
        images = [[each["bytes"] for each in row or ()] for row in rows["images"].to_pylist()]
        rows = _replaced(rows, "images", pa.array(images, pa.list_(pa.binary())))
    return _labelled(rows).append_column("datasource", rows["data_source"])


def _openrlhf_command(written: Written) -> list[str]:
    lists = {"--data.prompt_dataset": written.train, "--eval.dataset": written.val}
    return [
        'python -m openrlhf.cli.train_ppo_ray --actor.model_name_or_path "$MODEL"',
        *(shlex.join([flag, ",".join(map(str, fs.values()))]) for flag, fs in lists.items() if fs),
        "--data.input_key prompt --data.label_key label --data.apply_chat_template",
        *([f"--data.max_images_per_prompt {written.most_images}"] if written.most_images else []),
        shlex.join(["--reward.remote_url", str(written.folder / _REWARD_FILE)]),
    ]


def _slime_command(written: Written) -> list[str]:
    val = [str(word) for pair in written.val.items() for word in pair]
    return [
        'python train.py --hf-checkpoint "$MODEL"',
        shlex.join(["--prompt-data", str(next(iter(written.train.values())))]),
        *([shlex.join(["--eval-prompt-data", *val])] if val else []),
        "--input-key prompt --label-key label --apply-chat-template",
        f"--custom-rm-path {_ADAPTERS}.slime.reward",
    ]


def _skyrl_command(written: Written) -> list[str]:
    lists = {"data.train_data": written.train, "data.val_data": written.val}
    return [
        f'python -m {_ADAPTERS}.skyrl trainer.policy.model.path="$MODEL"',
        *(
            shlex.quote(f"{key}={json.dumps(list(map(str, files.values())), ensure_ascii=False)}")
            for key, files in lists.items()
        ),
        *([] if written.val else ["trainer.eval_interval=-1 trainer.eval_before_train=false"]),
        f"environment.env_class={ENV_CLASS}",
    ]


def most_images(rows: pa.Table) -> int:
    if "images" not in rows.column_names:
        return 0
    return int(pc.max(pc.list_value_length(rows["images"])).as_py() or 0)


_ON_RAY = (
    "The reward runs in Ray's workers. On a cluster that is already running, give them any "
    "RLPREP_* variables through `ray job submit --runtime-env-json`."
)
TRAINERS = {
    "trl": Trainer("TRL", _trl_rows, _trl_command, dataset_card, carries_images=True),
    "openrlhf": Trainer(
        "OpenRLHF",
        _openrlhf_rows,
        _openrlhf_command,
        lambda _: {_REWARD_FILE: f"from {_ADAPTERS}.openrlhf import reward_func\n"},
        carries_images=True,
        misreads=r"[\[*?,@]|::",
        notes=(_ON_RAY,),
    ),
    "slime": Trainer(
        "slime",
        _labelled,
        _slime_command,
        misreads="::",
        notes=(_ON_RAY,),
    ),
    "skyrl": Trainer(
        "SkyRL",
        lambda rows: rows.append_column("env_class", pa.repeat(ENV_CLASS, len(rows))),
        _skyrl_command,
        misreads=r"[\[*?]|::|\$\{",
    ),
}
