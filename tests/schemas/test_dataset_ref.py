from pathlib import Path

import pytest

from rlprep.schemas import dataset_ref as ref


@pytest.mark.parametrize(
    ("dataset", "from_", "expected"),
    [
        ("openai/gsm8k", None, ref.BuiltInSource("openai/gsm8k")),
        ("openai/gsm8k", "my/copy", ref.BuiltInSource("openai/gsm8k")),
        ("acme/sums@latest", None, ref.StoredRelease("acme/sums@latest")),
        ("me@home/own.py", None, ref.SourceFile(Path("me@home/own.py"))),
        ("own.py", "acme/sums", ref.SourceFile(Path("own.py"), "acme/sums")),
        ("v@2.YML", None, ref.RecipeFile(Path("v@2.YML"))),
        (None, "acme/sums", ref.HubDataset("acme/sums")),
        (None, "data/sums.csv", ref.DataFiles()),
        (None, {"train": "acme/sums"}, ref.DataFiles()),
    ],
)
def test_each_way_to_name_a_dataset_has_one_meaning(dataset, from_, expected):
    assert ref.parse_dataset(dataset, from_) == expected


def test_a_source_file_reads_a_folder_that_exists_and_not_the_hub(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("acme/sums").mkdir(parents=True)
    assert ref.parse_dataset("own.py", "acme/sums").hub_id is None
