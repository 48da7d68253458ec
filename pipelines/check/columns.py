"""The faults that show in one file's schema, or between the schemas of several files."""

from collections.abc import Iterator, Mapping

from rlprep.pipelines.check.faults import REBUILD, Fault, FaultReport, Stage
from rlprep.pipelines.check.hf_types import (
    JSON,
    NULL,
    TEXTS,
    Feature,
    Features,
    ListOf,
    Unloadable,
    at,
    clashes,
    leaves,
    type_name,
)
from rlprep.pipelines.errors import suggestion

_KNOWN = {"data_source", "prompt", "ability", "reward_model", "extra_info", "agent_name"}
_MEDIA = {"images", "videos", "audios"}
_RESERVED = ("trace", "priority")
_TOOLS = ("extra_info", "tools_kwargs")
_MIX = "Build one `mix` of the files with rlprep"


def column_faults(features: Features) -> Iterator[Fault]:
    for column, leaf in leaves(features):
        if isinstance(leaf, Unloadable):
            message = f"`datasets` can't load the Arrow type {leaf.arrow_type}."
            yield Fault("unloadable_type", "load", column, message, "Store a struct or JSON text.")
        elif leaf == JSON:
            message = "Arrow's JSON type arrives decoded only from datasets 4.7 on."
            yield Fault("json_type", None, column, message, "Check the trainer's version.")
    yield from _shape_faults(features)
    for column in _RESERVED:
        if column in features:
            message = "verl passes columns to the agent loop by name, and this name is taken."
            yield Fault("reserved_column", "rollout", column, message, "Move it into extra_info.")
    if others := [name for name in features if name not in {*_KNOWN, *_MEDIA, *_RESERVED}]:
        message = "Columns that verl doesn't know become keyword arguments of the agent loop."
        remedy = "Drop them, or move them into extra_info, unless your own loop reads them."
        yield Fault("extra_columns", None, ", ".join(others), message, remedy)


def _shape_faults(features: Features) -> Iterator[Fault]:
    required: dict[str, Stage] = {
        "prompt": "read",
        "data_source": "reward",
        "reward_model": "reward",
    }
    for column, stage in required.items():
        if column not in features:
            message = f"The column is missing.{suggestion(column, features.keys() - _KNOWN)}"
            yield Fault("missing_column", stage, column, message, REBUILD)

    def wrong(stage: Stage, wanted: str, *path: str) -> Fault:
        message = f"It is {type_name(at(features, *path) or NULL)}, and verl needs {wanted}."
        return Fault("wrong_type", stage, ".".join(path), message, REBUILD)

    prompt = features.get("prompt", JSON)
    is_chat = isinstance(prompt, ListOf) and _has(prompt.item, "role", "content")
    if not (is_chat or prompt == JSON):
        yield wrong("rollout", "a list of messages with `role` and `content`", "prompt")
    if features.get("data_source", "string") not in TEXTS:
        yield wrong("reward", "text", "data_source")
    if not _has(features.get("reward_model", JSON), "ground_truth"):
        yield wrong("reward", "a struct with `ground_truth`", "reward_model")
    if (info := features.get("extra_info", NULL)) != NULL and not _has(info):
        yield wrong("read", "a struct", "extra_info")
    if (tools := at(features, *_TOOLS)) not in (None, NULL) and not _has(tools):
        yield wrong("rollout", "a struct, or Arrow's JSON type", *_TOOLS)
    for column in sorted(_MEDIA & features.keys()):
        if not isinstance(features[column], ListOf) and features[column] not in (NULL, JSON):
            yield wrong("read", "a list", column)


def _has(feature: Feature | None, *fields: str) -> bool:
    """JSON may hold anything, so only its rows can tell."""
    return feature == JSON or (isinstance(feature, dict) and feature.keys() >= set(fields))


def joint_findings(files: Mapping[str, Features], with_tools: set[str]) -> Iterator[FaultReport]:
    """Find what concatenation breaks. The files in `with_tools` have rows for a tool agent."""
    earlier: list[tuple[str, Features]] = []
    for file, features in files.items():
        faults: dict[str, Fault] = {}
        for other, theirs in earlier:
            for column, here, there in clashes(features, theirs):
                message = f"It is {here} here, and {there} in {other}, so the two can't be joined."
                remedy = f"{_MIX}, or cast this column to one type in both."
                faults.setdefault(column, Fault("type_clash", "load", column, message, remedy))
        yield from (FaultReport(file, fault) for fault in faults.values())
        # Shards of one set share a schema, and one of them can stand for the rest.
        if all(features != theirs for _, theirs in earlier):
            earlier.append((file, features))
    for file, features in files.items():
        for fault in _gaps(features, dict(earlier), has_tools=file in with_tools):
            yield FaultReport(file, fault)


def _gaps(
    features: Features, others: Mapping[str, Features], *, has_tools: bool
) -> Iterator[Fault]:
    """A column that only other files have becomes None here, and verl fails on that."""
    remedy = f"{_MIX}, which fills it in for every row."
    with_agent = next((file for file, theirs in others.items() if "agent_name" in theirs), None)
    if with_agent and "agent_name" not in features:
        message = f"Only other files, such as {with_agent}, have it, so these rows get None."
        yield Fault("null_agent", "rollout", "agent_name", message, remedy)
    ours = at(features, *_TOOLS)
    for file, theirs in others.items() if has_tools and ours != JSON else ():
        tools = at(theirs, *_TOOLS)
        if isinstance(tools, dict) and (lacking := [n for n in tools if at(ours, n) is None]):
            message = (
                f"Beside {file}, these rows get None for the tool {lacking[0]!r}. A call of it "
                "then gives the model an error text, and the rollout is scored all the same."
            )
            yield Fault("null_tool", "rollout", ".".join(_TOOLS), message, remedy)
            return
