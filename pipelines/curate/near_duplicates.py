"""Rejects each row that repeats an earlier problem in slightly other words, with the same answer.

Only rows with the same digits, answer and images can match, and few rows share those. Among them,
MinHash gives each row a few candidates, and a comparison of their words and contexts decides.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import polars as pl

from rlprep.pipelines.columnar.digest import measure
from rlprep.pipelines.columnar.slices import bounded_slices
from rlprep.pipelines.curate.step import Candidates, Decision, Step, StepContext
from rlprep.pipelines.kinds import scorer_names
from rlprep.pipelines.likeness.limit import MAX_COMPARED_CHARS, TooLongToCompareError, refusal
from rlprep.pipelines.likeness.minhash import candidate_pairs
from rlprep.pipelines.likeness.problems import Problem, image_digests, problems
from rlprep.pipelines.likeness.spelling import compacted, digits, normalized
from rlprep.pipelines.rows.context import Context, contexts
from rlprep.pipelines.staging import Part, take
from rlprep.schemas.manifest import Reason

_SLICE_BYTES = 4 << 20


@dataclass(frozen=True)
class NearDuplicates(Step):
    name, reason = "near_dedup", Reason.NEAR_DUPLICATE

    limit: int = MAX_COMPARED_CHARS

    @classmethod
    def from_recipe(cls, context: StepContext) -> Self | None:
        recipe = context.recipe
        return cls(recipe.max_compared_chars or MAX_COMPARED_CHARS) if recipe.near_dedup else None

    def row_keys(self, drafts: pl.DataFrame, is_training: bool) -> dict[str, pl.Series]:
        exact = {"digits": digits(drafts["question"]), "images": image_digests(drafts)}
        return {"digits_and_images": pl.Series(measure(pl.DataFrame(exact).to_struct())[0])}

    def decide(self, candidates: Candidates) -> Decision:
        block = pl.col("digits_and_images") ^ pl.col("answer")
        if "context" in candidates.training.columns:
            block ^= pl.col("context")  # `stages/tell_apart.py` found these rows to differ.
        rows = candidates.training.select(
            "position", "bytes", "place", "row", "is_held_out", block=block
        )
        rows = rows.filter(pl.col("block").is_duplicated())
        # Held-out rows all stay. They go first, so that their repeats leave the training rows.
        rows = rows.sort("is_held_out", descending=True, maintain_order=True)
        matched: dict[int, int] = {}
        if rows.height:
            parts = candidates.parts
            questions = (each["extra_info"].struct["question"] for each in _staged(parts, rows))
            texts = (compacted(normalized(each)) for each in questions)
            pairs = candidate_pairs(texts, rows["block"].to_numpy())
            pairs = pairs.filter(pl.col("later") >= rows["is_held_out"].sum())
            verified = partial(_verified, parts, rows, self.limit)
            matched = _without_chains(verified(pairs), verified)
        return Decision(
            rows[list(matched.values())].select(
                position=rows["position"].gather(list(matched)),
                match="position",
                detail=pl.format("nearly repeats {} row {}", "place", "row"),
            )
        )


def _verified(
    parts: Sequence[Part], rows: pl.DataFrame, limit: int, pairs: pl.DataFrame
) -> dict[int, int]:
    """Map each `later` row to the first `earlier` one that it repeats."""
    # This is imported late, because other builds need no rapidfuzz.
    from rlprep.pipelines.likeness.near_duplicates import is_near_duplicate

    later, earlier = (_problems(parts, rows[pairs[side]]) for side in ("later", "earlier"))
    matched: dict[int, int] = {}
    for (ours, theirs), (problem, context), (other, its_context) in zip(
        pairs.iter_rows(), later, earlier, strict=True
    ):
        if ours in matched or _differ(context, its_context):
            continue
        try:
            if is_near_duplicate(other, problem, limit):
                matched[ours] = theirs
        except TooLongToCompareError as error:
            row, its_like = (f"{rows['place'][n]} row {rows['row'][n]}" for n in (ours, theirs))
            raise refusal(row, its_like, error.chars, limit, "near_dedup") from None
    return matched


def _without_chains(
    matched: dict[int, int], verified: Callable[[pl.DataFrame], dict[int, int]]
) -> dict[int, int]:
    """Match rows only with kept ones, because small edits can add up to another problem."""
    keepers: dict[int, int] = {}
    for later, earlier in matched.items():
        keepers[later] = keepers.get(earlier, earlier)
    direct = {later: keeper for later, keeper in keepers.items() if matched[later] == keeper}
    chained = [pair for pair in keepers.items() if pair[0] not in direct]
    pairs = pl.DataFrame(chained, {"later": pl.Int64, "earlier": pl.Int64}, orient="row")
    return direct | verified(pairs)


def _differ(ours: Context, theirs: Context) -> bool:
    """Tell whether the facts around two questions, or the layout of their code, set them apart.

    A question that has the same answer with no facts or arguments at all doesn't need them.
    """
    given = (ours.messages, theirs.messages), (ours.tools, theirs.tools)
    return ours.code != theirs.code or any(a and b and a != b for a, b in given)


def _problems(parts: Sequence[Part], rows: pl.DataFrame) -> Iterator[tuple[Problem, Context]]:
    info, options = pl.col("extra_info").struct, pl.Struct({"options": pl.List(pl.String)})
    with_options = scorer_names(lambda kind: kind.has_options)
    choice_meta = pl.when(info["scorer"].is_in(with_options)).then(info["meta"])
    for staged in _staged(parts, rows):
        drafts = staged.select(
            info["question"],
            pl.col("reward_model").struct["ground_truth"],
            choice_meta.str.json_decode(options).struct["options"],
        )
        yield from zip(problems(drafts), contexts(staged), strict=True)


def _staged(parts: Sequence[Part], rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
    for run in bounded_slices(rows["bytes"].to_numpy(), _SLICE_BYTES):
        yield pl.DataFrame(take(parts, rows["position"][run].to_numpy()))
