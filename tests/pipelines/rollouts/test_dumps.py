"""Files of rollouts are read as they were pinned, and a little at a time."""

import json
import tracemalloc

import pytest

from rlprep.pipelines.errors import DataError
from rlprep.pipelines.rollouts import records as exports
from rlprep.pipelines.rollouts.dumps import pin_dumps
from rlprep.pipelines.rollouts.read import read_rollouts
from tests.pipelines.rollouts.exports import as_csv, weave_call
from tests.support.upstream import write_jsonl

LINE = {"input": "2+2?", "gts": "4", "score": 1}


def pinned(path):
    (dump,) = pin_dumps([str(path)], path.parent)
    return dump


def calls(count, response):
    return [weave_call({"extra_info": {"index": n}}, response) for n in range(count)]


def test_lines_that_a_job_adds_after_pinning_are_left_out(tmp_path):
    dump = pinned(write_jsonl(tmp_path / "1.jsonl", [LINE] * 2))
    write_jsonl(dump.path, [LINE] * 3)
    assert len(list(read_rollouts(dump))) == 2


def test_a_file_that_is_overwritten_after_pinning_is_an_error(tmp_path):
    dump = pinned(write_jsonl(tmp_path / "1.jsonl", [LINE]))
    write_jsonl(dump.path, [LINE | {"score": 0}])
    with pytest.raises(DataError, match="overwritten during the build"):
        list(read_rollouts(dump))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_record_may_span_many_blocks(tmp_path, monkeypatch, encoding):
    monkeypatch.setattr(exports, "_BLOCK_CHARS", 7)
    (path := tmp_path / "calls.json").write_text(json.dumps(calls(3, "[é],"), indent=1), encoding)
    assert [rollout.response for rollout in read_rollouts(pinned(path))] == ["[é],"] * 3


@pytest.mark.parametrize("suffix", ["jsonl", "json", "csv"])
@pytest.mark.slow
def test_memory_does_not_grow_with_the_file(tmp_path, suffix):
    many, path = calls(300, "x" * 100_000), tmp_path / f"calls.{suffix}"
    if suffix == "jsonl":
        write_jsonl(path, many)
    else:
        path.write_text(json.dumps(many) if suffix == "json" else as_csv(many))
    dump = pinned(path)
    tracemalloc.start()
    try:
        assert sum(1 for _ in read_rollouts(dump)) == len(many)
        assert tracemalloc.get_traced_memory()[1] < dump.size / 3
    finally:
        tracemalloc.stop()
