"""What the browser and `rlprep rows` read from a store."""

import shutil
from dataclasses import replace
from pathlib import Path

import fsspec
import pytest

import rlprep
from rlprep.api import browsing
from rlprep.api.browsing import NotFoundError, Query
from rlprep.pipelines.dataset.filters.edits_table import read_edits
from rlprep.pipelines.errors import DataError, UsageError
from rlprep.pipelines.stages import write
from rlprep.pipelines.store.remote import RemoteObjects
from tests.support.stores import GSM8K, publish
from tests.support.upstream import gsm8k_repo, gsm8k_rows

OLD_STORE = str(Path(__file__).parents[2] / "fixtures/store-format-1")
ODD = {"question": "What is ÉTÉ (a.*b) [x]?", "answer": "So.\n#### 77123"}


@pytest.fixture(scope="module")
def versions(tmp_path_factory):
    """The store, and two versions with several shards of several row groups each."""
    folder, rows = tmp_path_factory.mktemp("browse"), gsm8k_rows(40)
    later = [*rows[1:30], rows[30] | {"answer": "#### 9"}, *rows[31:], ODD, rows[5]]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(write, "ROW_GROUP_BYTES", 3000)
        copies = (
            gsm8k_repo(folder / name, train=train, test=gsm8k_rows(2, start=1000))
            for name, train in (("first", rows), ("second", later))
        )
        built = [publish(copy, folder / "store", shard_bytes=10_000).release for copy in copies]
    return str(folder / "store"), *built


def test_pages_hold_every_row_once_and_end_at_the_last(versions):
    store, _, release = versions
    assert len(release.files("train")) > 1
    pages = [browsing.page(release, Query(split="train"), n, 7) for n in range(1, 7)]
    rows = [row for page in pages for row in page.items]
    assert [r.values for r in rows] == rlprep.load(GSM8K, store=store).scan().collect().to_dicts()
    assert browsing.row(release, "train", 33) == rows[33]
    assert browsing.page(release, Query(split="train"), 10**30, 7) == pages[-1]


@pytest.mark.parametrize(
    ("query", "total"),
    [
        (Query(text="été (A.*B) ["), 1),
        (Query(text="a.*c"), 0),
        (Query(text="77123", split="test"), 0),
        (Query(text="STEP BY STEP", source=GSM8K), 42),
        (Query(where="ground_truth > 77000 AND split = 'train'"), 1),
        (Query(where="index < 2", text="step"), 4),
    ],
)
def test_a_query_finds_its_rows(versions, query, total):
    assert browsing.page(versions[2], query).total == total


@pytest.mark.parametrize(
    ("query", "message"),
    [
        (Query(where="question IN (SELECT a FROM read_csv('x'))"), "read a file"),
        (Query(where="levl > 1"), "no row has a column"),
        (Query(where="question >"), "can't be used"),
        (Query(text="\ud800"), "valid Unicode"),
        (Query(source="other"), "has no source"),
        (Query(split="../train"), "has no split"),
    ],
)
def test_a_bad_query_is_explained(versions, query, message):
    with pytest.raises(UsageError, match=message):
        browsing.page(versions[2], query)


@pytest.mark.parametrize(
    ("name", "pin"), [("../store", "latest"), (GSM8K, ".."), (GSM8K, "gone"), ("a/b", "latest")]
)
def test_a_name_reaches_only_a_release(versions, name, pin):
    with pytest.raises(NotFoundError):
        browsing.release(versions[0], name, pin)


def test_changed_rows_come_in_pairs(versions):
    changed, added, removed = browsing.changed_page(*versions[1:]).items
    assert (changed.before.position, changed.after.position) == (30, 29)
    assert (added.before, added.after.values["extra_info"]["question"]) == (None, ODD["question"])
    assert (removed.before.position, removed.after) == (0, None)
    assert browsing.changed_page(*versions[1:], "train", "added").items == [added]


def test_a_rejected_row_has_its_match_even_in_an_older_release(versions):
    for release in versions[2], browsing.release(OLD_STORE, GSM8K, "latest"):
        query = Query(reason="duplicate", text="REPEATS", where="reason = 'duplicate'")
        (row,) = browsing.rejected_page(release, query).items
        assert row.values["match_question"] == row.values["question"]
        assert row.values["match_origin"] not in (None, row.values["origin"])


def test_a_damaged_name_hides_no_other(tmp_path):
    for owner in "a", "b":
        shutil.copytree(f"{OLD_STORE}/openai", tmp_path / owner)
    (tmp_path / "a/gsm8k/refs/latest/00000003.json").write_text("{")
    damaged, sound = browsing.datasets(str(tmp_path))
    assert "is damaged" in damaged.error
    assert (sound.error, sound.versions, list(sound.tags)) == (None, 2, ["paper"])
    release = browsing.release(str(tmp_path), "b/gsm8k", "latest")
    (shard := Path(release.files("train")[0])).write_bytes(bytes(shard.stat().st_size))
    with pytest.raises(DataError, match="is damaged"):
        browsing.page(release, Query())


def test_a_remote_shard_is_downloaded_once(versions, tmp_path, monkeypatch):
    files, url = fsspec.filesystem("memory"), f"memory://{tmp_path.name}"
    files.put(versions[0], url, recursive=True)
    asked, read = [], RemoteObjects.read_range
    monkeypatch.setattr(RemoteObjects, "read_range", lambda *a: asked.append(a[1]) or read(*a))
    for number in 1, 2, 1:
        page = browsing.page(browsing.release(url, GSM8K, "latest"), Query(), number)
        assert page == browsing.page(versions[2], Query(), number)
    files.rm(url, recursive=True)
    assert len(asked) == len(set(asked)) > 0


def test_only_a_plain_rule_scores_a_response(versions):
    row = browsing.row(versions[2], "train", 39)
    assert [browsing.try_response(row, f"#### {n}").score for n in (77123, 1)] == [1, 0]
    for scorer in "code", "judge", "stock", "model", "reward.py:score":
        other = replace(row, values=row.values | {"extra_info": {"scorer": scorer}})
        assert browsing.try_response(other, "1").score is None
        assert browsing.why_not_tried(other)


def test_edits_read_back_unchanged(tmp_path):
    line = {"row_id": "ab" * 16, "action": "fix", "answer": "=1+1", "note": "-a,\n'b"}
    text = browsing.edits_csv([line | {"action": "ban"}, line])
    assert "'=1+1" in text
    (path := tmp_path / "edits.csv").write_bytes(text.encode())
    (edit,) = read_edits(str(path), tmp_path).edits.values()
    assert (edit.answer, edit.note) == (line["answer"], line["note"])
    with pytest.raises(UsageError, match="has no answer"):
        browsing.edits_csv([line | {"answer": None}])


def test_the_terminal_and_python_search_alike(versions, cli):
    store = "--store", versions[0]
    found = rlprep.load(GSM8K, store=versions[0]).search("été")
    assert cli("rows", GSM8K, "--search", "été", "--json", *store).json["rows"] == found.to_dicts()
    assert "1 of 1 matching" in cli("rows", GSM8K, "--search", "été", *store).stdout
    for text, total in ("REPEATS", 1), ("été", 0):
        assert cli("rejected", GSM8K, "--search", text, "--json", *store).json["total"] == total


@pytest.mark.slow
def test_an_audit_is_kept_only_if_asked(versions):
    store, _, release = versions
    rlprep.audit(GSM8K, store=store, sample=1)
    assert browsing.audit(release) is None
    assert rlprep.audit(GSM8K, store=store, sample=1, save=True) == browsing.audit(release)
