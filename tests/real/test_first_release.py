"""A user's script is run by the first release's own code, and by today's.

Today's code must answer as that release did, and work on the store that it wrote.
"""

import json
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

import rlprep
from rlprep.flows.browse.app import create_app
from tests.support.first_release import extract, run_all, write_inputs
from tests.support.stores import GSM8K, snapshot

FIRST = f"build {GSM8K} --from first --shard-bytes 6000 --direct"
OWN = [
    "build quiz.yaml --system Think. --max-invalid 0.1",
    "build sums.yaml --near-dedup --decontaminate HuggingFaceH4/MATH-500.sample@latest",
    "build mix.yaml",
    "build my_gsm8k.py --from sums.jsonl",
    "build puzzles.py --from puzzles.jsonl",
    "build names.py --from sums.jsonl --name mine --instruction Go.",
    f"build {GSM8K} --from second --split train --name acme/part --scorer math",
    f"build {GSM8K} --local_dataset_path second --local_save_dir saved --name acme/saved",
]
SAMPLES = [
    f"build {name} --sample"
    for name in ("HuggingFaceH4/MATH-500", "openai/aqua_rat", "hiyouga/geometry3k", f"{GSM8K}.tool")
]
SCRIPT = [
    FIRST,
    f"tag {GSM8K} paper",
    f"build {GSM8K} --from second --no-promote",
    f"build {GSM8K} --from second",
    f"diff {GSM8K}@paper {GSM8K}",
    f"rollback {GSM8K}",
    *SAMPLES,
    *OWN,
    "list",
    f"list {GSM8K}",
    f"show {GSM8K}@paper",
    f"rejected {GSM8K} --split train --reason duplicate --limit 2",
    "preview quiz.yaml --rows 1",
    f"pull {GSM8K} pulled --single",
    "check pulled/train.parquet",
    f"verl-args {GSM8K} --strict --grpo-clip --advantage-clip 3 --trace mlflow --trace-samples 2",
    f"trace {GSM8K} --sample-index 1 --split train --response '#### 2' --strict",
    "verify",
    "gc --delete",
]
# Times differ, and so do the bytes of reports and of files of rejected rows.
MAY_DIFFER = {"resolved_at", "report", "bytes"}


@pytest.fixture(scope="module")
def first_release(tmp_path_factory):
    """Its code, the folder in which it ran the script, and its answers."""
    code = extract(tmp_path_factory.mktemp("code"))
    folder = write_inputs(tmp_path_factory.mktemp("work"), code)
    answers = run_all([f"{line} --json" for line in SCRIPT], folder, code)
    assert {line: answer for line, answer in answers.items() if answer[0]} == {}
    return code, folder, {line: json.loads(answers[f"{line} --json"][1]) for line in SCRIPT}


@pytest.fixture
def then(first_release, tmp_path, cli):
    """The first release's answers. `cli` runs in a copy of its folder, with its store."""
    shutil.copytree(first_release[1], tmp_path, dirs_exist_ok=True)
    shutil.rmtree(tmp_path / "pulled")  # Otherwise `pull` would have nothing to download.
    return first_release[2]


@pytest.fixture
def ask(first_release, tmp_path, cli):
    """Today's answer to a line. Its paths are relative, as in the first release's answers."""

    def answer(line):
        text = cli(*shlex.split(line), "--json").stdout
        return json.loads(text.replace(str(tmp_path), ".").replace(str(first_release[1]), "."))

    return answer


def losses(old, new, place=""):
    """Where `new` lacks or contradicts what `old` says. It may say more."""
    if isinstance(old, dict) and isinstance(new, dict) and old.keys() <= new.keys():
        keys = old.keys() - MAY_DIFFER
        return [loss for key in keys for loss in losses(old[key], new[key], f"{place}.{key}")]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [loss for pair in zip(old, new, strict=True) for loss in losses(*pair, place)]
    return [] if old == new else [f"{place}: {old!r} is now {new!r}"]


