"""Rejects each row that repeats an earlier problem in slightly other words, with the same answer.

Only rows with the same digits, answer and images can match, and few rows share those. Among them,
MinHash gives each row a few candidates, and a screen dismisses most of those that merely share a
template. For the rest, a comparison of their words and contexts decides.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rlprep.pipelines.columnar.digest import measure
from rlprep.pipelines.columnar.slices import bounded_slices
from rlprep.pipelines.curate.step import Candidates, Decision, Step, StepContext
from rlprep.pipelines.kinds import scorer_names
from rlprep.pipelines.likeness.limit import MAX_COMPARED_CHARS, TooLongToCompareError, refusal
from rlprep.pipelines.likeness.minhash import Places, candidate_pairs
from rlprep.pipelines.likeness.problems import Problem, image_digests, problems
from rlprep.pipelines.likeness.screen import may_repeat, outlines
from rlprep.pipelines.likeness.spelling import compacted, digits, normalized
from rlprep.pipelines.rows.context import Context, contexts, raw_digests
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
            matched = _without_chains(verified(_screened(parts, rows, pairs)), verified)
        return Decision(
            rows[list(matched.values())].select(
                position=rows["position"].gather(list(matched)),
                match="position",
                detail=pl.format("nearly repeats {} row {}", "place", "row"),
            )
        )


def _screened(parts: Sequence[Part], rows: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    if pairs.is_empty():
        return pairs
    paired, later, earlier = _members(pairs)
    found = pl.concat(outlines(_drafts(staged)) for staged in _staged(parts, rows[paired]))
    return pairs.filter(may_repeat(found[earlier], found[later]))


def _verified(
    parts: Sequence[Part], rows: pl.DataFrame, limit: int, pairs: pl.DataFrame
) -> dict[int, int]:
    """Map each `later` row to the first `earlier` one that it repeats."""
    # This is imported late, because other builds need no rapidfuzz.
    from rlprep.pipelines.likeness.near_duplicates import is_near_duplicate

    matched: dict[int, int] = {}
    for ours, theirs, problem, other in _comparable(parts, rows, pairs):
        if ours in matched:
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


def _comparable(
    parts: Sequence[Part], rows: pl.DataFrame, pairs: pl.DataFrame
) -> Iterator[tuple[int, int, Problem, Problem]]:
    """Yield each pair that its contexts don't set apart, with its two problems."""
    sizes = rows["bytes"].to_numpy()[pairs.to_numpy()].sum(axis=1)
    for run in bounded_slices(sizes, 2 * _SLICE_BYTES):
        paired, later, earlier = _members(pairs[run])
        staged = pl.DataFrame(take(parts, rows["position"][paired].to_numpy()))
        found, is_apart = problems(_drafts(staged)), _are_apart(staged, later, earlier)
        for n, (ours, theirs) in enumerate(pairs[run].iter_rows()):
            if not is_apart[n]:
                yield ours, theirs, found[later[n]], found[earlier[n]]


def _members(pairs: pl.DataFrame) -> tuple[Places, Places, Places]:
    """Return the distinct rows of the pairs, and where among them each later and earlier one is."""
    paired, places = np.unique(pairs.to_numpy(), return_inverse=True)
    return paired, places[:, 0], places[:, 1]


def _are_apart(staged: pl.DataFrame, later: Places, earlier: Places) -> NDArray[np.bool_]:
    """Compare the contexts of pairs. They are slow to read, and digests show most to be alike."""
    info = pl.col("extra_info").struct
    digests = raw_digests(staged.with_columns(info["question"], info["meta"]))
    ours, theirs = digests[later], digests[earlier]
    has_more = (ours["code"] | theirs["code"] | ours["tools"]) != 0
    are_apart = (has_more | (ours["messages"] != theirs["messages"])).to_numpy(writable=True)
    if are_apart.any():
        found = contexts(staged)
        are_apart[:] = [_differ(found[a], found[b]) for a, b in zip(later, earlier, strict=True)]
    return are_apart


def _differ(ours: Context, theirs: Context) -> bool:
    """Tell whether the facts around two questions, or the layout of their code, set them apart.

    A question that has the same answer with no facts or arguments at all doesn't need them.
    """
    given = (ours.messages, theirs.messages), (ours.tools, theirs.tools)
    return ours.code != theirs.code or any(a and b and a != b for a, b in given)


def _drafts(staged: pl.DataFrame) -> pl.DataFrame:
    info, options = pl.col("extra_info").struct, pl.Struct({"options": pl.List(pl.String)})
    with_options = scorer_names(lambda kind: kind.has_options)
    choice_meta = pl.when(info["scorer"].is_in(with_options)).then(info["meta"])
    return staged.select(
        info["question"],
        pl.col("reward_model").struct["ground_truth"],
        choice_meta.str.json_decode(options).struct["options"],
    )


def _staged(parts: Sequence[Part], rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
    for run in bounded_slices(rows["bytes"].to_numpy(), _SLICE_BYTES):
        yield pl.DataFrame(take(parts, rows["position"][run].to_numpy()))
