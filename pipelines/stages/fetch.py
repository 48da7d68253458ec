"""Fetch: prepare the steps, download the files, and cut them into chunks."""

from collections.abc import Iterator
from contextlib import closing
from itertools import islice

from rlprep.pipelines.read.chunks import Chunk, numbered_chunks
from rlprep.pipelines.runner import Runner
from rlprep.pipelines.stages.resolve import Plan
from rlprep.pipelines.stages.site import Site


def load_steps(plan: Plan, runner: Runner) -> None:
    """Prepare the steps, before they are handed to the workers."""
    if loading := [step for step in plan.steps if step.inputs() is not None]:
        runner.map("load", lambda step: step.load(), loading)


def fetch_chunks(plan: Plan, site: Site) -> Iterator[tuple[int, Chunk]]:
    """The chunks to scan, each with its member's number.

    Later files are fetched while the first are scanned.
    """
    files = [(member, file) for member in plan.members for file in member.input.files]
    with closing(site.fetch(files)) as fetched:
        for which, member in enumerate(plan.members):
            own = islice(fetched, len(member.input.files))
            yield from ((which, chunk) for chunk in numbered_chunks(own))
