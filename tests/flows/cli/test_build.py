"""What `rlprep build` prints when it succeeds."""

import re
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from tests.support.stores import GSM8K
from tests.support.upstream import gsm8k_repo, gsm8k_rows


def test_json_is_one_object_that_accounts_for_every_row(cli, gsm8k_copy, store):
    result = cli("build", GSM8K, "--from", "copy", "--json")
    built, train = result.json, result.json["splits"]["train"]
    assert result.code == 0
    assert (built["name"], built["status"], built["promoted"]) == (GSM8K, "published", True)
    assert (
        Path(built["manifest"]) == store / GSM8K / "versions" / built["version"] / "manifest.json"
    )
    assert (train["read"], train["published"], train["rejected"]) == (7, 6, {"duplicate": 1})
    assert pq.read_table(train["files"])["data_source"].to_pylist() == [GSM8K] * 6


def test_the_summary_says_what_to_give_verl(cli, gsm8k_copy):
    result = cli("build", GSM8K, "--from", gsm8k_copy)
    built = cli("show", GSM8K, "--json").json
    assert result.stdout.splitlines() == [
        f"published openai/gsm8k@{built['version']} (latest)",
        f"from openai/gsm8k, config main, the copy in {gsm8k_copy}, licence mit",
        f"manifest {built['manifest']}",
        f"report {built['report']}",
        "",
        "split  read  published  rejected",
        "train     7          6  1 duplicate",
        "test      2          2  -",
        "",
        "Give verl:",
        f"""  data.train_files='["{built["train_files"][0]}"]'""",
        f"""  data.val_files='["{built["val_files"][0]}"]'""",
        "Stock verl can score these rows. "
        f"`rlprep verl-args openai/gsm8k@{built['version']}` adds our scorers.",
    ]
    assert cli("build", GSM8K, "--from", gsm8k_copy).stdout.startswith("unchanged openai/gsm8k@")


def test_progress_goes_to_stderr_and_says_why_the_run_is_direct(cli, gsm8k_copy):
    first, *stages = cli("build", GSM8K, "--from", gsm8k_copy).stderr.splitlines()
    assert first == "Running directly, as no Prefect server is configured"
    names = [line.split()[0] for line in stages]
    assert names == ["resolve", "fetch", "scan", "select", "write", "report", "commit"]


@pytest.mark.parametrize("dataset", ["openai/aqua_rat", "deepmind/aqua_rat"])
def test_samples_get_a_name_of_their_own_under_either_id(cli, dataset):
    output = cli("build", dataset, "--sample").stdout
    assert output.startswith("published openai/aqua_rat.sample@")
    assert re.search(r"data\.val_files=.*/validation-00000-", output)
    assert "Split test is held back" in output
    assert "Stock verl can't score these rows" in output


def test_no_promote_leaves_latest_where_it_is(cli, gsm8k_copy):
    first = cli("build", GSM8K, "--from", gsm8k_copy, "--json").json
    gsm8k_repo(gsm8k_copy, train=gsm8k_rows(9))
    second = cli("build", GSM8K, "--from", gsm8k_copy, "--no-promote", "--json").json
    assert (second["status"], second["promoted"]) == ("published", False)
    assert cli("show", GSM8K, "--json").json["version"] == first["version"]
    assert "(not latest)" in cli("show", f"{GSM8K}@{second['version']}").stdout


def test_name_split_and_store_are_honoured(cli, gsm8k_copy, tmp_path, monkeypatch):
    monkeypatch.setenv("RLPREP_STORE", "elsewhere")
    built = cli("build", GSM8K, "--from", gsm8k_copy, "--name", "x", "--split", "test", "--json")
    assert list(built.json["splits"]) == ["test"]
    assert Path(built.json["manifest"]).is_relative_to(tmp_path / "elsewhere/local/x")


def test_a_missing_split_is_a_warning_unless_it_was_asked_for(cli, tmp_path):
    copy = gsm8k_repo(tmp_path / "copy", train=gsm8k_rows(3))
    skipped = cli("build", GSM8K, "--from", copy)
    assert skipped.code == 0
    assert f"warning: {copy} has no split 'test', so it was skipped." in skipped.stderr
    assert cli("build", GSM8K, "--from", copy, "--split", "test").code == 1


@pytest.mark.slow
def test_a_direct_build_never_imports_prefect(rlprep):
    env = {"PYTHONPROFILEIMPORTTIME": "1", "PREFECT_API_URL": None}
    result = rlprep("build", GSM8K, "--sample", env=env)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert result.code == 0
    assert imported & {"polars", "prefect", "s3fs", "huggingface_hub"} == {"polars"}


def test_a_mix_of_samples_names_each_source(cli, tmp_path):
    names = ["openai/gsm8k", "allenai/ai2_arc"]
    members = "".join(f"  - dataset: {name}\n" for name in names)
    (tmp_path / "mix.yaml").write_text(f"name: acme/mix\nmix:\n{members}")
    printed = cli("build", "mix.yaml", "--sample", "--direct").stdout
    assert all(f"from the bundled sample rows for {name}," in printed for name in names)
