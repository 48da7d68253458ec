"""`rlprep check`. `real/test_check.py` holds the same cases to verl itself."""

import json

import fsspec
import pyarrow as pa
import pytest

from rlprep.pipelines.sources import all_sources
from tests.support.upstream import write_parquet
from tests.support.verl_files import CASES, chat, row, truth, write_case, write_huge_group


@pytest.fixture
def check(cli, tmp_path):
    def call(*files, options=()):
        paths = [write_parquet(tmp_path / f"{n}.parquet", rows, 2) for n, rows in enumerate(files)]
        return cli("check", *(path.name for path in paths), "--json", *options)

    return call


def by_code(result):
    return {finding["code"]: finding for finding in result.json["findings"]}


@pytest.mark.parametrize("name", CASES)
def test_only_what_breaks_training_fails(cli, tmp_path, name):
    result = cli("check", *write_case(tmp_path, name), "--json")
    found = {(f["code"], f["column"]) for f in result.json["findings"] if f["breaks"]}
    assert found == CASES[name].breaks
    assert (result.code, "error" in result.json) == (int(bool(found)), bool(found))


@pytest.mark.parametrize(
    "source",
    [
        # Checking a puzzle imports reasoning-gym, which takes seconds.
        pytest.param(source.name, marks=[pytest.mark.slow] if source.scorer == "gym" else [])
        for source in all_sources()
    ],
)
def test_our_own_releases_pass(cli, sampled, source):
    release = sampled(source)
    files = (file for split in release.manifest.splits for file in release.files(split))
    result = cli("check", *files)
    assert result.code == 0, result.stdout


def test_a_finding_names_file_column_rows_and_remedy(cli, tmp_path):
    rows = [row(n, reward_model=truth(None if n % 2 else "1")) for n in range(16)]
    write_parquet(tmp_path / "a.parquet", rows, 3)
    assert (
        "breaks the reward: a.parquet, column reward_model.ground_truth\n"
        "  It is null.\n"
        "  Rows: 1, 3, 5, 7, 9 and 3 more\n"
        "  Remedy: Mend or drop these rows."
    ) in cli("check", "a.parquet").stdout


def test_repeats_are_told_apart_and_do_not_fail(check):
    respaced = row(0, prompt=chat("What  is 0\nplus 1? "))
    result = check([row(0), row(1), respaced, row(1, reward_model=truth("9"))], [row(5), row(0)])
    found = {code: (f["file"], f["rows"]) for code, f in by_code(result).items()}
    assert found == {
        "duplicate": ("0.parquet", [2]),
        "conflict": ("0.parquet", [3]),
        "overlap": ("1.parquet", [1]),
    }
    assert result.code == 0


def test_one_problem_a_hundred_times_is_99_duplicates(check):
    assert by_code(check([row()] * 100))["duplicate"]["count"] == 99


@pytest.mark.parametrize(
    ("source", "reward_model", "scored_by", "codes"),
    [
        ("openai/gsm8k", truth("1"), "stock", [0, 0, 0]),
        ("searchR1_nq", truth({"target": ["Rome"]}), "stock", [0, 0, 0]),
        ("cais/mmlu", truth("B"), "rlprep_verl", [0, 1, 0]),
        ("openai/gsm8k", truth(1), "rlprep_verl", [0, 1, 0]),
        ("openai/gsm8k", truth({"value": 1}), "none", [1, 1, 0]),
        ("acme/quiz", truth("1"), "none", [1, 1, 0]),
        ("acme/chat", {"style": "model", "ground_truth": ""}, "reward_model", [0, 0, 0]),
    ],
)
def test_the_verdict_on_a_source_goes_by_the_runs_reward(
    check, source, reward_model, scored_by, codes
):
    rows = [row(data_source=source, reward_model=reward_model)]
    results = [check(rows, options=["--reward", r]) for r in ("rlprep_verl", "stock", "custom")]
    assert results[0].json["data_sources"][0]["scored_by"] == scored_by
    assert [result.code for result in results] == codes


def test_a_letter_that_no_option_has_fails(check):
    info = {"scorer": "choice", "meta": json.dumps({"options": ["yes", "no"]})}
    result = check([row(data_source="acme/quiz", reward_model=truth("C"), extra_info=info)])
    assert by_code(result)["refused_truth"]["breaks"] == "reward"


def test_stock_scorers_of_different_shapes_are_pointed_out(check):
    assert "mixed_scorers" in by_code(check([row(0), row(1, data_source="math_dapo")]))


@pytest.mark.slow
def test_a_tiny_file_with_a_huge_row_group_fails_in_little_memory(cli, tmp_path, monkeypatch):
    from rlprep.pipelines.check import files

    path, measure, held = write_huge_group(tmp_path / "a.parquet"), files.digests, []
    monkeypatch.setattr(
        files, "digests", lambda r: held.append(pa.total_allocated_bytes()) or measure(r)
    )
    assert by_code(cli("check", path, "--json"))["huge_row_group"]["breaks"] == "load"
    assert path.stat().st_size < 1 << 20
    assert max(held) < 500 << 20


def test_each_unreadable_file_is_reported_and_the_rest_examined(cli, tmp_path):
    good = write_parquet(tmp_path / "good.parquet", [row()])
    (tmp_path / "cut.parquet").write_bytes(good.read_bytes()[:-20])
    result = cli("check", "cut.parquet", "gone.parquet", tmp_path, good, "--json")
    assert [f["code"] for f in result.json["findings"]] == ["unreadable"] * 2 + ["wrong_name"]
    assert [f["loads"] for f in result.json["files"]] == [False, False, False, True]


def test_urls_and_globs_are_read(cli, tmp_path):
    url = f"memory://{tmp_path.name}"
    for number in range(2):
        with fsspec.open(f"{url}/{number}.parquet", "wb") as file:
            file.write(write_parquet(tmp_path / "a.parquet", [row(number)]).read_bytes())
    result = cli("check", f"{url}/*.parquet", "--json")
    assert (result.code, [file["rows"] for file in result.json["files"]]) == (0, [1, 1])


@pytest.mark.parametrize("files", [[], ["a.jsonl"], ["memory://me:secret@host/a.parquet"]])
def test_wrong_usage_exits_2_and_echoes_no_password(cli, files):
    result = cli("check", *files)
    assert result.code == 2
    assert "secret" not in result.stderr


def test_a_files_text_does_not_drive_the_terminal(cli, tmp_path):
    text = "\x1b[2J[red]"
    printed = cli(
        "check", write_parquet(tmp_path / "a.parquet", [row(data_source=text, **{text: 1})])
    ).stdout
    assert "\x1b" not in printed
    assert "[red]" in printed


def test_a_row_counts_once_for_a_fault_that_it_has_twice(check):
    broken = [{"role": None, "content": "Hm."}, *chat(None), *chat("Hi")]
    assert by_code(check([row(prompt=broken)] * 8))["null_message"]["count"] == 8
