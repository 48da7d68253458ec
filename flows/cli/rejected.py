from itertools import islice
from typing import Annotated

from cyclopts import Parameter, validators

from rlprep.flows.cli.options import JsonOption, ReleaseArgument, StoreOption
from rlprep.flows.terminal import say, say_json
from rlprep.pipelines.errors import UsageError, excerpt, suggestion
from rlprep.pipelines.store.rejected import known_reasons, read_rejected
from rlprep.pipelines.store.release import open_release

_SHOWN = 20
_PAIR_WIDTH = 400  # Two texts that match often differ only late.


def rejected(
    release: ReleaseArgument,
    /,
    *,
    split: tuple[str, ...] = (),
    reason: tuple[str, ...] = (),
    search: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    limit: Annotated[int | None, Parameter(validator=validators.Number(gte=0))] = None,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """
    Parameters
    ----------
    split
        Only this split. Repeat it for several.
    reason
        Only this reason, such as duplicate or too_long. Repeat it for several.
    search
        Only rows with this text, in any case, in the question, answer, row_id or detail.
    limit
        The most rows to list, or 0 for all. By default 20, or all with --json.
    """
    opened = open_release(store, release)
    known = known_reasons(opened)
    # As for any choice on the command line, case and hyphens make no difference.
    reason = tuple(code if code in known else code.lower().replace("-", "_") for code in reason)
    for code in reason:
        if code not in known:
            raise UsageError(
                f"--reason: {code!r} is none of {', '.join(known)}.{suggestion(code, known)}"
            )
    most = (None if json else _SHOWN) if limit is None else limit or None
    total, matching = read_rejected(opened, split, reason, search)
    rows = list(islice(matching, most))
    if json:
        name, version = opened.history.name, opened.manifest.version
        say_json({"name": name, "version": version, "total": total, "rows": rows})
        return
    if not total:
        say(f"No rejected rows of {opened.label} to show.")
        return
    for row in rows:
        say((f"{row['split']} row {row['row']}", "bold"), f"  {row['reason']}: {row['detail']}")
        if row["match_origin"]:
            _say_pair(row)
        elif question := excerpt(str(row["question"] or "")):
            say((f"  {question}", "dim"))
    more = " See all with --limit 0." if len(rows) < total else ""
    say(f"{len(rows):,} of {total:,} rejected rows of {opened.label}.{more}")


def _say_pair(row: dict[str, object]) -> None:
    """Show the matched text under the row's own, with both answers if they differ."""
    differ = row["match_ground_truth"] not in (None, row["ground_truth"])
    for side, note in ("", ""), ("match_", f"  ({row['match_origin']})"):
        question = excerpt(str(row[f"{side}question"] or ""), _PAIR_WIDTH)
        answer = f"  answer: {excerpt(str(row[f'{side}ground_truth']))}" if differ else ""
        say((f"  {question}", "dim"), answer, note)
