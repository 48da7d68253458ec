"""One problem in slightly other words, with the same answer. The first stays.

Only rows with the same digits, answer and images can match, and few rows share those. Among them,
MinHash bands give each row at most a fixed number of rivals, so the cost stays linear however many
rows share a template.
"""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipelines.curate.step import Decision, Pool, Setting, Step
from pipelines.digest import measure
from pipelines.likeness.grams import EMPTY, minhashes
from pipelines.likeness.problems import image_digests, is_near_duplicate, problems
from pipelines.likeness.spelling import NUMBERING, respelled, solid
from pipelines.runs import bounded_runs
from pipelines.staging import Part, take
from schemas.manifest import Reason

_GRAM_BYTES = 5
_LEAST_LIKENESS = 0.45
_RIVALS = 2
_SLICE_BYTES = 8 << 20


class NearDuplicates(Step):
    name, reason = "near_dedup", Reason.NEAR_DUPLICATE

    @classmethod
    def asked(cls, setting: Setting) -> Self | None:
        return cls() if setting.recipe.near_dedup else None

    def keys(self, drafts: pl.DataFrame, is_training: bool) -> dict[str, pl.Series]:
        digits = drafts["question"].str.replace(NUMBERING, "").str.replace_all("[^0-9]+", "")
        givens = pl.DataFrame({"digits": digits, "images": image_digests(drafts)})
        return {"givens": pl.Series(measure(givens.to_struct())[0])}

    def decide(self, pool: Pool) -> Decision:
        kin = pl.struct("givens", "answer")
        rows = pool.training.select("position", "bytes", "place", "row", "givens", "answer")
        rows = rows.filter(kin.is_duplicated()).with_columns(kin=pl.col("position").min().over(kin))
        signatures = [
            minhashes(solid(respelled(d["question"])), _GRAM_BYTES)
            for d in _drafts(pool.parts, rows)
        ]
        pairs = _candidates(np.concatenate(signatures), rows["kin"]) if signatures else None
        matched = _verified(pool.parts, rows, pairs) if pairs is not None else {}
        # The row that a detail names is one that stays.
        for later, earlier in matched.items():
            matched[later] = matched.get(earlier, earlier)
        keepers = rows[list(matched.values())]
        return Decision(
            keepers.select(
                position=rows["position"].gather(list(matched)),
                detail=pl.format("nearly repeats {} row {}", "place", "row"),
            )
        )


def _drafts(parts: Sequence[Part], rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
    info, options = pl.col("extra_info").struct, pl.Struct({"options": pl.List(pl.String)})
    choice_meta = pl.when(info["scorer"] == "choice").then(info["meta"])
    for run in bounded_runs(rows["bytes"].to_numpy(), _SLICE_BYTES):
        staged = take(parts, rows["position"][run].to_numpy()).select(
            ["extra_info", "reward_model"]
        )
        yield pl.DataFrame(staged).select(
            info["question"],
            pl.col("reward_model").struct["ground_truth"],
            choice_meta.str.json_decode(options).struct["options"],
        )


def _candidates(signatures: NDArray[np.uint16], kin: pl.Series) -> pl.DataFrame:
    """For each `later` row, the few `earlier` ones whose signatures are most like its own."""
    bands = signatures.view(np.uint64)  # Four values to a band.
    best = pl.DataFrame(schema={"later": pl.UInt32, "earlier": pl.UInt32, "likeness": pl.Float64})
    # A few rows of one kin are all compared, which the last, constant band sees to.
    for band in (
        *bands.T,
        measure(pl.Series(signatures).arr.to_list())[0],
        np.zeros(len(kin), np.uint64),
    ):
        bucket = pl.DataFrame({"kin": kin, "band": band}).with_row_index("later")
        pairs = bucket.select("later", earlier=pl.col("later").first().over("kin", "band"))
        pairs = pl.concat(
            [pairs, bucket.select("later", earlier=pl.col("later").shift().over("kin", "band"))]
        )
        pairs = pairs.filter(pl.col("earlier") < pl.col("later")).unique()
        pairs = pairs.join(best, on=["later", "earlier"], how="anti")
        likeness = [_likeness(signatures, some) for some in pairs.iter_slices(100_000)]
        pairs = pairs.with_columns(likeness=np.concatenate([np.empty(0), *likeness]))
        best = pl.concat([best, pairs.filter(pl.col("likeness") >= _LEAST_LIKENESS)])
        best = (
            best.sort("likeness", "earlier", descending=[True, False])
            .group_by("later")
            .head(_RIVALS)
        )
    return best.sort("later", "earlier")


def _likeness(signatures: NDArray[np.uint16], pairs: pl.DataFrame) -> NDArray[np.float64]:
    ours, theirs = (signatures[pairs[side].to_numpy()] for side in ("later", "earlier"))
    is_used = (ours != EMPTY) | (theirs != EMPTY)
    differing: NDArray[np.int64] = (ours != theirs).sum(axis=1)
    return 1 - differing / np.maximum(is_used.sum(axis=1), 1)


def _verified(parts: Sequence[Part], rows: pl.DataFrame, pairs: pl.DataFrame) -> dict[int, int]:
    later, earlier = (
        (problem for drafts in _drafts(parts, rows[pairs[side]]) for problem in problems(drafts))
        for side in ("later", "earlier")
    )
    matched: dict[int, int] = {}
    for (ours, theirs, _), problem, rival in zip(pairs.iter_rows(), later, earlier, strict=True):
        if ours not in matched and is_near_duplicate(rival, problem):
            matched[ours] = theirs
    return matched
