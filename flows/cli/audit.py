from collections import Counter

from rlprep.api import auditing
from rlprep.api.auditing import AuditResult
from rlprep.flows.cli.options import Flag, JsonOption, ReleaseArgument, Repeated, StoreOption
from rlprep.flows.terminal import say, say_json, say_table, say_warnings
from rlprep.pipelines.audit.sources import SourceAudit
from rlprep.pipelines.errors import excerpt

_SHOWN = 8


def audit(
    release: ReleaseArgument,
    /,
    *,
    rollouts: Repeated = (),
    edits: str | None = None,
    scorer: Repeated = (),
    split: str | None = None,
    sample: int | None = None,
    save: Flag = False,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """
    Parameters
    ----------
    rollouts
        The output of `rlprep profile`, verl's dumps or exported Weave calls. Repeatable.
    edits
        A new CSV file in which to write the suspects, for you to review.
    scorer
        Your scorer, as FILE.py:FUNCTION, for the rows that were built with it. Repeatable.
    split
        The split whose rows are sampled and counted. By default, the training splits.
    sample
        How many rows of each data source to score. By default up to 1,000.
    save
        Keep the result in the store, where `rlprep browse` shows it.
    """
    result = auditing.audit(
        release,
        rollouts=rollouts,
        edits=edits,
        scorer=scorer,
        split=split,
        sample=sample,
        save=save,
        store=store,
    )
    say_warnings(result.warnings)
    if json:
        say_json(result.model_dump(mode="json"))
    else:
        _print(result, has_rollouts=bool(rollouts))


def _print(result: AuditResult, *, has_rollouts: bool) -> None:
    say((f"{result.release} ({', '.join(result.splits)})", "bold"))
    sources = sorted(result.sources, key=lambda s: (not s.attention, not s.not_scored, -s.rows))
    lines = [
        f"{source.data_source}: {line}" if len(sources) > 1 else line
        for source in sources[:_SHOWN]
        for line in source.attention
        or (["Its rewards were not audited."] if source.not_scored else [])
    ]
    if kinds := Counter(suspect.kind for suspect in result.suspects):
        lines.append(f"Suspects: {_counted(dict(kinds.items()))}.")
    if has_rollouts and result.warnings and not result.suspects:
        lines.append("No suspects were found, but see the warnings for what was not checked.")
    if result.unfit:
        lines.append(f"Unfit rows: {_counted(result.unfit)}. The recipe's `drop` leaves them out.")
    say(("Needs attention", "bold red") if lines else ("Nothing needs attention.", "bold green"))
    for line in lines:
        say(f"  {line}")
    for source in sources[:_SHOWN]:
        _print_source(source, shown=None if len(sources) == 1 else 3)
    for suspect in result.suspects[:_SHOWN]:
        say()
        say((f"{suspect.kind} {suspect.row_id}", "bold"), f" {excerpt(suspect.question, 60)}")
        say(f"  {suspect.evidence}")
    say()
    if max(len(sources), len(result.suspects)) > _SHOWN:
        say(f"At most {_SHOWN} sources and {_SHOWN} suspects are shown. --json has all.")
    if not has_rollouts:
        say("Add --rollouts to check labels.")
    elif not result.suspects and not result.warnings:
        say("The rollouts show no suspects.")
    if result.edits and not result.suspects:
        say(f"Wrote {result.edits}, with no edits to propose.")
    elif result.edits:
        say(f"Wrote {result.edits}. Review each line before you name it as a recipe's `edits`.")


def _print_source(source: SourceAudit, shown: int | None) -> None:
    say()
    size = f"{source.sampled:,} of {source.rows:,} rows, chance {source.chance:.1%}"
    say((source.data_source, "bold"), f" (scorer {source.scorer}): {size}")
    if shares := source.positions or source.answers:
        listed = ", ".join(f"{excerpt(text, 20)} ({share:.1%})" for text, share in shares.items())
        say(f"{'Right options' if source.positions else 'Commonest answers'}: {listed}")
    if source.not_scored:
        say(f"Not scored: {source.not_scored}")
    elif paid := [(n, f"{e.share:6.1%}", e.example) for n, e in source.blind.items() if e.share]:
        say_table(("blind response", "  paid", "example"), paid[:shown])
    if unpaid := [name for name, earned in source.blind.items() if not earned.share]:
        say((f"Never paid: {'; '.join(unpaid)}", "dim"))


def _counted(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {kind}" for kind, count in counts.items())
