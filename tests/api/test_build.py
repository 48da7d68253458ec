"""`rlprep.build` and `rlprep.load`, as a script or a notebook calls them."""

import asyncio
import inspect
import subprocess
import sys

import polars as pl
import pytest

import rlprep
from rlprep.schemas.recipe import Recipe
from tests.support.stores import GSM8K

KEYS = {"name": "acme/quiz", "question": "q", "answer": "a", "scorer": "number"}


@pytest.fixture(autouse=True)
def quiz(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "data" / "quiz.csv"
    path.parent.mkdir()
    path.write_text("q,a\nWhat is 1+1?,2\nWhat is 2+2?,4\nWhat is 1+1?,2\n")
    return path


def test_a_build_gives_what_the_command_line_reports(cli, gsm8k_copy):
    release = rlprep.build(GSM8K, from_=gsm8k_copy, near_dedup=True)
    shown = cli("build", GSM8K, "--from", gsm8k_copy, "--near-dedup", "--json").json
    assert shown["status"] == "unchanged"
    ours = (release.name, release.version, release.train_files, release.val_files)
    assert ours == tuple(shown[key] for key in ("name", "version", "train_files", "val_files"))
    assert release.manifest.splits["train"].published == 6


def test_a_dict_keywords_and_a_recipe_file_give_one_version(quiz, tmp_path):
    recipe = tmp_path / "data" / "quiz.yaml"
    recipe.write_text("from: quiz.csv\n" + "".join(f"{k}: {v}\n" for k, v in KEYS.items()))
    releases = [
        rlprep.build({"from": "data/quiz.csv", **KEYS}),
        rlprep.build({"from_": {"train": quiz}, **KEYS, "system": None}),
        rlprep.build(from_=quiz, **KEYS),
        rlprep.build(recipe),
        rlprep.build(str(recipe)),
    ]
    assert len({release.version for release in releases}) == 1


def test_a_keyword_replaces_the_key_of_a_dict_and_leaves_the_dict_alone(quiz):
    recipe = {"from": quiz, **KEYS}
    assert rlprep.build(recipe, name="acme/other").name == "acme/other"
    assert recipe == {"from": quiz, **KEYS}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rlprep.build(GSM8K, near_dedupe=True), "near_dedupe.*Did you mean near_dedup"),
        (lambda: rlprep.build(GSM8K, max_invalid=2), "max_invalid"),
        (lambda: rlprep.build(), "give 'dataset'"),
        (lambda: rlprep.build("openai/gsm8", sample=True), "Did you mean openai/gsm8k"),
        (lambda: rlprep.load("acme/absent"), "no release acme/absent"),
        (lambda: rlprep.load("acme/quiz@../x"), "../x"),
        (lambda: rlprep.check([]), "Name the parquet files"),
        (lambda: rlprep.check("a.parquet", reward="ours"), "'reward' is one of"),
    ],
)
def test_a_mistake_raises_our_error_and_names_its_cause(call, message):
    with pytest.raises(rlprep.Error, match=message):
        call()


def test_every_recipe_key_is_a_keyword():
    assert set(Recipe.model_fields) <= set(inspect.signature(rlprep.build).parameters)


@pytest.mark.filterwarnings("ignore:verl may misread")
@pytest.mark.parametrize("store", ["odd [1] *", "memory://api"])
def test_rows_are_read_as_frames_and_as_a_dataset(quiz, store):
    built = rlprep.build(from_=quiz, store=store, **KEYS)
    release = rlprep.load(f"acme/quiz@{built.version}", store=store)
    answers = pl.col("reward_model").struct["ground_truth"]
    assert isinstance(release.scan("train"), pl.LazyFrame)
    assert release.scan().select(answers).collect().to_series().to_list() == ["2", "4"]
    assert release.scan().filter(answers == "4").head(1).select(answers).collect().item() == "4"
    assert release.scan().head(1).filter(answers == "4").collect().is_empty()
    assert release.scan().select(pl.len()).collect().item() == 2
    assert release.rejected().select("row", "reason").collect().rows() == [(2, "duplicate")]
    assert release.to_dataset("train").to_list() == release.scan().collect().to_dicts()
    with pytest.raises(rlprep.Error, match=r"no split 'trian'\. Did you mean train"):
        release.scan("trian")


