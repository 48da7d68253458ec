from dataclasses import replace
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from rlprep.flows.cli.options import Flag, JsonOption, Repeated, StoreOption
from rlprep.flows.terminal import say, say_json
from rlprep.pipelines.errors import DataError, UsageError
from rlprep.pipelines.own_scorers.pin import pin_flag
from rlprep.pipelines.own_scorers.trial import check_loads
from rlprep.pipelines.rollouts.calls import Call, read_calls
from rlprep.pipelines.rollouts.trace import TracedRollout, Tracer
from rlprep.pipelines.store.release import open_complete


def trace(
    release: str | None = None,
    /,
    *,
    sample_index: Annotated[int | None, Parameter(alias="--index")] = None,
    row_id: str | None = None,
    calls: Path | None = None,
    split: str | None = None,
    response: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    strict: Flag = False,
    opens_think: Flag = False,
    scorer: Repeated = (),
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """
    Parameters
    ----------
    release
        NAME, NAME@VERSION or NAME@REF. Exported calls name their own.
    sample_index
        A trace's sample_index, which is the row's extra_info.index.
    row_id
        A row_id, from a trace or from the reward function's result.
    calls
        A file of exported Weave calls or MLflow traces.
    split
        Look only in this split. Each split counts its rows from 0.
    response
        A response to score against the row.
    strict
        Score as a run with --strict does.
    opens_think
        Score as a run with --opens-think does.
    scorer
        Your scorer, as FILE.py:FUNCTION, for the rows that were built with it. Repeatable.
    """
    if calls and response is not None:
        raise UsageError("Give either --calls or --response.")
    if not calls and not (release and (sample_index is not None or row_id)):
        raise UsageError("Give --calls FILE, or a release with --sample-index or --row-id.")
    wanted = Call(sample_index=sample_index, row_id=row_id, split=split, response=response)
    traced = _chosen(read_calls(calls), wanted) if calls else [wanted]
    given = open_complete(store, release) if release else None
    if given and split and not calls:
        given.split(split)
    scorers = tuple(map(pin_flag, scorer))
    check_loads(scorers)
    tracer = Tracer(store, given, strict, opens_think, scorers)
    findings = tracer.trace(traced)
    if not any(finding.row for finding in findings):
        raise DataError(str(findings[0].note) if findings else f"No call in {calls} matches.")
    if json:
        say_json({"findings": [finding.model_dump(mode="json") for finding in findings]})
        return
    for finding in findings:
        _print(finding, is_exported=calls is not None)


def _chosen(calls: list[Call], wanted: Call) -> list[Call]:
    return [
        replace(call, split=call.split or wanted.split)
        for call in calls
        if wanted.sample_index in (None, call.sample_index)
        and wanted.row_id in (None, call.row_id)
        and (call.split is None or wanted.split in (None, call.split))
    ]


def _print(finding: TracedRollout, *, is_exported: bool) -> None:
    call, lines = finding.call, {}
    if (row := finding.row) and (upstream := finding.upstream):
        info = row["extra_info"]
        say((f"{finding.release} {info['split']} index {info['index']}", "bold"))
        pin = (
            f"commit {upstream.commit}" if upstream.commit else upstream.location or "bundled rows"
        )
        place = f"config {upstream.config}, {upstream.split} row {upstream.row}"
        lines["upstream"] = f"{upstream.dataset}, {place}, {pin}"
        lines["row_id"] = info["row_id"]
        lines["prompt"] = "\n".join(f"[{m['role']}] {m['content']}" for m in row["prompt"])
        lines["reference"] = row["reward_model"]["ground_truth"]
    else:
        say(("not found", "bold red"))
    if is_exported:
        lines["call"] = (call.id or "no id") + ("" if call.step is None else f", step {call.step}")
        lines["response"] = "not recorded; trace with token2text"
    if call.response is not None:
        lines["response"] = call.response
    if reward := finding.reward:
        flaws = "" if reward["format_ok"] else ", format missed"
        flaws += ", timed out" if reward["timed_out"] else ""
        lines["score"] = f"{reward['score']:g} (read as {reward['pred']!r}{flaws})"
    if finding.note:
        lines["note"] = finding.note
    for label, text in lines.items():
        say((f"  {label:<10}", "dim"), text.replace("\n", "\n" + " " * 12))
    say()
