import pytest

from rlprep.flows.artifacts import artifacts
from rlprep.pipelines.releases.summary import summarise
from tests.support.stores import publish
from tests.support.upstream import gsm8k_repo, gsm8k_rows


@pytest.fixture
def shown(store):
    def build(copy, **options):
        outcome = publish(copy, store, **options)
        return {each.key: each for each in artifacts(outcome.release, summarise(outcome))}

    return build


def test_every_reason_has_a_few_examples_however_rare(shown, tmp_path):
    held_out = gsm8k_rows(1, start=1000)
    copy = gsm8k_repo(tmp_path / "copy", train=gsm8k_rows(9) * 2 + held_out, test=held_out)
    page = shown(copy)["openai-gsm8k-rejected"].markdown
    assert ("## duplicate: 9" in page, "## contaminated: 1" in page) == (True, True)
    assert page.count("```text") == 3 + 1


def test_an_unchanged_run_shows_its_release_without_reading_rows(shown, gsm8k_copy):
    shown(gsm8k_copy, name="Acme/My_set.v2")
    again = shown(gsm8k_copy, name="Acme/My_set.v2")
    assert list(again) == [f"acme-my-set-v2-{kind}" for kind in ("release", "counts", "verl-args")]
    assert again["acme-my-set-v2-release"].description.startswith("Unchanged: ")


def test_a_release_for_evaluation_says_why_it_has_no_verl_arguments(shown, gsm8k_copy):
    page = shown(gsm8k_copy, split=["test"])["openai-gsm8k-verl-args"].markdown
    assert "nothing to train on" in page
