"""Checks that rlprep will read what a script's own lines load."""

from pathlib import Path

from rlprep.pipelines.dataset.script.rows import BEFOREHAND, Load
from rlprep.pipelines.dataset.script.unknown import Refusal, Unknown, cause
from rlprep.schemas.dataset_spec import DatasetSpec
from rlprep.schemas.values import is_hub_id


def one_input(loads: list[Load]) -> Load:
    first, *others = loads
    for load in first, *others:
        for key, value in load.options.items():
            if isinstance(value, Unknown) and key not in ("data_files", "data_dir"):
                raise cause(value)
    for load in others:
        keys = {*first.options, *load.options} - {"data_files", "data_dir"}
        if load.hub_id != first.hub_id or any(
            first.options.get(k) != load.options.get(k) for k in keys
        ):
            why = "reads a second dataset or config. Build each by itself, and join them in a mix"
            raise Refusal(load.line, why)
    return first


def config_of(load: Load, data: DatasetSpec | None) -> str | None:
    """The config that the script reads. Its other options must be matched by the recipe's."""
    origin = data.from_ if data else None
    for key, value in load.options.items():
        if key in ("data_files", "data_dir"):
            if load.hub_id and not origin:
                raise Refusal(load.line, f"picks files with `{key}`. Name them with --from")
        elif key in ("revision", "field"):
            is_moot = key == "revision" and origin and not is_hub_id(str(origin))
            if not (is_moot or getattr(data, key, None)):
                raise Refusal(load.line, f"sets `{key}`. Give `{key}: {value}` in a recipe too")
        elif key != "name":
            raise Refusal(load.line, f"sets `{key}`, which rlprep can't apply. {BEFOREHAND}")
    has_configs = not origin or (
        isinstance(origin, str)
        and (
            Path(origin, "README.md").is_file() or (is_hub_id(origin) and not Path(origin).exists())
        )
    )
    return load.options.get("name") if has_configs and not (data and data.config) else None
