"""Rejects prompts that are longer than the trainer's limit, counted as verl counts them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

import polars as pl
from pydantic import JsonValue

from rlprep.pipelines.curate.step import Candidates, Decision, Step, StepContext
from rlprep.pipelines.errors import UsageError, counted
from rlprep.pipelines.rows.optional_columns import in_use, open_image
from rlprep.pipelines.tokens.images import PLACEHOLDER, QwenImages
from rlprep.pipelines.tokens.pin import TokenizerFiles, pin_tokenizer
from rlprep.schemas.curation import Curation
from rlprep.schemas.findings import (
    LengthFindings,
    LengthInputs,
    LongPrompts,
    PinnedTokenizer,
    TokenCounts,
)
from rlprep.schemas.manifest import Reason

if TYPE_CHECKING:
    from rlprep.pipelines.tokens.count import TokenCounter

_PERCENTILES = (50, 90, 99)
_NAMED_ROWS = 20
_REFUSED = "it or the processor refuses an image, such as one that is too thin once resized"
_TOKENS, _FAULT = pl.col("tokens"), pl.col("template_fault")


@dataclass
class Length(Step):
    name, reason = "length", Reason.TOO_LONG
    spares_held_out = True

    options: Curation
    files: TokenizerFiles
    tools: list[JsonValue] | None

    @classmethod
    def from_recipe(cls, context: StepContext) -> Self | None:
        recipe = context.recipe
        if recipe.tokenizer is None:
            return None
        from rlprep.pipelines.tokens.tools import read_tools

        tools = read_tools(recipe.tools) if recipe.tools else None
        return cls(recipe, pin_tokenizer(recipe.tokenizer), tools)

    def inputs(self) -> LengthInputs:
        return LengthInputs(
            tokenizer=PinnedTokenizer.model_validate(self.files.pinned()),
            template_options=self.options.template_options,
            tools=self.tools,
            tokens_per_image=self.options.tokens_per_image,
            max_prompt_tokens=self.options.max_prompt_tokens,
        )

    def load(self) -> None:
        _ = self._counter

    @cached_property
    def _counter(self) -> "TokenCounter":
        # This is imported late, because most builds need no tokenizer and no Jinja.
        from rlprep.pipelines.tokens.count import TokenCounter

        options = self.options
        return TokenCounter(
            self.files, options.template_options, self.tools, options.max_template_steps
        )

    @cached_property
    def _processor(self) -> QwenImages | None:
        found = QwenImages.of(self.files)
        return (
            found
            if found and self._counter.encoder.lengths(pl.Series([PLACEHOLDER]))[0] == 1
            else None
        )

    def row_keys(self, drafts: pl.DataFrame, is_training: bool) -> dict[str, pl.Series]:
        uses, nothing = in_use(drafts), pl.repeat(False, drafts.height, eager=True)
        has_images = uses.get("images", nothing)
        is_limited = is_training and self.options.max_prompt_tokens
        each = self.options.tokens_per_image
        if is_limited and has_images.any() and not (each or self._processor):
            raise UsageError(
                "These rows have images, whose tokens depend on the model's processor, so "
                "--max-prompt-tokens can't be applied. Give --tokens-per-image: the most that one "
                "image takes with your processor's settings. Qwen's vision models need none, if "
                "their preprocessor_config.json is beside the tokenizer."
            )
        tokens, faults = self._counter.count(drafts["prompt"])
        places = (has_images & tokens.is_not_null()).arg_true()
        if len(places) and not each and self._processor:
            exact = self._exactly(drafts[places], self._processor)
            tokens = tokens.scatter(places, exact)
            faults = faults.scatter(places.filter(exact.is_null()), _REFUSED)
        elif len(places):
            tokens = tokens.scatter(places, self._with_images(drafts[places], tokens[places]))
        return {
            "tokens": tokens,
            "template_fault": faults.cast(pl.Categorical),
            "has_tools": uses.get("tools", nothing),
            # This is a key, since the template may be rendered in another process than `decide`.
            "is_dated": nothing | self._counter.template.has_read_clock,
        }

    def _exactly(self, drafts: pl.DataFrame, processor: QwenImages) -> pl.Series:
        """Each image's tokens take the place of its one placeholder. Null if verl would fail."""
        added = [_added_by(images, processor) for images in drafts["images"]]
        return self._counter.count_with_parts(drafts["prompt"]) + pl.Series(added, dtype=pl.UInt32)

    def _with_images(self, drafts: pl.DataFrame, as_text: pl.Series) -> pl.Series | None:
        """Return an upper bound, which also counts each image's placeholder in the text."""
        if not (each := self.options.tokens_per_image):
            return None
        in_parts = self._counter.count_with_parts(drafts["prompt"])
        longer = pl.select(pl.max_horizontal(as_text, in_parts.alias("parts"))).to_series()
        return longer + drafts["images"].list.len() * each

    def decide(self, candidates: Candidates) -> Decision:
        limit = self.options.max_prompt_tokens
        # polars fails on a constant filter over several chunks, so each of these reads a column.
        is_over = (limit or math.inf) < _TOKENS
        is_rejected = is_over | _FAULT.is_not_null() if limit else is_over
        detail = pl.coalesce(
            pl.format("the chat template fails on it, so verl can't use it: {}", _FAULT),
            pl.format(f"{{}} tokens, and the limit is {limit}", _TOKENS),
        )
        evaluation = candidates.evaluation.filter(pl.col("use") != "unpublished", "is_sound")
        columns = ["split", "place", "row", "tokens", "template_fault", "has_tools", "is_dated"]
        kept = candidates.training.select(columns).filter(~is_rejected.fill_null(False))
        kept = pl.concat([kept, evaluation.select(columns)])
        measured = pl.concat(keys.select(columns) for keys in (candidates.training, evaluation))
        over = evaluation.filter(is_over)
        return Decision(
            candidates.training.filter(is_rejected).select("position", detail=detail),
            LengthFindings(
                **dict(self.inputs()),
                lengths={name: _distribution(rows) for name, rows in _by_split(measured)},
                evaluation_over_limit={name: _longest(rows) for name, rows in _by_split(over)},
                **({"opens_think": True} if self._counter.template.opens_think() else {}),
                **({"image_patch_size": self._processor.patch_size} if self._processor else {}),
            ),
            warnings=(*_overlong(over, limit), *_uncounted(kept), *self._accuracy_warnings(kept)),
        )

    def _accuracy_warnings(self, kept: pl.DataFrame) -> Iterator[str]:
        if self.tools is None and (rows := kept["has_tools"].sum()):
            yield (
                f"{counted(int(rows), 'row')} with tools had no tool schemas counted, so verl "
                "will find longer prompts. Give verl's tool config with --tools."
            )
        if kept["is_dated"].any():
            yield (
                "The chat template prints today's date, so on another day a prompt may be a few "
                "tokens longer. Leave room in data.max_prompt_length."
            )
        if name := self._counter.encoder.unknown_class:
            yield (
                f"Tokens were counted without the code of the tokenizer's class {name}, "
                "so verl's count may differ."
            )


