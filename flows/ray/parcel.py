"""A stage's work, sent once through Ray's object store and opened once by each worker."""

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
class Parcel:
    """Stands for the work. Ray would unpickle it before the task, where no fault is retried."""

    pickled: "ray.ObjectRef[bytes]"
    code: str

    def __call__(self, *arguments: object) -> Any:
        if self.code != _code():
            raise ServiceError(
                "A Ray worker has other code than this machine, and could give other rows. Install "
                f"the same versions on every node, of rlprep, {', '.join(LIBRARIES)}."
            )
        return _opened(self.pickled)(*arguments)


def parcel(work: Callable[..., Any]) -> Parcel:
    pickled = cloudpickle.dumps(work)  # type: ignore[no-untyped-call]
    return Parcel(ray.put(pickled), _code())


@cache
def _code() -> str:
    return fingerprint(None)


@lru_cache(maxsize=2)  # One stage feeds the next, so a worker has tasks of both.
def _opened(pickled: "ray.ObjectRef[bytes]") -> Any:
    # Before the Hub's client is imported, which would write signed URLs to Ray's logs.
    keep_quiet()
    return cloudpickle.loads(ray.get(pickled))
