"""The recipe keys that turn on and configure the optional curation steps."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field

from rlprep.schemas.dataset_ref import RecipeFile, SourceFile, parse_dataset
from rlprep.schemas.recipe_model import RecipeModel
from rlprep.schemas.template_options import TemplateOptions
from rlprep.schemas.values import Location, Texts, anchored, is_hub_id, locations


class Curation(RecipeModel):
    decontaminate: Annotated[Texts, AfterValidator(locations)] = ()
    """Reject copies of this benchmark: a suite, source, release, recipe or file. Repeatable."""

    near_dedup: bool = False
    """Reject rows that are an earlier row's problem in other words, with the same answer."""

    run_solutions: bool = False
    """Run each code row's reference solution in the sandbox, and reject badly tested rows."""

    min_tests: int = Field(default=5, ge=1)
    """With `run_solutions`, reject training rows that have fewer tests than this."""

    tokenizer: Location | None = None
    """Count each prompt's tokens with this: a Hub model as OWNER/MODEL[@REVISION], or a folder."""

    max_prompt_tokens: int | None = Field(default=None, gt=0, lt=1 << 31)
    """Reject training rows whose prompt has more tokens than this."""

    template_options: TemplateOptions = Field(default={})
    """verl's data.apply_chat_template_kwargs, as in --template-options.enable_thinking=false."""

    tools: Location | None = None
    """Count these tools' schemas into every prompt: verl's tool config, or a JSON list."""

    tokens_per_image: int | None = Field(default=None, gt=0, le=1 << 20)
    """The most tokens that one image takes with your processor."""

    rollouts: Annotated[Texts, AfterValidator(locations)] = ()
    """A profile, verl's dumps or Weave calls: a folder, file, glob or URL. Repeatable."""

    rollouts_model: str | None = Field(default=None, min_length=1)
    """Count only this model's rollouts. Those that name no model are taken to be its."""

    min_pass_rate: float = Field(default=0, ge=0, le=1)
    """Reject rows that passed a smaller share of their rollouts."""

    max_pass_rate: float = Field(default=1, ge=0, le=1)
    """Reject rows that passed a larger share of their rollouts."""

    min_rollouts: int = Field(default=4, ge=1)
    """A row with fewer rollouts has no pass rate, and stays."""

    easy_first: bool = False
    """Order the training rows by falling pass rate. Those with none come last."""

    max_compared_chars: int | None = Field(default=None, gt=0)
    """Raise the limit on the length of questions that are compared word by word."""

    max_repeats: int | None = Field(default=None, gt=0)
    """Raise the limit on how often a mix may repeat a member's rows."""

    max_template_steps: int | None = Field(default=None, gt=0)
    """Raise the limit on the work of rendering one prompt with the chat template."""

    def anchored_paths(self, folder: Path) -> dict[str, object]:
        """The keys that hold paths, with relative ones taken from this folder."""
        paths: dict[str, object] = {}
        if self.decontaminate:
            paths["decontaminate"] = tuple(
                anchored(name, folder) if _is_path(name, folder) else name
                for name in self.decontaminate
            )
        if self.rollouts:
            paths["rollouts"] = anchored(self.rollouts, folder)
        model, at, _ = (self.tokenizer or "").partition("@")
        if self.tokenizer and not (at and is_hub_id(model)):
            paths["tokenizer"] = anchored(self.tokenizer, folder)
        if self.tools:
            paths["tools"] = anchored(self.tools, folder, may_be_hub_id=False)
        return paths


def _is_path(benchmark: str, folder: Path) -> bool:
    """A folder of data needs its `./`, so that it can't hide the source of the same name."""
    return (
        isinstance(parse_dataset(benchmark), SourceFile | RecipeFile)
        or benchmark.startswith(("./", "../"))
        or (folder / benchmark).is_file()
    )
