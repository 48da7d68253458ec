"""How `latest` moves."""

from datetime import UTC, datetime

import pytest

from rlprep.pipelines.errors import DataError
from rlprep.pipelines.store.release import open_release
from rlprep.schemas.manifest import RefEntry
from tests.support.stores import GSM8K, history_of, publish, together
from tests.support.upstream import gsm8k_repo, gsm8k_rows


@pytest.fixture
def newer_copy(tmp_path):
    return gsm8k_repo(tmp_path / "newer", train=gsm8k_rows(9), test=gsm8k_rows(2, start=1000))


def latest(store):
    return open_release(str(store), GSM8K).manifest.version


def entry(version):
    return RefEntry(version=version, kind="tag", fingerprint=None, resolved_at=datetime.now(UTC))


def test_racing_moves_each_get_an_entry_of_their_own(store):
    history = history_of(store)
    together(lambda number: history.move_ref("tag", lambda _: entry(str(number))))
    files = sorted((store / GSM8K / "refs" / "tag").iterdir())
    assert [file.name for file in files] == [f"{n:08}.json" for n in range(1, 9)]
    versions = [RefEntry.model_validate_json(file.read_bytes()).version for file in files]
    assert sorted(versions) == list("01234567")
    assert history.ref("tag").version == versions[-1]


def test_the_loser_of_a_race_decides_again_on_the_winners_entry(store):
    history, rival = history_of(store), entry("rival")

    def if_unset(present):
        if present is None:
            history.move_ref("tag", lambda _: rival)
        return None if present else entry("ours")

    assert history.move_ref("tag", if_unset) == rival
    assert history.ref("tag") == rival


def test_a_slow_older_build_does_not_move_latest_back(gsm8k_copy, newer_copy, store):
    overtaking = []

    def overtake(stage, done, total):
        if (stage, done) == ("commit", 0):
            overtaking.append(publish(newer_copy, store).release.manifest.version)

    slow = publish(gsm8k_copy, store, overtake)
    assert (slow.status, slow.release.is_latest) == ("published", False)
    assert [latest(store)] == overtaking
    assert f"`latest` stays at {overtaking[0]}" in slow.warnings[0]


def test_an_unchanged_build_moves_latest_to_its_version(gsm8k_copy, newer_copy, store):
    first = publish(gsm8k_copy, store)
    publish(newer_copy, store)
    again = publish(gsm8k_copy, store)
    assert (again.status, again.release.is_latest) == ("unchanged", True)
    assert latest(store) == first.release.manifest.version


def test_an_unpromoted_version_opens_only_by_its_number(gsm8k_copy, store):
    release = publish(gsm8k_copy, store, promote=False).release
    assert open_release(str(store), release.label) == release
    with pytest.raises(DataError, match=f"no version or ref 'latest'.*{release.manifest.version}"):
        latest(store)
