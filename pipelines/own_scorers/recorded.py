"""What releases record of their own scorers. No recorded path is ever run by rlprep."""

from collections.abc import Sequence
from pathlib import Path, PurePath

from rlprep.pipelines.errors import DataError, UsageError
from rlprep.pipelines.own_scorers.pin import checksum, distinct
from rlprep.pipelines.store.release import Release
from rlprep.schemas.manifest import OwnScorer

_FLAG = "--scorer-file"


def recorded(release: Release) -> list[OwnScorer]:
    """The recorded scorers that the release's rows name."""
    names = release.manifest.scorer_names
    return [scorer for scorer in release.findings.own_scorers if scorer.name in names]


def for_scoring(release: Release, given: Sequence[OwnScorer]) -> list[OwnScorer]:
    """The files that the user gave, under the release's names and with its ranges."""
    known = recorded(release)
    found = {scorer.name: scorer for scorer in given}
    for scorer in given:
        # A file that was edited since the build has another checksum, and so another name.
        alike = [k.name for k in known if _unversioned(k) == _unversioned(scorer) and k.file]
        if len(alike) == 1:
            found.setdefault(alike[0], scorer.model_copy(update={"name": alike[0]}))
    for each in known:
        bare = found.get(each.name, OwnScorer(name=each.name))
        found[each.name] = bare.model_copy(update={"score_range": each.score_range})
    return list(found.values())


def _unversioned(scorer: OwnScorer) -> str:
    return scorer.name.rpartition("-")[0]


def for_run(
    releases: Sequence[Release], places: Sequence[str]
) -> tuple[tuple[OwnScorer, ...], list[str]]:
    """The scorers that a run must be told of, and notes. Each place is `[NAME=]PATH`."""
    known = [scorer for release in releases for scorer in recorded(release)]
    moved = _moved([scorer for scorer in known if scorer.file], places)
    scorers = distinct(
        (s.model_copy(update={"file": moved.get(s.name, s.file)}) for s in known),
        f"If they are the same, choose one with {_FLAG}. If not, rename one and build again.",
    )
    notes = []
    for scorer in (scorer for scorer in scorers if scorer.file):
        notes.append(
            f"The run will execute {scorer.file}:{scorer.function} as the scorer {scorer.name}. "
            "Every node needs that file at that path, with what it imports."
        )
        notes += _warnings(scorer, is_moved=scorer.name in moved)
    return tuple(scorer for scorer in scorers if scorer.file or scorer.score_range), notes


def _warnings(scorer: OwnScorer, *, is_moved: bool) -> list[str]:
    now = checksum(Path(str(scorer.file)))
    if now is None and not is_moved:
        raise DataError(
            f"The file of the scorer {scorer.name} is missing: {scorer.file}. Restore it, or give "
            f"its place where verl runs, with {_FLAG} {scorer.name}=PATH."
        )
    if now is None:
        return [f"{scorer.file} is not on this machine, so it was not compared with the build's."]
    if now != scorer.sha256:
        return [
            f"Warning: {scorer.file}, or a module that it imports, has changed since the build. "
            "The run uses it as it is now. Build again to record that."
        ]
    return []


def _moved(scorers: Sequence[OwnScorer], places: Sequence[str]) -> dict[str, str]:
    """The path that the user gave for each name."""
    moved = {}
    names = sorted({scorer.name for scorer in scorers})
    for place in places:
        name, _, path = place.partition("=")
        meant = [scorer for scorer in scorers if scorer.name == name and path]
        if not meant:
            path, file_name = place, PurePath(place).name
            meant = [s for s in scorers if PurePath(str(s.file)).name == file_name] or [*scorers]
        is_misnamed = path == place and "=" in PurePath(place).parts[0] if place else True
        if is_misnamed or len({scorer.sha256 for scorer in meant}) != 1:
            raise UsageError(
                f"{_FLAG} {place} doesn't tell which scorer it is for. Give NAME=PATH. "
                f"The scorers from files are: {', '.join(names) or 'none'}."
            )
        if not path.endswith(".py"):
            raise UsageError(f"{_FLAG} takes the path of a .py file, without the function.")
        for name in {scorer.name for scorer in meant}:
            if name in moved:
                raise UsageError(f"{_FLAG} gives two places for the scorer {name}. Give one.")
            moved[name] = str(Path(path).expanduser().absolute())
    return moved
