"""Every reading command, on a store that rlprep 0.1 wrote, and on damaged copies of it.

The store is never built again: it stands for those that users keep. A later format gets its own.
"""

import json
import os
import shutil
from pathlib import Path

import pytest

from tests.support.parts import CHECKOUT
from tests.support.stores import GSM8K, snapshot

GOOD, BAD = "9197bb079e64", "f03fcf7072a7"
RELEASE = f"{GSM8K}@{GOOD}"
READING = [
    ("show", RELEASE),
    ("rejected", RELEASE),
    ("diff", RELEASE, f"{GSM8K}@{BAD}"),
    ("verify", RELEASE),
    ("verify",),
    ("verl-args", RELEASE),
    ("pull", RELEASE, "pulled"),
    ("trace", RELEASE, "--index", "0", "--split", "train"),
]


@pytest.fixture(autouse=True)
def folder(store):
    """That of the version which is `latest`."""
    shutil.copytree(CHECKOUT / "tests" / "fixtures" / "store-format-1", store)
    return store / GSM8K / "versions" / GOOD


@pytest.fixture
def newer(folder):
    manifest = folder / "manifest.json"
    manifest.write_text(json.dumps({"format": 3, "parts": ["something else"]}))
    return f"{manifest} has format 3, and this rlprep reads up to format 2. Upgrade rlprep."


@pytest.mark.parametrize("command", [*READING, ("list",), ("gc",)], ids=lambda words: words[0])
def test_format_1_opens_and_is_not_written_to(operator, store, command):
    before = snapshot(store)
    for result in operator(*command), operator(*command, "--json"):
        assert result.code == 0, result.stderr
    assert snapshot(store) == before


def test_format_1_keeps_its_meaning(operator):
    shown = operator.json("show", f"{GSM8K}@paper")
    assert (shown["version"], shown["promoted"]) == (GOOD, True)
    assert shown["splits"]["train"]["rejected"] == {"duplicate": 1, "contaminated": 1}
    assert "What is 2 plus 1?" in Path(shown["report"]).read_text("utf-8")
    _, *lines = operator("list", GSM8K).stdout.splitlines()
    assert [line.split(maxsplit=3)[::3] for line in lines] == [
        [BAD, "train 5, test 2  (rolled back)"],
        [GOOD, "train 4, test 2  latest, paper"],
    ]


def test_format_1_takes_a_new_version_and_remembers_its_rollback(operator):
    assert operator.build(8)["promoted"]
    assert operator.json("rollback", GSM8K)["version"] == GOOD
    assert operator("verify").code == 0


@pytest.mark.parametrize(
    "command",
    [*READING, ("tag", RELEASE, "mine"), ("rollback", RELEASE)],
    ids=lambda words: words[0],
)
def test_a_newer_format_is_refused(operator, newer, command):
    result = operator(*command, "--json")
    assert (result.code, result.json) == (1, {"error": newer})


def test_a_build_does_not_replace_a_latest_of_a_newer_format(operator, newer):
    assert operator.build(8) == {"error": newer}
    assert operator.json("list", GSM8K)["latest"] == GOOD


@pytest.mark.parametrize("names", [(), (GSM8K,)])
def test_list_names_a_newer_format_beside_the_rest(operator, newer, names):
    result = operator("list", *names)
    assert (result.code, result.stderr) == (0, f"warning: {newer}\n")


def test_gc_leaves_a_newer_format_alone(operator, newer, folder, store):
    (folder / f".draft-{'0' * 32}").touch()
    for path in snapshot(store):
        os.utime(path, (0, 0))
    before = snapshot(store)
    assert operator.json("gc", "--delete")["warnings"] == [f"{newer} Its folder was left alone."]
    assert snapshot(store) == before


@pytest.mark.parametrize("kind", ["train", "rejected", "report"])
def test_one_changed_byte_fails_verify_and_the_file_is_named(operator, folder, kind):
    (file,) = folder.glob(f"{kind}-*")
    data = bytearray(file.read_bytes())
    data[len(data) // 2] ^= 1
    file.write_bytes(data)
    result = operator("verify", GSM8K)
    assert result.code == 1
    assert f"{file} is missing or was changed" in result.stderr
    assert operator("verify", f"{GSM8K}@{BAD}").code == 0


def test_verify_misses_no_version_that_a_ref_once_named(operator, folder):
    shutil.rmtree(folder.with_name(BAD))
    assert f"{BAD}/manifest.json is gone" in operator.json("verify")["error"]


def test_a_version_that_was_replaced_by_another_is_refused(operator, folder):
    shutil.copytree(folder.with_name(BAD), folder, dirs_exist_ok=True)
    for command in "show", "verify":
        assert f"is damaged: it describes {BAD}" in operator.json(command, GSM8K)["error"]


def test_a_ref_to_a_lost_manifest_names_it(operator, folder):
    (folder / "manifest.json").unlink()
    assert f"{folder}/manifest.json is gone" in operator.json("show", GSM8K)["error"]


def test_verify_does_not_pass_an_empty_store(cli):
    result = cli("verify", "--store", "typo")
    assert result.code == 1
    assert "typo holds no release" in result.stderr
