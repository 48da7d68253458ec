"""Plots of what the curation steps found, from the manifest."""

from collections.abc import Mapping
from typing import Any

from rlprep.pipelines.report.charts import Bar, Bars, Histogram
from rlprep.schemas.manifest import Manifest

Figures = dict[str, Bars | Histogram]
"""By caption."""


def plot_findings(manifest: Manifest) -> dict[str, Figures]:
    found = manifest.findings.curation
    plots = {"mix": ("The mix", _mix), "difficulty": ("Pass rates", _pass_rates)}
    return {title: plot(found[step]) for step, (title, plot) in plots.items() if step in found}


def _mix(facts: Mapping[str, Any]) -> Figures:
    # A label has little room, and its owner would take all of it.
    names = [member["dataset"].rpartition("/")[2] for member in facts["members"]]

    def bars(key: str, note: str) -> Bars:
        counts = [Bar(name, m[key]) for name, m in zip(names, facts["members"], strict=True)]
        return Bars(counts, sum(bar.count for bar in counts), note)

    repeated = sum(member["repeated"] for member in facts["members"])
    return {
        "training rows": bars("rows", f"{repeated:,} are repeats." if repeated else "No repeats."),
        "rows to draw from": bars("available", "After every other step."),
    }


def _pass_rates(facts: Mapping[str, Any]) -> Figures:
    rows, fates, (low, high) = facts["rows"], facts["rollouts"], facts["band"]
    labels = [*(f"{n}% to under {n + 10}%" for n in range(0, 100, 10)), "100%"]
    rates = Histogram(
        bars=[Bar(*pair) for pair in zip(labels, facts["rows_by_tenth"], strict=True)],
        ticks={n: f"{n * 10}%" for n in range(0, len(labels), 2)},
        note=f"{rows['rated']:,} rows, of which those from {low * 100:g}% to {high * 100:g}% stay. "
        f"So do {rows['unknown']:,} more, which have too few rollouts.",
    )
    rollouts = Bars(
        [Bar(fate, count) for fate, count in fates.items() if count],
        sum(fates.values()),
        "Only those that matched count.",
    )
    return ({"training rows": rates} if rows["rated"] else {}) | {"rollouts": rollouts}
