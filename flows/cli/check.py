from collections import Counter

from rlprep.api import checking
from rlprep.api.checking import CheckFinding, CheckResult
from rlprep.flows.cli.options import JsonOption, Repeated
from rlprep.flows.terminal import say, say_json, say_table
from rlprep.pipelines.check.scoring import Reward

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
    result = checking.check(files, reward=reward, scorer=scorer)
    if json:
        error = {} if result.ok else {"error": _verdict(result)}
        say_json({"ok": result.ok, **error, **result.model_dump(mode="json")})
    else:
        _print(result)
    return 0 if result.ok else 1


def _verdict(result: CheckResult) -> str:
    breaking = sum(finding.breaks is not None for finding in result.findings)
    unusual = f"{len(result.findings) - breaking} unusual"
    if breaking:
        return f"Training would break. Findings: {breaking} breaking, {unusual}."
    return f"Nothing would break training. Findings: {unusual}."


def _print(result: CheckResult) -> None:
    files = ((f.file, f.rows, "yes" if f.loads else "no") for f in result.files)
    say_table(("file", "rows", "loads"), files)
    if len(result.files) > 1:
        say(f"They {'load' if result.load_together else 'do not load'} together.")
    if sources := sorted(result.data_sources, key=lambda source: -source.rows)[:_SHOWN]:
        say()
        lines = ((s.data_source[:100], s.rows, _SCORED_BY[s.scored_by]) for s in sources)
        say_table(("data_source", "rows", "scored by"), lines)
    codes: Counter[str] = Counter()
    for finding in result.findings:
        codes[finding.code] += 1
        if codes[finding.code] <= _SHOWN:
            _print_finding(finding)
    say()
    if max([len(result.data_sources), *codes.values()]) > _SHOWN:
        say(f"Only {_SHOWN} of a kind are shown. --json has all.")
    say((_verdict(result), "bold green" if result.ok else "bold red"))


def _print_finding(finding: CheckFinding) -> None:
    breaks = finding.breaks
    label = (f"breaks the {breaks}", "bold red") if breaks else ("unusual", "yellow")
    say()
    say(label, f": {finding.file}", f", column {finding.column}" if finding.column else "")
    say(f"  {finding.message}")
    if finding.count:
        more = finding.count - len(finding.rows)
        say(f"  Rows: {', '.join(map(str, finding.rows))}", f" and {more:,} more" if more else "")
    say(f"  Remedy: {finding.remedy}")
