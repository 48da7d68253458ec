"""The report's text. It holds no time and no local path, so its bytes are the same anywhere."""

import base64
import hashlib
import json
from collections import Counter
from collections.abc import Mapping
from functools import cache, partial
from typing import Any

import polars as pl
from jinja2 import Template

from rlprep.pipelines.report.cells import cut
from rlprep.pipelines.report.curation_plots import plot_findings
from rlprep.pipelines.report.environment import environment, stylesheet
from rlprep.pipelines.report.local_paths import without_folders
from rlprep.pipelines.report.plots import PLOTS
from rlprep.pipelines.report.sample import WHOLE_CHARS, RowSample
from rlprep.pipelines.report.stored_sample import stored_sample
from rlprep.pipelines.store.release import Release
from rlprep.schemas.manifest import Manifest, Reason
from rlprep_verl.registry import is_path

_MEANINGS = {
    Reason.INVALID: "The row breaks the contract, as with an empty question or answer.",
    Reason.UNSCORABLE: "The scorer can't use the row's reference answer.",
    Reason.DUPLICATE: "An earlier row has the same problem and answer.",
    Reason.CONFLICT: "The same problem appears with different answers.",
    Reason.NEAR_DUPLICATE: "Another row has nearly the same problem.",
    Reason.CONTAMINATED: "The problem is also in an evaluation set.",
    Reason.TOO_LONG: "The prompt is over the token limit.",
    Reason.PASS_RATE: "The problem's pass rate is outside the wanted range.",
    Reason.NOT_SAMPLED: "The row is sound, but was not drawn.",
    Reason.FILTERED: "The recipe's 'where', or the source's function, left the row out.",
    Reason.UNFIT: "The source, 'drop' or 'run_solutions' found the problem unfit for RL.",
    Reason.BANNED: "The recipe's table of edits bans the row.",
}
_WITH_PATHS = ("from", "mix", "rollouts", "tokenizer", "tools", "edits")
_FOR_ROLLOUTS = ("min_pass_rate", "max_pass_rate", "min_rollouts")
_EXCERPT_CHARS = 1200
_SHOWN_TESTS = 3


def render(manifest: Manifest, samples: Mapping[str, RowSample]) -> str:
    return _template().render(_context(manifest, samples))


def context_for(release: Release) -> dict[str, Any]:
    """What the report's sections need, from a bounded sample of a stored release's files."""
    manifest = release.manifest
    warnings = tuple(dict.fromkeys(manifest.findings.warnings + release.findings.warnings))
    findings = release.findings.model_copy(update={"warnings": warnings})
    samples = {split: stored_sample(release, split) for split in manifest.splits}
    return _context(manifest.model_copy(update={"findings": findings}), samples)


def _context(manifest: Manifest, samples: Mapping[str, RowSample]) -> dict[str, Any]:
    measures = {split: samples[split].measures for split in manifest.splits}
    everything = pl.concat(measures.values())
    hidden = _WITH_PATHS + (() if manifest.recipe.get("rollouts") else _FOR_ROLLOUTS)
    hidden += ("scorer",) * is_path(str(manifest.recipe.get("scorer")))
    hidden += ("examples",) * isinstance(manifest.recipe.get("examples"), str)
    dropped = sum((each.unfit for each in samples.values()), Counter[str]())
    return {
        "manifest": manifest,
        "warnings": [without_folders(each, manifest) for each in manifest.findings.warnings],
        "samples": samples,
        "settings": {
            key: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            for key, value in manifest.recipe.items()
            if key not in hidden and value is not False and value not in (None, [], {})
        },
        "plots": {
            title: {
                split: chart
                for split, own in measures.items()
                if own.height and (chart := plot(own, everything))
            }
            for title, plot in PLOTS.items()
        },
        "findings": plot_findings(manifest, dropped),
        "meanings": _MEANINGS,
    }


@cache
def _template() -> Template:
    made, style = environment(), stylesheet()
    made.filters["cut"] = partial(cut, whole=WHOLE_CHARS, part=_EXCERPT_CHARS)
    made.globals["most_tests"] = _SHOWN_TESTS
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    return made.get_template("report.html", globals={"style": style, "style_hash": digest})
