"""The options of a profile, which samples a model on a release's rows, and its summary."""

import re
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, field_validator

from rlprep.schemas.recipe_model import RecipeModel
from rlprep.schemas.template_options import TemplateOptions

KEY = "RLPREP_PROFILE_API_KEY"


class ProfileOptions(RecipeModel):
    """The flags of `rlprep profile`, the keywords of `rlprep.profile`, and the flow's form."""

    endpoint: str
    """An OpenAI-compatible server's URL, ending in /v1. Its key is $RLPREP_PROFILE_API_KEY."""
    model: str = Field(min_length=1)
    """The name under which the server offers the model."""
    output: Path
    """The folder for the rollouts. A run that finds its own work there resumes it."""
    samples: int = Field(default=8, ge=1, le=65_536)
    """How many responses each row gets."""
    limit: int | None = Field(default=None, ge=1, lt=1 << 62)
    """Sample only this many rows, chosen by the seed. A higher limit includes the same rows."""
    split: tuple[str, ...] = ()
    """The split to sample. By default, those for training. Repeatable."""
    seed: int = 0
    """Decides which rows a limit chooses, and the seed of each request."""
    max_tokens: int = Field(default=2048, ge=1)
    """The most tokens in a response. Use the run's data.max_response_length."""
    temperature: float = Field(default=1.0, ge=0, allow_inf_nan=False)
    """The temperature of sampling."""
    top_p: float = Field(default=1.0, gt=0, le=1)
    """Sample from the likeliest tokens that add up to this probability."""
    top_k: int = Field(default=-1, ge=-1)
    """Sample from this many of the likeliest tokens, or from all with -1."""
    template_options: TemplateOptions = Field(default={})
    """verl's data.apply_chat_template_kwargs, as in --template-options.enable_thinking=false."""
    tools: Path | None = None
    """The tools of verl's tool rows: verl's tool config, or a JSON list."""
    scorer: tuple[str, ...] = ()
    """Your scorer, as FILE.py:FUNCTION, for the rows that were built with it. Repeatable."""
    strict: bool = False
    """Score as a run with --strict does."""
    opens_think: bool = False
    """Score as a run with --opens-think does."""
    concurrency: int = Field(default=64, ge=1, le=4096)
    """The most requests that are open at once."""
    timeout: float = Field(default=3600, gt=0, le=1e6)
    """The seconds to wait for the answer to one request."""
    store: str | None = None
    """A folder or fsspec URL. By default $RLPREP_STORE, or else ./rlprep-store."""

    @field_validator("split", "scorer", mode="before")
    @classmethod
    def _several(cls, value: Any) -> Any:
        return (value,) if isinstance(value, str) else value

    @field_validator("store", mode="before")
    @classmethod
    def _as_text(cls, value: Any) -> Any:
        return str(value) if isinstance(value, Path) else value

    @field_validator("endpoint")
    @classmethod
    def _plain_url(cls, url: str) -> str:
        form = r"https?://(?:[\w.-]+|\[[\da-fA-F:]+\])(?::(\d{1,5}))?(?:/[\w./~%-]*)?"
        if not (found := re.fullmatch(form, url)) or int(found[1] or 0) > 65_535:
            raise ValueError(
                "must be a URL such as http://HOST:8000/v1, with no password or query. "
                f"A key belongs in ${KEY}"
            )
        return url.rstrip("/").removesuffix("/chat/completions")


class ProfileSummary(BaseModel):
    """What `rlprep profile --json` prints. It counts the chosen rows, with earlier runs' work."""

    release: str
    model: str
    output: str
    rows: int
    responses: int
    """The scored responses: `passed`, `wrong` and `cut_off` together."""
    passed: int
    wrong: int
    cut_off: int
    pass_rate: float | None
    """The share of `responses` that pass. As in a build, a cut-off one counts as it scored."""
    overlong_prompts: int
    server_errors: int
    """Rows that lack responses because the server failed on them, or refused them."""
    unscored: int
    """Responses that are kept, and that the next run will score."""
    new_responses: int
    """How many responses this run received."""
    warnings: list[str]
    error: str | None = None
    """Why the run is incomplete, if it is."""
