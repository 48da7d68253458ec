"""When a ref moves: by a build, a tag or a rollback."""

import re
from collections.abc import Callable
from datetime import UTC, datetime

from rlprep.pipelines.errors import DataError, UsageError, counted
from rlprep.pipelines.store.actor import this_actor
from rlprep.pipelines.store.damage import DamageError, command
from rlprep.pipelines.store.history import ReleaseHistory
from rlprep.pipelines.store.release import complete_release, parse_release
from rlprep.schemas.manifest import Manifest, Reason, RefEntry
from rlprep.schemas.names import LATEST, VERSION, ref_name

_ASKED_FOR = (Reason.FILTERED, Reason.UNFIT, Reason.BANNED, Reason.NOT_SAMPLED)


def promote(
    history: ReleaseHistory,
    manifest: Manifest,
    move: RefEntry,
    compare_rows: Callable[[Manifest], str | None],
) -> tuple[RefEntry | None, list[str]]:
    """Move `latest` to a build's version, unless that could harm a run.

    `compare_rows` is given the version that would be replaced, and may object to the move. It
    reads shards, so it isn't asked about a version that was rolled back or overtaken.
    """
    warnings: list[str] = []

    def decide(present: RefEntry | None) -> RefEntry | None:
        warnings.clear()
        if present is None:
            return move
        ours = move.model_copy(update={"rolled_back": present.rolled_back})
        if present.version == ours.version:
            # Record newer inputs even for the same version, so that an older build yields to them.
            is_other = present.fingerprint != ours.fingerprint
            return ours if is_other and present.resolved_at <= ours.resolved_at else None
        try:
            before = history.manifest(present.version)
        except DamageError as error:  # A sound version may replace a damaged one.
            before = None
            warnings.append(f"This version could not be compared with `latest`. {error}")
        reason = _why_not_moved(present, ours)
        if before and not reason:
            # Both are told, so that nobody promotes a wanted subset without knowing of its answers.
            objections = _why_halved(before, manifest), compare_rows(before)
            reason = ". Also, ".join(filter(None, objections))
        if reason:
            warnings.append(
                f"Not promoted: {reason}. `latest` stays at {present.version}. To move it "
                f"anyway: rlprep tag {history.name}@{ours.version} {LATEST}"
            )
            return None
        if before and (lost := before.splits.keys() - manifest.splits.keys()):
            warnings.append(
                f"`latest` no longer has {', '.join(sorted(lost))}, which {before.version} has. "
                "To build a part beside the whole, use --name or --no-promote."
            )
        return ours

    try:
        return history.move_ref(LATEST, decide), warnings
    except DamageError as error:
        if error.key:
            raise
        remedy = command(history.objects, "tag", f"{history.name}@{move.version}", LATEST)
        return None, [
            f"Not promoted: {error.fault} It may have been a rollback of this version. "
            f"To promote it anyway, which mends `latest`, run {remedy}."
        ]


def _why_not_moved(present: RefEntry, ours: RefEntry) -> str | None:
    if ours.version in present.rolled_back:
        return "this version was rolled back"
    if present.resolved_at > ours.resolved_at:
        return f"a {present.kind} that started later came first"
    return None


def _why_halved(before: Manifest, manifest: Manifest) -> str | None:
    for what, role in ("row", None), ("training row", "training"):
        if manifest.rows(role) * 2 < before.rows(role):
            halved = (
                f"it has {counted(manifest.rows(role), what)}, under half of {before.rows(role):,}"
            )
            more = _left_out(manifest, role) - _left_out(before, role)
            if (manifest.rows(role) + more) * 2 < before.rows(role):
                return halved
            return (
                f"{halved}, because its recipe leaves out {more:,} more. To keep a part beside "
                "the whole, give it a name of its own with --name"
            )
    return None


def _left_out(manifest: Manifest, role: str | None) -> int:
    splits = (split for split in manifest.splits.values() if role in (None, split.role))
    return sum(split.rejected.get(reason, 0) for split in splits for reason in _ASKED_FOR)