@pytest.mark.parametrize("store", ["local", "memory://optional"])
@pytest.mark.parametrize("source", ["openai/gsm8k.tool", "hiyouga/geometry3k"])
def test_tools_and_images_are_read_too(source, store):
    release = rlprep.build(source, sample=True, store=store)
    rows = release.manifest.splits["train"].published
    assert release.scan().collect().height == len(release.to_dataset()) == rows
    assert release.rejected("test").collect().is_empty()


def test_a_warning_is_raised_as_one_and_kept(quiz):
    with pytest.warns(UserWarning, match="not installed"):
        release = rlprep.build(from_=quiz, **KEYS | {"scorer": "absent"})
    assert "not installed" in release.warnings[0]


def test_nothing_is_printed_unless_someone_watches(quiz, capsys):
    stages = []
    rlprep.build(from_=quiz, progress=lambda stage, *_: stages.append(stage), **KEYS)
    rlprep.build(from_=quiz, **KEYS)
    assert capsys.readouterr() == ("", "")
    assert (stages[0], stages[-1]) == ("resolve", "commit")
    rlprep.build(from_=quiz, progress=True, **KEYS)
    assert "commit" in capsys.readouterr().err


def test_it_works_inside_an_event_loop_and_from_another_thread(quiz):
    async def both():
        here = rlprep.build(from_=quiz, **KEYS)
        return here, await asyncio.to_thread(rlprep.build, from_=quiz, store="other", **KEYS)

    here, there = asyncio.run(both())
    assert here.version == there.version


def test_a_release_shows_as_a_table_in_which_text_stays_text(quiz):
    with pytest.warns(UserWarning, match="verl may misread"):
        release = rlprep.build(from_=quiz, store="<b>[x]", **KEYS)
    assert repr(release) == f"<Release acme/quiz@{release.version}: train 2>"
    page = release._repr_html_()
    assert "<td>train</td><td>training</td><td>3</td><td>2</td><td>1 duplicate</td>" in page
    assert "holds &#x27;[&#x27;" in page
    release.summary.warnings = ("The column <b> is unused.",)
    page = release._repr_html_()
    assert "&lt;b&gt;" in page
    assert "<b>" not in page


def test_check_and_diff_take_releases_and_names(quiz):
    old = rlprep.build(from_=quiz, **KEYS)
    quiz.write_text("q,a\nWhat is 1+1?,2\nWhat is 2+2?,5\nWhat is 3+3?,6\n")
    new = rlprep.build(from_=quiz, **KEYS)
    changes = rlprep.diff(old, new)
    assert (changes.splits["train"].added, changes.splits["train"].changed) == (1, 1)
    assert rlprep.diff("acme/quiz") == rlprep.diff(old) == changes
    assert rlprep.diff(f"acme/quiz@{old.version}", "acme/quiz") == changes
    assert rlprep.check(new.train_files)
    broken = rlprep.check(quiz)
    assert (bool(broken), broken.findings[0].code) == (False, "wrong_name")


def test_importing_the_package_loads_no_library_and_the_api_no_prefect():
    code = (
        "import sys, rlprep; heavy = {'polars', 'pydantic', 'prefect', 'datasets', 'cyclopts'};"
        "print(sorted(heavy & sys.modules.keys()));"
        "[getattr(rlprep, name) for name in rlprep.__all__];"
        "print(sorted(heavy & sys.modules.keys()))"
    )
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert printed.splitlines() == ["[]", "['polars', 'pydantic']"]
