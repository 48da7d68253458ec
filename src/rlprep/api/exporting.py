"""`rlprep.export`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from rlprep.api.release import Location, Release, as_texts, stored
from rlprep.pipelines.errors import UsageError
from rlprep.pipelines.export.reward import RewardOptions
from rlprep.pipelines.export.write import Export, Target, write_export

Several = Location | Sequence[Location]


def export(
    release: str | Release,
    folder: Location,
    target: Target,
    *,
    rollouts: Several = (),
    scorer: Several = (),
    scorer_file: Several = (),
    strict: bool = False,
    opens_think: bool = False,
    sandbox_fusion_url: str | None = None,
    judge_endpoint: str | None = None,
    judge_model: str | None = None,
    store: Location | None = None,
) -> Export:
    """Write a release into a local folder for another trainer, with one file for each split.

    `target` is the command's `--for`, and the keywords are its other options. The result has the
    files, and the lines that launch the trainer.
    """
    if target not in get_args(Target):
        raise UsageError(f"Can't export for {target!r}. Choose from {', '.join(get_args(Target))}.")
    if not (place := os.fspath(folder)) or "://" in place:
        raise UsageError("An export goes into a local folder. Name one, and copy it afterwards.")
    return write_export(
        stored(release, store),
        Path(os.path.expanduser(place)).absolute(),  # noqa: PTH111  Path's raises for `~nobody`.
        target,
        RewardOptions(strict, opens_think, sandbox_fusion_url, judge_endpoint, judge_model),
        scorers=as_texts(scorer),
        scorer_files=as_texts(scorer_file),
        rollouts=as_texts(rollouts),
    )
