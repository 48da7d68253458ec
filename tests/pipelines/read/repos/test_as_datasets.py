"""Repositories give the splits and the rows that `datasets` gives."""

import json
import logging
import random
import tempfile
from pathlib import Path

import pytest

from rlprep.pipelines.dataset.open import open_dataset
from rlprep.pipelines.errors import DataError
from rlprep.schemas.recipe import Recipe
from tests.pipelines.read.mapping import QA, pairs, refused, saved
from tests.support.layouts import counts_in_datasets, generated_layout, write_rows


def opened(place, scratch, **keys):
    recipe = Recipe.model_validate({"from": str(place), **QA, **keys})
    return open_dataset(recipe, "acme/own", None, Path(scratch))


def counts(place, **keys):
    with tempfile.TemporaryDirectory() as scratch:
        member = opened(place, scratch, **keys)
        return {
            split: sum(len(b) for c in member.chunks(Path(scratch), [split]) for b in c.records())
            for split in member.splits
        }


def filled(folder, paths, **config):
    """The files have 1, 2, 4 and so on rows, so a count tells which were read."""
    for number, path in enumerate(paths.split()):
        write_rows(folder / path, 2**number)
    return carded(folder, **config) if config else folder


def carded(folder, **config):
    configs = json.dumps([{"config_name": "default", **config}])
    return saved(folder / "README.md", f"---\nconfigs: {configs}\n---\n").parent


@pytest.mark.parametrize("seed", range(12))
def test_a_generated_layout_has_the_splits_and_rows_of_load_dataset(tmp_path, seed):
    config = generated_layout(tmp_path / "repo", random.Random(seed))
    expected = counts_in_datasets(tmp_path / "repo", config, tmp_path / "cache")
    assert counts(tmp_path / "repo", config=config) == expected


SHARD = "-00000-of-00001.parquet"
THREE = " ".join(f"data/train-0000{n}-of-00003.jsonl" for n in range(3))


@pytest.mark.parametrize("is_on_hub", [False, True])
@pytest.mark.parametrize(
    ("paths", "config", "expected"),
    [
        (f"data/testmini{SHARD}", {}, {"testmini": 1}),
        ("train.jsonl test.jsonl data/extra.jsonl", {}, {"train": 1, "test": 2}),
        (
            f"data/train{SHARD} data/hard{SHARD} data/test_gen{SHARD} data/test_sft{SHARD}",
            {},
            {"train": 1, "hard": 2, "test_gen": 4, "test_sft": 8},
        ),
        (
            "train.jsonl ._train.jsonl .ipynb_checkpoints/train.jsonl __MACOSX/train.jsonl",
            {"data_files": "**/*.jsonl"},
            {"train": 1},
        ),
        ("dataset/train.jsonl", {}, {"train": 1}),
        ("data/en/train.jsonl", {}, {"train": 1}),
        ("train.arrow test.arrow", {}, {"train": 1, "test": 2}),
        ("a.parquet b.parquet stats.json", {}, {"train": 3}),
        ("q.v1.jsonl q.v2.json", {}, {"train": 3}),
        ("Train.csv Test.csv", {}, {"train": 1, "test": 2}),
        ("manifest.json", {"data_files": "manifest.json"}, {"train": 1}),
        (THREE, {"data_files": "data/train-00001-of-00003.jsonl"}, {"train": 2}),
        (THREE.split()[0], {"data_files": "data/train-00000-*"}, {"train": 1}),
    ],
)
def test_a_known_layout(request, tmp_path, is_on_hub, paths, config, expected):
    root = request.getfixturevalue("hub").root if is_on_hub else tmp_path
    folder = filled(root / "acme/own", paths, **config)
    assert counts("acme/own" if is_on_hub else folder) == expected


def test_what_is_passed_over_or_merged_is_named(tmp_path):
    folder = filled(tmp_path, "v1/train.jsonl v2/train.jsonl data/extra.jsonl")
    assert opened(folder, tmp_path).warnings == (
        "Not read, for their split or format is unknown: data/extra.jsonl.",
        "Going by their names, split 'train' is made of v1/train.jsonl, v2/train.jsonl.",
    )


def test_a_store_inside_the_folder_is_no_input(cli, tmp_path):
    filled(tmp_path, "train.jsonl")
    saved(tmp_path / "own.yaml", json.dumps({"name": "acme/own", "from": ".", **QA}))
    statuses = [cli("build", "own.yaml", "--json").json["status"] for _ in range(2)]
    assert statuses == ["published", "unchanged"]


