"""From upstream columns to our row: a source's transform, and all that sources have in common."""

import polars as pl

from pipelines.source import Source


def draft(source: Source, upstream: pl.DataFrame) -> pl.DataFrame:
    """The columns that differ from source to source."""
    transform = source.transform
    solution = pl.lit("") if transform.solution is None else transform.solution
    columns = {
        "question": transform.question,
        "ground_truth": transform.ground_truth,
        "solution": solution.fill_null(""),
        "shown": transform.question if transform.shown is None else transform.shown,
    }
    if transform.options is not None:
        columns["options"] = transform.options
    if transform.meta:
        columns["meta"] = pl.struct(value.alias(key) for key, value in transform.meta.items())
    return upstream.with_columns(**columns).select(list(columns))


def assemble(
    source: Source, drafts: pl.DataFrame, row_ids: pl.Series, *, origin: str, split: str, first: int
) -> pl.DataFrame:
    """Rows in the published shape. `dataset_version` is empty, for it depends on all of them."""
    index = pl.int_range(first, first + pl.len(), dtype=pl.Int64)
    content = pl.col("shown") + f" {source.instruction}" if source.instruction else pl.col("shown")
    messages = [pl.struct(role=pl.lit("user"), content=content)]
    if source.system:
        messages.insert(0, pl.struct(role=pl.lit("system"), content=pl.lit(source.system)))
    return drafts.select(
        data_source=pl.lit(source.name),
        prompt=pl.concat_list(messages),
        ability=pl.lit(source.ability),
        reward_model=pl.struct(style=pl.lit("rule"), ground_truth="ground_truth"),
        extra_info=pl.struct(
            split=pl.lit(split),
            index=index,
            origin=f"{origin}:{split}:" + index.cast(pl.String),
            question="question",
            answer="solution",
            row_id=pl.lit(row_ids),
            dataset_version=pl.lit(""),
            scorer=pl.lit(source.scorer),
            meta=_meta(drafts.columns),
        ),
    )


def _meta(columns: list[str]) -> pl.Expr:
    fields = {"options": pl.col("options"), "meta": pl.col("meta").struct.unnest()}
    kept = [field for column, field in fields.items() if column in columns]
    return pl.struct(kept).struct.json_encode() if kept else pl.lit("{}")


def columns_behind(source: Source, field: str) -> list[str]:
    """The upstream columns from which a field of the row is made."""
    expression = {
        "extra_info.question": source.transform.question,
        "reward_model.ground_truth": source.transform.ground_truth,
        "extra_info.meta.options": source.transform.options,
    }.get(field)
    names = [] if expression is None else expression.meta.root_names()
    return [column for column in source.columns if column in names]
