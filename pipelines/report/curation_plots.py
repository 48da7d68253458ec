"""Plots of what the curation steps found, from the manifest."""

from collections import Counter

from rlprep.pipelines.report.charts import Bar, Bars, Histogram
from rlprep.schemas.findings import DifficultyFindings, MixFindings, UnfitEstimate
from rlprep.schemas.manifest import Manifest

Figures = dict[str, Bars | Histogram]
"""Each plot under its caption."""


def plot_findings(manifest: Manifest, dropped: Counter[str]) -> dict[str, Figures]:
    found = manifest.findings.curation
    plots = {"The mix": _mix(found.mix)} if found.mix else {}
    if unfit := _unfit(dropped, found.unfit_estimate):
        plots["Problems that are unfit for RL"] = unfit
    return plots | ({"Pass rates": _pass_rates(found.difficulty)} if found.difficulty else {})


def _unfit(dropped: Counter[str], left: UnfitEstimate | None) -> Figures:
    figures: Figures = {}
    if dropped:
        bars = [Bar(*pair) for pair in sorted(dropped.items())]
        figures["rejected"] = Bars(bars, dropped.total(), "A row counts as its first kind.")
    if left and (bars := [Bar(kind, left.scaled(n)) for kind, n in left.found.items() if n]):
        basis = f"Estimated from {left.sampled:,} of" if left.sampled < left.rows else "Among"
        note = f"{basis} {left.rows:,} training rows. The key `drop` rejects them."
        figures["still published"] = Bars(bars, left.rows, note)
    return figures


def _mix(mix: MixFindings) -> Figures:
    # A label has little room, so the dataset's owner is left out.
    names = [member.dataset.rpartition("/")[2] for member in mix.members]

    def bars(counts: list[int], note: str) -> Bars:
        return Bars([Bar(*pair) for pair in zip(names, counts, strict=True)], sum(counts), note)

    repeated = sum(member.repeated for member in mix.members)
    note = f"{repeated:,} are repeats." if repeated else "No repeats."
    return {
        "training rows": bars([m.rows for m in mix.members], note),
        "rows to draw from": bars([m.available for m in mix.members], "After every other step."),
    }


def _pass_rates(found: DifficultyFindings) -> Figures:
    rows, fates, (low, high) = found.rows, found.rollouts, found.band
    labels = [*(f"{n}% to under {n + 10}%" for n in range(0, 100, 10)), "100%"]
    rates = Histogram(
        bars=[Bar(*pair) for pair in zip(labels, found.rows_by_tenth, strict=True)],
        ticks={n: f"{n * 10}%" for n in range(0, len(labels), 2)},
        note=f"{rows.rated:,} rows, of which those from {low * 100:g}% to {high * 100:g}% stay. "
        f"So do {rows.unknown:,} more, which have too few rollouts.",
    )
    rollouts = Bars(
        [Bar(fate, count) for fate, count in fates.items() if count],
        sum(fates.values()),
        "Only those that matched count.",
    )
    return ({"training rows": rates} if rows.rated else {}) | {"rollouts": rollouts}