def test_the_script_gets_the_answers_and_versions_that_it_got(first_release, tmp_path):
    code, _, then = first_release
    # Repeats among rejected rows now take less room, and so fewer files.
    then = then | {"verify": {"versions": then["verify"]["versions"]}}
    now = run_all([f"{line} --json" for line in SCRIPT], write_inputs(tmp_path, code))
    assert {line: answer for line, answer in now.items() if answer[0]} == {}
    lost = {line: losses(then[line], json.loads(now[f"{line} --json"][1])) for line in SCRIPT}
    assert {line: each for line, each in lost.items() if each} == {}


def test_every_documented_flag_is_still_there(first_release, cli, tmp_path):
    commands = {line.split()[0] for line in SCRIPT} | {"new dataset", "new reward", "serve"}
    helps = run_all([f"{command} --help" for command in commands], tmp_path, first_release[0])
    flag = re.compile(r"(?<![\w-])--[a-z][\w-]+")
    assert "--local_save_dir" in flag.findall(helps["build --help"][1])
    for line, (_, text) in helps.items():
        assert set(flag.findall(text)) <= set(flag.findall(cli(*line.split()).stdout)), line


def test_its_store_is_read_and_not_written_to(then, cli, ask, store):
    before = snapshot(store)
    names = [each["name"] for each in cli("list", "--json").json["releases"]]
    assert names == [each["name"] for each in then["list"]["releases"]]
    site = TestClient(create_app(str(store), auth=None), base_url="http://127.0.0.1")
    for name in names:
        release = rlprep.load(name)
        splits = release.manifest.splits
        assert {s: len(release.scan(s).collect()) for s in splits} == {
            s: split.published for s, split in splits.items()
        }
        left_out = sum(split.read - split.published for split in splits.values())
        assert len(release.rejected().collect()) == left_out
        assert cli("pull", name, f"copies/{name}").code == 0
        for page in "", "/latest", "/latest/rows", "/latest/rejected":
            assert site.get(f"/{name}{page}").status_code == 200, (name, page)
    assert "What is 0 plus 1?" in site.get(f"/{GSM8K}/paper/rejected/train/0").text
    for line in SCRIPT[SCRIPT.index("list") :]:
        assert losses(then[line], ask(line)) == [], line
    assert snapshot(store) == before


def test_its_store_is_managed_and_its_rollback_holds(then, cli, ask, store):
    second = then[f"build {GSM8K} --from second"]["version"]
    assert cli("tag", f"{GSM8K}@{second}", "mine").code == 0
    compared = ask(f"diff {GSM8K}@paper {GSM8K}@mine")
    assert losses(then[f"diff {GSM8K}@paper {GSM8K}"], compared) == []
    assert not ask(f"build {GSM8K} --from second")["promoted"]
    (leftover := store / GSM8K / "versions" / second / "train-00009-0.parquet").touch()
    for path in snapshot(store):
        os.utime(path, (0, 0))
    assert cli("gc", "--delete", "--json").json["files"] == [str(leftover)]
    assert cli("verify").code == 0


def test_an_unchanged_input_gives_its_version_and_writes_no_file_of_it(then, ask, store):
    def rebuild():
        before = snapshot(store)
        for line in FIRST, *SAMPLES, *OWN:
            built = ask(line)
            assert (built["status"], built["version"]) == ("unchanged", then[line]["version"]), line
        return [path for path, _ in snapshot(store).items() ^ before.items()]

    # The code is part of the fingerprint, so the first rebuild records that it gives this version.
    assert {path.relative_to(store).parts[2] for path in rebuild()} == {"builds", "refs"}
    assert rebuild() == []


@pytest.mark.parametrize("kind", ["rejected-train", "train"])
def test_a_lost_file_is_restored_byte_for_byte(then, cli, kind):
    folder = Path(then[FIRST]["manifest"]).parent
    before = {path: path.read_bytes() for path in folder.iterdir()}
    files = sorted(folder.glob(f"{kind}-*"))
    assert len(files) > 1
    files[-1].unlink()
    assert cli("verify").code == 1
    assert cli(*FIRST.split(), "--json").json["version"] == folder.name
    assert [path for path, data in before.items() if path.read_bytes() != data] == []
    # Today's report looks different. No manifest names it, so `gc` will clear it.
    assert {path.suffix for path in folder.iterdir() if path not in before} <= {".html"}
    assert cli("verify").code == 0
