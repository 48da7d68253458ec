"""Builds into a store and looks inside it, whether it is a folder or a bucket."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from rlprep.pipelines.build import build
from rlprep.pipelines.runner import Progress, ThreadRunner
from rlprep.pipelines.store.history import ReleaseHistory
from rlprep.pipelines.store.objects import open_objects
from rlprep.pipelines.store.release import Outcome
from rlprep.schemas.recipe import Recipe

GSM8K = "openai/gsm8k"
PATIENCE = 120


def publish(
    copy: Path, store: Path | str, progress: Progress = lambda *_: None, **options: Any
) -> Outcome:
    recipe = Recipe(dataset=GSM8K, from_=str(copy), store=str(store), **options)
    return build(recipe, ThreadRunner(progress))


def history_of(store: Path | str, name: str = GSM8K) -> ReleaseHistory:
    return ReleaseHistory(open_objects(str(store)), name)


def whole_versions(store: Path | str) -> list[str]:
    """The visible versions. Fails if one lacks a byte, or if `latest` names none of them."""
    history = history_of(store)
    manifests = filter(None, map(history.manifest, history.objects.list(f"{GSM8K}/versions")))
    versions = []
    for manifest in manifests:
        for file in manifest.files:
            history.read_file(manifest.version, file)
        versions.append(manifest.version)
    latest = history.ref("latest")
    assert latest is None or latest.version in versions
    return sorted(versions)


def snapshot(folder: Path) -> dict[Path, tuple[bytes, int]]:
    """Each file's content and time of change."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


def together(work: Callable[[int], Any], count: int = 8) -> list[Any]:
    """`work(0)`, `work(1)` and so on, each in a thread, all released at once."""
    start = threading.Barrier(count, timeout=PATIENCE)

    def released(number: int) -> Any:
        start.wait()
        return work(number)

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(released, range(count)))


def race(copy: Path, store: Path | str, count: int = 8) -> list[Outcome]:
    """Builds that enter each stage together, so that all of them write and all of them commit."""
    line = threading.Barrier(count, timeout=PATIENCE)

    def in_step(stage: str, done: int, total: int) -> None:
        if done == 0:
            line.wait()

    return together(lambda _: publish(copy, store, in_step), count)
