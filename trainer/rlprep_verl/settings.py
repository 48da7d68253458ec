"""Checking the keywords that a run gives to `compute_score`."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from rlprep_verl.grade import ScorerError

_SWITCHES = {"true": True, "1": True, "false": False, "0": False, "none": False}


def is_on(name: str, value: object) -> bool:
    """Hydra hands a quoted `"false"` over as text, which Python would take for true."""
    if (switch := _SWITCHES.get(str(value).lower())) is None:
        raise ScorerError(f"{name} must be true or false, not {value!r}.")
    return switch


def number_setting(
    settings: Mapping[str, Any], name: str, default: int, *, above: int = 0, most: int = 10_000_000
) -> float:
    if (value := settings.get(name)) is None:
        return default
    with suppress(TypeError, ValueError, OverflowError):
        if above < float(value) <= most:
            return float(value)
    raise ScorerError(f"{name} must be a number above {above} and at most {most}, not {value!r}.")
