"""Pins a tokenizer by reading its files, from one commit on the Hub or from a folder."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import JsonValue

from rlprep.pipelines.errors import DataError, UsageError, first_line
from rlprep.schemas.values import is_hub_id

VOCABULARY = "tokenizer.json"
MODEL_CONFIG = "config.json"
IMAGE_CONFIG = "preprocessor_config.json"
PROCESSOR_CONFIG = "processor_config.json"

_WANTED = re.compile(
    r"(?:tokenizer|tokenizer_config|special_tokens_map|added_tokens|config|chat_template)\.json"
    r"|(?:pre)?processor_config\.json"
    r"|(?:chat_template|additional_chat_templates/[\w.-]+)\.jinja"
)


@dataclass(frozen=True)
class TokenizerFiles:
    """A tokenizer's files, held in memory so that they can't change after they are pinned."""

    name: str
    """The Hub id, or the folder's own name."""
    commit: str | None
    contents: Mapping[str, bytes] = field(repr=False)

    def text(self, path: str) -> str:
        try:
            # Translate line endings, as opening the file in text mode would.
            return re.sub(r"\r\n?", "\n", self.contents[path].decode())
        except UnicodeDecodeError as error:
            raise self.unusable(f"{path} is not UTF-8") from error

    def document(self, path: str) -> dict[str, Any]:
        """Parse a JSON file as an object, which is empty if there is no such file."""
        try:
            document = json.loads(self.contents.get(path, b"{}"))
        except ValueError as error:
            raise self.unusable(f"{path} is not JSON: {first_line(error)}") from error
        if not isinstance(document, dict):
            raise self.unusable(f"{path} holds no JSON object")
        return document

    def pinned(self) -> dict[str, JsonValue]:
        sums = {path: hashlib.sha256(data).hexdigest() for path, data in self.contents.items()}
        # Models of different sizes share a tokenizer, so only two keys of the config are hashed.
        model = self.document(MODEL_CONFIG)
        decisive = sums | {MODEL_CONFIG: [model.get("model_type"), model.get("tokenizer_class")]}
        for path in IMAGE_CONFIG, PROCESSOR_CONFIG:  # No other model's processor changes a count.
            if b"Qwen" not in self.contents.get(path, b""):
                decisive.pop(path, None)
        digest = hashlib.sha256(json.dumps(decisive, sort_keys=True).encode()).hexdigest()
        return {"name": self.name, "commit": self.commit, "digest": digest[:16], "files": {**sums}}

    def unusable(self, cause: str) -> DataError:
        return DataError(
            f"The tokenizer {self.name} can't be used: {cause}. "
            "Give one that transformers' `save_pretrained` wrote."
        )


def pin_tokenizer(location: str) -> TokenizerFiles:
    """Pin a folder, or else `OWNER/MODEL[@REVISION]`. Like transformers, prefer the folder."""
    folder = Path(location).expanduser()
    model, _, revision = location.partition("@")
    if folder.is_dir():
        files = TokenizerFiles(folder.resolve().name, None, _read(folder))
    elif is_hub_id(model):
        from rlprep.pipelines.tokens.hub import fetch  # Its client is slow to import.

        files = TokenizerFiles(model, *fetch(model, revision or None, _WANTED))
    else:
        raise UsageError(
            f"The tokenizer {location} is neither a folder nor a Hub model. Give the folder that "
            f"holds {VOCABULARY}, or OWNER/MODEL, or OWNER/MODEL@REVISION."
        )
    if VOCABULARY not in files.contents:
        raise files.unusable(f"it has no {VOCABULARY}")
    return files


def _read(folder: Path) -> dict[str, bytes]:
    paths = [*folder.glob("*"), *folder.glob("additional_chat_templates/*")]
    names = sorted(path.relative_to(folder).as_posix() for path in paths)
    try:
        return {name: (folder / name).read_bytes() for name in names if _WANTED.fullmatch(name)}
    except OSError as error:
        raise DataError(f"Can't read {error.filename}: {error.strerror}.") from error
