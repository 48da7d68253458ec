"""Counts the tokens of each prompt in a batch, after applying the chat template."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any

import polars as pl

from rlprep.pipelines.columnar.slices import bounded_slices
from rlprep.pipelines.errors import first_line
from rlprep.pipelines.tokens.encoder import Encoder
from rlprep.pipelines.tokens.frame_probe import trace
from rlprep.pipelines.tokens.pin import TokenizerFiles
from rlprep.pipelines.tokens.template import (
    MAX_STEPS,
    ChatTemplate,
    Messages,
    TemplateLimitError,
    template_source,
)

# A trace compiles the template anew, which costs about as much as rendering this many rows.
_WORTH_TRACING = 200
_FRAMES_KEPT = 64
_BYTES_AT_ONCE = 4 << 20
_COUNTS: dict[str, Any] = {"n": pl.UInt32, "tokens": pl.UInt32, "fault": pl.String}
_CONTENTS = pl.col("prompt").list.eval(pl.element().struct["content"])
_ROLES = pl.col("prompt").list.eval(pl.element().struct["role"])


class TokenCounter:
    """Counts prompt tokens for one tokenizer and chat template. Threads may share it."""

    def __init__(
        self,
        files: TokenizerFiles,
        options: Mapping[str, Any],
        tools: Sequence[object] | None,
        max_steps: int | None = None,
    ) -> None:
        variables = dict(options)
        chosen = variables.pop("chat_template", None)
        source = template_source(files, chosen, has_tools=tools is not None)
        self.encoder = Encoder(files)
        self.template = ChatTemplate(
            source,
            {**self.encoder.special_tokens, **variables, "tools": tools},
            max_steps or MAX_STEPS,
        )
        self._frame = lru_cache(_FRAMES_KEPT)(partial(trace, self.template))

    def count(self, prompts: pl.Series) -> pl.DataFrame:
        """Return each prompt's `tokens` or the template's `fault`. A malformed one has neither."""
        rows = prompts.to_frame("prompt").with_row_index("n")
        valid = rows.with_columns(roles=_ROLES, contents=_CONTENTS).filter(
            pl.col("roles").list.len() > 0,
            pl.col("roles").list.count_matches(None) == 0,
            pl.col("contents").list.count_matches(None) == 0,
        )
        counts = [part for group in _by_roles(valid) for part in self._count_same_roles(group)]
        found = pl.concat([pl.DataFrame(schema=_COUNTS), *counts])
        return rows.select("n").join(found, on="n", how="left", maintain_order="left").drop("n")

    def count_with_parts(self, prompts: pl.Series) -> pl.Series:
        """Count valid image prompts, split into parts as in verl. A template error gives null."""
        parted = [[_in_parts(message) for message in prompt] for prompt in prompts.to_list()]
        return self._rendered(pl.int_range(len(parted), eager=True), parted)["tokens"]

    def _count_same_roles(self, rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
        roles = tuple(rows["roles"][0])
        frame = self._frame(roles) if rows.height >= _WORTH_TRACING else None
        contents = [pl.col("contents").list.get(n) for n in range(len(roles))]
        # The frame is repeated in every text, and with tool schemas may dwarf the contents.
        sizes = rows["contents"].list.eval(pl.element().str.len_bytes()).list.sum()
        around = len(frame.text if frame else self.template.source)
        for batch in bounded_slices(sizes.to_numpy() + around, _BYTES_AT_ONCE):
            others = rows[batch]
            if frame:
                fits = others.select(pl.all_horizontal(map(frame.fits, contents))).to_series()
                framed = others.filter(fits).select("n", text=frame.filled(contents))
                tokens = self.encoder.lengths(framed["text"])
                yield framed.select("n").with_columns(tokens=tokens, fault=pl.lit(None, pl.String))
                others = others.filter(~fits)
            if others.height:
                yield self._rendered(others["n"], others["prompt"].to_list())

    def _rendered(self, numbers: pl.Series, prompts: Sequence[Messages]) -> pl.DataFrame:
        lengths, faults, texts, held = [], [], [], 0
        for done, (text, fault) in enumerate(map(self._attempt, prompts), start=1):
            texts.append(text)
            faults.append(fault)
            # A text's size is known only now, and may be far above its prompt's.
            if (held := held + len(text)) >= _BYTES_AT_ONCE or done == len(prompts):
                lengths.append(self.encoder.lengths(pl.Series(texts, dtype=pl.String)))
                texts, held = [], 0
        tokens = pl.concat(lengths)
        counts = pl.DataFrame({"n": numbers, "tokens": tokens, "fault": faults}, _COUNTS)
        return counts.with_columns(tokens=pl.when(pl.col("fault").is_null()).then("tokens"))

    def _attempt(self, messages: Messages) -> tuple[str, str | None]:
        try:
            return self.template.render(messages), None
        except TemplateLimitError:
            raise
        except Exception as error:  # A template can raise whatever Python can.
            return "", first_line(error)


def _by_roles(rows: pl.DataFrame) -> list[pl.DataFrame]:
    if rows.is_empty():
        return []
    # Most batches have one shape, and partitioning would copy them.
    is_uniform = rows.select((pl.col("roles") == pl.col("roles").first()).all()).item()
    return [rows] if is_uniform else rows.partition_by("roles")


def _in_parts(message: Mapping[str, str]) -> dict[str, Any]:
    parts = [
        {"type": "image", "image": piece} if piece == "<image>" else {"type": "text", "text": piece}
        for piece in re.split("(<image>)", message["content"])
        if piece
    ]
    return {"role": message["role"], "content": parts}
