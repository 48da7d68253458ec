"""Turning `path/to/file.py:function` into the name that rows carry, without running the file."""

import hashlib
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from rlprep.pipelines.errors import UsageError
from rlprep.pipelines.read.bundle import bundle
from rlprep.schemas.manifest import OwnScorer
from rlprep.schemas.values import scorer_text

_DIGITS = 8


def pin_scorer(scorer: str) -> OwnScorer:
    """`scorer` has the form `FILE.py:FUNCTION`."""
    file, _, function = scorer.rpartition(":")
    path = Path(file).expanduser().absolute()
    if (sha256 := checksum(path)) is None:
        raise UsageError(f"The scorer's file {path} is missing, or can't be read.")
    # The checksum tells apart the many functions that are called reward.py:compute_score.
    name = re.sub(r"[^\w-]", "_", f"{path.stem}-{function}-{sha256[:_DIGITS]}", flags=re.ASCII)
    return OwnScorer(name=name, file=str(path), function=function, sha256=sha256)


def pin_flag(text: str) -> OwnScorer:
    """The file that a command's --scorer names."""
    try:
        if ":" in scorer_text(text):
            return pin_scorer(text)
    except ValueError:
        pass
    raise UsageError("--scorer takes a file and its function, as path/to/file.py:function.")


def checksum(path: Path) -> str | None:
    """A digest of the file and the modules beside it that it imports, or None if unreadable."""
    try:
        if not path.is_file():
            return None
        files = bundle(path).files
    except (OSError, ValueError):
        return None
    code = {n: hashlib.sha256(data).hexdigest() for n, data in files.items() if n.endswith(".py")}
    own = code.pop(path.name, "")
    return hashlib.sha256(json.dumps([own, sorted(code.items())]).encode()).hexdigest()


def distinct(scorers: Iterable[OwnScorer], remedy: str) -> tuple[OwnScorer, ...]:
    """One scorer for each name. Equal code in two folders may read other data, so it is refused."""
    by_name: dict[str, OwnScorer] = {}
    for scorer in scorers:
        first = by_name.setdefault(scorer.name, scorer)
        if (first.score_range or (0, 1)) != (scorer.score_range or (0, 1)):
            raise UsageError(
                f"The scorer {scorer.name} is given two values of 'score_range'. Give it one."
            )
        if _place(first) != _place(scorer):
            raise UsageError(
                f"Two scorers are called {scorer.name}: {first.file or 'an installed one'} and "
                f"{scorer.file or 'an installed one'}. {remedy}"
            )
    return tuple(by_name.values())


def _place(scorer: OwnScorer) -> tuple[Path | None, str | None]:
    return Path(scorer.file).resolve() if scorer.file else None, scorer.function


def as_option(scorers: Iterable[OwnScorer]) -> list[dict[str, Any]]:
    """The value for `compute_score`'s `own_scorers`, which makes it run these files."""
    return [scorer.model_dump(mode="json", exclude_none=True) for scorer in scorers]
