"""Keeps pandas out of the command's process until something has a use for it.

Pandera and pyarrow import pandas wherever it is installed, which takes half a second, and work
without it. So it seems absent to them while they work for our code. Any other code gets it, as
`datasets` and a user's source file do.
"""

import sys
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import FrameType, ModuleType

_HELPERS = {"pandera", "pyarrow", "polars", *sys.stdlib_module_names}


def defer_pandas() -> None:
    sys.meta_path.insert(0, _Finder())


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """Only loading is refused, so polars, which just looks, knows that pandas is there."""
        spec = PathFinder.find_spec(name, path) if name == "pandas" else None
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(name, spec.loader.path)
        return spec


class _Loader(SourceFileLoader):
    has_refused_pyarrow = False

    def create_module(self, spec: ModuleSpec) -> None:
        callers = [name for name in _packages(sys._getframe(1)) if "importlib" not in name]
        if next((name for name in callers if name not in _HELPERS), None) == "rlprep":
            # Pyarrow asks from compiled code, which has no frame.
            _Loader.has_refused_pyarrow |= callers[0] != "pandera"
            raise ModuleNotFoundError("No module named 'pandas'", name="pandas")

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        if self.has_refused_pyarrow and (arrow := sys.modules.get("pyarrow.lib")):
            # Pyarrow remembers that pandas was absent, until it is asked for the module itself.
            _ = arrow._pandas_api.pd


def _packages(frame: FrameType | None) -> Iterator[str]:
    while frame:
        yield str(frame.f_globals.get("__name__")).partition(".")[0]
        frame = frame.f_back
