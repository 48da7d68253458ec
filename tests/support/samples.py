"""The releases of the built-in sources' samples, which tests of several packages only read."""

import os
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from rlprep.pipelines.store.release import Release


@pytest.fixture(scope="session")
def sampled(tmp_path_factory: pytest.TempPathFactory) -> Callable[..., "Release"]:
    """The release of a source's samples, none of which may be invalid. Each is built once."""
    from rlprep.pipelines.build import build
    from rlprep.pipelines.runner import ThreadRunner
    from rlprep.schemas.recipe import Recipe

    # The workers of one run share a store, so a later worker finds its build unchanged.
    own = tmp_path_factory.getbasetemp()
    shared = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "samples"

    @cache
    def release(dataset: str, **options: Any) -> "Release":
        store = tmp_path_factory.mktemp("store") if options else shared
        recipe = Recipe(dataset=dataset, sample=True, store=str(store), max_invalid=0, **options)
        return build(recipe, ThreadRunner()).release

    return release
