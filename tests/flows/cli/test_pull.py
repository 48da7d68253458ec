"""`rlprep pull`, and the options that `build` shares with verl's own scripts."""

import shlex

import pyarrow.parquet as pq

from tests.pipelines.rollouts.releases import release_with
from tests.support.stores import GSM8K


def test_it_prints_overrides_for_the_copy(cli, store, tmp_path):
    release_with(store, "a")
    lines = cli("pull", "a", "my data", "--single").stdout.splitlines()
    assert shlex.split(" ".join(lines[-2:])) == [
        f'data.train_files=["{tmp_path}/my data/train.parquet"]',
        f'data.val_files=["{tmp_path}/my data/test.parquet"]',
    ]


def test_a_validation_split_gets_its_own_file(cli, tmp_path):
    name = cli("build", "openai/aqua_rat", "--sample", "--json").json["name"]
    copy = cli("pull", name, "data", "--single", "--json").json
    assert set(copy) == {"name", "version", "downloaded", "files", "train_files", "val_files"}
    splits = ("train", "validation", "test")
    assert copy["files"] == {split: [f"{tmp_path}/data/{split}.parquet"] for split in splits}
    assert copy["val_files"] == copy["files"]["validation"]


def test_it_warns_when_scripts_will_find_no_test_file(cli, store):
    release_with(store, "a", {"test": {"role": "training"}})
    assert "no evaluation split" in cli("pull", "a", "data", "--single").stderr


def test_a_folder_that_cannot_be_made_is_named(cli, store, tmp_path):
    release_with(store, "a")
    (tmp_path / "data").touch()
    result = cli("pull", "a", "data", "--json")
    assert result.code == 1
    assert result.json["error"].startswith(f"Can't write to {tmp_path}/data")


def test_build_takes_the_options_of_verls_scripts(cli, gsm8k_copy, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    result = cli(
        "build", GSM8K, "--local_dataset_path", gsm8k_copy, "--local_save_dir=~/data", "--json"
    )
    for split, facts in result.json["splits"].items():
        assert pq.read_table(tmp_path / f"data/{split}.parquet") == pq.read_table(facts["files"][0])
    assert cli("build", GSM8K, "--local_dataset_path", gsm8k_copy, "--from", gsm8k_copy).code == 2
