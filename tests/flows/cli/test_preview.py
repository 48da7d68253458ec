"""`rlprep preview`."""

import pyarrow.parquet as pq
import pytest

from tests.support.upstream import (
    gsm8k_repo,
    gsm8k_row,
    gsm8k_rows,
    write_card,
    write_jsonl,
    write_parquet,
)


def test_the_rows_are_those_that_a_build_publishes(cli, gsm8k_copy, store):
    arguments = ("openai/gsm8k", "--from", gsm8k_copy, "--system", "Be brief.", "--json")
    train, test = cli("preview", *arguments, "--rows", "4").json["samples"]
    assert not store.exists()
    assert [(s["split"], len(s["rows"])) for s in (train, test)] == [("train", 4), ("test", 2)]
    built = pq.read_table(cli("build", *arguments, "--direct").json["train_files"][0]).to_pylist()
    for row in built:
        row["extra_info"]["dataset_version"] = ""
    assert [shown["row"] for shown in train["rows"]] == built[:4]


def test_a_rejected_row_says_why(cli, tmp_path):
    write_jsonl(tmp_path / "a.jsonl", [{"q": "Q?", "a": a} for a in ("1", None, "many")])
    (tmp_path / "a.yaml").write_text("{from: a.jsonl, question: q, answer: a, scorer: number}")
    rows = cli("preview", "a.yaml", "--json").json["samples"][0]["rows"]
    assert [row["status"] for row in rows] == ["scores", "invalid", "unscorable"]
    assert (
        "row 1  rejected as invalid: reward_model.ground_truth" in cli("preview", "a.yaml").stdout
    )


def test_only_the_files_with_those_rows_are_downloaded(cli, hub):
    repo = gsm8k_repo(hub.root / "openai/gsm8k", test=gsm8k_rows(1, 50))
    write_card(repo, {"main": {split: f"main/{split}-*" for split in ("train", "test")}})
    for number in range(3):
        write_parquet(repo / f"main/train-0000{number}-of-00003.parquet", gsm8k_rows(2, 2 * number))
    (sample,) = cli("preview", "openai/gsm8k", "--split", "train", "--json").json["samples"]
    assert [row["number"] for row in sample["rows"]] == [0, 1, 2]
    fetched = [path for path in hub.downloads if path.endswith(".parquet")]
    assert fetched == [f"main/train-0000{number}-of-00003.parquet" for number in range(2)]


def test_each_member_of_a_mix_is_shown(cli, tmp_path):
    members = "[{dataset: hiyouga/geometry3k}, {dataset: deepmind/code_contests}]"
    (tmp_path / "mix.yaml").write_text(f"name: mix\nmix: {members}")
    samples = cli("preview", "mix.yaml", "--sample", "--json").json["samples"]
    pictures, code = (sample["rows"][0] for sample in samples if sample["split"] == "train")
    assert pictures["row"]["images"][0]["size"] > 0
    assert (pictures["status"], code["status"]) == ("scores", "not_scored")


def test_a_source_files_prints_stay_out_of_the_json(cli, tmp_path):
    write_jsonl(tmp_path / "a.jsonl", [{"q": "Q?"}])
    (tmp_path / "own.py").write_text("def process_fn(example, idx):\n    print(1)\n    1 / 0")
    (row,) = cli("preview", "own.py", "--from", "a.jsonl", "--json").json["samples"][0]["rows"]
    assert "ZeroDivisionError" in row["detail"]
    assert cli("preview", "own.py", "--from", "a.jsonl").code == 0


def test_long_or_hostile_text_is_shown_safely(cli, tmp_path):
    copy = gsm8k_repo(tmp_path / "copy", train=[gsm8k_row("\x1b[2J[red]" + "x" * 9000, 1)])
    printed = cli("preview", "openai/gsm8k", "--from", copy).stdout
    assert r"\x1b[2J[red]" in printed
    assert len(printed) < 2000


@pytest.mark.parametrize("arguments", [["no/such"], ["gone.yaml"], ["openai/gsm8k", "--rows", "0"]])
def test_wrong_usage_exits_2(cli, arguments):
    assert cli("preview", *arguments).code == 2
