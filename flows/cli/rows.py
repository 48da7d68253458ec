import sys
from typing import Annotated

from cyclopts import Parameter, validators

from rlprep.api import browsing
from rlprep.flows.cli.options import JsonOption, ReleaseArgument, StoreOption
from rlprep.flows.terminal import say, say_json
from rlprep.pipelines.errors import excerpt
from rlprep.pipelines.store.release import open_complete

_SHOWN = 20
_WIDTH = 400


def rows(
    release: ReleaseArgument,
    /,
    *,
    search: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    where: str | None = None,
    split: str | None = None,
    source: str | None = None,
    limit: Annotated[int, Parameter(validator=validators.Number(gte=0))] = _SHOWN,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """
    Parameters
    ----------
    search
        Only rows with this text, in any case, in the question, prompt, answer or row_id.
    where
        Only rows that meet this SQL condition, such as "level >= 3".
    split
        Only this split.
    source
        Only this data_source.
    limit
        The most rows to list, or 0 for all.
    """
    opened = open_complete(store, release)
    query = browsing.Query(split=split, text=search, source=source, where=where)
    page = browsing.page(opened, query, size=limit or sys.maxsize)
    if json:
        listed = [row.values for row in page.items]
        name, version = opened.history.name, opened.manifest.version
        say_json({"name": name, "version": version, "total": page.total, "rows": listed})
        return
    for row in page.items:
        info, truth = row.values["extra_info"], row.values["reward_model"]["ground_truth"]
        say((f"{row.split} row {info['index']}", "bold"), f"  {info['row_id']}")
        say((f"  {excerpt(info['question'] or '', _WIDTH)}", "dim"))
        say(f"  answer: {excerpt(truth or '')}")
    more = " See all with --limit 0." if len(page.items) < page.total else ""
    say(f"{len(page.items):,} of {page.total:,} matching rows of {opened.label}.{more}")
