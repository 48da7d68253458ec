"""What a kind of task defines, with the defaults that suit most kinds."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import polars as pl

from rlprep.pipelines.kinds.sample import Guess, Sample
from rlprep.pipelines.prompts import INSTRUCTIONS
from rlprep.pipelines.read.formats.labels import LABEL
from rlprep.pipelines.read.formats.values import as_text
from rlprep.pipelines.source import ColumnType
from rlprep.schemas.row_rules import TRUTH, Rule
from rlprep_verl import ScorerError, compute_score
from rlprep_verl.reading.answers import TEMPLATES
from rlprep_verl.registry import BUILT_IN, answer_format

SCORER_META_KEYS = ("options", "answer_format")
"""The keys of `meta` that scorers read, which no upstream column may set."""


class AnswerColumn(NamedTuple):
    """The column that a recipe's `answer` names. A kind reads it either as text or as JSON."""

    text: Callable[[ColumnType], pl.Expr]
    json: Callable[[], pl.Expr] | None
    """None if the recipe already reads the column as text."""
    options: pl.Expr | None
    answer_is: str | None
    decimal: str | None = None
    """The recipe's `decimal`: whether a comma or a point marks the fraction of a number."""

    def json_or_text(self) -> pl.Expr:
        return self.json() if self.json else self.text(pl.String)


class Answer(NamedTuple):
    ground_truth: pl.Expr
    fault: pl.Expr | None = None
    """Why a row has no ground truth, or null."""


def unquoted(value: pl.Expr) -> pl.Expr:
    """Decode the JSON text of a string. Any other JSON value stays as it is."""
    content = pl.when(value.str.starts_with('"')).then(value).str.json_decode(pl.String)
    return pl.coalesce(content, value).str.strip_chars()


def listed(value: Any) -> Any:
    """Turn a NumPy array or a tuple, which a user's function may return, into a list."""
    value = value.tolist() if hasattr(value, "tolist") else value
    return list(value) if isinstance(value, tuple) else value


