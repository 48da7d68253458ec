from dataclasses import replace
from pathlib import Path

import pytest

from rlprep.pipelines.dataset.member import open_member
from rlprep.pipelines.errors import DataError
from rlprep.pipelines.sources import find_source
from rlprep.schemas.recipe import Recipe
from tests.pipelines.building import GSM8K, built, indexes, refusal
from tests.support.upstream import gsm8k_repo, gsm8k_rows, write_card

SOURCE = find_source(GSM8K)


def touch(repo, paths):
    for path in paths.split():
        (repo / path).parent.mkdir(parents=True, exist_ok=True)
        (repo / path).touch()


def pinned(repo, source=SOURCE, **options):
    # Nothing local is copied, so no scratch folder is written to.
    return open_member(source, Recipe(dataset=GSM8K, from_=str(repo), **options), Path(repo))


def layout(repo, source=SOURCE, **options):
    files = pinned(repo, source, **options).input.files
    return " ".join(f"{file.split}={file.path}" for file in files)


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        ("train.jsonl test.jsonl notes.jsonl", "test=test.jsonl train=train.jsonl"),
        ("b.jsonl a.jsonl", "train=a.jsonl train=b.jsonl"),
        ("TEST.JSONL", "test=TEST.JSONL"),
        ("contest.jsonl", "train=contest.jsonl"),
        ("my_training.jsonl my-eval.jsonl", "test=my-eval.jsonl train=my_training.jsonl"),
        ("train.jsonl dev.jsonl", "train=train.jsonl"),
        ("data/train-0.csv more/train-0.csv", "train=data/train-0.csv train=more/train-0.csv"),
        ("main/train-0.parquet socratic/train-0.parquet", "train=main/train-0.parquet"),
        (
            "main/train/0.parquet main/test/0.parquet",
            "test=main/test/0.parquet train=main/train/0.parquet",
        ),
        ("train.parquet train.jsonl test.jsonl", "test=test.jsonl train=train.parquet"),
        ("train.jsonl ._train.jsonl .cache/train.jsonl", "train=train.jsonl"),
    ],
)
def test_without_a_card_names_tell_the_splits(repo, paths, expected):
    touch(repo, paths)
    assert layout(repo) == expected


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ("data_files: [{split: test, path: x/a*}]", "test=x/a.jsonl"),
        ("data_files: {test: [x/train.jsonl, 'x/*']}", "test=x/train.jsonl test=x/a.jsonl"),
        ("data_files: ./x/a.jsonl", "train=x/a.jsonl"),
        ("data_files: ['**/b.jsonl']", "train=x/y/b.jsonl"),
        ("data_dir: x, data_files: a.jsonl", "train=x/a.jsonl"),
        ("data_dir: ./x/, data_files: a.jsonl", "train=x/a.jsonl"),
        ("data_dir: x", "train=x/train.jsonl"),
    ],
)
def test_a_card_tells_the_splits(repo, config, expected):
    touch(repo, "train.jsonl x/a.jsonl x/train.jsonl x/y/b.jsonl")
    card = f"\ufeff---\r\nconfigs:\r\n- {{config_name: main, {config}}}\r\n---\r\n# Title"
    (repo / "README.md").write_bytes(card.encode())
    assert layout(repo) == expected


@pytest.mark.parametrize("has_card", [True, False])
def test_another_config_is_read_or_suggested(repo, has_card):
    touch(repo, "main/train.jsonl socratic/train.jsonl")
    if has_card:
        write_card(repo, {name: {"train": f"{name}/*"} for name in ("main", "socratic")})
    assert layout(repo, config="socratic") == "train=socratic/train.jsonl"
    assert refusal(repo, config="sokratic") == (
        "REPO has no config 'sokratic'. Did you mean socratic?"
        + (" It has: main, socratic." if has_card else "")
    )


