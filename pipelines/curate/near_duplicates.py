"""Rejects each row that repeats an earlier problem in slightly other words, with the same answer.

Only rows with the same digits, answer and images can match, and few rows share those. Among them,
MinHash gives each row a few candidates, and a comparison of their words decides.
"""

from collections.abc import Iterator, Sequence
from typing import Self

import polars as pl

from rlprep.pipelines.columnar.digest import measure
from rlprep.pipelines.columnar.slices import bounded_slices
from rlprep.pipelines.curate.step import Candidates, Decision, Step, StepContext
from rlprep.pipelines.kinds import scorer_names
from rlprep.pipelines.likeness.minhash import candidate_pairs
from rlprep.pipelines.likeness.problems import Problem, image_digests, problems
from rlprep.pipelines.likeness.spelling import compacted, digits, normalized
from rlprep.pipelines.staging import Part, take
from rlprep.schemas.manifest import Reason

_SLICE_BYTES = 4 << 20


class NearDuplicates(Step):
    name, reason = "near_dedup", Reason.NEAR_DUPLICATE

    @classmethod
    def from_recipe(cls, context: StepContext) -> Self | None:
        return cls() if context.recipe.near_dedup else None

    def row_keys(self, drafts: pl.DataFrame, is_training: bool) -> dict[str, pl.Series]:
        exact = {"digits": digits(drafts["question"]), "images": image_digests(drafts)}
        return {"digits_and_images": pl.Series(measure(pl.DataFrame(exact).to_struct())[0])}

    def decide(self, candidates: Candidates) -> Decision:
        block = pl.col("digits_and_images") ^ pl.col("answer")
        rows = candidates.training.select(
            "position", "bytes", "place", "row", "is_held_out", block=block
        )
        rows = rows.filter(pl.col("block").is_duplicated())
        # Held-out rows all stay. They go first, so that their repeats leave the training rows.
        rows = rows.sort("is_held_out", descending=True, maintain_order=True)
        matched: dict[int, int] = {}
        if rows.height:
            parts = candidates.parts
            texts = (compacted(normalized(drafts["question"])) for drafts in _drafts(parts, rows))
            pairs = candidate_pairs(texts, rows["block"].to_numpy())
            pairs = pairs.filter(pl.col("later") >= rows["is_held_out"].sum())
            matched = _without_chains(parts, rows, _verified(parts, rows, pairs))
        return Decision(
            rows[list(matched.values())].select(
                position=rows["position"].gather(list(matched)),
                detail=pl.format("nearly repeats {} row {}", "place", "row"),
            )
        )


def _verified(parts: Sequence[Part], rows: pl.DataFrame, pairs: pl.DataFrame) -> dict[int, int]:
    """Map each `later` row to the first `earlier` one that it repeats."""
    # This is imported late, because other builds need no rapidfuzz.
    from rlprep.pipelines.likeness.near_duplicates import is_near_duplicate

    later, earlier = (_problems(parts, rows[pairs[side]]) for side in ("later", "earlier"))
    matched: dict[int, int] = {}
    for (ours, theirs), problem, other in zip(pairs.iter_rows(), later, earlier, strict=True):
        if ours not in matched and is_near_duplicate(other, problem):
            matched[ours] = theirs
    return matched


def _without_chains(
    parts: Sequence[Part], rows: pl.DataFrame, matched: dict[int, int]
) -> dict[int, int]:
    """Match rows only with kept ones, because small edits can add up to another problem."""
    keepers: dict[int, int] = {}
    for later, earlier in matched.items():
        keepers[later] = keepers.get(earlier, earlier)
    direct = {later: keeper for later, keeper in keepers.items() if matched[later] == keeper}
    chained = [pair for pair in keepers.items() if pair[0] not in direct]
    pairs = pl.DataFrame(chained, {"later": pl.Int64, "earlier": pl.Int64}, orient="row")
    return direct | _verified(parts, rows, pairs)


def _problems(parts: Sequence[Part], rows: pl.DataFrame) -> Iterator[Problem]:
    for drafts in _drafts(parts, rows):
        yield from problems(drafts)


def _drafts(parts: Sequence[Part], rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
    info, options = pl.col("extra_info").struct, pl.Struct({"options": pl.List(pl.String)})
    with_options = scorer_names(lambda kind: kind.has_options)
    choice_meta = pl.when(info["scorer"].is_in(with_options)).then(info["meta"])
    for run in bounded_slices(rows["bytes"].to_numpy(), _SLICE_BYTES):
        staged = take(parts, rows["position"][run].to_numpy())
        yield pl.DataFrame(staged.select(["extra_info", "reward_model"])).select(
            info["question"],
            pl.col("reward_model").struct["ground_truth"],
            choice_meta.str.json_decode(options).struct["options"],
        )
