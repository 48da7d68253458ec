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

TaskOptions = dict[str, Any]


def cpu_count() -> int:
    return sum(map(_cpus, _nodes()))


def run_on_each_node(
    function: Callable[..., Any], *arguments: object, **options: Any
) -> list[tuple[str, "ray.ObjectRef[Any]"]]:
    """Start the function on every node. Returns each node's address and future result."""
    task = ray.remote(function)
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


def python_options() -> TaskOptions:
    """Choose the workers' Python: Ray's own if it has rlprep, or else the one at our path.

    verl's clusters start Ray in verl's environment, whose libraries are too old for rlprep.
    """
    python = sys.executable

    # A nested function is pickled by value, so a node can run it without rlprep.
    def probe() -> tuple[bool, bool]:
        return any(distributions(name="rlprep")), os.access(python, os.X_OK)

    found = [(address, *ray.get(answer)) for address, answer in run_on_each_node(probe)]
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
    """The nodes that can take a task."""
    nodes = ray.nodes()  # type: ignore[no-untyped-call]
    return [node for node in nodes if node["Alive"] and _cpus(node)]


def _cpus(node: dict[str, Any]) -> int:
    return int(node["Resources"].get("CPU", 0))
