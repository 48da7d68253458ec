"""The rows that a release left out, one at a time."""

from collections.abc import Iterator, Sequence

import polars as pl

from rlprep.pipelines.store.frames import REJECTED_TEXTS, WHOLE_MATCHES, holds, row_groups
from rlprep.pipelines.store.release import Release
from rlprep.schemas.manifest import Reason
from rlprep.schemas.row import REJECTED_ROW


def known_reasons(release: Release) -> list[str]:
    """Our reason codes, and any that a newer rlprep wrote into this release."""
    stored = (code for split in release.manifest.splits.values() for code in split.rejected)
    return list(dict.fromkeys(map(str, (*Reason, *stored))))


def read_rejected(
    release: Release,
    splits: Sequence[str] = (),
    reasons: Sequence[str] = (),
    text: str | None = None,
) -> tuple[int, Iterator[dict[str, object]]]:
    """How many rejected rows match, and those rows. Each file is read and checked when reached."""
    for name in splits:
        release.split(name)
    chosen = [
        each for name, each in release.manifest.splits.items() if not splits or name in splits
    ]
    wanted = {str(reason) for reason in reasons or (r for each in chosen for r in each.rejected)}
    files = [file for each in chosen for file in each.rejected_files]

    sought = holds(text, pl.col(REJECTED_TEXTS)) if text else pl.lit(True)

    def groups() -> Iterator[pl.DataFrame]:
        for group in row_groups(release, files, REJECTED_ROW):
            found = group.filter(pl.col("reason").is_in(wanted)) if reasons else group
            yield found.filter(sought).with_columns(WHOLE_MATCHES)

    counts = (split.rejected.get(reason, 0) for split in chosen for reason in wanted)
    total = sum(group.height for group in groups()) if text else sum(counts)
    return total, (row for group in groups() for row in group.iter_rows(named=True))
