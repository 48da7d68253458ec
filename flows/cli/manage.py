"""`rlprep list`, `tag`, `rollback`, `verify` and `gc`."""

from typing import Annotated

from cyclopts import Parameter

from rlprep.api.progress import shown_progress
from rlprep.flows.cli.options import Flag, JsonOption, ReleaseArgument, StoreOption
from rlprep.flows.terminal import say, say_json, say_table, say_warnings
from rlprep.pipelines.errors import DataError, counted
from rlprep.pipelines.releases.gc import collect
from rlprep.pipelines.releases.listing import Name, list_moves, list_name
from rlprep.pipelines.releases.verify import ref_records
from rlprep.pipelines.releases.verify import verify as verify_versions
from rlprep.pipelines.runner import ThreadRunner
from rlprep.pipelines.store import refs
from rlprep.pipelines.store.ages import COLLECTABLE
from rlprep.pipelines.store.history import ReleaseHistory
from rlprep.pipelines.store.objects import store_location
from rlprep.pipelines.store.release import open_complete, open_histories, open_release
from rlprep.schemas.names import LATEST

NameArgument = Annotated[str | None, Parameter(help="OWNER/NAME. By default, the whole store.")]


def list_(
    name: NameArgument = None,
    /,
    *,
    history: Annotated[
        Flag, Parameter(help="List each move of `latest` and the tags, and who made it.")
    ] = False,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    histories = open_histories(store, name or None)
    if history:
        _print_moves(histories, json=json)
        return
    names = list(map(list_name, histories))
    say_warnings(error for each in names for error in each.errors)
    say_warnings(version.error for each in names for version in each.versions if version.error)
    if name:
        say_json(names[0].model_dump(mode="json")) if json else _print_versions(names[0])
        return
    names = [each for each in names if each.versions or each.errors]
    if json:
        say_json({"releases": [each.model_dump(mode="json") for each in names]})
    elif names:
        rows = ((each.name, _latest(each), len(each.versions)) for each in names)
        say_table(("name", "latest", "versions"), rows)
    else:
        say(f"The store {store_location(store)} holds no release.")


def _latest(listed: Name) -> str:
    has_fault = bool(listed.errors) or any(version.error for version in listed.versions)
    return (listed.latest or "-") + " (see the warning)" * has_fault


def _print_moves(histories: list[ReleaseHistory], *, json: bool) -> None:
    entries = (entry for each in histories for entry in ref_records(each))
    say_warnings(str(entry) for entry in entries if isinstance(entry, DataError))
    moves = [(each.name, move) for each in histories for move in list_moves(each)]
    if json:
        say_json({"moves": [{"name": name} | move.model_dump(mode="json") for name, move in moves]})
        return
    say_table(
        ("ref", "version", "when (UTC)", "how", "by"),
        (
            (
                f"{name}@{move.ref}",
                move.version,
                f"{move.resolved_at:%Y-%m-%d %H:%M}",
                move.kind,
                str(move.made_by or "not recorded"),
            )
            for name, move in moves
        ),
    )


def _print_versions(listed: Name) -> None:
    say_table(
        ("version", "built (UTC)", "rows", "refs"),
        (
            (
                each.version,
                f"{each.resolved_at:%Y-%m-%d %H:%M}" if each.resolved_at else "?",
                ", ".join(f"{split} {rows:,}" for split, rows in each.rows.items()) or "?",
                ", ".join(each.refs + ["(rolled back)"] * each.rolled_back),
            )
            for each in listed.versions
        ),
    )


def tag(
    release: ReleaseArgument,
    ref: Annotated[str, Parameter(help="The tag. `latest` promotes the release by hand.")],
    /,
    *,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    opened = open_complete(store, release)
    name, version = opened.history.name, opened.manifest.version
    refs.tag(opened.history, ref, version)
    if json:
        say_json({"name": name, "ref": ref, "version": version})
    else:
        say(f"{name}@{ref} is now {version}.")
        if ref == LATEST:
            say("The next build may move it. To go back for good, use `rlprep rollback`.")


def rollback(
    release: Annotated[
        str, Parameter(help="NAME, to go back one version, or NAME@VERSION to go back to that.")
    ],
    /,
    *,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    name, _, pin = release.partition("@")
    (history,) = open_histories(store, name)
    faulty, version = refs.roll_back_latest(history, pin)
    if json:
        say_json({"name": history.name, "version": version, "rolled_back": faulty})
    else:
        say(f"{history.name}@latest is {version} again. No build will move it to {faulty}.")


def verify(
    release: Annotated[
        str | None, Parameter(help="NAME@VERSION, NAME@REF, or NAME for all its versions.")
    ] = None,
    /,
    *,
    set_aside: Annotated[
        Flag, Parameter(help="Record the damage as known, so that a build can replace it.")
    ] = False,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    from rlprep.api.auditing import AuditResult  # Slow to import, and only this command needs it.

    version = None
    if release and "@" in release:
        opened = open_release(store, release)
        histories, version = [opened.history], opened.manifest.version
    else:
        histories = open_histories(store, release)
    with shown_progress() as report:
        result = verify_versions(
            [(history, version) for history in histories],
            ThreadRunner(report),
            AuditResult,
            set_aside=set_aside,
        )
    say_warnings(result.notes)
    if result.faults:
        raise DataError("\n".join(dict.fromkeys(result.faults)))
    if not (result.versions or result.notes):
        raise DataError(f"The store {store_location(store)} holds no release. Check --store.")
    if json:
        say_json(result.model_dump(exclude={"faults"}))
    else:
        counts = f"{counted(result.files, 'file')} ({result.bytes / 1e6:,.1f} MB)"
        say(
            ("verified ", "bold green"), f"{counts} of {', '.join(result.versions) or 'no version'}"
        )


def gc(
    name: NameArgument = None,
    /,
    *,
    delete: Annotated[
        Flag, Parameter(help="Delete the files. Without it, only list them.")
    ] = False,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    result = collect(open_histories(store, name), delete=delete)
    say_warnings(result.warnings)
    if json:
        say_json(result.model_dump())
        return
    for file in result.files:
        say(file)
    counts = f"{counted(len(result.files), 'file')} ({result.bytes / 1e6:,.1f} MB)"
    counts += " that no manifest names"
    say(f"Deleted {counts}." if delete else f"Dry run: --delete would clear {counts}.")
    if result.too_young:
        hours = COLLECTABLE.total_seconds() / 3600
        say(f"{result.too_young:,} more are under {hours:g} hours old, and may be a build's.")
