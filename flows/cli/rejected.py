from itertools import islice
from typing import Annotated

from cyclopts import Parameter, validators

from rlprep.flows.cli.options import JsonOption, ReleaseArgument, StoreOption
from rlprep.flows.terminal import say, say_json
from rlprep.pipelines.errors import excerpt
from rlprep.pipelines.store.rejected import read_rejected
from rlprep.pipelines.store.release import open_release
from rlprep.schemas.manifest import Reason

_SHOWN = 20


def rejected(
    release: ReleaseArgument,
    /,
    *,
    split: tuple[str, ...] = (),
    reason: Annotated[tuple[Reason, ...], Parameter(show_choices=False)] = (),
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
    limit
        The most rows to list, or 0 for all. By default 20, or all with --json.
    """
    opened = open_release(store, release)
    most = (None if json else _SHOWN) if limit is None else limit or None
    total, matching = read_rejected(opened, split, reason)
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
        if question := excerpt(str(row["question"] or "")):
            say((f"  {question}", "dim"))
    more = " See all with --limit 0." if len(rows) < total else ""
    say(f"{len(rows):,} of {total:,} rejected rows of {opened.label}.{more}")
