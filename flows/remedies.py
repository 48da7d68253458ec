"""Rewords messages for the service's runs, whose options are fields and keys, not flags."""

import re

from prefect.context import FlowRunContext

from rlprep.schemas.profile import ProfileOptions
from rlprep.schemas.recipe import BuildOptions

_FIELDS = {name.strip("_") for name in (*BuildOptions.model_fields, *ProfileOptions.model_fields)}
# Indented lines and quotes hold a dataset's rows, and backticks a command, so these stay.
_KEPT = r"""(?m:^[ \t].*)|(?<!\w)'[^'\n]*'|"[^"\n]*"|`[^`\n]*`"""
_QUOTED_FLAG = r"`--(?P<quoted>\w[\w-]*) (?P<value>\w+)`"  # `--drop all`
# --max-invalid, --no-promote or --roles.math=training
_BARE_FLAG = r"(?<!\S)--(?P<no>no-)?(?P<bare>\w[\w-]*)(?:\.(?P<key>\w+)=(?P<item>\w+))?"


def with_fields(text: str) -> str:
    """The text with `max_invalid` for --max-invalid, and so for each flag that is a field."""
    reworded = re.sub(f"{_QUOTED_FLAG}|{_BARE_FLAG}|{_KEPT}", _field, text)
    return reworded.replace(" (FROM= for make)", "")


def for_this_run(text: str) -> str:
    """The text with fields if a deployment started this run, and with flags if a command did."""
    context = FlowRunContext.get()
    is_served = context and context.flow_run and context.flow_run.deployment_id
    return with_fields(text) if is_served else text


def _field(found: re.Match[str]) -> str:
    name = (found["quoted"] or found["bare"] or "").replace("-", "_")
    if name not in _FIELDS:
        return found[0]
    if key := found["key"]:
        item = found["item"] if found["item"] in ("true", "false") else f'"{found["item"]}"'
        return f'`{{"{key}": {item}}}`'
    value = "false" if found["no"] else found["value"]
    return f"`{name}: {value}`" if value else f"`{name}`"
