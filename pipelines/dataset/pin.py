"""Finds the exact commit and files of the input that a recipe names."""

import re
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from rlprep.pipelines.dataset.define import hub_id
from rlprep.pipelines.dataset.made import made_files
from rlprep.pipelines.errors import DataError, UsageError
from rlprep.pipelines.read.formats.suffixes import FORMAT_NAMES
from rlprep.pipelines.read.repos.files import Files, local_path
from rlprep.pipelines.read.repos.folder import Folder
from rlprep.pipelines.read.repos.names import data_files, stem_of
from rlprep.pipelines.read.repos.question import README, Answer, CardOptions, Wanted
from rlprep.pipelines.read.repos.repo import Repo
from rlprep.pipelines.read.repos.splits import find_splits
from rlprep.pipelines.source import Maker, Making, Source
from rlprep.pipelines.sources import sample_folder
from rlprep.schemas.dataset_spec import DatasetSpec
from rlprep.schemas.manifest import Input
from rlprep.schemas.names import split_name

_BUILDER = re.compile(rb"class \w+\([\w.\s]*(?:Based|Dataset)Builder\b")


@dataclass(frozen=True)
class InputListing:
    """The data files that an input has for each split."""

    repo: Repo
    input: Input
    """Its `files` are still empty, because only those that the build needs are hashed."""
    files: dict[str, list[str]]
    warnings: tuple[str, ...] = ()
    options: dict[str, CardOptions] = field(default_factory=dict)
    """How the card says to read each file, for those that it says anything about."""
    is_unsorted: bool = False
    """Whether these are local files that neither the recipe nor a card sorts into splits."""


def find_files(source: Source, data: DatasetSpec, scratch: Path) -> InputListing:
    if data.sample:
        return _sample(source, data)
    repo_id = hub_id(data)
    folder = None if repo_id else _folder(data)
    if source.maker and (made := _made(source, source.maker, data, scratch)):
        return made
    if data.from_ and not (repo_id or folder):
        files = Files(data.from_, scratch, source.splits)
        config = data.config or source.config or "default"
        pinned = Input(
            dataset=source.repo, config=config, kind="local", location=files.label, files=()
        )
        is_unsorted = not isinstance(data.from_, dict)
        return InputListing(files, pinned, files.by_split, is_unsorted=is_unsorted)
    return _in_repository(source, data, repo_id or source.repo, folder)


def _in_repository(
    source: Source, data: DatasetSpec, name: str, folder: Path | None
) -> InputListing:
    """The files of the Hub repository `name`, or of its copy in `folder`."""
    ours = _our_names(source)
    is_named = data.config not in (None, source.config)
    wanted = Wanted(
        data.config or source.config, is_named, () if is_named else source.joins, (*ours,)
    )
    if folder:
        repo: Repo = Folder(folder)
        if _is_scripted(repo, None):
            raise _script_refusal(repo)
        answer = find_splits(repo, wanted)
    else:
        repo, answer = _on_hub(name, data.revision, wanted)
    if not answer.files:
        splits = f"the splits {', '.join(ours)} of " if ours else ""
        raise DataError(
            f"{repo.label} has no {FORMAT_NAMES} files for {splits}config {answer.config!r}."
        )
    # A gap on the Hub is upstream's own, but one in a copy is likelier a broken download.
    gaps = tuple(f"{repo.label} has {gap}." for gap in answer.gaps)
    if gaps and folder:
        raise DataError(f"{gaps[0]} Copy the rest, or rename these to build from a part.")
    pinned = Input(
        dataset=name,
        config=answer.config,
        kind="local" if folder else "hub",
        location=repo.label if folder else None,
        commit=repo.commit,
        license=answer.license,
        files=(),
    )
    found = {_checked(ours.get(split, split), repo): paths for split, paths in answer.files.items()}
    is_unsorted = bool(folder) and not source.splits and README not in repo.sizes
    return InputListing(repo, pinned, found, answer.warnings + gaps, answer.options, is_unsorted)


