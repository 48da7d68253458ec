"""`rlprep show`, and the summary that ends a build."""

import shlex

from rlprep.api.release import load
from rlprep.flows.cli.options import JsonOption, ReleaseArgument, StoreOption
from rlprep.flows.terminal import say, say_json, say_table, say_warnings
from rlprep.pipelines.export.verl.overrides import file_overrides
from rlprep.pipelines.releases.summary import Summary
from rlprep.schemas.manifest import Input


def show(
    release: ReleaseArgument, /, *, store: StoreOption = None, json: JsonOption = False
) -> None:
    print_summary(load(release, store=store).summary, json=json, with_makers=True)


def print_summary(summary: Summary, *, json: bool, with_makers: bool = False) -> None:
    say_warnings(summary.warnings)
    if json:
        say_json(summary.model_dump(mode="json"))
        return
    say(
        (f"{summary.status} ", "bold green"),
        (f"{summary.name}@{summary.version}", "bold"),
        " (latest)" if summary.promoted else " (not latest)",
    )
    for upstream in summary.inputs:
        say(f"from {_provenance(upstream)}")
    if with_makers and summary.made_by:
        say(f"made by {summary.made_by}")
    if with_makers and summary.promoted_by not in (None, summary.made_by):
        say(f"promoted by {summary.promoted_by}")
    say(f"manifest {summary.manifest}")
    if summary.report:
        say(f"report {summary.report}")
    say()
    say_table(
        ("split", "read", "published", "rejected"),
        ((name, s.read, s.published, s.reasons or "-") for name, s in summary.splits.items()),
    )
    if summary.lengths:
        say(summary.lengths)
    say()
    say(("Give verl:", "bold"))
    for override in file_overrides(summary.train_files, summary.val_files):
        key, _, files = override.partition("=")
        say(f"  {key}={shlex.quote(files)}")
    for name, split in summary.splits.items():
        if split.files[0] not in summary.train_files + summary.val_files:
            say(f"Split {name} is held back for a final score: {' '.join(split.files)}")
    say(summary.scoring)


def _provenance(upstream: Input) -> str:
    if upstream.kind == "sample":
        name = upstream.dataset.removesuffix(".sample")
        return f"the bundled sample rows for {name}, which are not upstream's"
    place = f"commit {upstream.commit}" if upstream.commit else f"the copy in {upstream.location}"
    licence = " ".join((upstream.license or "not stated").split())
    return f"{upstream.dataset}, config {upstream.config}, {place}, licence {licence}"
