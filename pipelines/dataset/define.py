"""Finds or makes the source that a recipe describes, without contacting any service."""

import re
from dataclasses import replace
from pathlib import PurePosixPath

import polars as pl

from rlprep.pipelines.dataset.mapped.source import mapped_source
from rlprep.pipelines.dataset.source_file import load_source
from rlprep.pipelines.dataset.verl.rows import passthrough
from rlprep.pipelines.errors import UsageError, suggestion
from rlprep.pipelines.kinds import is_installed, scorer_names
from rlprep.pipelines.own_scorers.pin import pin_scorer
from rlprep.pipelines.source import ANY, Source, Transform
from rlprep.pipelines.sources import find_source
from rlprep.schemas.dataset_ref import BuiltInSource, DataFiles, HubDataset, SourceFile
from rlprep.schemas.dataset_spec import DatasetSpec
from rlprep.schemas.values import is_hub_id
from rlprep_verl.registry import is_path


def define(data: DatasetSpec, name: str | None) -> Source:
    """The source for one dataset. `name` is what the user calls data that has no Hub id."""
    if data.scorer and is_path(data.scorer):
        data = data.model_copy(update={"scorer": pin_scorer(data.scorer).name})
    hint = suggestion(data.scorer or "", scorer_names(), likeness=0.8)
    if data.scorer and hint and not is_installed(data.scorer):
        raise UsageError(f"No scorer is called {data.scorer!r}.{hint}")
    match data.ref:
        case SourceFile(path):
            source = load_source(path, data)
            if not (data.from_ or is_hub_id(source.repo)):
                raise UsageError(
                    f"{data.dataset} names no Hub dataset. Say what it reads with --from."
                )
        case HubDataset() | DataFiles():
            name = hub_id(data) or name or _file_stem(data)
            verl_rows = Source(name=name, columns={"prompt": ANY}, transform=passthrough)
            source = mapped_source(data, name) if data.maps_columns else verl_rows
        case _:
            source = find_source(str(data.dataset))
    if data.sample and not isinstance(data.ref, BuiltInSource):
        raise UsageError("Only built-in sources have sample rows.")
    source = _reworded(source, data)
    if is_path(source.scorer or ""):
        raise UsageError(
            f"The source {source.name} gives a path as its scorer. Name the scorer's file with "
            "`scorer` in a recipe, or with --scorer."
        )
    if isinstance(source.transform, Transform) and not source.scorer:
        raise UsageError(f"The source {source.name} names no scorer.")
    return source


def hub_id(data: DatasetSpec) -> str | None:
    """The Hub repository that `from` names, if it names one."""
    return ref.hub_id if isinstance(ref := data.ref, HubDataset | SourceFile) else None


def _file_stem(data: DatasetSpec) -> str:
    place = data.from_ if isinstance(data.from_, str) else ""
    if not re.fullmatch(r"[\w -]+", stem := PurePosixPath(place).name.partition(".")[0], re.ASCII):
        raise UsageError("The key 'name' is missing. Give one as OWNER/NAME.")
    return stem.replace(" ", "-")


def _reworded(source: Source, data: DatasetSpec) -> Source:
    """The source, with the recipe's prompt wording, scorer and labels in place of its own."""
    transform = source.transform
    if data.instruction is not None:
        if not isinstance(transform, Transform):
            raise UsageError(
                "These rows bring their own prompts, so 'instruction' can't be replaced."
            )
        # The source's answer format belonged to the instruction that is being replaced.
        transform = replace(transform, messages=None)
        source = replace(source, instruction=data.instruction, answer_format=None)
    if data.data_source and isinstance(transform, Transform):
        transform = replace(transform, data_source=pl.lit(data.data_source))
    keys = ("system", "scorer", "answer_format", "data_source", "ability")
    changes = {key: value for key in keys if (value := getattr(data, key)) is not None}
    return replace(source, transform=transform, **changes)
