"""A cluster's nodes, and the Python in which their workers find rlprep."""

import os
import shlex
import sys
from collections.abc import Callable
from importlib.metadata import distributions
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from rlprep.pipelines.errors import ServiceError

BuildOptions = dict[str, Any]
"""Of a Ray task."""


def cpu_count() -> int:
    return sum(map(_cpus, _nodes()))


def ask_each(
    question: Callable[..., Any], *arguments: object, **options: Any
) -> list[tuple[str, "ray.ObjectRef[Any]"]]:
    """Each node's address, and its answer to come."""
    task = ray.remote(question)
    return [
        (
            node["NodeManagerAddress"],
            task.options(
                num_cpus=0,  # A node that is busy training must not hold up the others.
                scheduling_strategy=NodeAffinitySchedulingStrategy(node["NodeID"], soft=True),
                **options,
            ).remote(*arguments),
        )
        for node in _nodes()
    ]


def with_rlprep() -> BuildOptions:
    """Ray's own Python if it has rlprep, or else the one at the path of ours.

    verl's clusters start Ray in verl's environment, whose libraries are too old for rlprep.
    """
    python = sys.executable

    # Nested, so that it is sent whole and imports nothing of ours.
    def look() -> tuple[bool, bool]:
        return any(distributions(name="rlprep")), os.access(python, os.X_OK)

    found = [(address, *ray.get(answer)) for address, answer in ask_each(look)]
    if all(has_rlprep for _, has_rlprep, _ in found):
        return {}
    if lacking := [address for address, _, has_python in found if not has_python]:
        raise ServiceError(
            f"Not every node has rlprep in the environment that Ray was started in, and the Ray "
            f"node {lacking[0]} has no {python} either. Install rlprep[ray] at that path on every "
            "node."
        )
    return {"runtime_env": {"py_executable": shlex.quote(python)}}


def _nodes() -> list[dict[str, Any]]:
    """Those that can take a task."""
    nodes = ray.nodes()  # type: ignore[no-untyped-call]
    return [node for node in nodes if node["Alive"] and _cpus(node)]


def _cpus(node: dict[str, Any]) -> int:
    return int(node["Resources"].get("CPU", 0))
