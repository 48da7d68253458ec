"""Tasks that verl's own scorers grade. verl chooses among them by `data_source`."""

import polars as pl

from rlprep.pipelines.kinds.base import Kind
from rlprep_verl.registry import STOCK
from rlprep_verl.stock import CODE_SOURCES, stock_verl_scores

_FIRST_TEST = r'"inputs"\s*:\s*\[\s*[^\]\s]'
_NO_TESTS = 'reward_model.ground_truth has no tests, as {"inputs": [...], "outputs": [...]}'


class Stock(Kind):
    name = STOCK
    rank = 100
    is_stock = True
    runs_code = True
    left_to = "verl's scorer"
    training_note = (
        "verl's own code scorer counts only a row's first 10 tests, pays a program that exits "
        "before its assertions, and scores a sandbox's error as a wrong answer. Build code rows "
        "with `scorer: code`, or use deepmind/code_contests.strict."
    )

    def self_check(self, cases: pl.DataFrame, data_source: str) -> pl.Series:
        if not stock_verl_scores(data_source):
            fault = f"neither rlprep nor verl has a scorer for {data_source!r}; name one with "
            return pl.repeat(f"{fault}`scorer`", cases.height, eager=True)
        if data_source in CODE_SOURCES:
            is_untested = ~pl.col("ground_truth").str.contains(_FIRST_TEST)
            return cases.select(pl.when(is_untested).then(pl.lit(_NO_TESTS))).to_series()
        return super().self_check(cases, data_source)


KIND = Stock()