def tag(history: ReleaseHistory, ref: str, version: str) -> None:
    """Point a ref at a version. For `latest`, this also undoes the version's rollback.

    Since the user names the version, this is the one move that may follow a damaged entry.
    """
    try:
        ref_name(ref)
    except ValueError as error:
        raise UsageError(f"{error}.") from None
    if re.fullmatch(VERSION, ref):
        raise UsageError(f"{ref!r} would be taken for a version. Choose another tag.")
    now = datetime.now(UTC)

    def entry_after(present: RefEntry | None) -> RefEntry:
        barred = (
            tuple(other for other in present.rolled_back if other != version) if present else ()
        )
        return RefEntry(
            version=version,
            kind="tag",
            fingerprint=None,
            resolved_at=now,
            rolled_back=barred,
            made_by=this_actor(),
        )

    log = history.log(ref)
    while True:
        sequence = max(log.sequences(), default=0)
        present, damaged = _last_readable(history, ref)
        if present and present.version == version and not damaged:
            return
        for fault in damaged:
            history.set_aside(str(fault.key))
        if present and present.version not in history.version_folders():
            history.set_aside(history.manifest_key(present.version))
        # If an entry was added after the listing, this number is taken, and we read again.
        if log.add(sequence + 1, entry_after(present)):
            return


def _last_readable(history: ReleaseHistory, ref: str) -> tuple[RefEntry | None, list[DamageError]]:
    """The newest entry that can be read, and the damage that came after it."""
    damaged: list[DamageError] = []
    for entry in history.log(ref).newest_first():
        if isinstance(entry, RefEntry):
            return entry, damaged
        if not isinstance(entry, DamageError):
            raise entry
        damaged.append(entry)
    return None, damaged


def previous_version(history: ReleaseHistory, *, sound: bool) -> str:
    """What `latest` was before. `sound` passes over versions that were rolled back."""
    if present := history.ref(LATEST):
        unwanted = {present.version, *(present.rolled_back if sound else ())}
        for entry in history.log(LATEST).newest_first():
            if isinstance(entry, DamageError):
                raise DataError(
                    f"{entry.fault} So what `latest` was before is unknown. Name one of the "
                    f"versions that {command(history.objects, 'list', history.name)} shows."
                )
            if isinstance(entry, DataError):
                raise entry
            if entry.version not in unwanted:
                return entry.version
    raise DataError(
        f"`latest` of {history.name} has had no earlier version{' to go back to' * sound}. "
        f"`rlprep list {history.name}` shows the versions that you can name."
    )


def roll_back(history: ReleaseHistory, faulty: str, version: str) -> None:
    """Move `latest` from a faulty version to another, and bar builds from moving it back.

    Both are named, so repeating this after a lost response doesn't go back a second step.
    """
    now = datetime.now(UTC)

    def decide(present: RefEntry | None) -> RefEntry | None:
        barred = present.rolled_back if present else ()
        if present and present.version == version and faulty in barred:
            return None
        # Nobody has judged the version that `latest` moved to, so it can't simply be passed over.
        if present and present.version != faulty:
            raise DataError(
                f"`latest` of {history.name} has just moved from {faulty} to {present.version}. "
                "Look at that version, and roll back again if it is faulty too."
            )
        return RefEntry(
            version=version,
            kind="rollback",
            fingerprint=None,
            resolved_at=now,
            rolled_back=tuple(sorted({*barred, faulty} - {version})),
            made_by=this_actor(),
        )

    history.move_ref(LATEST, decide)


def roll_back_latest(history: ReleaseHistory, pin: str | None) -> tuple[str, str]:
    """Go back to a version or ref, by default the last sound one. Returns both versions."""
    if (faulty := history.ref(LATEST)) is None:
        raise DataError(f"{history.name} has no `latest` to roll back.")
    pin = parse_release(f"{history.name}@{pin or previous_version(history, sound=True)}")[1]
    release = complete_release(history, pin)
    if (version := release.manifest.version) == faulty.version:
        raise UsageError(f"`latest` is {version} already. Name the version to go back to.")
    roll_back(history, faulty.version, version)
    return faulty.version, version
