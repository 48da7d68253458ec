"""`run_solutions` in the real sandbox."""

import pytest
from huggingface_hub import constants

from rlprep.pipelines.build import build
from rlprep.pipelines.curate import solutions
from rlprep.pipelines.errors import ServiceError, UsageError
from rlprep.pipelines.runner import ThreadRunner
from rlprep.pipelines.sources import all_sources
from rlprep.schemas.recipe import Recipe
from rlprep_verl import ScorerError, compute_score
from tests.pipelines.building import built, indexes, published, rejected
from tests.support.sandbox import bwrap  # noqa: F401
from tests.support.upstream import write_jsonl

pytestmark = pytest.mark.usefixtures("bwrap")

RIGHT, TESTS = "def f(n):\n    return 2 * n", "assert f(3) == 6\nassert f(7) == 14"
ROWS = [
    ("Double it.", TESTS, "def f(n):\n    return 6"),
    ("Double it.", TESTS, RIGHT),
    ("One test.", "assert f(3) == 6", RIGHT),
    ("f(3) is 6, and f(7) is 14.", TESTS, RIGHT),
    ("Unsolved.", TESTS, ""),
    ("Broken.", f"import absent_package\n{TESTS}", RIGHT),
    ('def f(n):\n    """Twice n."""\n', TESTS, "    m = 2 * n\n    return m\n"),
]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def checked(folder, rows=ROWS, **options):
    file = write_jsonl(folder / "train.jsonl", [dict(zip("qts", row, strict=True)) for row in rows])
    keys = {"question": "q", "answer": "t", "solution": "s", "scorer": "code", "name": "acme/code"}
    return built(file, None, **keys | {"run_solutions": True, "min_tests": 2} | options)


def test_badly_tested_rows_are_unfit_and_a_rebuild_runs_no_solution(tmp_path, monkeypatch):
    release = checked(tmp_path)

    assert indexes(release) == [1, 4, 6]
    assert [(row, why, detail.split(":")[0]) for row, why, detail in rejected(release)] == [
        (0, "unfit", "solution_fails"),
        (2, "unfit", "too_few_tests"),
        (3, "unfit", "tests_in_prompt"),
        (5, "unfit", "broken_test"),
    ]
    found = release.manifest.findings
    assert (found.curation.solutions.passed, found.curation.solutions.failed) == (2, 2)
    assert any(warning.startswith("1 of 7 training rows of code") for warning in found.warnings)

    monkeypatch.setattr(solutions.Solutions, "load", lambda _: None)
    monkeypatch.setattr(solutions, "compute_score", None)
    assert checked(tmp_path).manifest.version == release.manifest.version


def test_a_sandbox_that_fails_midway_stops_the_build_and_is_not_cached(
    tmp_path, monkeypatch, cache
):
    def failing(source, response, *rest):
        if "def f" in response:
            raise ScorerError("bubblewrap failed")
        return compute_score(source, response, *rest)

    monkeypatch.setattr(solutions, "compute_score", failing)
    with pytest.raises(ServiceError, match="bubblewrap failed"):
        checked(tmp_path)
    assert not (cache / "rlprep" / "solutions").exists()


def test_without_a_sandbox_the_build_says_how_to_get_one(tmp_path, monkeypatch):
    monkeypatch.setenv("RLPREP_BWRAP", str(tmp_path / "absent"))
    with pytest.raises(ServiceError, match="Install bubblewrap"):
        checked(tmp_path, ROWS[4:5])


def test_min_tests_alone_is_refused(tmp_path):
    with pytest.raises(UsageError, match="needs 'run_solutions'"):
        checked(tmp_path, run_solutions=False)


@pytest.mark.parametrize("name", [s.name for s in all_sources() if s.scorer == "code"])
def test_a_samples_solution_passes_and_an_idle_program_fails(name, tmp_path):
    release = build(Recipe(dataset=name, sample=True, store=str(tmp_path)), ThreadRunner()).release
    rows = published(release, next(iter(release.manifest.splits)))
    assert rows[0]["extra_info"]["answer"]
    for row in (row for row in rows if row["extra_info"]["answer"]):
        info, tests = row["extra_info"], row["reward_model"]["ground_truth"]
        for code, score in (info["answer"], 1), ("pass", 0):
            response = code if "```" in code else f"```python\n{code}\n```"
            assert compute_score(row["data_source"], response, tests, info)["score"] == score
