import pytest

from tests.pipelines.building import AQUA, aqua_row, built
from tests.support.upstream import gsm8k_repo, gsm8k_row, write_parquet


def warnings(release):
    return [w for w in release.manifest.findings.warnings if "dominates" in w]


@pytest.mark.parametrize(
    ("answers", "said"),
    [
        ([0] * 30 + [1] * 10, "'0' is right in 30 of 40 rows (75%)"),
        ([0] * 31 + [*range(1, 31)], "'0' is right in 31 of 61 rows (51%)"),
        ([0] * 30 + [*range(1, 31)], None),
        ([0] * 30 + [1] * 11, None),
        ([0] * 36 + [1] * 20 + [2] * 4, "'0' is right in 36 of 60 rows (60%)"),
        ([0] * 34 + [1] * 22 + [2] * 4, None),
        ([0] * 29, None),
    ],
)
def test_an_answer_dominates_by_its_count_and_by_its_share_beside_chance(repo, answers, said):
    train = [gsm8k_row(f"Q{n}", answer) for n, answer in enumerate(answers)]
    # Rejected rows don't count.
    found = warnings(built(gsm8k_repo(repo, train=train + train[:1] * 50)))
    assert [f"split 'train': {said}" in each for each in found] == [True] * bool(said)


@pytest.mark.parametrize(
    ("letters", "right", "said"),
    [("A", "x{}", "'A'"), ("ABCD", "none", "'none'"), ("ABCD", "x{}", None)],
)
@pytest.mark.slow
def test_a_choice_is_judged_by_its_letter_and_by_its_text(repo, letters, right, said):
    rows = []
    for n, letter in enumerate(letters * 40):
        options = [right.format(n) if each == letter else f"{each}{n}" for each in "ABCDE"]
        rows.append(aqua_row(f"Q{n}", options, letter))
    write_parquet(repo / "train.parquet", rows)
    found = warnings(built(repo, AQUA))
    assert [f"{said} is right" in each for each in found] == [True] * bool(said)


def test_rows_for_a_reward_model_have_no_answer_to_dominate(repo):
    write_parquet(
        repo / "train.parquet", [{"prompt": f"Q{n}", "response": "No"} for n in range(40)]
    )
    assert warnings(built(repo, "Dahoas/full-hh-rlhf")) == []