class Kind:
    name: str
    """The scorer's name, as recipes and `extra_info.scorer` give it."""
    rank = 0
    """`new dataset` tries low ranks first. A kind that fits almost anything needs a high one."""
    ability = "general"
    has_options = False
    reads_structures = False
    """Whether a ground truth that is a list or an object suits the scorer."""
    runs_code = False
    """Whether scoring may run a response as code, which no command does unless told to."""
    calls_model = False
    """Whether scoring may ask a model, which no command does unless told to."""
    needs_answer = True
    """Whether a row must have a ground truth."""
    answer_fields: tuple[str, ...] = ()
    """The columns that make the ground truth, as one object, if a recipe names no answer."""
    training_note: str | None = None
    """What every node of a training run needs for this scorer, as `verl-args` says it."""
    needs_reward_model = False
    is_stock = False
    """Whether verl's own scorers grade the rows."""
    is_own = False
    left_to: str | None = None
    """What scores the rows in training, if nothing can score them here."""

    @property
    def is_built_in(self) -> bool:
        """Whether the trainer's package has a rule that scores the rows."""
        return self.name in BUILT_IN

    @property
    def reads_short_answer(self) -> bool:
        """Whether its rule compares a short final answer, and reads no more of a response."""
        return self.is_built_in and not BUILT_IN[self.name].reads_all

    @property
    def instruction(self) -> str | None:
        """What follows the question, unless the recipe says otherwise."""
        usual = BUILT_IN[self.name].answer_format if self.is_built_in else None
        return next((text for asked, text in INSTRUCTIONS.items() if asked == usual), None)

    def identity(self, question: pl.Expr, answer: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
        """What two rows share if they are the same problem, and if they have the same answer.

        The arguments are the usual canonical forms. The columns `ground_truth` and `meta` hold
        the originals. `row_id` rests on the result, so it must never change.
        """
        return question, answer

    def rules(self, truth: pl.Expr, meta: pl.Expr) -> tuple[Rule, ...]:
        """What its rows must meet besides the common rules. `meta` is JSON text."""
        return ()

    def answer(self, column: AnswerColumn) -> Answer:
        """The ground truth that a recipe's answer column gives."""
        return Answer(unquoted(column.json()) if column.json else column.text(LABEL))

    def recognise(self, sample: Sample) -> Guess | None:
        """The recipe keys for a dataset that looks like this kind, or else None."""
        return None

    def from_text(self, truth: str) -> object:
        """The ground truth for one that a row in verl's format gives as text."""
        return truth

    def from_targets(self, answers: list[str | None]) -> object:
        """The ground truth for the accepted answers that a row in verl's format lists."""
        if len(answers) > 1:
            raise ValueError(f"{TRUTH} has several answers, and the {self.name} scorer takes one")
        return answers[0]

    def from_structure(self, truth: Mapping[str, Any] | list[Any]) -> tuple[object, object]:
        """Split a list or an object in verl's format into the ground truth and the rest."""
        if not self.is_built_in:
            return truth, None
        target: Any = truth
        rest = None
        if isinstance(truth, Mapping):
            target, rest = listed(truth.get("target")), dict(truth)
            rest.pop("target", None)
        answers = target if isinstance(target, list) else [target]
        if not answers or any(each is None or isinstance(each, Mapping | list) for each in answers):
            raise ValueError(f"{TRUTH} has no `target` that the {self.name} scorer can read")
        return self.from_targets([as_text(each, TRUTH) for each in answers]), rest or None

    def right_answer(self, reference: str) -> str:
        """The answer that a right response would give."""
        return reference

    def scores_alike(self, reference: pl.Expr, asked: str) -> pl.Expr:
        """True for references that the scorer must treat alike, so that one stands for them all.

        Scoring takes longer than all else that is done to a row. A property test holds each kind
        to this claim.
        """
        return pl.lit(False)

    def self_check(self, cases: pl.DataFrame, data_source: str) -> pl.Series:
        """For each case, a `meta` and a `ground_truth`, why it can't be scored, or null."""
        if not self.is_built_in:
            return pl.repeat(None, cases.height, dtype=pl.String, eager=True)
        # A row may ask for a format of its own, and stands only for rows that ask for the same.
        has_own = pl.col("meta").str.contains('"answer_format"', literal=True)
        own = pl.when(has_own).then("meta").str.json_path_match("$.answer_format").fill_null("")
        formats = cases.select(own).to_series().replace("", answer_format(data_source, self.name))
        asked = formats[0] if formats.n_unique() == 1 else "several"
        truth = pl.col("ground_truth")
        shared = pl.when(self.scores_alike(truth, asked)).then(pl.lit("")).otherwise(truth)
        groups = cases.select(pl.lit(formats) + "\n" + shared).to_series()
        firsts = cases.select(pl.lit(groups).alias("group"), "meta", truth)
        faults = {
            group: fault
            for group, meta, reference in firsts.filter(groups.is_first_distinct()).iter_rows()
            if (fault := self.why_unscorable(data_source, meta, reference))
        }
        return groups.replace_strict(faults, default=None, return_dtype=pl.String)

    def why_unscorable(self, data_source: str, meta: str, reference: str) -> str | None:
        """None if the row's own answer earns 1, and an empty response 0."""

        def score(response: str) -> object:
            info = {"scorer": self.name, "meta": meta}
            result = compute_score(data_source, response, reference, info, strict=bool(response))
            return result["score"]

        try:
            if score("") != 0:
                return f"the {self.name} scorer rewards an empty response"
            template = TEMPLATES[answer_format(data_source, self.name, meta)]
            if score(response := template.format(self.right_answer(reference))) != 1:
                return f"the {self.name} scorer gives the right response 0: {response[:100]!r}"
        except ScorerError as error:
            return self.refusal(error)
        return None

    def why_refused(self, data_source: str, meta: object, reference: str) -> str | None:
        """None if the scorer can read the row. An empty response runs no code and asks no model."""
        try:
            compute_score(data_source, "", reference, {"scorer": self.name, "meta": meta})
        except ScorerError as error:
            return self.refusal(error)
        return None

    def refusal(self, error: ScorerError) -> str:
        return f"the {self.name} scorer refuses it: {error}"
