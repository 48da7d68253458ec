"""`rlprep diff`."""

from typing import Annotated

from cyclopts import Parameter

from rlprep.flows.cli.options import JsonOption, StoreOption, whole_release
from rlprep.flows.terminal import say, say_json, say_table
from rlprep.pipelines.errors import excerpt
from rlprep.pipelines.releases import diff as comparing
from rlprep.pipelines.runner import with_retries
from rlprep.pipelines.store.refs import previous_version


def diff(
    before: Annotated[
        str, Parameter(help="A release. A NAME with no second one means what `latest` was before.")
    ],
    after: Annotated[
        str | None, Parameter(help="Another. By default, that name's `latest`.")
    ] = None,
    /,
    *,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    new = whole_release(store, after or before.partition("@")[0])
    if after is None and "@" not in before:
        before += f"@{with_retries(lambda: previous_version(new.history, sound=False))}"
    old = whole_release(store, before)
    result = with_retries(lambda: comparing.diff(old, new))
    if json:
        say_json(result.model_dump(mode="json"))
        return
    say((f"{result.before} -> {result.after}\n", "bold"))
    say_table(
        ("split", "added", "removed", "changed", "unchanged"),
        ((name, s.added, s.removed, s.changed, s.unchanged) for name, s in result.splits.items()),
    )
    say()
    for name, split in result.splits.items():
        for kind, examples in split.examples.items():
            for row in examples:
                was = row.ground_truth_before not in (None, row.ground_truth)
                answer = f"{row.ground_truth_before} -> " * was + row.ground_truth
                say((f"{kind} {name} {row.index}  ", "bold"), excerpt(f"[{answer}] {row.question}"))
    for cause in result.causes:
        say((f"{cause.what}: ", "bold"), excerpt(f"{cause.before} -> {cause.after}", 200))
    if not result.causes and old.manifest.version != new.manifest.version:
        say("The inputs and settings are the same, so the code that transforms them changed.")
