import pyarrow as pa
import pytest

from tests.pipelines.building import built, refusal
from tests.support.upstream import gsm8k_repo, gsm8k_row, gsm8k_rows

NO_ANSWER = r"reward_model.ground_truth was not found; upstream's answer is 'Count them.\n#### ?'"
NO_QUESTION = "extra_info.question is missing or empty; upstream's question is null"
NO_ROWS = pa.Table.from_pylist(gsm8k_rows(1)).slice(0, 0)


def with_invalid(invalid, total):
    return gsm8k_rows(total - invalid) + [gsm8k_row(f"Bad {n}", "?") for n in range(invalid)]


@pytest.mark.parametrize(("invalid", "options"), [(5, {}), (7, {"max_invalid": 0.07})])
def test_a_split_at_the_invalid_limit_is_published(repo, invalid, options):
    release = built(gsm8k_repo(repo, train=with_invalid(invalid, 100)), **options)
    assert release.manifest.splits["train"].rejected == {"invalid": invalid}


def test_a_split_over_the_limit_publishes_nothing_and_shows_examples(repo):
    test = [*gsm8k_rows(37, start=900), gsm8k_row("How\nmany?", "?"), {"answer": "#### 1"}]
    assert refusal(gsm8k_repo(repo, train=gsm8k_rows(500), test=test)) == (
        "Nothing was published for openai/gsm8k: 2 of 39 rows in split 'test' are invalid or "
        "unscorable. That is 5.13%, and the limit is 5%.\n"
        f"  row 37: {NO_ANSWER}\n"
        "    How many?\n"
        f"  row 38: {NO_QUESTION}\n"
        "Mend the input, or raise --max-invalid to publish the other rows."
    )


def test_a_share_just_over_the_limit_is_not_rounded_down_to_it(repo):
    message = refusal(gsm8k_repo(repo, train=with_invalid(100, 1999)))
    assert "That is 5.003%, and the limit is 5%." in message
    assert message.count("\n  row ") == 5


def test_a_split_with_every_row_rejected_publishes_nothing(repo):
    assert refusal(gsm8k_repo(repo, train=gsm8k_rows(2), test=gsm8k_rows(2))) == (
        "Nothing was published for openai/gsm8k: all 2 rows of split 'train' were rejected.\n"
        "  row 0: leaks from test row 0\n"
        "    What is 0 plus 1?\n"
        "  row 1: leaks from test row 1\n"
        "    What is 1 plus 1?\n"
        "Mend the input, or leave this split out with --split."
    )


def test_a_split_without_rows_publishes_nothing(repo):
    assert refusal(gsm8k_repo(repo, train=gsm8k_rows(2), test=NO_ROWS)) == (
        "Nothing was published: split 'test' of REPO has no rows."
    )


def test_files_without_rows_publish_nothing(repo):
    assert refusal(gsm8k_repo(repo, train=NO_ROWS)) == (
        "Nothing was published: split 'train' of REPO has no rows."
    )
