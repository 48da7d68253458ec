"""A build that passes over input, or narrows a release, says so."""

from pathlib import Path

import pytest

from tests.support.upstream import gsm8k_rows, write_jsonl


@pytest.fixture
def build(cli):
    return lambda folder, *args: cli("build", "openai/gsm8k", "--from", folder, "--json", *args)


def folder_of(tmp_path, *names):
    for number, name in enumerate(names):
        write_jsonl(tmp_path / "in" / name, gsm8k_rows(2, start=10 * number))
    return tmp_path / "in"


def test_files_that_are_not_read_are_named(build, tmp_path):
    names = "train-a.jsonl", "train-b.jsonl.bz9", "test.jsonl", "extra.jsonl", "dataset_info.json"
    assert build(folder_of(tmp_path, *names)).json["warnings"] == [
        "Not read, for their split or format is unknown: extra.jsonl, train-b.jsonl.bz9."
    ]


def test_unlike_files_that_make_one_split_are_named(build, tmp_path):
    names = "train-0.jsonl", "train-1.jsonl", "test.jsonl", "test_socratic.jsonl"
    assert build(folder_of(tmp_path, *names)).json["warnings"] == [
        "Going by their names, split 'test' is made of test.jsonl, test_socratic.jsonl."
    ]


def test_a_name_that_gives_two_splits_is_refused(build, tmp_path):
    result = build(folder_of(tmp_path, "train.jsonl", "test_from_train.jsonl"))
    assert "names the splits test and train" in result.json["error"]


def test_a_file_that_the_card_lists_must_be_there(build, tmp_path):
    folder = folder_of(tmp_path, "a.jsonl")
    card = "---\nconfigs: [{config_name: main, data_files: [a.jsonl, b.jsonl]}]\n---\n"
    (folder / "README.md").write_text(card)
    assert "lacks b.jsonl, which its dataset card lists" in build(folder).json["error"]


def test_an_empty_evaluation_split_does_not_switch_the_leak_check_off(build, tmp_path):
    folder = folder_of(tmp_path, "train.jsonl")
    (folder / "test.jsonl").touch()
    assert "split 'test'" in build(folder, "--split", "train").json["error"]


def test_a_build_that_takes_a_split_from_latest_warns(build, gsm8k_copy):
    whole = build(gsm8k_copy).json["version"]
    (warning,) = build(gsm8k_copy, "--split", "train").json["warnings"]
    assert warning.startswith(f"`latest` no longer has test, which {whole} has.")


def test_an_unchanged_build_reports_its_own_input(build, gsm8k_copy):
    build(gsm8k_copy)
    moved = gsm8k_copy.rename(gsm8k_copy.with_name("moved"))
    again = build(moved).json
    assert (again["status"], again["inputs"][0]["location"]) == ("unchanged", str(moved))


def test_a_deleted_shard_fails_show_and_is_restored_by_a_build(cli, build, gsm8k_copy):
    shard = Path(build(gsm8k_copy).json["train_files"][0])
    content = shard.read_bytes()
    shard.unlink()
    assert shard.name in cli("show", "openai/gsm8k", "--json").json["error"]
    assert build(gsm8k_copy).json["status"] == "unchanged"
    assert shard.read_bytes() == content


def test_releases_with_tool_rows_can_be_compared(cli):
    for system in "One.", "Two.":
        cli("build", "openai/gsm8k.tool", "--sample", "--name", "a/t", "--system", system)
    assert cli("diff", "a/t", "--json").json["splits"]["test"]["changed"] == 2


def test_sources_whose_stock_scorers_clash_are_not_said_to_need_none_of_ours(cli, tmp_path):
    members = "[{dataset: openai/gsm8k}, {dataset: BytedTsinghua-SIA/DAPO-Math-17k}]"
    (tmp_path / "mix.yaml").write_text(f"name: a/m\nsample: true\nmix: {members}\n")
    built = cli("build", "mix.yaml", "--json").json
    assert built["stock_verl_scores"] is False
    assert cli("check", *built["train_files"], "--reward", "stock").code == 1
    assert cli("check", *built["train_files"]).code == 0


@pytest.mark.parametrize(("keys", "scores"), [("", True), (", instruction: Box it.", False)])
def test_a_members_own_wording_may_not_suit_its_stock_scorer(keys, scores, cli, tmp_path):
    members = f"[{{dataset: openai/gsm8k{keys}}}, {{dataset: DigitalLearningGmbH/MATH-lighteval}}]"
    (tmp_path / "mix.yaml").write_text(f"name: a/m\nsample: true\nmix: {members}\n")
    assert cli("build", "mix.yaml", "--json").json["stock_verl_scores"] is scores


def test_a_recipe_that_holds_rows_out_is_a_benchmark_of_just_those(cli, build, tmp_path):
    folder = write_jsonl(tmp_path / "in" / "train.jsonl", gsm8k_rows(60)).parent
    (tmp_path / "hold.yaml").write_text("dataset: openai/gsm8k\nfrom: in\ntest_share: 0.3\n")
    held = cli("build", "hold.yaml", "--decontaminate", "hold.yaml", "--json").json["splits"][
        "test"
    ]
    assert 0 < held["published"] == held["read"] < 60
    other = build(folder, "--name", "other", "--decontaminate", "hold.yaml").json
    assert other["splits"]["train"]["rejected"] == {"contaminated": held["read"]}
