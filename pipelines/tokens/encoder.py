"""Builds the tokenizer that `AutoTokenizer` would make from a model's files."""

import json
from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl
from tokenizers import AddedToken, Tokenizer

from rlprep.pipelines.columnar.slices import bounded_slices
from rlprep.pipelines.errors import first_line
from rlprep.pipelines.tokens.families import Json, class_name, family
from rlprep.pipelines.tokens.pin import MODEL_CONFIG, VOCABULARY, TokenizerFiles

_FLAGS = ("single_word", "lstrip", "rstrip", "normalized", "special")
_BYTES_AT_ONCE = 1 << 20


class Encoder:
    special_tokens: dict[str, str]
    """The special tokens by name, such as `bos_token`, for use in a chat template."""
    unknown_class: str | None
    """The tokenizer's class, if it may run code that nothing here imitates."""

    def __init__(self, files: TokenizerFiles) -> None:
        try:
            self._assemble(files)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise files.unusable(f"{type(error).__name__}: {first_line(error)}") from error

    def lengths(self, texts: pl.Series) -> pl.Series:
        """Count the tokens in each text, without adding special tokens or truncating."""
        counts = np.zeros(len(texts), np.uint32)
        for batch in bounded_slices(texts.str.len_bytes().to_numpy(), _BYTES_AT_ONCE):
            encodings = self._compiled.encode_batch(
                texts[batch].to_list(),
                add_special_tokens=False,
                encode_special_tokens=self._splits_special_tokens,
                padding=None,
                truncation=None,
            )
            counts[batch] = np.fromiter(map(len, encodings), np.uint32, len(encodings))
        return pl.Series(counts)

    def _assemble(self, files: TokenizerFiles) -> None:
        document, config = files.document(VOCABULARY), files.document("tokenizer_config.json")
        name = class_name(config, files.document(MODEL_CONFIG))
        known = family(name, config)
        if "added_tokens_decoder" in config:
            added = list(config["added_tokens_decoder"].values())
        else:
            # transformers reads the older files only where the newer key is missing.
            config |= files.document("special_tokens_map.json")
            added = [*files.document("added_tokens.json"), *document.get("added_tokens", ())]
        named, unnamed = _special_tokens({**(known.special_tokens if known else {}), **config})
        if known:
            document = known.rebuilt(document)
        present = {_text(token) for token in (*document.get("added_tokens", ()), *added)}
        missing = [token for token in (*named.values(), *unnamed) if _text(token) not in present]

        # Neither part changes a count, and an unusual one could fail to load.
        tokenizer = Tokenizer.from_str(
            json.dumps(document | {"post_processor": None, "decoder": None})
        )
        specials = {_text(token) for token in (*named.values(), *unnamed)}
        tokenizer.add_tokens(_added([*added, *missing], specials))
        if name == "Qwen2Tokenizer":
            # This class adds them once more as bare texts, which clears flags such as `lstrip`.
            tokenizer.add_tokens(_added(sorted(specials), specials))
        self._compiled = tokenizer.compile()
        self._splits_special_tokens = bool(config.get("split_special_tokens"))
        self.special_tokens = {key: _text(token) for key, token in named.items()}
        self.unknown_class = name if "auto_map" in config or not known else None


def _special_tokens(config: Json) -> tuple[Json, list[Any]]:
    """Return the named special tokens and the unnamed. Each is a string or a dict with flags."""
    extra = config.get("extra_special_tokens", config.get("additional_special_tokens")) or []
    named = {
        key: token
        for key, token in config.items()
        if key.endswith("_token") and token and isinstance(token, str | dict)
    }
    return (named | extra, []) if isinstance(extra, dict) else (named, extra)


def _text(token: str | Json) -> str:
    return token if isinstance(token, str) else str(token["content"])


def _added(tokens: Iterable[str | Json], specials: set[str]) -> list[AddedToken]:
    added = []
    for token in tokens:
        given = {} if isinstance(token, str) else {k: token[k] for k in _FLAGS if k in token}
        is_special = given.get("special") or _text(token) in specials
        flags = {"normalized": not is_special, **given, "special": is_special}
        added.append(AddedToken(_text(token), **flags))
    return added
