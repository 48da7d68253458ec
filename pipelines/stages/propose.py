"""Guesses a recipe for a dataset, and tries it on the first rows as a build would."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import ValidationError

from rlprep.pipelines.dataset.define import define
from rlprep.pipelines.errors import DataError, UsageError, first_line
from rlprep.pipelines.kinds.sample import Guess
from rlprep.pipelines.scaffold.guess import guess
from rlprep.pipelines.scaffold.look import ROWS, Look, look_in
from rlprep.pipelines.scaffold.open_keys import TriedRow, open_keys
from rlprep.pipelines.stages.preview import PreviewRow, Warn, first_rows
from rlprep.pipelines.staging import scratch_folder
from rlprep.schemas.dataset_spec import DatasetSpec


@dataclass(frozen=True)
class Proposal:
    look: Look
    guess: Guess
    example: PreviewRow | None = None
    """The first row that the guess would publish, if its open keys were accepted as they are."""
    tried: int = 0
    rejected: int = 0
    warnings: tuple[str, ...] = ()
    """What a build would warn of in those files and rows."""


def propose(data: DatasetSpec) -> Proposal:
    with scratch_folder() as scratch:
        look = look_in(data, scratch)
        guessed = guess(look)
        is_whole = guessed.is_verl or ("scorer" in guessed.keys and not guessed.lacking)
        if not is_whole or guessed.open.keys() & {"scorer", "answer_is"}:
            return Proposal(look, guessed, warnings=look.warnings)
        warnings = list(look.warnings)
        try:
            rows = _made(look, guessed, scratch, warnings.extend)
        except (DataError, UsageError, ValidationError) as error:
            key = "scorer" if guessed.is_verl else "question"
            guessed.open.setdefault(key, f"A build would stop: {first_line(error)}")
            return Proposal(look, guessed, warnings=look.warnings)
    kept = [shown for shown in rows if shown.status in ("scores", "not_scored")]
    faults = [shown.detail for shown in rows if shown.status in ("invalid", "unscorable")]
    for key, advice in open_keys(guessed, [TriedRow(shown.row) for shown in kept], faults):
        guessed.open.setdefault(key, advice)
    for warning, count in Counter(each for shown in kept for each in shown.warnings).items():
        warnings.append(f"In {count} of the first {len(rows)} rows, the {warning}.")
    example = next(iter(kept), None)
    return Proposal(look, guessed, example, len(rows), len(faults), tuple(dict.fromkeys(warnings)))


def _made(look: Look, guessed: Guess, scratch: Path, warn: Warn) -> list[PreviewRow]:
    given = look.data.model_dump(by_alias=True, exclude_unset=True)
    data = DatasetSpec.model_validate(given | guessed.keys)
    source = replace(define(data, look.name), splits=look.member.source.splits)
    member, split = replace(look.member, data=data, source=source), look.splits[0]
    return first_rows(member, split, split, ROWS, scratch, warn)
