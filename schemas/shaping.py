"""The recipe keys that choose, correct and hold out the rows of one dataset."""

from pathlib import Path
from typing import Annotated, Literal, Self, get_args

from pydantic import BeforeValidator, Field, PrivateAttr

from rlprep.schemas.recipe_model import RecipeModel
from rlprep.schemas.values import Location, anchored, location, one_or_several

UnfitKind = Literal[
    "yes_no",
    "embedded_choice",
    "proof",
    "multi_part",
    "missing_figure",
    "answer_given",
    "broken_text",
]
UNFIT_KINDS: tuple[UnfitKind, ...] = get_args(UnfitKind)


class Example(RecipeModel):
    """A worked example, which the model sees as an earlier turn."""

    question: str = Field(min_length=1)
    response: str = Field(min_length=1)


def _checked_examples(value: object) -> object:
    """Runs before pydantic, which would report one fault once for each shape of `examples`."""
    if isinstance(value, str):
        return location(value)
    if not isinstance(value, list | tuple | None):
        raise ValueError("give a file, or a list of examples")
    for number, example in enumerate(value or (), start=1):
        fields = dict(example) if isinstance(example, dict | Example) else {}
        has_texts = all(isinstance(text, str) and text.strip() for text in fields.values())
        if fields.keys() != Example.model_fields.keys() or not has_texts:
            raise ValueError(f"example {number} must be two texts, 'question' and 'response'")
    return value


Examples = Annotated[Location | tuple[Example, ...] | None, BeforeValidator(_checked_examples)]


class Shaping(RecipeModel):
    where: str | None = Field(default=None, min_length=1)
    """Keep only the rows for which this SQL expression is true, as in "level >= 3"."""

    drop: Annotated[tuple[Literal[UnfitKind, "all"], ...], BeforeValidator(one_or_several)] = ()
    """Reject training rows of this kind, which are unfit for RL. Repeatable."""

    edits: Location | None = None
    """A table of rows to ban or fix, with the columns row_id, action, answer and note."""

    limit: int | None = Field(default=None, gt=0, lt=1 << 63)
    """Publish only this many training rows, chosen by the seed."""

    examples: Examples = None
    """Worked examples to put before each problem: a list, or a file, of question and response."""

    test_share: float | None = Field(default=None, gt=0, lt=1)
    """Hold out this share of the training rows as `test`. A row's side never changes."""

    validation_share: float | None = Field(default=None, gt=0, lt=1)
    """Hold out this share of the training rows as `validation`."""

    seed: int = Field(default=0, ge=0, lt=1 << 63)
    """Decides which rows are held out or sampled."""

    _mix_seed: int = PrivateAttr(default=0)

    @property
    def drawing_seed(self) -> int:
        """The seed of `limit` and `validation_share`: its own if it has one, or else its mix's.

        `test_share` never takes a mix's seed, so a member has one test split in every mix.
        """
        return self.seed if self.seed or "seed" in self.model_fields_set else self._mix_seed

    def in_mix(self, seed: int) -> Self:
        copy = self.model_copy()
        copy._mix_seed = seed
        return copy

    def anchored_tables(self, folder: Path) -> dict[str, object]:
        """The keys that name a table, with relative paths taken from this folder."""
        tables = {"edits": self.edits, "examples": self.examples}
        return {
            key: anchored(path, folder, may_be_hub_id=False)
            for key, path in tables.items()
            if isinstance(path, str)
        }
