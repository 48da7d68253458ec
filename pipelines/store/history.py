"""Everything that a store holds under one name.

<name>/versions/<version>/manifest.json, and the files that it lists
<name>/builds/<fingerprint>.json
<name>/refs/<ref>/<sequence>.json
<name>/audits/<version>/<time>.json
<name>/scratch/<build>-<file>, while a build runs on a cluster
"""

import hashlib
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from rlprep.pipelines.errors import DataError, first_line
from rlprep.pipelines.store.ages import REUSABLE
from rlprep.pipelines.store.objects import Objects, create, folders
from rlprep.schemas.manifest import (
    FORMAT,
    BuildRecord,
    DataFile,
    Findings,
    Manifest,
    RefEntry,
)

Model = TypeVar("Model", bound=BaseModel)

MANIFEST = "manifest.json"
SCRATCH = "scratch"


@dataclass(frozen=True)
class ReleaseHistory:
    objects: Objects
    name: str

    def url(self, version: str, file: str) -> str:
        return self.objects.url(self._key(version, file))

    def manifest(self, version: str) -> Manifest | None:
        manifest = self._load(Manifest, self._key(version, MANIFEST))
        if manifest and manifest.version != version:
            raise DataError(
                f"{self.url(version, MANIFEST)} is damaged: it describes {manifest.version}."
            )
        return manifest

    def commit(self, manifest: Manifest) -> bool:
        """Make a version visible. False if another build was first."""
        return create(self.objects, self._key(manifest.version, MANIFEST), manifest.to_bytes())

    def add_file(
        self, version: str, stem: str, data: bytes, rows: int, suffix: str = ".parquet"
    ) -> DataFile:
        """Write a file, or reuse a recent one with this content. `gc` may delete an older one."""
        sha256 = hashlib.sha256(data).hexdigest()
        committed = self.manifest(version)
        for file in committed.all_files if committed else ():
            # A lost file must come back under the name that the manifest has for it.
            if file.sha256 == sha256 and file.name.startswith(stem):
                if not create(self.objects, self._key(version, file.name), data):
                    raise self.damaged(version, file)
                return file
        for attempt in count():
            name = f"{stem}{f'-r{attempt}' * bool(attempt)}-{sha256[:16]}{suffix}"
            if self.objects.put_if_absent(self._key(version, name), data):
                break
            if self._is_fresh(version, name):
                if self.objects.read(self._key(version, name)) == data:
                    break
                raise DataError(
                    f"{self.url(version, name)} is damaged: its content doesn't match the "
                    "checksum in its name. Delete it and build again."
                )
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
        """Raise if a file of this version is gone or has another size. Nothing is downloaded."""
        sizes = self._sizes(manifest.version)
        for file in manifest.files:
            if sizes.get(file.name) != file.bytes:
                raise self.damaged(manifest.version, file)

    def built(self, fingerprint: str) -> tuple[Manifest, Findings] | None:
        """The manifest and findings of an earlier build with this fingerprint, if there was one."""
        record = self.build_record(fingerprint)
        manifest = self.whole(record.version) if record else None
        return (manifest, record.findings) if record and manifest else None

    def whole(self, version: str) -> Manifest | None:
        """The manifest, unless a file is gone. A build then writes the files again."""
        manifest = self.manifest(version)
        if manifest and {file.name for file in manifest.all_files} <= self._sizes(version).keys():
            return manifest
        return None

    def build_record(self, fingerprint: str) -> BuildRecord | None:
        return self._load(BuildRecord, f"{self.name}/builds/{fingerprint}.json")

    def fingerprints(self) -> list[str]:
        """The fingerprints of all builds that are on record."""
        names = self.objects.list(f"{self.name}/builds")
        return sorted(name[:-5] for name in names if re.fullmatch(r"\w+\.json", name))

    def record_build(self, fingerprint: str, record: BuildRecord) -> None:
        self.objects.put_if_absent(f"{self.name}/builds/{fingerprint}.json", record.to_bytes())

    def record_audit(self, version: str, audit: BaseModel) -> None:
        key = f"{self.name}/audits/{version}/{datetime.now(UTC):%Y%m%dT%H%M%S%f}.json"
        self.objects.put_if_absent(key, audit.model_dump_json().encode())

    def newest_audit(self, version: str, model: type[Model]) -> Model | None:
        folder = f"{self.name}/audits/{version}"
        names = [name for name in self.objects.list(folder) if re.fullmatch(r"\w+\.json", name)]
        return self._load(model, f"{folder}/{max(names)}") if names else None

    def ref(self, ref: str) -> RefEntry | None:
        return self._entry(ref, self._last_sequence(ref))

    def refs(self) -> list[str]:
        return folders(self.objects, f"{self.name}/refs")

    def ref_entries(self, ref: str) -> Iterator[RefEntry]:
        """A ref's entries, the newest first."""
        sequences = range(self._last_sequence(ref), 0, -1)
        return filter(None, (self._entry(ref, sequence) for sequence in sequences))

    def ever_named(self) -> set[str]:
        """The versions that a ref has ever pointed to. Each was committed, so each must exist."""
        return {entry.version for ref in self.refs() for entry in self.ref_entries(ref)}

    def lost(self, version: str) -> DataError:
        return DataError(f"{self.url(version, MANIFEST)} is gone, but a ref has named it.")

    def move_ref(
        self, ref: str, decide: Callable[[RefEntry | None], RefEntry | None]
    ) -> RefEntry | None:
        """Add the entry that `decide` makes of the present one, if any, and return the newest.

        Whoever loses the race for a number reads again and decides again.
        """
        sequence = self._last_sequence(ref)
        while entry := decide(present := self._entry(ref, sequence)):
            sequence += 1
            if create(self.objects, self._entry_key(ref, sequence), entry.to_bytes()):
                return entry
            sequence = max(sequence, self._last_sequence(ref))
        return present

    def version_folders(self) -> list[str]:
        """The folders under `versions`. Only one with a manifest is a version."""
        return folders(self.objects, f"{self.name}/versions")

    def _sizes(self, version: str) -> dict[str, int | None]:
        return self.objects.list(f"{self.name}/versions/{version}")

    def _last_sequence(self, ref: str) -> int:
        names = self.objects.list(f"{self.name}/refs/{ref}")
        return max(
            (int(name[:8]) for name in names if re.fullmatch(r"\d{8}\.json", name)), default=0
        )

    def _entry(self, ref: str, sequence: int) -> RefEntry | None:
        return self._load(RefEntry, self._entry_key(ref, sequence)) if sequence else None

    def _entry_key(self, ref: str, sequence: int) -> str:
        return f"{self.name}/refs/{ref}/{sequence:08}.json"

    def _key(self, version: str, file: str) -> str:
        return f"{self.name}/versions/{version}/{file}"

    def _load(self, model: type[Model], key: str) -> Model | None:
        if (data := self.objects.read(key)) is None:
            return None
        url = self.objects.url(key)
        try:
            match document := json.loads(data):
                case {"format": int(newer)} if newer > FORMAT:
                    raise DataError(
                        f"{url} has format {newer}, and this rlprep reads up to format {FORMAT}. "
                        "Upgrade rlprep."
                    )
            return model.model_validate(document)
        except ValueError as error:
            cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else None
            raise DataError(f"{url} is damaged: {cause or first_line(error)}.") from error

    def damaged(self, version: str, file: DataFile) -> DataError:
        return DataError(
            f"{self.name}@{version} is damaged: {self.url(version, file.name)} is missing or was "
            "changed. Restore that file, or delete it and repeat the build that wrote it."
        )
