"""However the rows are cut into batches, any options give one result."""

import random

import pytest

from rlprep.pipelines.errors import RlprepError
from tests.pipelines.building import published
from tests.pipelines.curate.mixing import outcome
from tests.pipelines.curate.test_accounting import STEPS, recipe_for
from tests.support.chunking import cut_small

pytestmark = pytest.mark.slow


def result(folder, keys):
    try:
        release = outcome(folder, **keys).release
    except RlprepError as error:
        return str(error)
    for name, split in release.manifest.splits.items():
        assert split.published == len(published(release, name))
        assert split.read == split.published + sum(split.rejected.values())
    return release.manifest.version, release.manifest.findings


@pytest.mark.parametrize("seed", range(4))
def test_the_result_is_the_same_for_any_chunking(tmp_path, monkeypatch, seed):
    dice = random.Random(seed)
    steps = [step for step in STEPS if dice.random() < 0.5 or (step == "length" and seed % 2)]
    keys, _ = recipe_for(tmp_path, steps, seed)
    if seed % 4 == 1:
        del keys["max_prompt_tokens"]
    for key, value in {"system": "Be brief.", "shard_bytes": 4096, "seed": 7}.items():
        keys |= {key: value} if dice.random() < 0.5 else {}
    whole = result(tmp_path, keys)
    cut_small(monkeypatch, rows=dice.randint(5, 15), bytes_per_row=200)
    assert result(tmp_path, keys) == whole
