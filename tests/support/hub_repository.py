"""A folder seen as a Hub repository.

Its commit sha is derived from its content, so editing a file makes a new revision. There is no
history: the previous sha is then unknown. Two optional extras are not listed as files:

    .standin/gated           downloads need a token; any token is accepted
    .standin/refs/<a>/<b>/   another ref, such as .standin/refs/convert/parquet/
"""

import hashlib
import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath

CONTROL_DIR = ".standin"
LFS_SUFFIXES = {".parquet", ".arrow", ".gz", ".zst", ".zip", ".tar"}
LFS_POINTER_BYTES = 130

Json = dict[str, object]


@dataclass(frozen=True)
class Blob:
    """One file, with the two hashes by which the Hub identifies content."""

    location: Path
    size: int
    git_oid: str
    sha256: str

    @property
    def is_lfs(self) -> bool:
        return self.location.suffix in LFS_SUFFIXES

    @property
    def etag(self) -> str:
        return f'"{self.sha256 if self.is_lfs else self.git_oid}"'

    def xet_chunk(self) -> bytes:
        """A small file as one uncompressed chunk: a version, a size, a scheme, a size, the data."""
        return (b"\0" + self.size.to_bytes(3, "little")) * 2 + self.location.read_bytes()

    def lfs(self, hash_key: str) -> Json:
        """The `lfs` field, if the file has one. The Hub's routes differ in the key of the hash."""
        pointer = {hash_key: self.sha256, "size": self.size, "pointerSize": LFS_POINTER_BYTES}
        return {"lfs": pointer} if self.is_lfs else {}


@dataclass(frozen=True)
class Commit:
    """The present content of one folder."""

    sha: str
    files: dict[str, Blob]

    def siblings(self) -> list[Json]:
        """Every file, as the info route gives it."""
        return [
            {"rfilename": path, "blobId": blob.git_oid, "size": blob.size, **blob.lfs("sha256")}
            for path, blob in self.files.items()
        ]

    def entries(self) -> dict[str, Json]:
        """Every directory and file, as the tree and paths-info routes give them."""
        entries: dict[str, Json] = {}
        for path, blob in self.files.items():
            for parent in map(str, reversed(PurePosixPath(path).parents[:-1])):
                entries[parent] = {"type": "directory", "path": parent, "oid": self.sha}
            file = {"type": "file", "path": path, "oid": blob.git_oid, "size": blob.size}
            entries[path] = file | blob.lfs("oid")
        return entries


def is_gated(repo: Path) -> bool:
    return (repo / CONTROL_DIR / "gated").exists()


def find_commit(repo: Path, revision: str) -> Commit | None:
    """Resolve "main", a "refs/..." name or a commit sha."""
    control = repo / CONTROL_DIR
    refs = {ref.relative_to(control).as_posix(): ref for ref in control.glob("refs/*/*")}
    for name, folder in {"main": repo, **refs}.items():
        commit = _commit_of(folder)
        if revision in (name, commit.sha):
            return commit
    return None


def _commit_of(folder: Path) -> Commit:
    files: dict[str, Blob] = {}
    for location in sorted(folder.rglob("*")):
        relative = location.relative_to(folder)
        if location.is_file() and relative.parts[0] not in (CONTROL_DIR, ".git"):
            stat = location.stat()
            files[relative.as_posix()] = _blob_of(location, stat.st_size, stat.st_ctime_ns)
    listing = json.dumps({path: blob.sha256 for path, blob in files.items()})
    return Commit(hashlib.sha1(listing.encode()).hexdigest(), files)


@cache
def _blob_of(location: Path, size: int, _changed_ns: int) -> Blob:
    """Hash a file; the last argument is there only to expire the cache."""
    content = location.read_bytes()
    git_oid = hashlib.sha1(b"blob %d\0" % size + content).hexdigest()
    return Blob(location, size, git_oid, hashlib.sha256(content).hexdigest())
