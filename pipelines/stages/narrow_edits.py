"""Keeps an edit away from rows that share its plain id, and are published under extended ones.

Only all rows together show which those are, so in this rare case a build scans a second time.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from rlprep.pipelines.dataset.filters.edits import BY_PLAIN_ID, Edits
from rlprep.pipelines.dataset.member import Member
from rlprep.pipelines.stages.resolve import Plan
from rlprep.pipelines.stages.scan import Scan
from rlprep.pipelines.stages.tell_apart import changes_by_context, with_starts


def narrow_edits(plan: Plan, scans: Sequence[Scan]) -> Plan | None:
    """The plan with which to scan again, or None if no edit reached too far."""
    reached: dict[str, dict[int, str]] = defaultdict(dict)
    for scan, start in with_starts(scans):
        for tally in scan.tallies:
            if tally.startswith(BY_PLAIN_ID):
                _, plain, extended, row = tally.split()
                reached[plain][start + int(row) - scan.keys["row"][0]] = extended
    varied = [rows for rows in reached.values() if len(set(rows.values())) > 1]
    if not varied or (changes := changes_by_context(scans)) is None:
        return None
    renamed = set(changes.filter("is_renamed")["position"])
    spared = frozenset(rows[position] for rows in varied for position in rows.keys() & renamed)

    def narrowed(member: Member) -> Member:
        filters = (replace(f, spared=spared) if isinstance(f, Edits) else f for f in member.filters)
        return replace(member, filters=tuple(filters))

    return replace(plan, members=tuple(map(narrowed, plan.members))) if spared else None
