"""A build on a cluster, with all that crosses between machines pickled. Real Ray is in `real/`."""

import gzip
import json
import os
import pickle
import shutil
import time

import cloudpickle
import numpy as np
import pyarrow as pa
import pytest

from rlprep.pipelines.build import build
from rlprep.pipelines.cluster.parts import spill_to_store
from rlprep.pipelines.cluster.scratch import StoreScratch, store_scratch
from rlprep.pipelines.errors import DataError, ServiceError, UsageError
from rlprep.pipelines.read.bundle import bundle
from rlprep.pipelines.releases.gc import collect
from rlprep.pipelines.runner import Cluster, ThreadRunner
from rlprep.pipelines.sources import all_sources
from rlprep.pipelines.staging import take
from rlprep.pipelines.store.local import LocalObjects
from rlprep.pipelines.store.rejected import read_rejected
from rlprep.schemas.recipe import Recipe
from tests.pipelines.building import AQUA, GSM8K, published
from tests.support.stores import history_of
from tests.support.upstream import gsm8k_repo, gsm8k_row, gsm8k_rows, write_parquet

pytestmark = pytest.mark.slow


def carried(value):
    return pickle.loads(cloudpickle.dumps(value))


class Pickling(Cluster):
    def __init__(self):
        self.stages = []

    def run(self, stage, work):
        return carried(carried(work)())

    def stream(self, stage, work, items):
        self.stages.append(stage)
        work = carried(work)
        return (carried(work(carried(item))) for item in items)

    def check_nodes(self, check):
        self.run("check", check)


def scratch_files(store):
    return list(store.glob("*/*/scratch/*"))


@pytest.fixture
def same_both_ways(tmp_path):
    def built(name, cluster, keys):
        return build(Recipe(store=str(tmp_path / name), **keys), ThreadRunner(), cluster).release

    def check(local=None, **keys):
        cluster = Pickling()
        local, spread = local or built("local", None, keys), built("spread", cluster, keys)
        assert spread.manifest.version == local.manifest.version
        assert spread.manifest.findings == local.manifest.findings
        for split in local.manifest.splits:
            assert published(spread, split) == published(local, split)
            assert [*read_rejected(spread, [split])[1]] == [*read_rejected(local, [split])[1]]
        assert scratch_files(tmp_path / "spread") == []
        return cluster.stages

    return check


@pytest.mark.parametrize("source", all_sources(), ids=lambda source: source.name)
def test_every_source_gives_the_local_rows(source, sampled, same_both_ways):
    stages = same_both_ways(sampled(source.name), dataset=source.name, sample=True, max_invalid=0)
    assert stages == ["scan", "write"]


def test_a_chunk_is_read_from_its_own_row_groups(same_both_ways, repo, monkeypatch):
    monkeypatch.setattr("rlprep.pipelines.read.formats.parquet.CHUNK_BYTES", 5000)
    monkeypatch.setattr("rlprep.pipelines.cluster.inputs._PIECE_BYTES", 1000)
    write_parquet(repo / "train.parquet", gsm8k_rows(900) + gsm8k_rows(3), row_group_size=40)
    same_both_ways(dataset=GSM8K, from_=str(repo))