def test_what_save_to_disk_wrote_is_read_without_its_caches(tmp_path):
    from datasets import Dataset, DatasetDict

    rows = Dataset.from_dict({"q": ["One", "Two", "Three"], "a": ["1", "2", "3"]}, split="test")
    DatasetDict(train=rows, hard=rows.select([0])).save_to_disk(tmp_path / "dict")
    rows.save_to_disk(tmp_path / "one", num_shards=2)
    write_rows(tmp_path / "dict/train/cache-0123456789abcdef.arrow", 5)
    assert counts(tmp_path / "dict") == {"train": 3, "hard": 1}
    assert counts(tmp_path / "one") == {"test": 3}
    (tmp_path / "one/data-00001-of-00002.arrow").unlink()
    assert "lacks data-00001-of-00002.arrow" in refused(tmp_path / "one")


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.json", '{"x": [{"q": "No", "a": 0}], "y": [{"q": "Ã", "a": "1"}]}', {"field": "y"}),
        ("a.csv", "Ã,1\n", {"column_names": ["q", "a"]}),
        ("a.csv", "x|y\nÃ|1\n", {"names": ["q", "a"], "header": 0, "delimiter": "|"}),
        ("a.csv", "A note\nq\ta\nÃ\t1\n", {"skiprows": 1, "sep": "\\t"}),
        ("a.csv", "q,a\nÃ,1\n".encode("cp1252"), {"encoding": "cp1252"}),
    ],
)
def test_a_card_says_how_to_read(tmp_path, name, content, options):
    saved(tmp_path / name, content)
    assert pairs(carded(tmp_path, data_files=name, **options)) == [("Ã", "1")]


def test_a_changed_card_is_seen_by_the_next_build(cli, tmp_path):
    lists = {key: [{"q": f"Which {key}?", "a": key}] for key in "xy"}
    saved(tmp_path / "in/a.json", json.dumps(lists))
    saved(tmp_path / "own.yaml", json.dumps({"name": "acme/own", "from": "in", **QA}))
    for key in lists:
        carded(tmp_path / "in", field=key)
        assert cli("build", "own.yaml", "--json").json["status"] == "published"


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"quotechar": "'"}, "sets 'quotechar' in a way that rlprep can't apply"),
        ({"nrows": 1}, "sets 'nrows'"),
        ({"header": None}, "sets 'header'"),
        ({"encoding": "none"}, "can't be read: unknown encoding"),
        ({"data_files": "../other.csv"}, "is outside the repository"),
        ({"data_files": "{tmp}/other.csv"}, "is outside the repository"),
        ({"data_files": "file://{tmp}/other.csv"}, "is outside the repository"),
        ({"data_files": "zip::a.csv"}, "is outside the repository"),
        ({"data_dir": ".."}, "is outside the repository"),
        ({"data_files": 3}, "can't be read"),
        ({"data_files": [{"split": "train"}]}, "can't be read"),
        ({"data_files": [None]}, "can't be read"),
    ],
)
def test_a_card_that_we_cannot_follow_is_refused(tmp_path, config, cause):
    write_rows(tmp_path / "other.csv", 1)
    config = json.loads(json.dumps(config).replace("{tmp}", str(tmp_path)))
    assert cause in refused(filled(tmp_path / "in", "a.csv", **config))


def test_a_scripts_raw_files_are_not_taken_for_its_rows(hub, tmp_path):
    folder = filled(hub.root / "acme/own", "train.jsonl")
    saved(folder / "own.py", "raise SystemExit\n")
    assert counts(folder) == {"train": 1}
    saved(folder / "own.py", "raise SystemExit\nclass Own(datasets.GeneratorBasedBuilder): ...\n")
    for place in folder, "acme/own":
        with pytest.raises(DataError, match="is made by a loading script"):
            counts(place)
    assert "own.py" not in hub.downloads


def test_a_damaged_cache_is_passed_over(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "cache"))
    counts(folder := filled(tmp_path / "in", "test.jsonl"))
    (kept,) = (tmp_path / "cache").rglob("*.json")
    kept.write_text("{")
    assert counts(folder) == {"test": 1}
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(kept))
    assert counts(folder) == {"test": 1}


def test_the_hubs_client_logs_no_url_and_keeps_a_users_settings(hub, caplog, capfd):
    filled(hub.root / "acme/own", "train.jsonl")
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.DEBUG, "huggingface_hub")
    assert counts("acme/own") == {"train": 1}
    assert (hub.url in caplog.text, capfd.readouterr().err) == (False, "")
    assert logging.getLogger("huggingface_hub").level == logging.DEBUG
