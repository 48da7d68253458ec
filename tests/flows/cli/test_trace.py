"""`rlprep trace`."""

import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rlprep.schemas.row import ROW
from tests.pipelines.building import published
from tests.pipelines.rollouts.exports import weave_call
from tests.support.stores import GSM8K, publish
from tests.support.upstream import gsm8k_repo, gsm8k_row, gsm8k_rows, write_jsonl


@pytest.fixture
def release(gsm8k_copy, store):
    return publish(gsm8k_copy, store, shard_bytes=1024).release


@pytest.fixture
def rows(release):
    return published(release)


def findings(cli, *arguments):
    return cli("trace", *arguments, "--json").json["findings"]


def exported(*calls):
    return write_jsonl(Path("calls.jsonl"), calls)


def test_an_index_gives_its_row_in_each_split(cli, release, rows):
    both = [finding["row"] for finding in findings(cli, GSM8K, "--sample-index", "0")]
    assert both == [rows[0], published(release, "test")[0]]
    (found,) = findings(cli, GSM8K, "--index", "1", "--split", "test")
    assert (found["upstream"]["split"], found["upstream"]["row"]) == ("test", 1)


def test_a_row_id_gives_its_row_and_scores_a_response(cli, rows):
    arguments = (GSM8K, "--row-id", rows[5]["extra_info"]["row_id"], "--response", r"\boxed{6}")
    (found,) = findings(cli, *arguments)
    assert (found["row"], found["reward"]["score"]) == (rows[5], 1)
    assert "0 (read as '6', format missed)" in cli("trace", *arguments, "--strict").stdout


def test_exported_calls_are_scored_in_order_and_can_be_filtered(cli, rows):
    calls = exported(weave_call(rows[4], "#### 5<|im_end|>"), weave_call(rows[1], "#### 9"))
    found = findings(cli, "--calls", calls)
    assert [(f["row"], f["reward"]["score"]) for f in found] == [(rows[4], 1), (rows[1], 0)]
    assert findings(cli, "--calls", calls, "--index", "1") == found[1:]


def test_a_call_finds_its_own_version_after_latest_has_moved(cli, release, rows, store, tmp_path):
    publish(gsm8k_repo(tmp_path / "newer", train=gsm8k_rows(6, start=40)), store)
    (found,) = findings(cli, GSM8K, "--calls", exported(weave_call(rows[2])))
    assert (found["release"], found["row"]) == (release.label, rows[2])


def test_attributes_alone_need_the_release_and_tell_the_split(cli, release, rows):
    attributes = {"sample_index": 1, "validate": True}
    calls = exported({"attributes": attributes})
    assert cli("trace", "--calls", calls).code == 2
    (found,) = findings(cli, GSM8K, "--calls", calls)
    assert found["row"] == published(release, "test")[1]


def test_calls_that_cannot_be_placed_do_not_hide_the_others(cli, rows):
    gone = rows[1] | {"extra_info": rows[1]["extra_info"] | {"dataset_version": "a/b@123"}}
    foreign = {"data_source": "theirs", "extra_info": {"index": 1, "dataset_version": "v7"}}
    rounded = {"attributes": {"sample_index": 9.1e15}}
    calls = exported(*map(weave_call, (rows[0], gone, foreign)), rounded)
    for release in [], [GSM8K]:
        found = findings(cli, *release, "--calls", calls)
        assert [finding["row"] for finding in found] == [rows[0], None, None, None]
    for finding, words in zip(found[1:], ("no release a/b", "'theirs'", "rounded"), strict=True):
        assert words in finding["note"]


def test_indexes_keep_all_64_bits(cli, release, rows):
    for row, index in zip(rows, (2**53, 2**53 + 1, 2**63 - 1), strict=False):
        row["extra_info"]["index"] = index
    sink, manifest = pa.BufferOutputStream(), release.manifest
    pq.write_table(pa.Table.from_pylist(rows, ROW), sink)
    shard = release.history.add_file(
        manifest.version, "big", sink.getvalue().to_pybytes(), len(rows)
    )
    train = manifest.splits["train"].model_copy(update={"shards": (shard,)})
    changed = manifest.model_copy(update={"splits": {"train": train}})
    Path(release.manifest_url).write_bytes(changed.to_bytes())
    for row in rows[:3]:
        by_index = findings(cli, GSM8K, "--index", row["extra_info"]["index"])
        by_call = findings(cli, "--calls", exported(weave_call(row)))
        assert [finding["row"] for finding in by_index + by_call] == [row, row]


def test_a_rejected_row_is_explained(cli, release):
    result = cli("trace", GSM8K, "--index", "6")
    assert result.code == 1
    assert "train row 6 is rejected, duplicate" in result.stderr


def test_dataset_and_response_text_is_shown_and_never_obeyed(cli, store, tmp_path):
    unruly = "[bold]x[/red] :smile: \x1b[2J"
    copy = gsm8k_repo(tmp_path / "unruly", train=[gsm8k_row(unruly, 1)])
    (row,) = published(publish(copy, store).release)
    response = f"{unruly}\n  score     1 \ud83d\n#### 2"
    Path("calls").write_text(json.dumps(weave_call(row, response)))
    shown = cli("trace", "--calls", "calls").stdout
    assert shown.count(r"[bold]x[/red] :smile: \x1b[2J") == 2
    assert shown.count("\n  score") == 1
    assert findings(cli, "--calls", "calls")[0]["call"]["response"] == response


@pytest.mark.parametrize(
    "arguments",
    ["", GSM8K, "--index 1", "--calls x --response y", f"{GSM8K} --index 1 --split tset"],
)
def test_wrong_usage_is_refused(cli, release, arguments):
    assert cli("trace", *arguments.split()).code == 2
