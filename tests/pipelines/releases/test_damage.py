"""Damage stays local, `verify` finds it, and the command that a message names mends it."""

import json
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

from rlprep.pipelines.store import refs
from tests.support.parts import CHECKOUT
from tests.support.stores import GSM8K, history_of, snapshot, together

GOOD, BAD = "9197bb079e64", "f03fcf7072a7"
HARMS = {
    "empty": lambda path: path.write_bytes(b""),
    "cut": lambda path: path.write_bytes(path.read_bytes()[:40]),
    "garbage": lambda path: path.write_bytes(b"\xff\0" * 99),
    "nested": lambda path: path.write_text("[" * 99_999),
    "list": lambda path: path.write_text("[]"),
    "dangling": lambda path: edit(path, version="0" * 12),
    "path": lambda path: edit(path, version="../\0"),
    "folder": lambda path: (path.unlink(), path.mkdir()),
    "gone": Path.unlink,
}


def slow(*cases):
    return [pytest.param(case, marks=pytest.mark.slow) for case in cases]


def edit(path, **values):
    path.write_text(json.dumps(json.loads(path.read_text()) | values))


def mend(operator, message):
    (command,) = set(re.findall(r"`rlprep ([^`]*)`", message))
    before = snapshot(Path(operator.store))
    result = operator.cli(*shlex.split(command))
    assert result.code == 0, result.stderr
    assert operator("verify").code == 0
    assert before.items() <= snapshot(Path(operator.store)).items()


@pytest.fixture
def store(tmp_path):
    return tmp_path / "a store"


@pytest.fixture
def entries(store):
    """Those of `latest`, which was GOOD, then BAD, and was rolled back."""
    shutil.copytree(CHECKOUT / "tests" / "fixtures" / "store-format-1", store)
    shutil.copytree(store / "openai", store / "other")
    return sorted((store / GSM8K / "refs" / "latest").iterdir())


@pytest.mark.parametrize("harm", ["empty", *slow(*sorted(HARMS.keys() - {"empty", "gone"}))])
def test_a_damaged_newest_entry_blocks_only_its_ref(operator, entries, harm):
    HARMS[harm](entries[-1])
    error = operator.json("show", GSM8K)["error"]
    assert operator.json("verify") == {"error": error}
    assert operator("verify", "--set-aside").code == 1
    damaged, sound = operator.json("list")["releases"]
    assert (damaged["errors"], sound["errors"], sound["latest"]) == ([error], [], GOOD)
    for pin in "paper", GOOD:
        assert operator.json("show", f"{GSM8K}@{pin}")["version"] == GOOD
    mend(operator, error)
    assert operator.latest == BAD


@pytest.mark.parametrize("harm", ["gone", *slow("cut", "dangling")])
def test_a_damaged_older_entry_is_found_and_never_passed_over(operator, entries, harm):
    HARMS[harm](entries[1])
    assert operator.latest == GOOD
    mend(operator, operator.json("verify", GSM8K)["error"])
    assert len(operator.json("verify")["notes"]) == 1
    assert operator("diff", GSM8K).code == 1
    assert operator("list", "--history").code == 0


@pytest.mark.slow
def test_a_build_publishes_beside_a_damaged_latest_and_leaves_it(operator, entries):
    entries[-1].with_name("00000004.json").touch()
    built = operator.build(8)
    assert (built["status"], built["promoted"]) == ("published", False)
    mend(operator, built["warnings"][-1])
    assert operator.latest == built["version"]
    assert history_of(operator.store).ref("latest").rolled_back == (BAD,)


def test_a_shard_that_was_set_aside_is_given_to_no_run_until_it_is_sound(operator, store, entries):
    (shard,) = (store / GSM8K / "versions" / GOOD).glob("train-*")
    shard.write_bytes((sound := shard.read_bytes())[::-1])
    assert operator("verify", GSM8K, "--set-aside").code == 0
    for command in "show", "verl-args":
        assert f"{shard} is missing or was changed" in operator.json(command, GSM8K)["error"]
    shard.write_bytes(sound)
    assert operator.latest == GOOD


def test_racing_tags_mend_a_ref_once(store, entries):
    entries[-1].write_text("")
    together(lambda _: refs.tag(history_of(store), "latest", GOOD))
    assert history_of(store).log("latest").sequences().count(4) == 1
    assert len(history_of(store).log("latest").sequences()) == 4


def test_an_entry_of_a_newer_format_is_not_damage(operator, entries):
    edit(entries[-1], format=3)
    before = snapshot(Path(operator.store))
    for command in ("tag", f"{GSM8K}@{GOOD}", "latest"), ("verify", "--set-aside"):
        assert operator.json(*command)["error"].endswith("Upgrade rlprep.")
    assert operator.json("list")["releases"][1]["latest"] == GOOD
    assert snapshot(Path(operator.store)) == before


def test_gc_keeps_what_a_damaged_entry_may_have_named(operator, store, entries):
    shutil.rmtree(store / GSM8K / "builds")
    (store / GSM8K / "versions" / BAD / "manifest.json").unlink()
    entries[1].write_text("")
    operator("verify", "--set-aside")
    for path in snapshot(store):
        os.utime(path, (0, 0))
    assert operator.json("gc", "--delete")["files"] == []


@pytest.mark.slow
def test_stray_files_are_no_damage_and_a_damaged_audit_is(operator, store, entries):
    for folder in "", "versions", "refs", "refs/latest", "builds":
        (store / GSM8K / folder / "notes.json").write_text("{")
    assert operator("verify").code == operator("list").code == 0
    (audits := store / GSM8K / "audits" / GOOD).mkdir(parents=True)
    (audits / "20260101T000000000000.json").write_text("[]")
    mend(operator, operator.json("verify")["error"])


@pytest.mark.parametrize("harm", slow("empty", "dangling"))
def test_a_damaged_build_record_costs_one_rebuild(operator, store, harm, monkeypatch):
    operator.build(6)
    (record,) = (store / GSM8K / "builds").iterdir()
    HARMS[harm](record)
    assert str(record) in operator.json("verify")["error"]
    assert operator.build(6)["status"] == "unchanged"
    assert operator("verify").code == 0
    monkeypatch.delattr("rlprep.pipelines.build.scan")
    assert operator.build(6)["status"] == "unchanged"


@pytest.mark.parametrize(
    "case", slow(*(f"{f} {h}" for f in ("manifest", "train", "report") for h in ("cut", "gone")))
)
def test_a_build_restores_a_version_that_was_set_aside(operator, store, case):
    stem, harm = case.split()
    built = operator.build(6)
    (file,) = Path(built["manifest"]).parent.glob(f"{stem}*")
    HARMS[harm](file)
    mend(operator, operator.json("verify")["error"])
    assert operator("verify", f"{GSM8K}@latest").code == 1
    before = snapshot(store)
    assert operator.build(6)["manifest"].endswith("manifest-r1.json")
    assert operator.json("verify", f"{GSM8K}@{built['version']}")["notes"] == []
    assert operator.build(6)["status"] == "unchanged"
    assert before.items() <= snapshot(store).items()
    for path in snapshot(store):
        os.utime(path, (0, 0))
    assert operator.json("gc")["files"] == []
