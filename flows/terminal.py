"""Writing to the terminal. Text from datasets and users never acts as a control code."""

import json
import sys
from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.text import Text

from rlprep.pipelines.errors import visible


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


def say_warning(warning: str) -> None:
    say(("warning: ", "bold yellow"), warning, stderr=True)


def say_warnings(warnings: Iterable[str]) -> None:
    for warning in warnings:
        say_warning(warning)


def say_notes(notes: Iterable[str]) -> None:
    for note in notes:
        say(("note: ", "bold"), note, stderr=True)


def say_error(message: str) -> None:
    say(("error: ", "bold red"), message, stderr=True)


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
