"""The overrides that make room for every prompt, as the releases' builds counted them."""

from collections.abc import Sequence
from typing import Any

from rlprep.pipelines.export.verl.hydra import literal
from rlprep.pipelines.store.release import Release

_CUT = "set data.max_prompt_length yourself: verl cuts longer prompts with only a warning."


def length_overrides(releases: Sequence[Release]) -> tuple[dict[str, object], list[str]]:
    """Values by Hydra key, and notes for the user."""
    counts: dict[str, Any] = {
        release.label: facts
        for release in releases
        if (facts := release.findings.curation.get("length"))
    }
    if difference := _difference(counts):
        return {}, [f"{difference}. Build them alike, or {_CUT}"]
    values: dict[str, object] = {}
    notes = []
    longest = [n for release in releases for n in release.findings.longest_prompts.values()]
    without_schemas = [
        release.label
        for release in releases
        if "tools" in release.manifest.features and not counts.get(release.label, {}).get("tools")
    ]
    if longest and without_schemas:
        notes.append(f"{without_schemas[0]} was counted without its tools' schemas, so {_CUT}")
    elif len(longest) == sum(len(release.manifest.splits) for release in releases):
        values["data.max_prompt_length"] = max(longest)
    else:
        notes.append(f"Not every prompt's length was counted, so {_CUT}")
    if facts := next(iter(counts.values()), None):
        for name, value in facts["template_options"].items():
            values[f"++data.apply_chat_template_kwargs.{name}"] = literal(value)
        notes.append(f"Prompt lengths hold for the tokenizer of {_tokenizer(facts)}.")
        if tools := [tool["function"]["name"] for tool in facts["tools"] or ()]:
            notes.append(
                f"They include the schemas of {', '.join(tools)}: give the same tools in "
                "actor_rollout_ref.rollout.multi_turn.tool_config_path."
            )
    return values, notes


def _difference(counts: dict[str, Any]) -> str | None:
    """A run has one tokenizer, one set of options and one of tools."""
    labels = list(counts)
    for label in labels[1:]:
        first, other = counts[labels[0]], counts[label]
        start = f"{labels[0]} and {label} were counted with different"
        if first["tokenizer"]["digest"] != other["tokenizer"]["digest"]:
            return f"{start} tokenizers, {_tokenizer(first)} and {_tokenizer(other)}"
        for key in "template_options", "tools":
            if first[key] != other[key]:
                return f"{start} {key.replace('_', ' ')}"
    return None


def _tokenizer(facts: Any) -> str:
    pinned = facts["tokenizer"]
    if pinned["commit"]:
        return f"{pinned['name']}@{pinned['commit'][:12]}"
    return f"{pinned['name']} (digest {pinned['digest']})"