def _made(source: Source, maker: Maker, data: DatasetSpec, scratch: Path) -> InputListing | None:
    """The manifest names the package or the repository, and has the digests of the made files."""
    repo_id, folder = hub_id(data), _folder(data)
    if data.from_ and (maker.package or not (repo_id or folder)):
        return None
    name, config = repo_id or source.repo, data.config or source.config or "default"
    repo: Repo
    if maker.package:
        if data.revision:
            raise UsageError(f"{name} is made by {maker.package}. Leave out 'revision'.")
        repo = Folder(Path(tempfile.mkdtemp(dir=scratch)))
    elif folder and not repo_id:
        repo = Folder(folder)
    else:
        from rlprep.pipelines.read.repos.hub import HubRepo

        repo = HubRepo(name, data.revision)
    label, parts = maker.package or repo.label, [part.strip() for part in config.split(",")]
    made = made_files(maker, Making(data, parts, sorted(repo.sizes), repo.open, scratch), label)
    if not made.sizes:
        if data.from_:
            return None
        raise DataError(f"{label} gives no rows for config {config!r}. Choose another.")
    pinned = Input(
        dataset=name,
        config=config,
        kind="hub" if repo.commit else "local",
        location=None if repo.commit else label,
        commit=repo.commit,
        license=maker.license,
        files=(),
    )
    return InputListing(made, pinned, {stem_of(path): [path] for path in made.sizes})


def _our_names(source: Source) -> dict[str, str]:
    """The name of each split that the source declares, by upstream's name for it."""
    return {source.upstream_splits.get(split, split): split for split in source.splits}


def _sample(source: Source, data: DatasetSpec) -> InputListing:
    """A sample has one file for each split, under upstream's name, so `datasets` isn't needed."""
    repo, ours = Folder(sample_folder(source)), _our_names(source)
    if data.config not in (None, source.config):
        raise DataError(f"{repo.label} has no config {data.config!r}.")
    files = {
        ours[stem_of(path)]: [path] for path in data_files(repo.sizes) if stem_of(path) in ours
    }
    config = source.config or "default"
    pinned = Input(dataset=f"{source.repo}.sample", config=config, kind="sample", files=())
    return InputListing(repo, pinned, files)


def _checked(split: str, repo: Repo) -> str:
    try:
        return split_name(split)
    except ValueError as error:
        raise DataError(f"{repo.label}: {error}.") from None


def _folder(data: DatasetSpec) -> Path | None:
    if isinstance(data.from_, str) and (path := local_path(data.from_)) and path.is_dir():
        return path
    return None


def _on_hub(repo_id: str, revision: str | None, wanted: Wanted) -> tuple[Repo, Answer]:
    # The Hub client is slow to import, and local inputs don't need it.
    from rlprep.pipelines.read.repos.hub import CONVERTED_REF, HubRepo

    repo, converted = HubRepo(repo_id, revision), None
    if not _is_scripted(repo, f"{repo_id.partition('/')[2]}.py"):
        wanted = replace(wanted, folders_are_configs=revision == CONVERTED_REF)
        return repo, find_splits(repo, wanted)
    with suppress(DataError):
        converted = None if revision else HubRepo(repo_id, CONVERTED_REF)
    if not converted:
        raise _script_refusal(repo)
    wanted = replace(wanted, folders_are_configs=True)
    return converted, find_splits(converted, wanted, licensed_by=repo)


def _is_scripted(repo: Repo, script: str | None) -> bool:
    """Whether only a loading script could tell the rows. `script` is its name on the Hub."""
    scripts = [path for path in repo.sizes if path.endswith(".py")]
    if not data_files(repo.sizes):
        return bool(scripts)
    if script:
        return script in scripts
    # A copy's folder may have any name, and may hold the user's own code.
    with suppress(OSError):
        return any(_BUILDER.search(repo.open(p).read_bytes()) for p in scripts if "/" not in p)
    return False


def _script_refusal(repo: Repo) -> DataError:
    if data_files(repo.sizes):
        return DataError(
            f"{repo.label} is made by a loading script, and rlprep never runs one. Export the "
            "dataset to parquet, or give 'from' a copy of the data files of each split."
        )
    return DataError(
        f"{repo.label} has no data files, only a loading script, and rlprep never runs one. "
        "Export the dataset to parquet, and give that to --from."
    )
