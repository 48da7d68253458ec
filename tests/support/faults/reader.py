"""A training job's view: it loads `latest` over and over, and checks all that it gets."""

import hashlib
import io
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import fsspec
import pyarrow.parquet as pq

from rlprep.pipelines.store.release import Release
from tests.support.faults.editions import edition_of, questions
from tests.support.stores import GSM8K, history_of


class Reader:
    def __init__(self, store: str, name: str = GSM8K) -> None:
        self._history = history_of(store, name)
        self._fs = fsspec.url_to_fs(store, use_listings_cache=False, skip_instance_cache=True)[0]
        self._first_seen: dict[str, str] = {}
        self.loads = 0

    def load(self, version: str | None = None) -> int:
        """The edition that a version holds. Fails if it is partial, mixed, or not as it was."""
        manifest = self._history.manifest(version or self._history.ref("latest").version)
        assert manifest, "`latest` names a version that isn't there"
        release = Release(self._history, manifest, is_latest=version is None)
        urls = [release.manifest_url, release.report_url]
        urls += [url for split in release.manifest.splits for url in release.files(split)]
        files = {url: self._fs.cat_file(url) for url in urls}
        digest = hashlib.sha256(b"".join(files.values())).hexdigest()
        assert self._first_seen.setdefault(release.label, digest) == digest, release.label
        train, test = (_questions(release, split, files) for split in ("train", "test"))
        edition = edition_of(train)
        assert (train, test) == (questions(edition, "train"), questions(edition, "test"))
        return edition

    @contextmanager
    def reading(self) -> Iterator[None]:
        done = threading.Event()

        def keep_loading() -> None:
            pause = 0.0
            while not done.wait(pause):
                start = time.monotonic()
                self.load()
                self.loads += 1
                # As long as the load took, so that on a slow store the builds get the cores too.
                pause = max(time.monotonic() - start, 0.05)

        with ThreadPoolExecutor(1) as pool:
            loop = pool.submit(keep_loading)
            try:
                yield
            finally:
                done.set()
                loop.result()


def _questions(release: Release, split: str, files: dict[str, bytes]) -> list[str]:
    shards = (pq.ParquetFile(io.BytesIO(files[url])).read() for url in release.files(split))
    infos = [info for shard in shards for info in shard["extra_info"].to_pylist()]
    assert {info["dataset_version"] for info in infos} == {release.label}
    return [info["question"] for info in infos]
