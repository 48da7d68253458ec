from functools import cache

import pytest

from rlprep.pipelines.build import build
from rlprep.pipelines.runner import ThreadRunner
from rlprep.schemas.recipe import Recipe


@pytest.fixture(scope="session")
def sampled(tmp_path_factory):
    """The release of a source's samples, none of which may be invalid. Each is built once."""

    @cache
    def release(dataset, **options):
        store = str(tmp_path_factory.mktemp("store"))
        recipe = Recipe(dataset=dataset, sample=True, store=store, max_invalid=0, **options)
        return build(recipe, ThreadRunner()).release

    return release
