"""Releases with manifests that no built-in source gives."""

from pathlib import Path
from typing import Any

from rlprep.pipelines.store.release import Release, open_release
from rlprep.schemas.manifest import Findings
from tests.support.stores import publish
from tests.support.upstream import gsm8k_repo, gsm8k_rows


def release_with(
    store: Path, name: str, splits: dict[str, dict[str, Any]] | None = None, **fields: Any
) -> Release:
    """A small release, with these fields of its manifest and of its splits changed."""
    copy = gsm8k_repo(store.parent / "upstream", train=gsm8k_rows(3), test=gsm8k_rows(2, start=50))
    release = publish(copy, store, name=name).release
    changes = {key: dict(values) for key, values in (splits or {}).items()}
    lengths = {key: n for key, values in changes.items() if (n := values.pop("longest_prompt", 0))}
    changed = {
        key: split.model_copy(update=changes.get(key))
        for key, split in release.manifest.splits.items()
    }
    fields = {"findings": Findings(longest_prompts=lengths)} | fields
    manifest = release.manifest.model_copy(update={"splits": changed, **fields})
    Path(release.manifest_url).unlink()
    assert release.history.commit(manifest)
    return open_release(str(store), name)
