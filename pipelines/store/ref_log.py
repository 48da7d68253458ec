"""The numbered entries of one ref. The last one is current, and no other stands in for it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from rlprep.pipelines.errors import DataError
from rlprep.pipelines.store.damage import damage, load
from rlprep.pipelines.store.objects import Objects, create
from rlprep.schemas.manifest import RefEntry


@dataclass(frozen=True)
class RefLog:
    objects: Objects
    folder: str

    def sequences(self) -> list[int]:
        names = self.objects.list(self.folder)
        return [int(n[:-5]) for n in names if re.fullmatch(r"([1-9][0-9]*)?[0-9]{8}\.json", n)]

    def read(self, sequence: int) -> RefEntry | DataError:
        key = self._key(sequence)
        try:
            entry = load(self.objects, RefEntry, key)
        except DataError as error:
            return error
        gone = f"{self.objects.url(key)} is gone, so the ref's history is damaged."
        return entry or damage(self.objects, key, gone)

    def newest_first(self) -> Iterator[RefEntry | DataError]:
        """Each entry, or why it can't be read. A gap of any length gives one error."""
        listed = self.sequences()
        wanted = {*listed, *(sequence - 1 for sequence in listed)}
        return (self.read(sequence) for sequence in sorted(wanted, reverse=True) if sequence > 0)

    def add(self, sequence: int, entry: RefEntry) -> bool:
        return create(self.objects, self._key(sequence), entry.to_bytes())

    def _key(self, sequence: int) -> str:
        return f"{self.folder}/{sequence:08}.json"
