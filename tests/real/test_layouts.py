"""Many more layouts than the quick tests generate, and real ones, beside `datasets`."""

import random

import pytest

from rlprep.pipelines.read.repos.folder import Folder
from rlprep.pipelines.read.repos.question import Wanted
from rlprep.pipelines.read.repos.splits import find_splits
from tests.pipelines.read.repos.test_as_datasets import counts
from tests.support.layouts import counts_in_datasets, generated_layout


@pytest.mark.parametrize("seed", range(100, 220))
def test_a_generated_layout_has_the_splits_and_rows_of_load_dataset(tmp_path, seed):
    config = generated_layout(tmp_path / "repo", random.Random(seed))
    expected = counts_in_datasets(tmp_path / "repo", config, tmp_path / "cache")
    assert counts(tmp_path / "repo", config=config) == expected


def test_real_splits_have_the_files_that_datasets_gives_them(shared_data, tmp_path):
    from datasets import get_dataset_config_names, load_dataset_builder

    repos = sorted(path.resolve() for path in shared_data.glob("hub/*/*/"))
    assert len(repos) > 10
    for repo in repos:
        for config in get_dataset_config_names(str(repo)):
            theirs = load_dataset_builder(str(repo), config, cache_dir=str(tmp_path)).config
            ours = find_splits(Folder(repo), Wanted(config)).files
            assert {s: [str(repo / p) for p in paths] for s, paths in ours.items()} == {
                str(split): list(files) for split, files in theirs.data_files.items()
            }
