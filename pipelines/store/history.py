"""Everything that a store holds under one name.

<name>/versions/<version>/manifest.json, and the files that it lists
<name>/builds/<fingerprint>.json
<name>/refs/<ref>/<sequence>.json
<name>/audits/<version>/<time>.json
<name>/set-aside/<key>, an empty file for each object that is known to be damaged
<name>/scratch/<build>-<file>, while a build runs on a cluster
"""

import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count

from pydantic import BaseModel

from rlprep.pipelines.errors import DataError
from rlprep.pipelines.store.ages import REUSABLE
from rlprep.pipelines.store.damage import DamageError, Model, command, damage, load
from rlprep.pipelines.store.objects import Objects, create, folders
from rlprep.pipelines.store.ref_log import RefLog
from rlprep.schemas.manifest import BuildRecord, DataFile, Manifest, RefEntry

MANIFEST = "manifest.json"
MANIFESTS = re.compile(r"manifest(?:-r([1-9][0-9]*))?\.json")
"""A build that restores a damaged version adds a manifest. The one with the last number counts."""
SCRATCH = "scratch"


@dataclass(frozen=True)
class ReleaseHistory:
    objects: Objects
    name: str

    def url(self, version: str, file: str) -> str:
        return self.objects.url(self._key(version, file))

    def manifest(self, version: str) -> Manifest | None:
        """None if there is none, or if it is damaged and was set aside."""
        return self._manifest(version, self._revision(version))

    def manifest_key(self, version: str) -> str:
        return self._manifest_key(version, self._revision(version))

    def _revision(self, version: str) -> int:
        found = filter(None, map(MANIFESTS.fullmatch, self._sizes(version)))
        return max((int(name[1] or 0) for name in found), default=0)

    def _manifest_key(self, version: str, revision: int) -> str:
        return self._key(version, f"manifest-r{revision}.json" if revision else MANIFEST)

    def _manifest(self, version: str, revision: int) -> Manifest | None:
        key = self._manifest_key(version, revision)
        try:
            manifest = load(self.objects, Manifest, key)
            if manifest and manifest.version != version:
                fault = f"{self.objects.url(key)} is damaged: it describes {manifest.version}."
                raise damage(self.objects, key, fault)
        except DamageError:
            if key not in self.aside():
                raise
            return None
        return manifest

    def commit(self, manifest: Manifest) -> bool:
        """Make a version visible, or restore one. False if another build was first."""
        version, aside = manifest.version, self.aside()
        revision = self._revision(version)
        if aside and aside & self._keys(version, revision):
            revision += 1
        return create(self.objects, self._manifest_key(version, revision), manifest.to_bytes())

    def _keys(self, version: str, revision: int) -> set[str]:
        files = manifest.all_files if (manifest := self._manifest(version, revision)) else ()
        return {self._manifest_key(version, revision), *(self._key(version, f.name) for f in files)}

    def set_aside(self, key: str) -> None:
        """Record that an object is damaged. It stays as it is, and no build uses its key again."""
        mark = key.removeprefix(f"{self.name}/").replace("/", "~")
        self.objects.put_if_absent(f"{self.name}/set-aside/{mark}", b"")

    def aside(self) -> set[str]:
        marks = self.objects.list(f"{self.name}/set-aside")
        return {f"{self.name}/{mark.replace('~', '/')}" for mark in marks}

    def add_file(
        self, version: str, stem: str, data: bytes, rows: int, suffix: str = ".parquet"
    ) -> DataFile:
        """Write a file, or reuse a recent one with this content. `gc` may delete an older one."""
        sha256 = hashlib.sha256(data).hexdigest()
        committed, aside = self.manifest(version), self.aside()
        for file in committed.all_files if committed else ():
            # A lost file must come back under the name that the manifest has for it.
            key = self._key(version, file.name)
            if file.sha256 == sha256 and file.name.startswith(stem) and key not in aside:
                if not create(self.objects, key, data):
                    raise self.damaged(version, file)
                return file.model_copy(update={"rows": rows, "bytes": len(data)})
        for attempt in count():
            name = f"{stem}{f'-r{attempt}' * bool(attempt)}-{sha256[:16]}{suffix}"
            if (key := self._key(version, name)) not in aside and (
                self.objects.put_if_absent(key, data)
                or (self._is_fresh(version, name) and self.objects.read(key) == data)
            ):
                break
        return DataFile(name=name, rows=rows, bytes=len(data), sha256=sha256)

    def _is_fresh(self, version: str, name: str) -> bool:
        modified = self.objects.modified(self._key(version, name))
        return modified is not None and modified > datetime.now(UTC) - REUSABLE

    def read_file(self, version: str, file: DataFile) -> bytes:
        data = self.objects.read(self._key(version, file.name))
        if data is None or hashlib.sha256(data).hexdigest() != file.sha256:
            raise self.damaged(version, file)
        return data

    def read_range(self, version: str, file: DataFile, start: int, stop: int) -> bytes:
        data = self.objects.read_range(self._key(version, file.name), start, stop)
        if data is None or len(data) != stop - start:
            raise self.damaged(version, file)
        return data

    def check_present(self, manifest: Manifest) -> None:
        """Raise if a file of this version is gone, has another size, or is known to be damaged.

        Only a file that was set aside is downloaded, since it may have been put back from a backup.
        """
        sizes, aside = self._sizes(manifest.version), self.aside()
        for file in manifest.files:
            if sizes.get(file.name) != file.bytes:
                raise self.damaged(manifest.version, file)
            if self._key(manifest.version, file.name) in aside:
                self.read_file(manifest.version, file)

    def whole(self, version: str) -> Manifest | None:
        """The manifest, unless a file is gone or set aside. A build then writes the files again."""
        manifest = self.manifest(version)
        if manifest and {file.name for file in manifest.all_files} <= self._sizes(version).keys():
            aside = self.aside()
            if not (aside and aside & self._keys(version, self._revision(version))):
                return manifest
        return None

    def build_key(self, stem: str) -> str:
        return f"{self.name}/builds/{stem}.json"

    def build_record(self, stem: str) -> BuildRecord | None:
        return load(self.objects, BuildRecord, self.build_key(stem))

    def record_audit(self, version: str, audit: BaseModel) -> None:
        key = f"{self.name}/audits/{version}/{datetime.now(UTC):%Y%m%dT%H%M%S%f}.json"
        self.objects.put_if_absent(key, audit.model_dump_json().encode())

    def audit_keys(self, version: str) -> list[str]:
        folder = f"{self.name}/audits/{version}"
        names = sorted(self.objects.list(folder))
        return [f"{folder}/{name}" for name in names if re.fullmatch(r"[0-9T]+\.json", name)]

    def newest_audit(self, version: str, model: type[Model]) -> Model | None:
        return load(self.objects, model, keys[-1]) if (keys := self.audit_keys(version)) else None

    def log(self, ref: str) -> RefLog:
        return RefLog(self.objects, f"{self.name}/refs/{ref}")

    def ref(self, ref: str) -> RefEntry | None:
        return self._present(ref, max(self.log(ref).sequences(), default=0))

    def readable_ref(self, ref: str) -> RefEntry | None:
        """The present entry, or None if it can't be read. This is for those who can do without."""
        with suppress(DataError):
            return self.ref(ref)
        return None

    def refs(self) -> list[str]:
        return folders(self.objects, f"{self.name}/refs")

    def ref_entries(self, ref: str) -> Iterator[RefEntry]:
        """A ref's readable entries, the newest first."""
        return (entry for entry in self.log(ref).newest_first() if isinstance(entry, RefEntry))

    def move_ref(
        self, ref: str, decide: Callable[[RefEntry | None], RefEntry | None]
    ) -> RefEntry | None:
        """Add the entry that `decide` makes of the present one, if any, and return the newest.

        Whoever loses the race for a number reads again and decides again.
        """
        log = self.log(ref)
        sequence = max(log.sequences(), default=0)
        while entry := decide(present := self._present(ref, sequence)):
            sequence += 1
            if log.add(sequence, entry):
                return entry
            sequence = max([sequence, *log.sequences()])
        return present

    def _present(self, ref: str, sequence: int) -> RefEntry | None:
        entry = self.log(ref).read(sequence) if sequence else None
        if isinstance(entry, DamageError):
            raise self._with_tag(ref, entry.fault)
        if isinstance(entry, DataError):
            raise entry
        return entry

    def _with_tag(self, ref: str, fault: str) -> DamageError:
        """The error for a ref that leads nowhere. It offers a version, and the user decides."""
        error = DamageError(f"{fault} Build {self.name} again: it has no whole version to name.")
        named = [entry.version for entry in self.ref_entries(ref)]
        for version in dict.fromkeys([*named, *self.version_folders()]):
            with suppress(DataError):
                if self.whole(version):
                    what = "the last that it is known to have had" if version in named else version
                    error = DamageError(
                        f"{fault} Say which version `{ref}` is to be. For {what}, run "
                        f"{command(self.objects, 'tag', f'{self.name}@{version}', ref)}."
                    )
                    break
        error.fault = fault
        return error

    def dangling(self, ref: str, version: str) -> DamageError:
        """If nothing is left of the version, the ref may be what is damaged."""
        lost = self.lost(version)
        return lost if self._sizes(version) else self._with_tag(ref, lost.fault)

    def version_folders(self) -> list[str]:
        """The folders under `versions`. Only one with a manifest is a version."""
        return folders(self.objects, f"{self.name}/versions")

    def _sizes(self, version: str) -> dict[str, int | None]:
        return self.objects.list(f"{self.name}/versions/{version}")

    def _key(self, version: str, file: str) -> str:
        return f"{self.name}/versions/{version}/{file}"

    def lost(self, version: str) -> DamageError:
        key = self.manifest_key(version)
        state = "gone" if self.objects.modified(key) is None else "damaged"
        fault = f"{self.objects.url(key)} is {state}, but a ref has named it, or a build has."
        return damage(self.objects, key, fault, is_aside=key in self.aside())

    def damaged(self, version: str, file: DataFile) -> DamageError:
        url, key = self.url(version, file.name), self._key(version, file.name)
        fault = f"{self.name}@{version} is damaged: {url} is missing or was changed."
        return damage(self.objects, key, fault, is_aside=key in self.aside())
