"""Rewords messages for the service's runs, whose options are fields and keys, not flags."""

import re

from prefect.context import FlowRunContext

from rlprep.schemas.profile import ProfileOptions
from rlprep.schemas.recipe import BuildOptions

_FIELDS = {name.strip("_") for name in (*BuildOptions.model_fields, *ProfileOptions.model_fields)}
# Indented lines and quoted text hold a dataset's rows, and a command keeps its flags.
_KEPT = r"""(?m:^[ \t].*)|(?<!\w)'[^'\n]*'|"[^"\n]*"|`[^`\n]*`"""
_FLAG = r"`--(\w[\w-]*) (\w+)`|(?<!\S)--(no-)?(\w[\w-]*)(?:\.(\w+)=(\w+))?"


def with_fields(text: str) -> str:
    """The text with `max_invalid` for --max-invalid, and so for each flag that is a field."""
    return re.sub(f"{_FLAG}|{_KEPT}", _field, text).replace(" (FROM= for make)", "")


def for_this_run(text: str) -> str:
    """The text with fields if a deployment started this run, and with flags if a command did."""
    context = FlowRunContext.get()
    is_served = context and context.flow_run and context.flow_run.deployment_id
    return with_fields(text) if is_served else text


def _field(found: re.Match[str]) -> str:
    flag_with_value, value, negated, flag, key, item = found.groups()
    name = (flag_with_value or flag or "").replace("-", "_")
    if name not in _FIELDS:
        return found[0]
    if key:
        item = item if item in ("true", "false") else f'"{item}"'
        return f'`{{"{key}": {item}}}`'
    value = "false" if negated else value
    return f"`{name}: {value}`" if value else f"`{name}`"
