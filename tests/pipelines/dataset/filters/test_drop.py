import json
import pickle

import numpy as np
import pytest

from rlprep.pipelines.curate.unfit_estimate import _draw
from rlprep.pipelines.dataset.filters.drop import Drop
from rlprep.schemas.findings import UnfitEstimate
from tests.pipelines.building import built, rejected

SOUND = [(f"What is {n} + 1?", str(n + 1)) for n in range(20)]
VERDICTS = [(f"Is {n} even?", "no" if n % 2 else "yes") for n in range(12)]


def build_of(folder, train, **keys):
    folder.mkdir(exist_ok=True)
    for split, rows in {"train": train, "test": [("Is 99 odd?", "yes")]}.items():
        lines = (json.dumps({"q": question, "a": answer}) + "\n" for question, answer in rows)
        (folder / f"{split}.jsonl").write_text("".join(lines))
    return built(folder, None, name="acme/quiz", question="q", answer="a", scorer="math", **keys)


def report_of(folder):
    return next(folder.parent.rglob("*.html")).read_text()


def test_unfit_training_rows_are_rejected_before_validation_with_their_words(repo):
    train = [("Prove that 7 is prime.", None), VERDICTS[0], *SOUND]
    release = build_of(repo, train, drop="all", max_invalid=0)
    assert rejected(release) == [
        (0, "unfit", 'proof: "Prove that 7 is prime."'),
        (1, "unfit", 'yes_no: "the answer is yes"'),
    ]
    assert rejected(release, "test") == []
    findings = release.manifest.findings
    assert findings.warnings == ("'drop' rejected these rows as unfit: 1 yes_no, 1 proof.",)
    assert findings.curation.unfit_estimate is None
    assert "A row counts as its first kind." in report_of(repo)


def test_the_kinds_that_are_not_dropped_are_counted(repo):
    release = build_of(repo, SOUND + VERDICTS, drop=["proof"])
    assert rejected(release) == []
    findings = release.manifest.findings
    assert "proof" not in findings.curation.unfit_estimate.found
    assert findings.warnings == (
        "12 of 32 training rows look unfit for RL (12 yes_no). "
        "`--drop all` or `--drop KIND` rejects them.",
    )
    assert "Among 32 training rows." in report_of(repo)


def test_a_few_unfit_rows_are_recorded_without_a_warning(repo):
    findings = build_of(repo, SOUND + VERDICTS[:2]).manifest.findings
    assert findings.curation.unfit_estimate.found["yes_no"] == 2
    assert findings.warnings == ()


@pytest.mark.parametrize(("rows", "count"), [(1, 1), (7, 7), (1001, 1000), (10**7, 1000), (900, 3)])
def test_the_sample_is_seeded_and_repeats_no_row(rows, count):
    drawn = _draw(rows, count, seed=3)
    assert len(drawn) == count
    assert (np.diff([-1, *drawn, rows]) > 0).all()
    assert (drawn == _draw(rows, count, seed=3)).all()


def test_an_estimate_has_two_digits():
    assert UnfitEstimate(rows=17_391, sampled=1000, found={}).scaled(19) == 330


def test_the_filter_can_be_sent_to_a_cluster():
    assert pickle.loads(pickle.dumps(Drop(("proof",)))).pinned() == ["proof"]
