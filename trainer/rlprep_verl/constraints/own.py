"""A user's own kinds of constraint, which a package registers as entry points."""

import os
import pkgutil
from collections.abc import Callable
from functools import cache
from typing import Any

from rlprep_verl.entry_points import registered
from rlprep_verl.grade import ScorerError
from rlprep_verl.workers.pool import pool

ENTRY_POINTS = "rlprep_verl.constraints"


@cache
def installed() -> dict[str, set[str]]:
    return registered(ENTRY_POINTS)


def function_of(kind: str) -> Any:
    target, *others = sorted(installed()[kind])
    if others:
        raise ScorerError(f"Both {target} and {others[0]} are called {kind}. Uninstall one.")
    try:
        return pkgutil.resolve_name(target)
    except Exception as error:
        raise ScorerError(f"{target}, which checks {kind}, can't be loaded: {error!r}") from error


def is_met(kind: str, response: str, arguments: dict[str, Any], seconds: float) -> bool:
    """The function runs in a worker, so that the deadline holds for it."""
    return bool(pool(f"{__name__}:load", kind, label=kind).call(seconds, response, arguments))


def load(kind: str) -> Callable[[str, dict[str, Any]], bool]:
    os.dup2(2, 1)  # A check may print, and the caller's stdout may be for JSON.
    function = function_of(kind)

    def check(response: str, arguments: dict[str, Any]) -> bool:
        if (verdict := function(response, **arguments)) not in (True, False):
            raise TypeError(f"It must return True or False, not {verdict!r:.80}.")
        return bool(verdict)

    return check
