"""What a run shows of its release in Prefect's UI.

A run's page shows only each artifact's key and description, so those state the outcome. It cuts
each paragraph off after about 30 characters, so the figures come first.
"""

import re
import shlex
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from prefect import get_run_logger
from prefect.artifacts import Artifact, LinkArtifact, MarkdownArtifact, TableArtifact

from rlprep.flows.markdown import block, span
from rlprep.flows.server.links import release_url
from rlprep.pipelines.errors import RlprepError, counted, excerpt, first_line, redacted
from rlprep.pipelines.export.verl.overrides import plan_launch
from rlprep.pipelines.releases.summary import Summary
from rlprep.pipelines.store.rejected import read_rejected
from rlprep.pipelines.store.release import Release

_EXAMPLES_PER_REASON = 3
_EXAMPLE_WIDTH = 300


def record_release(release: Release, summary: Summary) -> None:
    try:
        if url := release_url(release.history.objects.url(""), summary.name, summary.version):
            get_run_logger().info("Read its report and its rows at %s", url)
        for artifact in artifacts(release, summary, url):
            artifact.create()
    except Exception as error:  # The release is published already, so the run must not fail.
        get_run_logger().warning("Some artifacts are missing: %s.", redacted(first_line(error)))


def artifacts(release: Release, summary: Summary, url: str | None = None) -> Iterator[Artifact]:
    """`url` is the release's page in the release browser, if one serves its store."""
    key = re.sub("[^a-z0-9]+", "-", summary.name.lower()).strip("-") or "dataset"
    rejected: Counter[str] = Counter()
    for split in summary.splits.values():
        rejected.update(split.rejected)
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in rejected.most_common())
    if len(rejected) > 1:
        reasons = f"{counted(rejected.total(), 'row')}.\n\n{reasons}"
    yield MarkdownArtifact(
        key=f"{key}-release",
        description=f"{summary.status.capitalize()}: {_rows(summary)}.\n\n"
        f"{span(summary.version)}{'' if summary.promoted else ', not promoted'}",
        markdown=_release_page(summary, url),
    )
    if url:
        yield LinkArtifact(
            key=f"{key}-report", description="Read the report and the rows.", link=url
        )
    yield TableArtifact(
        key=f"{key}-counts",
        description=f"Rejected: {reasons}." if rejected else "No row was rejected.",
        table=[
            {"split": name, "read": split.read, "published": split.published}
            | {str(reason): split.rejected.get(reason, 0) for reason in rejected}
            for name, split in summary.splits.items()
        ],
    )
    yield MarkdownArtifact(
        key=f"{key}-verl-args",
        description="verl's arguments for this version.",
        markdown=_verl_page(release),
    )
    # Examples need a download of the rejected rows, which an unchanged run must avoid.
    if rejected and summary.status == "published":
        yield MarkdownArtifact(
            key=f"{key}-rejected",
            description=f"{rejected.total():,} rejected, with examples.",
            markdown=_rejected_page(release, rejected),
        )


def headline(summary: Summary) -> str:
    return (
        f"{summary.status.capitalize()}{'' if summary.promoted else ', not promoted'}: "
        f"{summary.name}@{summary.version}, {_rows(summary)}."
    )


def _rows(summary: Summary) -> str:
    published = sum(split.published for split in summary.splits.values())
    read = sum(split.read for split in summary.splits.values())
    return f"{published:,} of {read:,} rows"


def _release_page(summary: Summary, url: str | None) -> str:
    parts = [span(f"{summary.name}@{summary.version}")]
    if url:
        parts.append(f"[Read the report and the rows]({url})")
    if summary.report:
        parts += ["## Report", block(summary.report)]
    parts += ["## Manifest", block(summary.manifest), "## Inputs"]
    for each in summary.inputs:
        pin = each.commit or each.location or each.kind
        parts.append(block(f"{each.dataset}\nat {pin}\nlicence: {each.license or 'not stated'}"))
    if summary.warnings:
        parts += ["## Warnings", *map(block, summary.warnings)]
    return "\n\n".join(parts)


def _verl_page(release: Release) -> str:
    try:
        launch = plan_launch([release])
    except RlprepError as error:  # For example, the release may be for evaluation only.
        return block(str(error))
    overrides = " \\\n".join(map(shlex.quote, launch.overrides))
    return "\n\n".join((block(overrides), "## Notes", block("\n".join(launch.notes))))


def _rejected_page(release: Release, counts: Counter[str]) -> str:
    parts = [f"See them all with {span(f'rlprep rejected {release.label}')}."]
    for reason, count in counts.most_common():
        parts.append(f"## {reason}: {count:,}")
        _, rows = read_rejected(release, reasons=[reason])
        for row in islice(rows, min(count, _EXAMPLES_PER_REASON)):
            lines = (f"{row['split']} row {row['row']}: {row['detail']}", row["question"] or "")
            parts.append(block("\n".join(excerpt(str(line), _EXAMPLE_WIDTH) for line in lines)))
    return "\n\n".join(parts)
