"""The real rows, as a build publishes them."""

from functools import cache

import pytest

from rlprep.pipelines.build import build
from rlprep.pipelines.runner import ThreadRunner
from rlprep.pipelines.sources import find_source
from rlprep.schemas.recipe import Recipe
from tests.pipelines.building import published
from tests.real.unearned.rows import DATASETS, Row, Scorer


@pytest.fixture(scope="session")
def rows_of(shared_data, tmp_path_factory):
    store = str(tmp_path_factory.mktemp("store"))

    @cache
    def rows(name):
        dataset, answer_format = DATASETS[name]
        copy = shared_data / "hub" / find_source(dataset).repo
        recipe = Recipe(store=store, dataset=dataset, from_=str(copy))
        release = build(recipe, ThreadRunner()).release
        return [
            Row(
                row["data_source"],
                row["reward_model"]["ground_truth"],
                row["extra_info"],
                "\n\n".join(message["content"] for message in row["prompt"]),
                answer_format,
            )
            for split in release.manifest.splits
            for row in published(release, split)
        ]

    return rows


@pytest.fixture
def scorer():
    scorer = Scorer()
    yield scorer
    scorer.check()
