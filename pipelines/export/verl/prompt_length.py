"""The overrides that make room for every prompt, as the releases' builds counted them."""

from collections.abc import Sequence

from rlprep.pipelines.export.verl.hydra import literal
from rlprep.pipelines.store.release import Release
from rlprep.schemas.findings import LengthFindings

_CUT = "set data.max_prompt_length yourself: verl cuts longer prompts with only a warning."


def length_overrides(releases: Sequence[Release]) -> tuple[dict[str, object], list[str]]:
    """The value for each Hydra key, and notes for the user."""
    counts = {
        release.label: found for release in releases if (found := release.findings.curation.length)
    }
    if difference := _difference(counts):
        return {}, [f"{difference}. Build them alike, or {_CUT}"]
    values: dict[str, object] = {}
    notes = []
    longest = [n for release in releases for n in release.findings.longest_prompts.values()]
    with_schemas = {label for label, found in counts.items() if found.tools}
    without_schemas = [
        r.label for r in releases if "tools" in r.manifest.features and r.label not in with_schemas
    ]
    if longest and without_schemas:
        notes.append(f"{without_schemas[0]} was counted without its tools' schemas, so {_CUT}")
    elif len(longest) == sum(len(release.manifest.splits) for release in releases):
        values["data.max_prompt_length"] = max(longest)
    else:
        notes.append(f"Not every prompt's length was counted, so {_CUT}")
    if found := next(iter(counts.values()), None):
        for name, value in found.template_options.items():
            values[f"++data.apply_chat_template_kwargs.{name}"] = literal(value)
        # verl's filter assumes 14, whatever the model, while its rollout asks the processor.
        patch_size = found.image_patch_size
        if patch_size and any("images" in release.manifest.features for release in releases):
            values["data.image_patch_size"] = patch_size
        notes.append(f"Prompt lengths hold for the tokenizer of {_tokenizer(found)}.")
        if tools := [tool["function"]["name"] for tool in found.tools or ()]:
            notes.append(
                f"They include the schemas of {', '.join(tools)}: give the same tools in "
                "actor_rollout_ref.rollout.multi_turn.tool_config_path."
            )
    return values, notes


def _difference(counts: dict[str, LengthFindings]) -> str | None:
    """How the releases were counted differently, if so. A run can count in only one way."""
    labels = list(counts)
    for label in labels[1:]:
        first, other = counts[labels[0]], counts[label]
        start = f"{labels[0]} and {label} were counted with different"
        if first.tokenizer.digest != other.tokenizer.digest:
            return f"{start} tokenizers, {_tokenizer(first)} and {_tokenizer(other)}"
        if first.template_options != other.template_options:
            return f"{start} template options"
        if first.tools != other.tools:
            return f"{start} tools"
    return None


def _tokenizer(found: LengthFindings) -> str:
    pinned = found.tokenizer
    if pinned.commit:
        return f"{pinned.name}@{pinned.commit[:12]}"
    return f"{pinned.name} (digest {pinned.digest})"
