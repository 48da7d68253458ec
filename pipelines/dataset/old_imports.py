"""Lets a source file import `pipelines.source`, `.extract` and `.prompts`, their former names.

The installed forwarding modules can't do this alone, because any other `pipelines` on the path
hides them: a user's own, or the folder in rlprep's checkout.
"""

import sys
from collections.abc import Collection, Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType

_PACKAGE = "pipelines"
_OLD_NAMES = ("pipelines.source", "pipelines.extract", "pipelines.prompts")
# These files together mark a `pipelines` folder as a copy of ours, such as a checkout's.
_OUR_FILES = ("source.py", "extract.py", "prompts.py", "sources/gsm8k.py")


def allow_old_imports(other_folders: Collection[str]) -> None:
    """`other_folders` are those of earlier source files, whose `pipelines` is not this file's."""
    loaded = {name for name in list(sys.modules) if name.partition(".")[0] == _PACKAGE}
    places = getattr(sys.modules.get(_PACKAGE), "__path__", ())
    is_namespace = not getattr(sys.modules.get(_PACKAGE), "__file__", None)
    if (is_namespace and loaded <= {_PACKAGE, *_OLD_NAMES}) or any(map(_is_copy, places)):
        for name in loaded:
            del sys.modules[name]
    others = [finder for finder in sys.meta_path if not isinstance(finder, _Finder)]
    sys.meta_path[:] = [_Finder(other_folders), *others]


class _Finder(MetaPathFinder):
    def __init__(self, skipped: Collection[str]) -> None:
        self._skipped = skipped

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name == _PACKAGE:
            spec = PathFinder.find_spec(name, [p for p in sys.path if p not in self._skipped])
            if spec:
                # As a list, this also lets a user's single file `pipelines.py` have submodules.
                spec.submodule_search_locations = list(spec.submodule_search_locations or ())
            return spec
        if name not in _OLD_NAMES:
            return None
        spec = PathFinder.find_spec(name, path)
        if not spec or not spec.origin or _is_copy(Path(spec.origin).parent):
            return ModuleSpec(name, _Alias())
        if isinstance(spec.loader, SourceFileLoader):
            spec.loader = _WithOurNames(name, spec.origin)
        return spec


class _Alias(Loader):
    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(f"rlprep.{module.__name__}")


class _WithOurNames(SourceFileLoader):
    """Loads a user's module that has one of the old names. Ours supplies the names it lacks."""

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        for name, value in vars(import_module(f"rlprep.{self.name}")).items():
            if not name.startswith("_"):
                vars(module).setdefault(name, value)


def _is_copy(folder: str | Path) -> bool:
    return all(Path(folder, name).is_file() for name in _OUR_FILES)
