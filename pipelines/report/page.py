"""The report's text. It holds no time and no local path, so its bytes are the same anywhere."""

import base64
import hashlib
import json
from collections import Counter
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from rlprep.pipelines.errors import visible
from rlprep.pipelines.report.curation_plots import plot_findings
from rlprep.pipelines.report.plots import PLOTS
from rlprep.pipelines.report.sample import RowSample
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
    Reason.FILTERED: "The recipe's `where`, or the source's function, left the row out.",
    Reason.UNFIT: "The source, `drop` or `run_solutions` found the problem unfit for RL.",
    Reason.BANNED: "The recipe's table of edits bans the row.",
}
_WITH_PATHS = ("from", "mix", "rollouts", "tokenizer", "tools", "edits")
_FOR_ROLLOUTS = ("min_pass_rate", "max_pass_rate", "min_rollouts")


def render(manifest: Manifest, samples: Mapping[str, RowSample]) -> str:
    measures = {split: samples[split].measures for split in manifest.splits}
    everything = pl.concat(measures.values())
    hidden = _WITH_PATHS + (() if manifest.recipe.get("rollouts") else _FOR_ROLLOUTS)
    hidden += ("scorer",) * is_path(str(manifest.recipe.get("scorer")))
    hidden += ("examples",) * isinstance(manifest.recipe.get("examples"), str)
    dropped = sum((each.unfit for each in samples.values()), Counter[str]())
    return _template().render(
        manifest=manifest,
        samples=samples,
        settings={
            key: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            for key, value in manifest.recipe.items()
            if key not in hidden and value is not False and value not in (None, [], {})
        },
        plots={
            title: {
                split: chart for split, own in measures.items() if (chart := plot(own, everything))
            }
            for title, plot in PLOTS.items()
        },
        findings=plot_findings(manifest, dropped),
        meanings=_MEANINGS,
    )


@cache
def _template() -> Template:
    style = (files(__package__) / "templates" / "report.css").read_text("utf-8")
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"number": "{:,}".format, "share": _share, "extent": _extent}
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    return environment.get_template("report.html", globals={"style": style, "style_hash": digest})


def _visible(value: object) -> object:
    # Markup is a subclass of `str`, and is the templates' own.
    return visible(value.replace("\r\n", "\n")) if type(value) is str else value


def _share(part: int, whole: int) -> str:
    """A percentage that is never rounded to 0% or 100%."""
    text = f"{part / whole:.1%}"
    if 0 < part < whole:
        return {"0.0%": "<0.1%", "100.0%": ">99.9%"}.get(text, text)
    return text.replace(".0", "")


def _extent(part: float, whole: float) -> str:
    """A share, written as an SVG length."""
    return f"{part / whole:.2%}"
