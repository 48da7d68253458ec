"""`rlprep check`."""

from collections import Counter
from dataclasses import asdict

from rlprep.flows.cli.options import JsonOption, Repeated
from rlprep.flows.terminal import say, say_json, say_table
from rlprep.pipelines.check.faults import FaultReport
from rlprep.pipelines.check.files import Report, check_files
from rlprep.pipelines.check.scoring import Reward
from rlprep.pipelines.errors import UsageError
from rlprep.pipelines.own_scorers.pin import pin_flag
from rlprep.pipelines.own_scorers.trial import check_loads

_SHOWN = 20
_SCORED_BY = {
    "stock": "stock verl",
    "rlprep_verl": "only rlprep_verl",
    "reward_model": "a reward model",
    "none": "nothing",
}


def check(
    *files: str, reward: Reward = "rlprep_verl", scorer: Repeated = (), json: JsonOption = False
) -> int:
    """
    Parameters
    ----------
    files
        Parquet files that verl will get as one list: paths, globs or fsspec URLs.
    reward
        The run's reward function: ours, verl's own, or one of yours that takes every row.
    scorer
        Your scorer, as FILE.py:FUNCTION, for the rows that were built with it. Repeatable.
    """
    if not files:
        raise UsageError("Name the parquet files to check.")
    scorers = list(map(pin_flag, scorer))
    check_loads(scorers)
    report = check_files(files, reward, {each.name for each in scorers})
    if json:
        say_json(_document(report))
    else:
        _print(report)
    return 1 if report.breaking else 0


def _verdict(report: Report) -> str:
    unusual = f"{len(report.findings) - report.breaking} unusual"
    if report.breaking:
        return f"Training would break. Findings: {report.breaking} breaking, {unusual}."
    return f"Nothing would break training. Findings: {unusual}."


def _document(report: Report) -> dict[str, object]:
    return {
        "ok": not report.breaking,
        **({"error": _verdict(report)} if report.breaking else {}),
        "load_together": report.load_together,
        "files": [{"file": f.file, "rows": f.rows, "loads": f.loads} for f in report.files],
        "data_sources": [route._asdict() | {"rows": n} for route, n in report.routes.items()],
        "findings": [
            {"file": found.file, **asdict(found.fault), "count": found.count, "rows": found.rows}
            for found in report.findings
        ],
    }


def _print(report: Report) -> None:
    files = ((f.file, f.rows, "yes" if f.loads else "no") for f in report.files)
    say_table(("file", "rows", "loads"), files)
    if len(report.files) > 1:
        say(f"They {'load' if report.load_together else 'do not load'} together.")
    if routes := report.routes.most_common(_SHOWN):
        say()
        lines = ((r.data_source[:100], rows, _SCORED_BY[r.scored_by]) for r, rows in routes)
        say_table(("data_source", "rows", "scored by"), lines)
    codes: Counter[str] = Counter()
    for finding in report.findings:
        codes[finding.fault.code] += 1
        if codes[finding.fault.code] <= _SHOWN:
            _print_finding(finding)
    say()
    if max([len(report.routes), *codes.values()]) > _SHOWN:
        say(f"Only {_SHOWN} of a kind are shown. --json has all.")
    say((_verdict(report), "bold red" if report.breaking else "bold green"))


def _print_finding(finding: FaultReport) -> None:
    fault = finding.fault
    label = (f"breaks the {fault.breaks}", "bold red") if fault.breaks else ("unusual", "yellow")
    say()
    say(label, f": {finding.file}", f", column {fault.column}" if fault.column else "")
    say(f"  {fault.message}")
    if finding.count:
        more = finding.count - len(finding.rows)
        say(f"  Rows: {', '.join(map(str, finding.rows))}", f" and {more:,} more" if more else "")
    say(f"  Remedy: {fault.remedy}")
