import pytest

from rlprep.pipelines.errors import UsageError, excerpt
from rlprep.pipelines.store.rejected import read_rejected
from rlprep.schemas.manifest import Reason
from tests.pipelines.building import built, published
from tests.support.upstream import gsm8k_repo, gsm8k_row


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    train = [gsm8k_row("Q", 1), gsm8k_row("R", "?"), gsm8k_row(" Q", "01")]
    test = [gsm8k_row("", 1), gsm8k_row("S", 1)]
    repo = gsm8k_repo(tmp_path_factory.mktemp("rejects") / "repo", train=train, test=test)
    return built(repo, max_invalid=1)


def test_a_rejected_row_keeps_what_a_person_needs(release):
    _, rows = read_rejected(release, reasons=[Reason.DUPLICATE])
    [kept] = published(release)
    assert list(rows) == [
        {
            "split": "train",
            "row": 2,
            "origin": "openai/gsm8k:main:train:2",
            "reason": "duplicate",
            "detail": "repeats train row 0",
            "question": " Q",
            "answer": "Count them.\n#### 01",
            "ground_truth": "01",
            "row_id": kept["extra_info"]["row_id"],
            "match_origin": "openai/gsm8k:main:train:0",
            "match_question": "Q",
            "match_ground_truth": "1",
        }
    ]


@pytest.mark.parametrize(
    ("splits", "reasons", "expected"),
    [
        ([], [], [("train", 1), ("train", 2), ("test", 0)]),
        (["test"], [], [("test", 0)]),
        (["train"], [Reason.INVALID], [("train", 1)]),
        ([], [Reason.CONFLICT], []),
    ],
)
def test_rejected_rows_are_chosen_by_split_and_reason(release, splits, reasons, expected):
    count, rows = read_rejected(release, splits, reasons)
    assert [(row["split"], row["row"]) for row in rows] == expected
    assert count == len(expected)


def test_an_unknown_split_gets_a_suggestion(release):
    with pytest.raises(UsageError) as caught:
        read_rejected(release, ["tran"])
    assert str(caught.value) == (
        f"{release.label} has no split 'tran'. Did you mean train? It has: train, test."
    )


def test_an_excerpt_is_one_short_line():
    assert excerpt("one\n two\u2028three", 10) == "one two t…"
