"""Planted copies and look-alikes that are removed: by rlprep, and by any shared 8 or 13 words."""

import argparse
import re
from pathlib import Path
from random import Random

import polars as pl

from benchmarks.planting import COPIES, DRAWING, HAN, LOOK_ALIKES
from rlprep.pipelines.likeness.benchmark import Benchmark
from rlprep.pipelines.likeness.problems import problems
from rlprep_verl.reading.answers import final_answer
from tests.support.parts import CHECKOUT

SHORT_WORDS = 13
RULES = ("rlprep", "8 words", "13 words")


def boxed(solution: str) -> str:
    return final_answer(solution, "boxed").text


def real_problems(hub: Path) -> pl.DataFrame:
    """The test splits of MATH and GSM8K, and DAPO's Chinese problems, each in its `group`."""
    math = pl.read_parquet(hub / "DigitalLearningGmbH/MATH-lighteval/data/test*").select(
        question="problem",
        ground_truth=pl.col("solution").map_elements(boxed, pl.String),
        group=pl.lit("MATH"),
    )
    gsm8k = pl.read_parquet(hub / "openai/gsm8k/main/test*").select(
        "question", ground_truth=pl.col("answer").str.extract("#### (.*)"), group=pl.lit("GSM8K")
    )
    prompt = pl.col("prompt").list.first().struct["content"]
    dapo = pl.read_parquet(hub / "BytedTsinghua-SIA/DAPO-Math-17k/data/*").select(
        question=prompt.str.replace_all(r"^Solve.*\n\n|\n\nRemember.*$", ""),
        ground_truth=pl.col("reward_model").struct["ground_truth"],
        group=pl.lit("Chinese"),
    )
    words = pl.col("question").str.replace_all(DRAWING.pattern, "").str.count_matches(r"\S+")
    is_short = words < SHORT_WORDS
    math = math.with_columns(group=pl.when(is_short).then(pl.lit("MATH, short")).otherwise("group"))
    return pl.concat([math, gsm8k, dapo.filter(pl.col("question").str.contains(HAN.pattern))])


def planted(originals: pl.DataFrame, each: int, seed: int) -> pl.DataFrame:
    """For every kind and group, up to `each` changed problems. Half get another answer."""
    random, rows = Random(seed), []
    for group in originals.partition_by("group"):
        for change in (*COPIES, *LOOK_ALIKES):
            for n, (text, answer, name) in enumerate(random.sample(group.rows(), each)):
                if (changed := change(text, random)) not in (None, text):
                    truth, kind = (answer, "same") if n % 2 else (f"{n + 7001}", "rewritten")
                    what = change.__name__.replace("_", " ")
                    rows.append((changed, truth, name, what, f"{kind} answer", change in COPIES))
    columns = ["question", "ground_truth", "group", "kind", "answer", "is_copy"]
    return pl.DataFrame(rows, columns, orient="row")


def word_grams(text: str, size: int) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", text.lower())
    return {tuple(words[start : start + size]) for start in range(len(words) - size + 1)}


def judged(originals: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """Return the rows, with a column for each rule that says whether it removes them."""
    found = Benchmark(problems(originals)).search(rows)
    rows = rows.with_columns(rlprep=found["copy_of"].is_not_null())
    for size in 8, 13:
        known = set().union(*(word_grams(text, size) for text in originals["question"]))
        shares = [not known.isdisjoint(word_grams(text, size)) for text in rows["question"]]
        rows = rows.with_columns(pl.Series(f"{size} words", shares))
    return rows


def report(title: str, rows: pl.DataFrame) -> None:
    print(f"\n{title:28}{'rows':>7}" + "".join(f"{rule:>10}" for rule in RULES))
    for by in pl.col("kind"), pl.col("group"), pl.col("answer"), pl.lit("all"):
        shares = rows.group_by(by.alias("by"), maintain_order=True).agg(pl.len(), pl.mean(*RULES))
        for name, count, *removed in shares.rows():
            print(f"{name:28}{count:7}" + "".join(f"{share:10.1%}" for share in removed))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hub", nargs="?", type=Path, default=CHECKOUT.parent / "shared/data/hub")
    parser.add_argument("--each", type=int, default=400, help="problems for a kind and group")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    originals = real_problems(arguments.hub)
    rows = judged(originals, planted(originals, arguments.each, arguments.seed))
    print(f"A benchmark of {originals.height:,} problems")
    report("Copies removed", rows.filter(is_copy=True))
    report("Look-alikes removed", rows.filter(is_copy=False))


if __name__ == "__main__":
    main()
