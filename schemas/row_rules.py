"""The rules for a row of any kind of task. `build` and `check` both apply them.

They read the published columns, and these where a row has them: `agent_name`; `tools_kwargs`, as
JSON text; and `images`, `videos` and `audios`, as lists that hold each item's defect, or null.
"""

import json
from dataclasses import dataclass
from functools import partial

import polars as pl

from rlprep.schemas.rare_patterns import contains_rare
from rlprep.schemas.row import EXTRA_INFO
from rlprep.schemas.text_damage import (
    CHAT_MARKER,
    LOST_BACKSLASH,
    LOST_BACKSLASH_CLUE,
    LOST_BACKSLASH_IN_ANSWER,
    SPEAKER_CUE,
)

ROLES = ("system", "user", "assistant", "tool")
"""verl leaves roles to the chat template, and many templates silently drop any other role."""
MEDIA_TAGS = {"images": "<image>", "videos": "<video>", "audios": "<audio>"}
NO_BYTES = "has no bytes; a path alone would not reach the trainer"
UNDECODABLE = "can't be decoded as an image"
OVERSIZED = "is too large"
TOO_THIN = "is over 200 times as long as it is wide, which Qwen's image processors refuse"
TRUTH, NO_TRUTH = "reward_model.ground_truth", "was not found"

_EMPTY = "is missing or empty"
_LOST = r"has a control character where LaTeX lost a backslash, such as a form feed for \frac's \f"
_DOUBLE = "Double each backslash where the text was written, as JSON and Python strings need"
_INFO, _REWARD = pl.col("extra_info").struct, pl.col("reward_model").struct


@dataclass(frozen=True, eq=False)
class Rule:
    name: str
    field: str
    message: str
    holds: pl.Expr
    """A row for which this is null breaks the rule too."""
    detail: pl.Expr | None = None
    """The whole message, where it differs from row to row."""
    rejects: bool = True
    """False for a warning. The row is then published all the same."""

    def __str__(self) -> str:
        return f"{self.field} {self.message}"


def has_text(text: pl.Expr) -> pl.Expr:
    return text.str.contains(r"\S").fill_null(False)


def _truth_rules() -> tuple[Rule, ...]:
    truth, needs_none = _REWARD["ground_truth"], _REWARD["style"].eq_missing("model")
    return (
        Rule("truth_is_present", TRUTH, NO_TRUTH, truth.is_not_null() | needs_none),
        Rule("truth_has_text", TRUTH, NO_TRUTH, has_text(truth) | truth.is_null() | needs_none),
        Rule(
            "truth_keeps_backslashes",
            TRUTH,
            f"{_LOST}. {_DOUBLE}",
            ~truth.str.contains(LOST_BACKSLASH_IN_ANSWER).fill_null(False) | needs_none,
        ),
    )


def _prompt_rules() -> tuple[Rule, ...]:
    prompt, message = pl.col("prompt"), pl.element().struct
    role, content = message["role"], message["content"]
    no_content = f"has a message whose content {_EMPTY}"
    odd_role = f"has a message whose role is not one of {', '.join(ROLES)}"
    no_user = "has no user message"

    def rule(name: str, words: str, holds: pl.Expr) -> Rule:
        return Rule(name, "prompt", words, holds.fill_null(True))

    def each(holds: pl.Expr) -> pl.Expr:
        return prompt.list.eval(holds).list.all()

    def lacks(pattern: str) -> pl.Expr:
        return each(~content.str.contains(pattern)).fill_null(True)

    is_lost = partial(contains_rare, clue=LOST_BACKSLASH_CLUE, pattern=LOST_BACKSLASH)
    # A reward model's prompts are often transcripts, by design.
    is_transcript = _REWARD["style"].eq_missing("model")
    # A message under an unknown role may well be the user's, and breaks a rule of its own.
    is_others = role.is_in([name for name in ROLES if name != "user"]).fill_null(False)
    return (
        rule("prompt_is_present", no_content, prompt.is_not_null()),
        rule("prompt_has_messages", no_user, prompt.list.len() > 0),
        rule("content_is_present", no_content, each(content.is_not_null())),
        rule("content_has_text", no_content, each(content.str.contains(r"\S"))),
        rule("role_is_present", odd_role, each(role.is_not_null())),
        rule("role_is_known", odd_role, each(role.is_in(ROLES))),
        rule("user_speaks", no_user, ~each(is_others) | (prompt.list.len() == 0)),
        # verl closes that message and opens another, so the row runs, but not as a prefill.
        Rule(
            "assistant_is_not_last",
            "prompt",
            "ends with the assistant's own message, which verl won't continue",
            prompt.list.last().struct["role"].ne_missing("assistant"),
            rejects=False,
        ),
        Rule(
            "prompt_keeps_backslashes",
            "prompt",
            f"{_LOST}. {_DOUBLE}",
            each(~content.map_batches(is_lost, pl.Boolean, is_elementwise=True)).fill_null(True),
            rejects=False,
        ),
        # Such a row is sound under a template that adds nothing, or if it asks about the markers.
        Rule(
            "prompt_is_not_templated",
            "prompt",
            "already holds a chat template's markers, such as <|im_start|>, [INST] or a closing "
            "`Assistant:`, and verl will wrap it in the template again. Give each turn as a plain "
            "message with its role, or train with a chat template that adds nothing",
            lacks(CHAT_MARKER) & (lacks(SPEAKER_CUE) | is_transcript),
            rejects=False,
        ),
    )


