"""A tokenizer for sums by hand: a token for each byte, and one for each special token."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from rlprep.pipelines.source import MESSAGES
from rlprep.pipelines.tokens.count import TokenCounter
from rlprep.pipelines.tokens.pin import pin_tokenizer

TEMPLATE = (
    "{% if tools %}{{ tools | tojson }}{% endif %}"
    "{% for message in messages %}<s>{{ message.content }}</s>{% endfor %}"
    "{% if add_generation_prompt %}<s>{% endif %}"
    "{% if enable_thinking is false %}quick{% endif %}"
)
AROUND = 3
"""The tokens that `TEMPLATE` puts around a single message."""

_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_ALPHABET = [*map(chr, _PRINTABLE), *map(chr, range(256, 512 - len(_PRINTABLE)))]


def tiny_tokenizer(
    folder: Path,
    template: object = TEMPLATE,
    files: dict[str, object] | None = None,
    document: dict[str, object] | None = None,
    **config: object,
) -> Path:
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}
    vocabulary = {character: n for n, character in enumerate(_ALPHABET)}
    contents = {
        "tokenizer.json": {
            "version": "1.0",
            "added_tokens": [],
            "pre_tokenizer": byte_level,
            "model": {"type": "BPE", "vocab": vocabulary, "merges": []},
            **(document or {}),
        },
        "tokenizer_config.json": {
            "bos_token": "<s>",
            "eos_token": "</s>",
            "chat_template": template,
            **config,
        },
    }
    return write_files(folder, contents | (files or {}))


def write_files(folder: Path, contents: dict[str, Any]) -> Path:
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else json.dumps(content)
        (folder / name).write_text(text, "utf-8")
    return folder


def counter(folder: Path, tools: Sequence[object] | None = None, **options: object) -> TokenCounter:
    return TokenCounter(pin_tokenizer(str(folder)), options, tools)


def chat(**contents: str | None) -> list[dict[str, str | None]]:
    return [{"role": role, "content": content} for role, content in contents.items()]


def counted(counter: TokenCounter, prompts: Sequence[object]) -> list[int | None]:
    return counter.count(pl.Series(prompts, dtype=MESSAGES))["tokens"].to_list()
