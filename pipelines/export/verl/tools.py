"""The overrides that give verl's agent loop the tools that the rows call."""

import json
import re
from collections.abc import Sequence
from typing import Any

from rlprep.pipelines.errors import UsageError
from rlprep.pipelines.export.verl.hydra import quoted
from rlprep.pipelines.store.frames import row_groups
from rlprep.pipelines.store.release import Release
from rlprep.pipelines.tokens.tools import read_tools
from rlprep.schemas.row import row_schema
from rlprep_verl.tools import CONFIG, CONFIG_VARIABLE

_TURNS = "actor_rollout_ref.rollout.multi_turn"
_REVEALS = (
    "rlprep_verl's tool tells the model, once in a rollout, whether one number is the answer. It "
    "pays nothing, but gives a second guess, in validation too."
)


def tool_overrides(
    releases: Sequence[Release], config: str | None
) -> tuple[dict[str, str], list[str]]:
    """The value for each Hydra key, and notes for the user. `config` is a path on the nodes."""
    with_tools = [release for release in releases if "tools" in release.manifest.features]
    if config is not None and not (with_tools and config.strip()):
        raise UsageError("--tool-config needs a file's path, and a release that has tool rows.")
    if not with_tools:
        return {}, []
    names = {name for release in with_tools for name in _tool_names(release)}
    listed = ", ".join(sorted(names)) or "their tools"
    needs = f"verl ships no tool for these rows: it needs {listed}"
    if config:
        path = quoted(config)
        notes = [f"{needs} in {config}. Every node needs that file and the classes that it names."]
    elif _ours_fits(with_tools, names):
        path = _our_config()
        notes = [
            f"{needs}, which these overrides take from rlprep_verl.",
            f"{_REVEALS} To use your own, add --tool-config PATH.",
        ]
    else:
        remedy = "Add --tool-config PATH, or calls get only an error in reply."
        return {}, [f"{needs} in {_TURNS}.tool_config_path. {remedy}"]
    notes.append(f"Unless the model writes calls as Hermes and Qwen2.5 do, set {_TURNS}.format.")
    return {f"{_TURNS}.enable": "true", f"{_TURNS}.tool_config_path": path}, notes


def _tool_names(release: Release) -> set[str]:
    """The manifest doesn't name the tools, so the rows are read."""
    names: set[str] = set()
    shards = [shard for split in release.manifest.splits.values() for shard in split.shards]
    for rows in row_groups(release, shards, row_schema(()), ["extra_info"]):
        if "tools_kwargs" in (info := rows["extra_info"].struct).fields:
            for text in set(info.field("tools_kwargs").to_list()):
                names.update(json.loads(text or "{}"))
    return names


def _ours_fits(releases: Sequence[Release], names: set[str]) -> bool:
    """Lengths that were counted with other schemas show that the user has a config of their own."""
    ours: list[Any] = read_tools(str(CONFIG))
    counted = [found.tools for r in releases if (found := r.findings.curation.length)]
    has_others = any(tools and tools != ours for tools in counted)
    return names == {tool["function"]["name"] for tool in ours} and not has_others


def _our_config() -> str:
    """A node's own copy, which our plugin names there. Without the plugin, this machine's copy."""
    fallback = "" if re.search(r"""['"\\$]""", str(CONFIG)) else f",'{CONFIG}'"
    return f'"${{oc.env:{CONFIG_VARIABLE}{fallback}}}"'
