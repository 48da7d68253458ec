from typing import Annotated

from cyclopts import Parameter

from rlprep.api import comparing
from rlprep.flows.cli.options import JsonOption, StoreOption
from rlprep.flows.terminal import say, say_json, say_table
from rlprep.pipelines.errors import excerpt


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
    result = comparing.diff(before, after, store=store)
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
                is_changed = row.ground_truth_before not in (None, row.ground_truth)
                answer = f"{row.ground_truth_before} -> " * is_changed + row.ground_truth
                say((f"{kind} {name} {row.index}  ", "bold"), excerpt(f"[{answer}] {row.question}"))
    for cause in result.causes:
        say((f"{cause.what}: ", "bold"), excerpt(f"{cause.before} -> {cause.after}", 200))
    versions = {label.partition("@")[2] for label in (result.before, result.after)}
    if not result.causes and len(versions) > 1:
        say("The inputs and settings are the same, so the code that transforms them changed.")
