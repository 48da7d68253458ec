"""We find each split's files without `datasets`, so this holds us to its answers."""

from pathlib import Path

from rlprep.pipelines.read.repos.card import read_card
from rlprep.pipelines.read.repos.folder import Folder
from rlprep.pipelines.read.repos.layout import data_files, split_files


def test_splits_have_the_files_that_datasets_gives_them(verl, shared_data):
    folders = {str(path): Folder(path) for path in sorted(shared_data.glob("hub/*/*/"))}
    readable = [path for path, folder in folders.items() if data_files(folder.sizes)]
    theirs = verl(Path(__file__).with_name("datasets_layout.py"), readable)

    def ours(path, config, splits):
        folder, names = folders[path], {"train", "validation", "test", *splits}
        return split_files(folder, read_card(folder), config, names, is_default=config == "default")

    assert len(theirs) == len(readable) > 10
    assert all(theirs.values())
    assert theirs == {
        path: {config: ours(path, config, splits) for config, splits in configs.items()}
        for path, configs in theirs.items()
    }
