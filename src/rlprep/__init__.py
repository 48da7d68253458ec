"""Training data for verl that loads, can be scored, never changes and accounts for every row.

    release = rlprep.build("openai/gsm8k", store="s3://bucket/data")
    release.train_files

The names in `__all__` are the public interface. Each is imported when it is first used, so
`import rlprep` loads no data library.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from rlprep._versions import check_trainer_version

if TYPE_CHECKING:
    from rlprep.api.auditing import audit
    from rlprep.api.building import build
    from rlprep.api.checking import check
    from rlprep.api.comparing import diff
    from rlprep.api.exporting import export
    from rlprep.api.profiling import profile
    from rlprep.api.release import Release, load
    from rlprep.pipelines.errors import RlprepError as Error
    from rlprep.pipelines.source import Skip, Source, Transform

__all__ = [
    "Error",
    "Release",
    "Skip",
    "Source",
    "Transform",
    "audit",
    "build",
    "check",
    "diff",
    "export",
    "load",
    "profile",
]

_PLACES = {
    "Error": ("pipelines.errors", "RlprepError"),
    "Release": ("api.release", "Release"),
    "Skip": ("pipelines.source", "Skip"),
    "Source": ("pipelines.source", "Source"),
    "Transform": ("pipelines.source", "Transform"),
    "audit": ("api.auditing", "audit"),
    "build": ("api.building", "build"),
    "check": ("api.checking", "check"),
    "diff": ("api.comparing", "diff"),
    "export": ("api.exporting", "export"),
    "load": ("api.release", "load"),
    "profile": ("api.profiling", "profile"),
}

if not TYPE_CHECKING:  # A type checker would accept any misspelled name if it saw this.

    def __getattr__(name: str) -> object:
        if name not in _PLACES:
            raise AttributeError(f"module 'rlprep' has no attribute {name!r}")
        module, attribute = _PLACES[name]
        return getattr(import_module(f"rlprep.{module}"), attribute)


def __dir__() -> list[str]:
    return __all__


check_trainer_version()
