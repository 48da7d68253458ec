"""A stage's work, sent once through Ray's object store and unpickled once by each worker."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import ray
from ray import cloudpickle

from rlprep.flows.quiet import keep_quiet
from rlprep.pipelines.errors import ServiceError
from rlprep.pipelines.stages.fingerprint import LIBRARIES, fingerprint


@dataclass(frozen=True)
class SharedWork:
    """Unpickles the work inside the task, where a failure is retried. Ray would do it before."""

    pickled: "ray.ObjectRef[bytes]"
    fingerprint: str

    def __call__(self, *arguments: object) -> Any:
        if self.fingerprint != _own_fingerprint():
            raise ServiceError(
                "A Ray worker has other code than this machine, and could give other rows. Install "
                f"the same versions on every node, of rlprep, {', '.join(LIBRARIES)}."
            )
        return _unpickled(self.pickled)(*arguments)


def share(work: Callable[..., Any]) -> SharedWork:
    pickled = cloudpickle.dumps(work)  # type: ignore[no-untyped-call]
    return SharedWork(ray.put(pickled), _own_fingerprint())


@cache
def _own_fingerprint() -> str:
    return fingerprint(None)


@lru_cache(maxsize=2)  # One stage feeds the next, so a worker has tasks of both.
def _unpickled(pickled: "ray.ObjectRef[bytes]") -> Any:
    # Unpickling imports the Hub's client, which would write signed URLs to Ray's logs.
    keep_quiet()
    return cloudpickle.loads(ray.get(pickled))
