"""Which version is `latest`, after builds, tags and rollbacks."""

import pytest

from rlprep.pipelines.errors import DataError
from rlprep.pipelines.store.refs import roll_back
from tests.support.stores import GSM8K, history_of, publish


def test_a_rollback_survives_the_next_build_but_not_a_new_version(operator):
    good, bad = operator.versions(6, 7)
    assert operator.json("rollback", GSM8K) == {"name": GSM8K, "version": good, "rolled_back": bad}
    again = operator.build(7)
    assert (again["status"], again["promoted"], operator.latest) == ("unchanged", False, good)
    assert "this version was rolled back" in again["warnings"][0]
    assert operator.build(8)["promoted"]
    assert not operator.build(7)["promoted"]


def test_tagging_latest_forgives_a_rollback(operator):
    _, accused = operator.versions(6, 7)
    operator("rollback", GSM8K)
    operator("tag", f"{GSM8K}@{accused}", "latest")
    operator.build(8)
    assert operator.build(7)["promoted"]


def test_each_rollback_goes_one_version_further_back(operator):
    first, second, _ = operator.versions(6, 7, 8)
    assert [operator.json("rollback", GSM8K)["version"] for _ in range(2)] == [second, first]
    assert "has had no earlier version to go back to" in operator.json("rollback", GSM8K)["error"]
    assert operator("rollback", f"{GSM8K}@{first}").code == 2


def test_a_rollback_that_is_repeated_goes_back_once(operator, store):
    _, good, bad = operator.versions(6, 7, 8)
    for _ in range(2):
        roll_back(history_of(store), bad, good)
    assert [entry.kind for entry in history_of(store).ref_entries("latest")][:2] == [
        "rollback",
        "build",
    ]


def test_a_rollback_does_not_pass_over_a_version_that_came_meanwhile(operator, store):
    good, bad, unseen = operator.versions(6, 7, 8)
    with pytest.raises(DataError, match=f"has just moved from {bad} to {unseen}"):
        roll_back(history_of(store), bad, good)
    assert operator.latest == unseen


def test_a_build_that_was_running_does_not_undo_a_rollback(operator, gsm8k_copy, store):
    good, _ = operator.versions(4, 5)

    def roll_back_meanwhile(stage, done, total):
        if (stage, done) == ("commit", 0):
            operator("rollback", GSM8K)

    assert publish(gsm8k_copy, store, roll_back_meanwhile).status == "published"
    assert operator.latest == good


def test_one_row_is_counted_in_the_singular(operator):
    operator.versions(3)
    assert "it has 1 training row, under half of 3." in operator.build(1)["warnings"][0]


def test_a_version_that_lost_over_half_is_published_but_not_promoted(operator):
    (whole,) = operator.versions(10)
    halved = operator.build(4)
    assert (halved["status"], halved["promoted"], operator.latest) == ("published", False, whole)
    assert halved["warnings"] == [
        f"Not promoted: it has 4 training rows, under half of 10. `latest` stays at {whole}. "
        f"To move it anyway: rlprep tag {GSM8K}@{halved['version']} latest"
    ]
    assert not operator.build(4)["promoted"]
    operator("tag", f"{GSM8K}@{halved['version']}", "latest")
    assert operator.build(4)["promoted"]


def test_a_version_that_lost_exactly_half_is_promoted(operator):
    operator.build(10)
    assert operator.build(5)["promoted"]


def test_a_tag_stays_while_latest_moves(operator):
    (first,) = operator.versions(6)
    assert operator("tag", GSM8K, "paper").stdout == f"{GSM8K}@paper is now {first}.\n"
    (second,) = operator.versions(7)
    assert operator.json("show", f"{GSM8K}@paper")["version"] == first
    listed = operator.json("list", GSM8K)["versions"]
    assert [(v["version"], v["refs"]) for v in listed] == [(second, ["latest"]), (first, ["paper"])]


@pytest.mark.parametrize("ref", ["../up", ".hidden", "a/b", "0123456789ab"])
def test_a_tag_is_neither_a_path_nor_like_a_version(operator, store, ref):
    operator.build(6)
    assert operator("tag", GSM8K, ref).code == 2
    assert history_of(store).refs() == ["latest"]
