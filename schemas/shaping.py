"""The recipe keys that choose, correct and hold out the rows of one dataset."""

from pathlib import Path
from typing import Annotated, Literal, get_args

from pydantic import BeforeValidator, Field

from rlprep.schemas.recipe_model import RecipeModel
from rlprep.schemas.values import Location, anchored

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


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


class Example(RecipeModel):
    """A worked example, which the model sees as an earlier turn."""

    question: str = Field(min_length=1)
    response: str = Field(min_length=1)


class Shaping(RecipeModel):
    where: str | None = Field(default=None, min_length=1)
    """Keep only the rows for which this SQL expression is true, as in "level >= 3"."""

    drop: Annotated[tuple[Literal[UnfitKind, "all"], ...], BeforeValidator(_listed)] = ()
    """Reject training rows of this kind, which are unfit for RL. Repeatable."""

    edits: Location | None = None
    """A table of rows to ban or fix, with the columns row_id, action, answer and note."""

    limit: int | None = Field(default=None, gt=0)
    """Publish only this many training rows, chosen by the seed."""

    examples: Location | tuple[Example, ...] | None = None
    """Worked examples to put before each problem: a list, or a file, of question and response."""

    test_share: float | None = Field(default=None, gt=0, lt=1)
    """Hold out this share of the training rows as `test`. A row's side never changes."""

    validation_share: float | None = Field(default=None, gt=0, lt=1)
    """Hold out this share of the training rows as `validation`."""

    seed: int = Field(default=0, ge=0, lt=1 << 63)
    """Decides which rows are held out or sampled."""

    def anchored_tables(self, folder: Path) -> dict[str, object]:
        """The keys that name a table, with relative paths taken from this folder."""
        tables = {"edits": self.edits, "examples": self.examples}
        return {
            key: anchored(path, folder, may_be_hub_id=False)
            for key, path in tables.items()
            if isinstance(path, str)
        }
