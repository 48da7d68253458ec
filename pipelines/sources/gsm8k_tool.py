"""GSM8K for verl's tool agent, with its tool `calc_gsm8k_reward`."""

from dataclasses import replace

import polars as pl

from rlprep.pipelines.sources import gsm8k

SOURCE = replace(
    gsm8k.SOURCE,
    name="openai/gsm8k.tool",
    about="Grade-school word problems, with a tool that checks an answer",
    hub_id="openai/gsm8k",
    data_source="openai/gsm8k",
    transform=replace(
        gsm8k.TRANSFORM,
        tools={"calc_gsm8k_reward": pl.struct(ground_truth=gsm8k.TRANSFORM.ground_truth)},
    ),
    system=(
        "You solve math problems step by step. Check your answer with the `calc_gsm8k_reward` tool "
        "at least once, and mend it if it is wrong."
    ),
)