def _added_by(images: pl.Series, processor: QwenImages) -> int | None:
    added = 0
    for data in images.struct["bytes"]:
        try:
            with open_image(data) as image:
                tokens = processor.tokens(image.height, image.width)
        except Exception:  # Each format has its own exceptions. The row rules name the defect.
            return None
        if not tokens:
            return None
        added += tokens - 1
    return added


def _by_split(keys: pl.DataFrame) -> Iterator[tuple[str, pl.DataFrame]]:
    return ((str(name), rows) for (name,), rows in keys.group_by("split", maintain_order=True))


def _distribution(keys: pl.DataFrame) -> TokenCounts:
    percentiles = {
        f"p{p}": _TOKENS.quantile(p / 100, "equiprobable").cast(pl.Int64) for p in _PERCENTILES
    }
    counts = keys.select(
        counted=_TOKENS.count(),
        uncounted=_TOKENS.null_count(),
        min=_TOKENS.min(),
        mean=_TOKENS.mean().round(1),
        **percentiles,
        max=_TOKENS.max(),
    )
    return TokenCounts(**counts.row(0, named=True))


def _longest(keys: pl.DataFrame) -> LongPrompts:
    rows = keys.sort("tokens", descending=True, maintain_order=True).head(_NAMED_ROWS)
    longest = rows.select("place", "row", "tokens").to_dicts()
    return LongPrompts.model_validate({"rows": keys.height, "longest": longest})


def _overlong(over: pl.DataFrame, limit: int | None) -> Iterator[str]:
    for split, keys in _by_split(over):
        worst = keys.row(keys["tokens"].arg_max() or 0, named=True)
        yield (
            f"Evaluation split {split!r} keeps {counted(keys.height, 'row')} over the limit of "
            f"{limit:,} tokens, so that scores stay comparable. The longest is {worst['place']} "
            f"row {worst['row']}, with {worst['tokens']:,}. `rlprep verl-args` makes room for it."
        )


def _uncounted(kept: pl.DataFrame) -> Iterator[str]:
    for split, keys in _by_split(kept.filter(_TOKENS.is_null())):
        refused = keys.filter(_FAULT.is_not_null())
        if refused.height:
            first = refused.row(0, named=True)
            yield (
                f"The chat template fails on {counted(refused.height, 'row')} of split "
                f"{split!r}, which verl can't use with this model. The first is {first['place']} "
                f"row {first['row']}: {first['template_fault']}."
            )
        if images := keys.height - refused.height:
            yield (
                f"Split {split!r} has {counted(images, 'row')} with images, so its longest "
                "prompt is unknown. Give --tokens-per-image."
            )
