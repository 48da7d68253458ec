import asyncio
import json
import shlex
from pathlib import Path
from types import SimpleNamespace

import pyarrow.parquet as pq
import pytest

import rlprep
from rlprep.pipelines.export import sft, write
from rlprep.pipelines.export.trainers import Written
from rlprep_verl.adapters import slime
from tests.pipelines.building import published
from tests.pipelines.curate.mixing import dataset, outcome, sums

RECORD = "rlprep-export.json"


@pytest.fixture(scope="module")
def shelf(tmp_path_factory):
    return tmp_path_factory.mktemp("export")


def built(shelf, name, rows, **keys):
    return outcome(shelf, **dataset(shelf, name, rows, **keys), store=str(shelf)).release


@pytest.fixture(scope="module")
def release(shelf):
    return built(shelf, "sums", sums(0, 9), test=sums(50, 2))


@pytest.fixture
def export(cli, shelf, release):
    def call(target, *more, name=release.label, folder="out"):
        return cli("export", name, folder, "--for", target, "--store", shelf, *more)

    return call


def contents(folder="out"):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.mark.parametrize("target", ["trl", "openrlhf", "slime", "skyrl"])
def test_an_export_has_the_releases_rows_in_order_and_names_it(export, release, target):
    folder = Path("it's $(here)").absolute()
    made = export(target, "--strict", "--json", folder=folder).json
    for split in "train", "test":
        rows, own = pq.read_table(folder / f"{split}.parquet"), published(release, split)
        assert rows.select(list(own[0])).to_pylist() == own
        assert set(rows["release"].to_pylist()) == {release.label}
    assert json.loads((folder / RECORD).read_text())["release"] == release.label
    setting, *words = shlex.split(made["launch"])
    assert setting == 'RLPREP_REWARD_KWARGS={"strict": true}'
    assert any(str(folder) in word for word in words)


def test_sft_takes_passing_rollouts_and_prints_what_it_left_out(export, release):
    row_id = published(release, "train")[0]["extra_info"]["row_id"]
    Path("r.jsonl").write_text(json.dumps({"row_id": row_id, "response": "So \\boxed{1}"}) + "\n")
    made = export("sft", "--rollouts", "r.jsonl", "--json").json
    assert made["rows"]["train"] + sum(made["left_out"].get("train", {}).values()) == 9
    assert pq.read_table(made["files"]["train"])["messages"].to_pylist()[0][-1]["content"]
    printed = export("sft", "--rollouts", "r.jsonl").stdout
    assert all(cause in printed for causes in made["left_out"].values() for cause in causes)


def test_a_new_export_replaces_the_earlier_one_and_nothing_else(export, shelf):
    export("openrlhf")
    Path("out/notes.txt").write_text("mine")
    assert export("slime", name=built(shelf, "few", sums(0, 2)).label).code == 0
    assert set(contents()) == {"train.parquet", "notes.txt", RECORD}


@pytest.mark.parametrize("name", ["test.parquet", RECORD])
@pytest.mark.parametrize("was_exported", [False, True])
def test_a_users_file_is_never_replaced(export, name, was_exported):
    Path("out").mkdir()
    if was_exported:
        export("trl")
    Path("out", name).write_text("{}")
    before = contents()
    assert "is left alone" in export("trl").stderr
    assert contents() == before


def test_a_failure_leaves_the_folder_as_it_was(export, monkeypatch):
    export("trl")
    before, tables = contents(), write._tables

    def failing(release, split):
        yield from tables(release, split)
        if split == "test":
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(write, "_tables", failing)
    for folder in "out", "new/deep":
        assert "No space left" in export("slime", folder=folder).stderr
    assert contents() == before
    assert not Path("new").exists()


def test_an_export_that_was_interrupted_among_its_renames_can_be_repeated(export, monkeypatch):
    export("trl")
    replace = Path.replace

    def interrupted(path, target):
        if target.name == "train.parquet":
            raise KeyboardInterrupt
        return replace(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", interrupted)
        export("slime")
    assert "train.parquet" not in contents()
    assert export("trl").code == 0


@pytest.mark.parametrize(
    ("source", "targets", "cause"),
    [
        ("openai/gsm8k.tool", ["trl", "sft"], "tool agent"),
        ("hiyouga/geometry3k", ["slime", "skyrl"], "has images"),
        (None, ["openrlhf"], "reward model"),
    ],
)
def test_rows_that_a_target_cannot_carry_are_refused(export, shelf, source, targets, cause):
    if source:
        name = rlprep.build(source, sample=True, store=shelf).name
    else:
        name = built(shelf, "open", sums(0, 2), scorer="model").label
    for target in targets:
        assert cause in export(target, name=name).stderr
    assert not Path("out").exists()


@pytest.mark.parametrize(
    "arguments",
    [
        ["trl", "--rollouts", "r.jsonl"],
        ["sft", "--strict"],
        ["trl", "--judge-model", "m"],
        ["trl", "--judge-endpoint", "http://ada:secret@127.0.0.1/v1"],
        ["trl", "--sandbox-fusion-url", "http://127.0.0.1/run?key=secret"],
    ],
)
def test_options_that_do_not_apply_or_hold_secrets_are_refused(export, arguments):
    result = export(*arguments)
    assert result.code == 2
    assert "secret" not in result.stderr


@pytest.mark.slow
def test_the_lines_give_the_reward_a_users_scorer(export, shelf, monkeypatch):
    file = shelf / "mine.py"
    file.write_text("def score(solution_str, ground_truth):\n    return 0.5 * bool(solution_str)\n")
    name = built(shelf, "own", sums(0, 2), scorer=f"{file}:score").label
    made = export("slime", "--json", name=name).json
    assert export("slime", "--json", "--scorer", f"{file}:score", name=name).json == made
    monkeypatch.setenv(*shlex.split(made["launch"])[0].split("=", 1))
    label = pq.read_table("out/train.parquet")["label"][0].as_py()
    assert asyncio.run(slime.reward(None, SimpleNamespace(response="Hi", label=label))) == 0.5


@pytest.mark.parametrize("command", ["export", "verl-args"])
def test_help_keeps_the_tags_that_it_names(cli, command):
    assert "</think>" in cli(command, "--help").stdout


def test_sft_says_so_if_the_rollouts_gave_no_target(export, shelf):
    name = rlprep.build("openai/gsm8k", sample=True, store=shelf).name
    Path("other.jsonl").write_text(json.dumps({"row_id": "0" * 32, "response": "#### 1"}))
    [note] = export("sft", "--rollouts", "other.jsonl", "--json", name=name).json["notes"]
    assert note.startswith("No target is from --rollouts.")


def test_sft_lines_take_the_image_tag_out_for_trl():
    [lines] = sft.launch_lines(Written(Path(), {"train": Path("train.parquet")}, {}, {}, 1))
    [line] = (line[2:] for line in lines.splitlines() if "<image>" in line)
    names = {"rows": SimpleNamespace(map=lambda f, input_columns: f([{"content": "<image>Why?"}]))}
    exec(line, names)
    assert names["rows"] == {"messages": [{"content": "Why?"}]}
