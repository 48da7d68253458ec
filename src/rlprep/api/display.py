"""How a release shows itself at a Python prompt and in a notebook."""

from collections.abc import Iterable
from html import escape

from rlprep.pipelines.errors import visible
from rlprep.pipelines.releases.summary import Summary

_HEADER = ("split", "role", "read", "published", "rejected")


def as_text(summary: Summary) -> str:
    counts = ", ".join(f"{name} {split.published:,}" for name, split in summary.splits.items())
    return visible(f"<Release {summary.name}@{summary.version}: {counts}>")


def as_html(summary: Summary) -> str:
    title = f"{summary.name}@{summary.version}" + " (latest)" * summary.promoted
    rows = (
        _row("td", (name, split.role, f"{split.read:,}", f"{split.published:,}", split.reasons))
        for name, split in summary.splits.items()
    )
    notes = (f"<p>Warning: {_text(warning)}</p>" for warning in summary.warnings)
    return (
        f"<p><strong>{_text(title)}</strong></p><table><thead>{_row('th', _HEADER)}</thead>"
        f"<tbody>{''.join(rows)}</tbody></table>{''.join(notes)}"
    )


def _row(tag: str, cells: Iterable[str]) -> str:
    return f"<tr>{''.join(f'<{tag}>{_text(cell)}</{tag}>' for cell in cells)}</tr>"


def _text(text: str) -> str:
    return escape(visible(text))
