"""Showing that a user's code gives the same rows on every node as on the coordinator.

It can read anything, such as a variable or the files of a glob, so only its rows can show that.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from rlprep.pipelines.dataset.member import Member
from rlprep.pipelines.errors import UsageError
from rlprep.pipelines.read.chunks import Chunk
from rlprep.pipelines.runner import Cluster, with_retries
from rlprep.pipelines.source import Record

COMPARED_ROWS = 100


def compared(
    cluster: Cluster, members: Sequence[Member], chunks: Iterable[tuple[int, Chunk]]
) -> Iterator[tuple[int, Chunk]]:
    """Pass the chunks on, comparing the first of each split, as each split may run other code."""
    for which, chunk in chunks:
        if (member := members[which]).runs_own_code and chunk.first_row == 0:
            expected = with_retries(partial(_first_rows, member, chunk))
            cluster.check_nodes(partial(_check_gives, member, chunk, expected))
        yield which, chunk


def _first_rows(member: Member, chunk: Chunk) -> list[Record]:
    return next(member.drafts(chunk, COMPARED_ROWS)).drafts.to_dicts()


def _check_gives(member: Member, chunk: Chunk, expected: list[Record]) -> None:
    for number, (ours, theirs) in enumerate(zip(expected, _first_rows(member, chunk), strict=True)):
        if difference := _difference(ours, theirs):
            raise UsageError(
                f"{member.data.dataset} gives other rows there than on this machine: "
                f"{chunk.file.split} row {number} {difference}. A node has its own environment "
                "variables, and gets only the files whose relative path stands in the code as one "
                "string. Name each file so, write other values into the code, and seed anything "
                "random by the row. Or build without --ray."
            )


def _difference(ours: Record, theirs: Record) -> str | None:
    """Values are not quoted, as they may be secret. Faults hold paths, so any two are equal."""
    if theirs.get("fault"):
        return None if ours.get("fault") else f"is invalid only there ({theirs['fault']})"
    if ours.get("fault"):
        return f"is invalid only here ({ours['fault']})"
    fields = [name for name in ours | theirs if ours.get(name) != theirs.get(name)]
    return f"differs in {', '.join(fields)}" if fields else None