def _media_rules() -> tuple[Rule, ...]:
    text = pl.col("prompt").list.eval(pl.element().struct["content"]).list.join("\n")
    counts = {column: pl.col(column).list.len().fill_null(0) for column in MEDIA_TAGS}
    tags = {column: text.str.count_matches(tag, literal=True) for column, tag in MEDIA_TAGS.items()}
    # In a row without any media, a tag is plain text.
    is_plain = (pl.sum_horizontal(counts.values()) == 0) | text.is_null()
    wrong_count = "images: {} of them, but the prompt has {} <image> tags"
    stray = "has <video> or <audio> beside images, which verl takes for a tag"

    def tagged(column: str, words: str, detail: pl.Expr | None = None) -> Rule:
        holds = is_plain | (tags[column] == counts[column])
        return Rule(f"{column}_match_tags", "prompt", words, holds, detail)

    def free_of(name: str, defect: str) -> Rule:
        found = pl.col("images").list.eval(pl.element().str.starts_with(defect).fill_null(False))
        place = found.list.arg_max()
        detail = pl.format(
            "images[{}] {}", place, pl.col("images").list.get(place, null_on_oob=True)
        )
        return Rule(name, "images", defect, ~found.list.any().fill_null(False), detail)

    mismatch = pl.format(wrong_count, counts["images"], tags["images"])
    return (
        tagged("images", "needs one <image> tag for each image", mismatch),
        tagged("videos", stray),
        tagged("audios", stray),
        free_of("images_have_bytes", NO_BYTES),
        free_of("images_decode", UNDECODABLE),
        free_of("images_fit", OVERSIZED),
        free_of("images_are_not_thin", TOO_THIN),
    )


def _tool_rules() -> tuple[Rule, ...]:
    def has_null(text: str) -> bool:
        return (tools := json.loads(text)) is None or None in tools.values()

    tools = pl.col("tools_kwargs")
    suspects = pl.when(tools.str.contains("null", literal=True)).then(tools)
    is_whole = ~suspects.map_elements(has_null, return_dtype=pl.Boolean).fill_null(False)
    return (
        Rule("agent_is_named", "agent_name", "is missing", pl.col("agent_name").is_not_null()),
        Rule("tools_have_arguments", "extra_info.tools_kwargs", "is null for a tool", is_whole),
    )


QUESTION_RULE = Rule(
    "question_has_text", "extra_info.question", _EMPTY, has_text(_INFO["question"])
)
TRUTH_RULES = _truth_rules()
VERL_RULES = (
    *_prompt_rules(),
    Rule("source_is_present", "data_source", _EMPTY, pl.col("data_source").is_not_null()),
    *_media_rules(),
    *_tool_rules(),
)
"""With `TRUTH_RULES`, these concern what verl reads, and so apply to anyone's file."""
RELEASE_RULES = (
    Rule("style_has_text", "reward_model.style", _EMPTY, has_text(_REWARD["style"])),
    Rule("source_has_text", "data_source", _EMPTY, has_text(pl.col("data_source"))),
    Rule("ability_has_text", "ability", _EMPTY, has_text(pl.col("ability"))),
    Rule("index_is_natural", "extra_info.index", "is missing or negative", _INFO["index"] >= 0),
    Rule(
        "meta_is_object",
        "extra_info.meta",
        "is not a JSON object",
        _INFO["meta"].str.starts_with("{"),
    ),
    *(
        Rule(f"{name}_is_present", f"extra_info.{name}", "is missing", _INFO[name].is_not_null())
        for name in EXTRA_INFO.names
    ),
)
"""What a release promises beyond verl's needs."""
