import shlex
from pathlib import Path

from rlprep.api.progress import shown_progress
from rlprep.flows.cli.options import Flag, JsonOption, ReleaseArgument, StoreOption
from rlprep.flows.terminal import say, say_json, say_warnings
from rlprep.pipelines.export.verl.overrides import file_overrides, path_warnings
from rlprep.pipelines.releases import pull as pulling
from rlprep.pipelines.runner import ThreadRunner
from rlprep.pipelines.store.release import Release, open_complete


def pull(
    release: ReleaseArgument,
    folder: Path,
    /,
    *,
    single: Flag = False,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """
    Parameters
    ----------
    folder
        Where the files go. It holds one release: a newer version replaces an older one.
    single
        Write train.parquet and test.parquet, as verl's own scripts do, instead of shards.
    """
    opened = open_complete(store, release)
    folder = folder.expanduser().absolute()
    copy = copy_to(opened, folder, single=single)
    files = {split: list(map(str, paths)) for split, paths in copy.files.items()}
    train, val = (
        list(dict.fromkeys(file for split in splits for file in files[split]))
        for splits in (opened.train_splits, opened.val_splits)
    )
    if json:
        names = {"name": opened.history.name, "version": opened.manifest.version}
        lists = {"files": files, "train_files": train, "val_files": val}
        say_json(names | {"downloaded": copy.downloaded} | lists)
        return
    say(("pulled ", "bold green"), (opened.label, "bold"), f" into {folder}")
    say(f"Shards downloaded: {copy.downloaded:,}. Every checksum is verified.")
    for override in file_overrides(train, val):
        say(f"  {shlex.quote(override)}")


def copy_to(release: Release, folder: Path, *, single: bool) -> pulling.Copy:
    say_warnings(path_warnings(str(folder)))
    if not release.val_splits:
        warning = f"{release.label} has no evaluation split: give verl other data.val_files."
        say_warnings([warning])
    with shown_progress() as report:
        return pulling.pull(release, folder, ThreadRunner(report), single=single)