def test_a_split_that_is_not_asked_for_keeps_its_files(repo):
    touch(repo, "dev.jsonl validation.jsonl")
    source = replace(SOURCE, splits={"dev": "evaluation", "validation": "evaluation"})
    assert layout(repo, source, split=["validation"]) == "validation=validation.jsonl"


def test_different_files_in_two_formats_are_not_silently_halved(repo):
    touch(repo, "train-0.parquet train-1.jsonl")
    assert refusal(repo) == (
        "REPO has one split in two formats, train-0.parquet and train-1.jsonl, which may or may "
        "not hold the same rows. Give --from a copy with one format."
    )


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ("configs: [", "while parsing a flow node"),
        ("configs: 3", "configs: Input should be a valid list"),
        ("date: 2024-13-01", "month must be in 1..12"),
        ("just words", "the header: Input should be a valid dictionary"),
    ],
)
def test_a_broken_card_is_named(repo, header, cause):
    (repo / "README.md").write_text(f"---\n{header}\n---\n")
    assert refusal(repo).startswith(f"The dataset card of REPO (README.md) can't be read: {cause}")


@pytest.mark.parametrize(
    ("paths", "message"),
    [
        (
            "train.txt",
            "REPO has no parquet, Arrow, JSON, CSV or xlsx files for the splits train, test "
            "of config 'main'.",
        ),
        (
            "gsm8k.py",
            "REPO has no data files, only a loading script, and rlprep never runs one. "
            "Export the dataset to parquet, and give that to --from.",
        ),
        (
            "main/partial-train/0.parquet",
            "REPO holds only the start of the dataset, in main/partial-train. "
            "Export it whole to parquet, and give that to --from.",
        ),
    ],
)
def test_a_repository_without_usable_files_is_explained(repo, paths, message):
    touch(repo, paths)
    assert refusal(repo) == message


@pytest.mark.parametrize("location", ["nowhere", "~no-such-user.jsonl"])
def test_a_missing_input_is_named(location):
    with pytest.raises(DataError, match=f"{location} does not exist"):
        layout(location)


def test_a_snapshot_in_the_hubs_cache_is_read_through_its_links(repo, tmp_path):
    gsm8k_repo(repo, train=gsm8k_rows(2))
    for number, file in enumerate([file for file in repo.rglob("*") if file.is_file()]):
        file.symlink_to(file.rename(tmp_path / f"blob{number}"))
    (repo / "main" / "loop").symlink_to(repo)
    (repo / "unused.png").symlink_to("nowhere")
    release = built(repo)
    assert (indexes(release), release.manifest.inputs[0].license) == ([0, 1], "mit")


def test_a_broken_link_to_data_is_named(repo):
    (repo / "train.parquet").symlink_to("nowhere")
    assert refusal(repo) == "Can't read REPO/train.parquet: No such file or directory."


def test_a_file_that_changes_after_it_was_pinned_is_noticed(repo):
    touch(repo, "train.jsonl")
    member = pinned(repo)
    (repo / "train.jsonl").write_text("{}")
    with pytest.raises(DataError, match=r"train\.jsonl changed during the build"):
        member.repo.verify(member.input.files[0])


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        ("train.zip test.zip", "test=test.zip train=train.zip"),
        ("rows.jsonl train.zip images.zip", "train=rows.jsonl"),
    ],
)
def test_an_archive_that_names_no_format_is_data_if_nothing_else_is(repo, paths, expected):
    touch(repo, paths)
    assert layout(repo) == expected


def test_a_card_may_name_an_archive_and_say_how_to_read_it(repo):
    touch(repo, "rows.zip other.jsonl")
    card = "---\nconfigs:\n- config_name: main\n  data_files: rows.zip\n  field: rows\n---\n"
    (repo / "README.md").write_text(card)
    assert pinned(repo).card_options["rows.zip"].field == "rows"


def test_a_folders_test_file_that_datasets_takes_for_training_gets_a_warning(repo):
    touch(repo, "testset.jsonl")
    source = replace(SOURCE, splits={})
    assert pinned(repo, source).warnings[0].startswith("testset.jsonl is published for training")
