"""Real datasets go from the Hub stand-in through the flow to MinIO, and real verl loads them."""

import shlex
import subprocess
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from rlprep.flows.cli.main import run
from rlprep_verl import stock
from tests.support.command import Rlprep
from tests.support.stores import GSM8K

AQUA, MATH = "openai/aqua_rat", "DigitalLearningGmbH/MATH-lighteval"
HERE = Path(__file__).parent
LOADABLE_FOLDERS = ["a b,c=d", 'it\'s "so" $y `z`', 'back\\slash\\" é {a} (b) #']
AWKWARD_FOLDERS = [*LOADABLE_FOLDERS, "${x} \\${y}", "[1] *?", "a::b"]
DATA_SOURCES = [*stock._KEYS, AQUA, "aime24", "searchR1_nq", "numina_other", "cais/mmlu"]


@pytest.fixture(scope="module")
def bucket(minio):
    return minio.bucket()


@pytest.fixture(scope="module")
def command(tmp_path_factory, real_hub, minio, prefect_server, bucket):
    with Rlprep(tmp_path_factory.mktemp("end-to-end")) as rlprep:
        rlprep.env |= real_hub.env | minio.env | prefect_server.env | {"RLPREP_STORE": bucket}
        yield rlprep


@pytest.fixture(scope="module")
def built(command):
    results = {name: command("build", name, "--json") for name in (AQUA, GSM8K, MATH)}
    for result in results.values():
        assert result.code == 0, result.stderr
        assert result.stderr.startswith("Running the Prefect flow on http://127.0.0.1")
    return {name: result.json for name, result in results.items()}


@pytest.fixture(scope="module")
def train_files(built):
    return [file for release in built.values() for file in release["train_files"]]


@pytest.fixture(scope="module")
def train_rows(built):
    return {name: release["splits"]["train"]["published"] for name, release in built.items()}


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """For each awkward store, what a shell makes of the overrides that a build printed."""
    root, overrides = tmp_path_factory.mktemp("awkward"), {}
    for store in (root / folder for folder in AWKWARD_FOLDERS):
        with redirect_stdout(StringIO()) as output:
            assert run(["build", GSM8K, "--sample", "--store", str(store)]) == 0
        printed = " ".join(x for x in output.getvalue().splitlines() if x.startswith("  data."))
        words = subprocess.check_output(["sh", "-c", f"printf '%s\\n' {printed}"], text=True)
        overrides[store] = words.splitlines()
        assert overrides[store] == shlex.split(printed)
    return overrides


@pytest.fixture(scope="module")
def in_verl(verl, tokenizer, minio, train_files, awkward):
    responses = []
    for name, file, form in ((GSM8K, -2, "#### {}"), (MATH, -1, "\\boxed{{{}}}")):
        rewards = pq.read_table(train_files[file].removeprefix("s3://"), filesystem=minio.fs)
        truth = rewards["reward_model"][0]["ground_truth"].as_py()
        responses += [
            {"data_source": name, "solution_str": form.format(answer), "ground_truth": truth}
            for answer in (truth, "123456789")
        ]
    request = {
        "tokenizer": tokenizer,
        "files": train_files,
        "overrides": list(awkward.values()),
        "data_sources": DATA_SOURCES,
        "responses": responses,
    }
    return verl(HERE / "in_verl.py", request, env=minio.env)


@pytest.fixture
def rejected(cli, use, minio, bucket, built):
    def reasons(name):
        rows = cli("rejected", name, "--store", bucket, "--json").json["rows"]
        return {(row["split"], row["row"]): row["reason"] for row in rows}

    use(minio.env)
    return reasons


def test_gsm8k_publishes_every_row(built):
    splits = built[GSM8K]["splits"]
    assert (splits["train"]["published"], splits["test"]["published"]) == (7473, 1319)


def test_math_rejects_its_empty_boxes_and_reads_a_bare_one(built, rejected, minio):
    reasons = rejected(MATH)
    invalid = [key for key, reason in reasons.items() if reason == "invalid"]
    assert invalid == [("train", 5341), ("train", 5343)]
    (file,) = built[MATH]["train_files"]
    rows = pq.read_table(file.removeprefix("s3://"), filesystem=minio.fs).flatten().to_pydict()
    assert rows["reward_model.ground_truth"][rows["extra_info.index"].index(888)] == "2"


def test_maths_two_spellings_of_a_third_are_a_duplicate_not_a_conflict(rejected):
    reasons = rejected(MATH)
    assert (reasons.get(("train", 1168)), reasons.get(("train", 1227))) == (None, "duplicate")


def test_aqua_keeps_its_test_rows_and_rejects_a_leak(built, rejected):
    assert built[AQUA]["splits"]["test"]["published"] == 254
    assert rejected(AQUA)["train", 1765] == "contaminated"


def test_a_direct_build_of_a_local_copy_gives_the_flows_version(built, cli, shared_data):
    direct = cli("build", MATH, "--from", shared_data / "hub" / MATH, "--json").json
    assert direct["version"] == built[MATH]["version"]


def test_verl_loads_all_three_together_from_s3(in_verl, train_files, train_rows):
    assert all(file.startswith("s3://") for file in train_files)
    assert in_verl["together"]["rows"] == train_rows


def test_verl_gets_the_prompts_of_the_published_baselines(in_verl):
    prompts = {name: row["raw_prompt"] for name, row in in_verl["together"]["first"].items()}
    ending = " Let's think step by step and output the final answer "
    assert prompts[GSM8K][0]["content"].endswith(ending + 'after "####".')
    assert prompts[MATH][0]["content"].endswith(ending + "within \\boxed{}.")
    system, user = prompts[AQUA]
    assert system["content"] == "Think step by step, then select the correct option (A-E)."
    assert "\n\nOptions:\nA)" in user["content"]


@pytest.mark.parametrize("order", ["theirs_first", "theirs_last"])
def test_verl_loads_them_beside_a_file_like_its_own_scripts(in_verl, train_rows, order):
    assert in_verl[order]["rows"] == train_rows | {"theirs": 1}


def test_stock_verl_tells_right_from_wrong_on_our_rows(in_verl):
    assert in_verl["scores"] == [1, 0, 1, 0]


def test_we_know_what_stock_verl_can_score(in_verl):
    assert in_verl["has_scorer"] == {name: stock.stock_verl_scores(name) for name in DATA_SOURCES}


@pytest.mark.parametrize("folder", AWKWARD_FOLDERS)
def test_the_printed_overrides_survive_a_shell_and_hydra(in_verl, awkward, cli, folder):
    place = AWKWARD_FOLDERS.index(folder)
    seen = in_verl["overridden"][place]
    shown = cli("show", f"{GSM8K}.sample", "--store", list(awkward)[place], "--json").json
    assert (seen["train_files"], seen["val_files"]) == (shown["train_files"], shown["val_files"])
    # Where verl itself can't load from such a path, we have said so.
    verl_failed, we_warned = isinstance(seen["loaded"], str), bool(shown["warnings"])
    assert verl_failed == we_warned == (folder not in LOADABLE_FOLDERS), seen["loaded"]


def test_datasets_3_6_loads_them_too(datasets36, minio, train_files, train_rows, tmp_path):
    copies = [tmp_path / Path(file).name for file in train_files]
    for file, copy in zip(train_files, copies, strict=True):
        copy.write_bytes(minio.fs.cat_file(file))
    loaded = datasets36(HERE / "in_datasets36.py", copies)
    assert loaded["version"].startswith("3.6.")
    assert loaded["rows"] == train_rows
    assert [message["role"] for message in loaded["prompt"]] == ["system", "user"]
