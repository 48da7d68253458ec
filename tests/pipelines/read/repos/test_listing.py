"""Where the listing answers without `datasets`, it gives the answer that `datasets` gives."""

import random
import re

import pytest
from datasets.data_files import sanitize_patterns
from huggingface_hub.repocard import REGEX_YAML_BLOCK

from rlprep.pipelines.read.repos import configs, listing

FOLDERS = ["", "", "data/", "data/", "main/", "data/eval/", "__cache__/"]
STEMS = ["train", "test", "validation", "dev", "eval", "testing", "dapo-17k", "my_train", "logs"]
ENDS = ["", "", "-00000-of-00001", "-00001-of-00002", "-0", "_a"]
PATTERNS = ["data/train-*", "main/test*.parquet", "train.parquet", "data/eval*", "data/*", "dat*"]


@pytest.mark.parametrize("seed", range(2))
def test_the_usual_layouts_are_split_and_matched_as_datasets_does(seed, monkeypatch):
    choose, cases = random.Random(seed), []
    for _ in range(40):
        folders, ends = (choose.sample(each, choose.choice([1, 1, 2])) for each in (FOLDERS, ENDS))
        stems = choose.sample(STEMS[: choose.choice([3, 9])], choose.randint(1, 2))
        paths = {f"{choose.choice(folders)}{stem}{choose.choice(ends)}.parquet" for stem in stems}
        cases.append((paths, choose.choice(PATTERNS)))

    def answers():
        return [(listing.files_by_name(p), listing.matches(p, "", glob)) for p, glob in cases]

    short = answers()
    for name in "_USUAL_NAME", "_NAME_OF_NO_SPLIT", "_PLAIN_PATTERN":
        monkeypatch.setattr(listing, name, re.compile("(?!)"))
    assert short == answers()


@pytest.mark.parametrize(
    "declared",
    [
        "a*",
        ["ab", "cd"],
        {"ab": "c"},
        [{"split": "train", "path": "a*"}, {"split": "test", "path": "b*"}],
        [{"split": "train", "path": ["a", "b"]}],
        [{"split": 2024, "path": "a"}],
    ],
)
def test_a_cards_patterns_are_read_as_datasets_reads_them(declared):
    assert listing.declared_patterns(declared) == sanitize_patterns(declared)


def test_a_split_that_is_declared_twice_is_refused():
    with pytest.raises(ValueError, match="duplicated"):
        listing.declared_patterns([{"split": "train", "path": name} for name in "ab"])


def test_a_cards_header_is_found_where_the_hub_finds_it():
    choose = random.Random(0)
    pieces = ["---", "---\n", "\n---", "\n", "\r", "\r\n", " ", "\t", "license: mit", "-"]
    texts = ["".join(choose.choices(pieces, k=7)) for _ in range(5_000)]
    theirs = [(block := REGEX_YAML_BLOCK.search(text)) and block[2] for text in texts]
    ours = [(block := configs._FRONT_MATTER.match(text)) and block[1] for text in texts]
    assert ours == theirs
    assert any(theirs)
