"""The verdicts of `check` against real verl, and the estimator of the add-trainer guide."""

from itertools import combinations
from pathlib import Path

import pytest

from rlprep.pipelines.check.files import check_files
from tests.support.guides import follow
from tests.support.upstream import write_parquet
from tests.support.verl_files import CASES, row, write_case

WILD = (
    "data_centric_countdown",
    "rllm_arithmetic_sequence",
    "rlvr_decomposed_amc23",
    "roll_deepeyes_mini",
)
WILD_LISTS = {"+".join(names): names for size in (1, 2) for names in combinations(WILD, size)}


@pytest.fixture(scope="module")
def lists(tmp_path_factory, shared_data):
    folder = tmp_path_factory.mktemp("files")
    made = {name: write_case(folder, name) for name in CASES}
    made["wrong_name"] = [write_parquet(folder / "train", [row()])]
    for name, parts in WILD_LISTS.items():
        made[name] = [shared_data / "wild" / f"{part}.parquet" for part in parts]
    return {name: list(map(str, files)) for name, files in made.items()}


@pytest.fixture(scope="module")
def seen(verl, lists, tmp_path_factory):
    folder = tmp_path_factory.mktemp("guide")
    follow("add-trainer", folder)
    request = {"lists": lists, "estimator_example": folder / "try_gentle.py"}
    script = Path(__file__).with_name("check_in_verl.py")
    return verl(script, request, env={"PYTHONPATH": str(folder / "site")})


@pytest.mark.parametrize("name", [*CASES, *WILD_LISTS, "wrong_name"])
def test_the_verdict_is_verls(seen, lists, name):
    real, report = seen["outcomes"][name], check_files(lists[name], "stock")
    faults = [finding.fault for finding in report.findings]
    stages, codes = {fault.breaks for fault in faults}, {fault.code for fault in faults}
    assert next((s for s in ("load", "read") if s in stages), None) == real["fails_at"], real
    if real["fails_at"] is None:
        assert ("null_agent" in codes) == real["null_agent"]
        assert ("null_tool" in codes) == real["null_tool"]
        if name != "null_truth":  # verl's GSM8K scorer compares with None, and gives 0.
            lacks_rule = "reward" in stages or "needs_reward_model" in codes
            assert lacks_rule != real["stock_scores"]


def test_files_are_read_from_s3(minio, use, tmp_path):
    use(minio.env)
    bucket = minio.bucket()
    minio.fs.put_file(str(write_parquet(tmp_path / "a.parquet", [row()])), f"{bucket}/a.parquet")
    report = check_files([f"{bucket}/*.parquet", f"{bucket}/gone.parquet"])
    assert [(file.rows, file.loads) for file in report.files] == [(1, True), (0, False)]
    assert "it does not exist" in report.findings[0].fault.message


def test_the_guides_estimator_is_found_and_used_by_verl(seen):
    assert seen["advantages"] == pytest.approx([0.5**0.5, -0.25 * 0.5**0.5], abs=1e-4)