def test_a_converted_file_is_read_in_ranges(same_both_ways, repo, monkeypatch):
    monkeypatch.setattr("rlprep.pipelines.read.formats.jsonl.BATCH_BYTES", 2000)
    monkeypatch.setattr("rlprep.pipelines.cluster.inputs._PIECE_BYTES", 1500)
    lines = "\n".join(map(json.dumps, gsm8k_rows(100)))
    (repo / "train.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
    same_both_ways(dataset=GSM8K, from_=str(repo))


def test_a_mix_is_put_in_order_before_it_is_written(same_both_ways, repo, monkeypatch):
    monkeypatch.setattr("rlprep.pipelines.cluster.shuffle._SORTED_BYTES", 20_000)
    monkeypatch.setattr("rlprep.pipelines.cluster.parts._BLOCK_BYTES", 2000)
    mix = [
        {"dataset": GSM8K, "from": str(gsm8k_repo(repo, train=gsm8k_rows(200))), "weight": 50},
        {"dataset": AQUA, "sample": True, "weight": 1},
        {"dataset": "hiyouga/geometry3k", "sample": True, "weight": 1},
    ]
    stages = same_both_ways(name="acme/mix", mix=mix, shard_bytes=20_000)
    assert stages == ["scan", "shuffle", "write"]


def test_matches_that_lie_far_apart_are_gathered_before_they_are_written(same_both_ways, repo):
    rows = gsm8k_rows(200)
    gsm8k_repo(repo, train=[*rows, gsm8k_row("Q", "?"), *(rows[n * 37 % 200] for n in range(90))])
    stages = same_both_ways(dataset=GSM8K, from_=str(repo), shard_bytes=20_000)
    assert stages == ["scan", "shuffle", "write"]


def test_a_folder_that_a_node_does_not_share_is_refused(store):
    class Elsewhere(Pickling):
        def check_nodes(self, check):
            shutil.rmtree(store)
            check()

    with pytest.raises(UsageError, match="or a folder that every node mounts at that path"):
        build(Recipe(dataset=GSM8K, sample=True, store=str(store)), ThreadRunner(), Elsewhere())


def test_a_failed_build_leaves_no_scratch(repo, store):
    gsm8k_repo(repo, train=[gsm8k_row("Q", "none")])
    with pytest.raises(DataError, match="1 of 1 rows"):
        build(Recipe(dataset=GSM8K, from_=str(repo), store=str(store)), ThreadRunner(), Pickling())
    assert scratch_files(store) == []


def test_a_build_clears_only_its_own_scratch_and_gc_a_killed_ones(store):
    history = history_of(store)
    with store_scratch(history) as running:
        key = running.put(b"rows")
        with store_scratch(history) as other:
            other.put(b"other rows")
        assert scratch_files(store) == [store / key]
        assert collect([history], delete=True).files == []
        os.utime(store / key, (then := time.time() - 49 * 3600, then))
        assert collect([history], delete=True).files == [str(store / key)]
        with pytest.raises(ServiceError, match="Every node must see the same store"):
            running.read(key, 0, 4)


def test_a_few_rows_cost_a_few_blocks(tmp_path, monkeypatch):
    rows = pa.table({"n": np.random.default_rng(0).permutation(1_000_000)})
    part = spill_to_store(StoreScratch(LocalObjects(tmp_path), "part-"), rows)
    sizes, read = [], LocalObjects.read_range

    def counted(objects, key, start, stop):
        sizes.append(stop - start)
        return read(objects, key, start, stop)

    monkeypatch.setattr(LocalObjects, "read_range", counted)
    positions = np.array([999_999, 0, 500_000, 0, part.block_rows])
    assert take([part], positions) == rows.take(positions)
    assert len(sizes) == 3
    assert sum(sizes) < part.offsets[-1] / 10


def test_a_source_file_travels_with_what_it_names_and_nothing_else(tmp_path):
    files = {
        "mine.py": "import os, words\ndef f():\n    from kit.late import x\n    open('.env')",
        "words.py": "TEXT = open('texts/prompt.txt').read()",
        "texts/prompt.txt": "Think.",
        "kit/late.py": "x = 1",
    }
    for name, text in (files | {".env": "KEY=1", "other.py": ""}).items():
        (tmp_path / "code" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "code" / name).write_text(text)
    packed = carried(bundle(tmp_path / "code" / "mine.py"))
    shutil.rmtree(tmp_path / "code")
    folder = packed.unpack().parent
    found = {str(f.relative_to(folder)): f.read_text() for f in folder.rglob("*") if f.is_file()}
    assert found == files


SCRIPT = """
import os
from pathlib import Path

HERE = Path(__file__).parent
AT_IMPORT = {at_import}

def process_fn(example, idx, split):
    return {{
        "data_source": "openai/gsm8k",
        "prompt": [{{"role": "user", "content": {opening} + example["question"]}}],
        "reward_model": {{"ground_truth": example["answer"].split()[-1]}},
    }}
"""
VECTORISED = """
from pathlib import Path
import polars as pl
from rlprep.pipelines.source import Source, Transform

HERE = Path(__file__).parent
SOURCE = Source(
    name="acme/mine",
    columns={{"question": pl.String}},
    transform=Transform(question={opening} + pl.col("question"), ground_truth=pl.lit("1")),
    scorer="number",
)
"""
GLOBBED = "''.join(p.read_text() for p in HERE.glob('shots/*.txt'))"
NAMED = "(HERE / 'shots/a.txt').read_text()"
COMPUTED = "(HERE / 'shots' / 'a.txt').read_text()"


@pytest.fixture
def own_source(tmp_path, repo):
    (tmp_path / "shots").mkdir()
    (tmp_path / "shots" / "a.txt").write_text("Example. ")
    gsm8k_repo(repo, train=gsm8k_rows(150), test=gsm8k_rows(2, start=1000))

    def keys(code, opening="AT_IMPORT", at_import="''"):
        (tmp_path / "mine.py").write_text(code.format(opening=opening, at_import=at_import))
        return {"dataset": str(tmp_path / "mine.py"), "from_": str(repo)}

    return keys


@pytest.mark.parametrize("code", [SCRIPT, VECTORISED], ids=["script", "vectorised"])
def test_a_source_file_that_names_its_files_gives_the_local_rows(code, own_source, same_both_ways):
    same_both_ways(**own_source(code, NAMED))


@pytest.mark.parametrize(
    ("code", "opening", "difference"),
    [
        (SCRIPT, "AT_IMPORT", "test row 0 differs in question, prompt"),
        (SCRIPT, "AT_IMPORT * (split == 'train' and idx == 7)", "train row 7 differs in"),
        (SCRIPT, COMPUTED, "test row 0 is invalid only there .your function raised FileNotFound"),
        (VECTORISED, GLOBBED, "test row 0 differs in question, prompt"),
    ],
    ids=["at import", "in one split", "on each call", "vectorised"],
)
def test_a_source_file_whose_files_stay_behind_is_refused(
    code, opening, difference, own_source, store
):
    recipe = Recipe(store=str(store), **own_source(code, opening, GLOBBED))
    with pytest.raises(UsageError, match=f"other rows there than on this machine: {difference}"):
        build(recipe, ThreadRunner(), Pickling())
    assert [file for file in store.rglob("*") if file.is_file()] == []


def test_a_variable_that_a_node_lacks_is_found_and_not_quoted(own_source, store, monkeypatch):
    class Elsewhere(Pickling):
        def check_nodes(self, check):
            monkeypatch.delenv("OPENING", raising=False)
            super().check_nodes(check)

    monkeypatch.setenv("OPENING", "hunter2")
    recipe = Recipe(store=str(store), **own_source(SCRIPT, at_import="os.getenv('OPENING', '')"))
    with pytest.raises(UsageError, match="own environment variables") as caught:
        build(recipe, ThreadRunner(), Elsewhere())
    assert "hunter2" not in str(caught.value)


def test_a_benchmarks_code_runs_only_on_the_coordinator(own_source, tmp_path, same_both_ways):
    keys = own_source(SCRIPT, at_import=COMPUTED)
    (tmp_path / "exam.yaml").write_text(f"dataset: {keys['dataset']}\nfrom: {keys['from_']}")
    exam = [str(tmp_path / "exam.yaml")]
    same_both_ways(dataset="openai/gsm8k", from_=keys["from_"], decontaminate=exam)


def test_rows_are_told_apart_by_their_context(same_both_ways, repo):
    rows = [
        {
            "data_source": GSM8K,
            "prompt": [{"role": "user", "content": "Fix the failing tests."}],
            "reward_model": {"ground_truth": "1"},
            "extra_info": {"tools_kwargs": {"bash": {"create_kwargs": {"image": image}}}},
        }
        for image in "abca"
    ]
    (file := repo / "tasks.jsonl").write_text("\n".join(map(json.dumps, rows)))
    same_both_ways(name="acme/tasks", from_=str(file), near_dedup=True)
