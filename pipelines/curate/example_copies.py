"""Rejects training rows that a worked example solves, and refuses one that solves a test."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import polars as pl

from rlprep.pipelines.curate.decontamination import Decontamination
from rlprep.pipelines.curate.step import Candidates, Decision, Step, StepContext
from rlprep.pipelines.dataset.verl.bare_problem import split_options
from rlprep.pipelines.dataset.verl.rows import passthrough
from rlprep.pipelines.errors import DataError
from rlprep.pipelines.kinds import scorer_names
from rlprep.pipelines.likeness.problems import problems
from rlprep.pipelines.prompts import without_instruction
from rlprep.pipelines.rows.examples import example_questions, texts_entry
from rlprep.pipelines.rows.identity import identify, identify_without_options
from rlprep.pipelines.staging import Part, staged_slices
from rlprep.schemas.manifest import Reason

_TEXTS = pl.List(pl.String)


@dataclass(frozen=True)
class ExampleCopies(Step):
    """The examples are taken from the rows, so those that a release brings count too."""

    name, reason, spares_held_out = "examples", Reason.CONTAMINATED, True

    benchmarks: Decontamination | None

    @classmethod
    def beside(cls, steps: Sequence[Step], context: StepContext) -> Self | None:
        if not any(m.data.examples or m.source.transform is passthrough for m in context.members):
            return None
        return cls(next((step for step in steps if isinstance(step, Decontamination)), None))

    def row_keys(self, drafts: pl.DataFrame, is_training: bool) -> dict[str, pl.Series]:
        return {"examples": example_questions(drafts["meta"]).cast(pl.Categorical)}

    def decide(self, candidates: Candidates) -> Decision:
        lists = pl.concat(k["examples"] for k in (candidates.training, candidates.evaluation))
        questions = {text for each in lists.drop_nulls().unique() for text in json.loads(each)}
        if not questions:
            return Decision(candidates.training.select("position", detail=pl.lit("")).clear())
        examples = _as_drafts(sorted(questions))
        if self.benchmarks:
            found = self.benchmarks.row_keys(examples, is_training=True)["copy_of"]
            for question in examples["example"].filter(found.is_not_null()):
                raise _leak(question, "a problem of a benchmark under 'decontaminate'")
        search = _searcher(examples)
        for copies in _copies(candidates.parts, candidates.evaluation, search):
            for row in copies.iter_rows(named=True):
                use = "is held out for" if row["is_held_out"] else "is in the evaluation split"
                raise _leak(
                    row["example"], f"{row['place']} row {row['row']}, which {use} {row['split']!r}"
                )
        copies = pl.concat(_copies(candidates.parts, candidates.training, search))
        detail = pl.lit("is one of the 'examples', which gives its answer away")
        return Decision(copies.select("position").with_columns(detail=detail))


def _leak(question: str, problem: str) -> DataError:
    return DataError(
        f"Nothing was published: the example {question[:80]!r} is a copy of {problem}, and would "
        "give its answer away. Put another problem in 'examples'."
    )


def _as_drafts(questions: Sequence[str]) -> pl.DataFrame:
    """Each example as it is written and, if it lists options, also as a choice."""
    rows = []
    for example in questions:
        text = without_instruction(example)
        stem, options = split_options(text)
        rows += [(example, text, "", None), *[(example, stem, "", options)] * bool(options)]
    texts = dict.fromkeys(("example", "question", "ground_truth"), pl.String)
    return pl.DataFrame(rows, {**texts, "options": _TEXTS}, orient="row")


def _searcher(examples: pl.DataFrame) -> Callable[[pl.DataFrame], pl.Series]:
    """A function that gives the example that each draft is a copy of, or null."""
    from rlprep.pipelines.likeness.benchmark import Benchmark  # Other builds need no rapidfuzz.

    index = Benchmark(problems(examples))
    numbers = {key: n for n, key in enumerate(identify(examples)["problem"])}

    def search(drafts: pl.DataFrame) -> pl.Series:
        found = index.search(drafts)["copy_of"]
        for keys in identify(drafts), identify_without_options(drafts):
            same = keys["problem"].replace_strict(numbers, default=None, return_dtype=pl.UInt32)
            found = same.fill_null(found)
        return examples["example"].gather(found)

    return search


def _copies(
    parts: Sequence[Part], keys: pl.DataFrame, search: Callable[[pl.DataFrame], pl.Series]
) -> Iterator[pl.DataFrame]:
    """The keys of the rows that are copies, each with its `example`."""
    info, keys = pl.col("extra_info").struct, keys.sort("position")
    is_choice = info["scorer"].is_in(scorer_names(lambda kind: kind.has_options))
    options = pl.when(is_choice).then(info["meta"].str.extract(texts_entry("options")))
    yield keys.clear().with_columns(example=pl.lit(""))
    for run, rows in staged_slices(parts, keys):
        drafts = rows.select(
            info["question"],
            pl.col("reward_model").struct["ground_truth"],
            pl.selectors.matches("^images$"),
            options=options.str.json_decode(_TEXTS),
        )
        yield run.with_columns(example=search(drafts)).drop_nulls("example")
