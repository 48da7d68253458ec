"""A user's source file and what it needs from beside it, to be run on another machine."""

import ast
import atexit
import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from rlprep.pipelines.staging import scratch_errors, scratch_folder

# A prompt or a table of labels is far smaller. The dataset, which a script names too, may not be.
_LARGEST_NAMED_FILE = 16 << 20


@dataclass(frozen=True)
class Bundle:
    main: str
    files: Mapping[str, bytes] = field(repr=False)

    def unpack(self) -> Path:
        """The source file. It stays while the process lives, for a function may import late."""
        with scratch_errors():
            folder = Path(tempfile.mkdtemp(dir=_process_folder()))
            for name, data in self.files.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(data)
        return folder / self.main


def bundle(path: Path) -> Bundle:
    """Only what the code names is taken: its folder may be a home folder."""
    path = path.expanduser().absolute()
    found: dict[Path, bytes] = {}
    waiting = [path]
    while waiting:
        if (file := waiting.pop()) not in found:
            found[file] = file.read_bytes()
            if file.suffix == ".py":
                with suppress(SyntaxError):  # A package may hold files that are never imported.
                    waiting += _needs(ast.parse(found[file]), path.parent, file.parent)
    return Bundle(path.name, {f.relative_to(path.parent).as_posix(): d for f, d in found.items()})


def _needs(code: ast.Module, root: Path, folder: Path) -> Iterator[Path]:
    for node in ast.walk(code):
        match node:
            case ast.Import(names=aliases):
                yield from (file for alias in aliases for file in _modules(root, alias.name))
            case ast.ImportFrom(module=str(name), level=0):
                yield from _modules(root, name)
            case ast.Constant(value=str(text)) if _is_small_file(folder, text):
                yield folder / text


def _modules(root: Path, name: str) -> list[Path]:
    top = name.partition(".")[0]
    return [*root.glob(f"{top}.py"), *root.glob(f"{top}/**/*.py")]


def _is_small_file(folder: Path, text: str) -> bool:
    """Hidden files, such as `.env`, stay behind, as does all outside the folder."""
    if Path(text).is_absolute() or any(part.startswith(".") for part in Path(text).parts):
        return False
    # Unlike `Path.is_file`, this takes any text, also one that is too long for a name.
    is_file = os.path.isfile(folder / text)  # noqa: PTH113
    return is_file and (folder / text).stat().st_size <= _LARGEST_NAMED_FILE


@cache
def _process_folder() -> Path:
    stack = ExitStack()
    atexit.register(stack.close)
    return stack.enter_context(scratch_folder())
