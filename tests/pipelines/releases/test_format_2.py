"""Format 2, in a store that is never built again, and with what a later rlprep might add to it."""

import hashlib
import json
import shutil

import polars as pl
import pytest

import rlprep
from tests.support.parts import CHECKOUT
from tests.support.stores import snapshot

NAME = "openai/gsm8k.sample"


@pytest.fixture
def manifest(store):
    shutil.copytree(CHECKOUT / "tests" / "fixtures" / "store-format-2", store)
    (path,) = store.rglob("manifest.json")
    return path


def test_only_a_new_reason_makes_a_manifest_format_2(store):
    def format_of(where):
        keys = {"sample": True, "store": store, "promote": False}
        return rlprep.build("openai/gsm8k", where=where, **keys).manifest.format

    assert format_of("ground_truth <> 'none'") == 1
    assert format_of("ground_truth <> '84'") == 2


def test_format_2_keeps_its_meaning(operator, manifest):
    shown = operator.json("show", NAME)
    assert shown["splits"]["train"]["rejected"] == {"filtered": 2}
    assert shown["made_by"] == {"user": "ada", "host": "desk", "flow_run": None}
    assert operator.json("rejected", NAME)["rows"][0]["reason"] == "filtered"
    assert operator("verify").code == 0


def test_unknown_reasons_and_findings_are_read(operator, manifest, store):
    document = json.loads(manifest.read_text())
    train = document["splits"]["train"]
    (file,) = train["rejected_files"]
    old = manifest.with_name(file["name"])
    pl.read_parquet(old).with_columns(reason=pl.lit("novel")).write_parquet(old)
    sha256 = hashlib.sha256(old.read_bytes()).hexdigest()
    new = old.rename(old.with_name(f"rejected-train-00000-{sha256[:16]}.parquet"))
    file |= {"name": new.name, "bytes": new.stat().st_size, "sha256": sha256}
    train["rejected"] = {"novel": 2}
    document["findings"] |= {"novel": [1], "curation": {"novel": {"rows": 1}}}
    manifest.write_text(json.dumps(document))
    shutil.rmtree(store / NAME / "builds")

    before = snapshot(store)
    for command in "show", "list", "verify", "gc", "verl-args", "rejected":
        assert operator(command, NAME).code == operator(command, NAME, "--json").code == 0
    assert operator("diff", f"{NAME}@latest", NAME).code == 0
    assert operator("pull", NAME, "pulled").code == 0
    assert snapshot(store) == before
    assert "2 novel" in operator("show", NAME).stdout
    assert operator.json("show", NAME)["findings"]["curation"] == {"novel": {"rows": 1}}
    assert operator.json("rejected", NAME, "--reason", "novel")["total"] == 2
    release = rlprep.load(NAME, store=store)
    assert release.rejected().collect()["reason"].to_list() == ["novel"] * 2
    assert "2 novel" in release._repr_html_()
