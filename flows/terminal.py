"""Writing to the terminal. Text from datasets and users is shown, never obeyed."""

import json
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich.console import Console
from rich.text import Text

from rlprep.pipelines.errors import visible

if TYPE_CHECKING:
    from rlprep.pipelines.runner import Progress


def say(*pieces: str | tuple[str, str], stderr: bool = False) -> None:
    """One line of plain or `(text, style)` pieces. Never wrapped, so paths can be copied."""
    stream = sys.stderr if stderr else sys.stdout
    styled = [(piece, "") if isinstance(piece, str) else piece for piece in pieces]
    line = Text.assemble(*((visible(text), style) for text, style in styled))
    console = Console(file=stream)
    with console.capture() as captured:
        console.print(line, soft_wrap=True)
    stream.write(
        captured.get().encode(console.encoding, "backslashreplace").decode(console.encoding)
    )


def say_table(header: Sequence[str], rows: Iterable[Sequence[str | int]]) -> None:
    """Aligned columns, with numbers to the right."""
    body = list(rows)
    texts = [header, *([f"{c:,}" if isinstance(c, int) else c for c in row] for row in body)]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    aligns = [">" if isinstance(cell, int) else "<" for cell in (body or [header])[0]]
    for number, row in enumerate(texts):
        cells = (f"{c:{align}{width}}" for c, align, width in zip(row, aligns, widths, strict=True))
        say(("  ".join(cells).rstrip(), "" if number else "bold"))


def say_verbatim(line: str) -> None:
    """A line for another program to read. Only a terminal has its controls spelled out."""
    sys.stdout.write(f"{visible(line) if sys.stdout.isatty() else line}\n")


def say_json(document: object) -> None:
    sys.stdout.write(json.dumps(document, indent=2) + "\n")


@contextmanager
def progress() -> Iterator["Progress"]:
    """A line on stderr for each finished stage. A terminal also shows the running one."""
    console = Console(stderr=True)
    started: dict[str, float] = {}
    with console.status("starting") as status:

        def report(stage: str, done: int, total: int) -> None:
            start = started.setdefault(stage, time.monotonic())
            status.update(f"{stage} {done}/{total}")
            if done == total:
                count = f"{total} of {total}" if total > 1 else ""
                line = f"  {stage:<8}{time.monotonic() - start:5.1f} s  {count}".rstrip()
                console.print(line, style="dim", highlight=False)

        yield report
